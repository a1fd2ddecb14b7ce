"""The commands' entry points. They import little until the collector is out of the way."""

import sys

from tictactoe_support.commands import collect_seldom


def main(arguments: list[str] | None = None) -> None:
    collect_seldom()
    from tictactoe_cli._command import run

    run(arguments)


def pbrain() -> None:
    """`pbrain-tictactoe`, for managers that start a bare program."""
    main(["brain", "--local", *sys.argv[1:]])


if __name__ == "__main__":
    main()
