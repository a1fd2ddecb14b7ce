"""The subcommands of `tictactoe`."""
