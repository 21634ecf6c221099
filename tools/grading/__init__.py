"""Handing a set out, and marking what comes back."""
