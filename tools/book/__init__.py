"""What the other tools share: the lessons' sources, and the programs that run on them."""
