"""Fitting a network to examples: the loop, and the dense network's own way."""
