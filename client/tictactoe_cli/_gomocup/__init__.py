"""The engine's side of the Gomocup (Piskvork) protocol."""
