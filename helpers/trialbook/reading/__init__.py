"""Users' own trial files."""
