"""Boards up to 4x4, on which every position can be visited: the solver and the census."""
