"""The commands that a student runs."""
