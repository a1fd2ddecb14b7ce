"""How strong a player is: the arena and its SPRT, and play against every reply."""
