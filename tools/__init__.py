"""What builds, checks, assigns and grades the course. Students never install it."""
