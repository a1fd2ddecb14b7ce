"""Positions to learn from: sampled, self-played or read from records."""
