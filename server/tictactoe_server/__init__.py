"""The move service. Its public surface is the `tictactoe-server` command and the contract."""

__all__: list[str] = []
