"""From a formula's text and a table to numbers."""
