"""The website and the class notebooks."""
