"""Which release this is. Its number stands in `pyproject.toml`, and nowhere else."""

from functools import cache

DISTRIBUTION = "tictactoe-service"


@cache
def version() -> str:
    from importlib import metadata  # slow to import

    return metadata.version(DISTRIBUTION)
