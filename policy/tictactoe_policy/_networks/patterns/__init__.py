"""The pattern network: as it learns, and as it is exported."""
