"""The checks of lessons and problem sets."""
