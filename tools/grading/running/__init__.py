"""Run a student's notebook in a sandbox, and test its answers from outside."""
