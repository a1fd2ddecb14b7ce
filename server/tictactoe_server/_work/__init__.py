"""Admits work by its cost, queues it, runs it, and drops what nobody waits for."""
