"""Judging each move of a recorded game."""
