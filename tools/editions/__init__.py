"""The slides and the printed book. Both are made from the built pages, so they show what the site shows."""
