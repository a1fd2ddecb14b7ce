"""The engine that every caller asks, and its answers."""
