"""Problem sets: their masters, notebooks and hidden tests."""
