"""PUCT: the search for a model that is too slow for alpha-beta."""
