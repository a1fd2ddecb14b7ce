"""The move service: the `tictactoe-server` command, and the same server inside your own process."""

from tictactoe_server._local import LocalServer

__all__ = ["LocalServer"]
