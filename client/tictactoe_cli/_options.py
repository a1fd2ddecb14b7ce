"""Options and arguments that several subcommands share."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import reduce, wraps
from pathlib import Path
from typing import Any, TextIO

import click
from click.core import ParameterSource

from tictactoe_client import Client
from tictactoe_game import InputError, Rule
from tictactoe_support.tokens import read_tokens

_Command = Callable[..., None]
_Decorator = Callable[[_Command], _Command]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_LIMITS = ("max_depth", "max_nodes", "max_time_ms", "time_left_ms", "increment_ms")
_FLAG = re.compile(r"--?[a-z][a-z-]*(?==|$)", re.IGNORECASE)


def stacked(*decorators: _Decorator) -> _Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


def _connection_option(name: str, variable: str, **settings: Any) -> _Decorator:
    return click.option(name, envvar=f"TICTACTOE_{variable}", show_envvar=True, **settings)


connection_options = stacked(
    click.option("--local", is_flag=True, help="Start a private server for this command."),
    _connection_option(
        "--address",
        "ADDRESS",
        help="HOST:PORT, or several with commas.  [default: localhost:50051]",
    ),
    _connection_option("--timeout", "TIMEOUT", type=float, help="Seconds for each call."),
    _connection_option("--token", "TOKEN", help="A bearer token."),
    _connection_option("--token-file", "TOKEN_FILE", type=_FILE, help="Use its first token."),
    _connection_option("--tls", "TLS", is_flag=True, help="Use TLS, with public authorities."),
    _connection_option("--tls-ca", "TLS_CA", type=_FILE, help="Use TLS, and trust this authority."),
    _connection_option("--tls-cert", "CLIENT_CERT", type=_FILE, help="The client's certificate."),
    _connection_option("--tls-key", "CLIENT_KEY", type=_FILE, help="Its key."),
    _connection_option("--tls-server-name", "TLS_SERVER_NAME", help="The name to verify."),
)
_RULE = click.Choice([rule.value for rule in Rule], case_sensitive=False)
rule_option = click.option(
    "--rule",
    type=_RULE,
    help="In exact, a longer line does not win. In renju, the first player has forbidden moves.  "
    "[default: the model's; else freestyle]",
)
game_options = stacked(
    click.option("--model", help="NAME or NAME@VERSION.  [default: the game's own]"),
    click.option(
        "--win-length",
        type=int,
        help="Marks in a row.  [default: the model's; else the side up to 8x8, and 5 beyond]",
    ),
    rule_option,
    click.option(
        "--first-player", type=click.Choice(["X", "O"], case_sensitive=False), default="X"
    ),
    click.option(
        "--next-player",
        type=click.Choice(["X", "O"], case_sensitive=False),
        help="Whose turn it is. The board is then a set-up, and may have any marks.",
    ),
)
record_options = stacked(
    click.option(
        "--board-size", type=int, help="Of a game that gives none.  [default: 15, or ATN's 3]"
    ),
    click.option("--win-length", type=int, help="Of a game that gives none."),
    click.option("--rule", type=_RULE, help="Of a game that gives none.  [default: freestyle]"),
)
search_engine_option = click.option(
    "--engine",
    type=click.Choice(["search", "guided"]),
    help="Search alone, or led by the game's model.  [default: the stronger]",
)
encoding_option = click.option(
    "--encoding",
    callback=lambda _context, _option, name: name and _checked_encoding(name),
    help="Of the input, such as cp1251 or shift_jis.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
level_option = click.option("--level", type=int, help="From 1, a beginner, to 5.  [default: 5]")
seed_option = click.option("--seed", type=int, help="Makes the answer repeatable.")


def _checked_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is not an encoding of text.") from None
    return name


def with_client(command: _Command) -> _Command:
    """Pass the command a client."""

    @connection_options
    @wraps(command)
    def connected(**options: Any) -> None:
        with connect(connection_in(options)) as client:
            command(client, **options)

    return connected


def connection_in(options: dict[str, Any]) -> dict[str, Any]:
    """Take out the connection's options. They may stand before the subcommand's name, or after."""
    context = click.get_current_context()
    settings = dict(context.find_root().params)
    for name in settings:
        value = options.pop(name)
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            settings[name] = value
    if settings["local"] and _is_typed("address"):
        raise InputError("Choose --local or --address, not both.")
    return settings


@contextmanager
def connect(settings: dict[str, Any]) -> Iterator[Client]:
    with ExitStack() as stack:
        if settings.pop("local"):
            settings = _connect_locally(click.get_current_context(), stack, settings["timeout"])
        else:
            settings["token"] = _token_of(settings["token"], settings.pop("token_file"))
        yield stack.enter_context(Client(**settings))


def _token_of(token: str | None, file: Path | None) -> str | None:
    if file and (not token or _is_typed("token_file") > _is_typed("token")):
        return read_tokens(file)[0]
    return token


def _is_typed(option: str) -> bool:
    """Whether it is on the command line, which comes before any variable."""
    context = click.get_current_context()
    sources = (each.get_parameter_source(option) for each in (context, context.find_root()))
    return ParameterSource.COMMANDLINE in sources


def _connect_locally(context: click.Context, stack: ExitStack, timeout: float) -> dict[str, Any]:
    from tictactoe_cli._local import local_server

    # Without its search, a server is ready in half the time.
    has_limits = any(context.params.get(name) is not None for name in _LIMITS)
    engine = context.params.get("engine") or ("search" if has_limits else "policy")
    only_models = context.info_name in ("scores", "models", "health") or (
        context.info_name == "move" and engine == "policy"
    )
    return {"address": stack.enter_context(local_server(not only_models)), "timeout": timeout}


def with_limits(command: _Command) -> _Command:
    """Gather the search's limits into one `limits` argument."""

    @click.option("--max-depth", type=int, help="Moves for the search to look ahead.")
    @click.option("--max-nodes", type=int, help="Positions for it to visit.")
    @click.option("--max-time-ms", type=int, help="Milliseconds for it to think.")
    @wraps(command)
    def limited(*args: Any, **options: Any) -> None:
        limits = {name: options.pop(name, None) for name in _LIMITS}
        command(*args, limits=limits, **options)

    return limited


clock_options = stacked(
    click.option("--time-left-ms", type=int, help="The mover's clock. The engine takes its share."),
    click.option("--increment-ms", type=int, help="What that clock gains after each move."),
)


class _BoardCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.ignore_unknown_options = True  # as a board may start with a dash
        rest = super().parse_args(ctx, args)
        for word in ctx.params["board"]:
            flag = _FLAG.match(word)
            if flag and (set(word.lower()) - set("-xob") or len(word) < 3):
                raise click.NoSuchOption(flag[0], ctx=ctx)
        return rest


def board_command(*options: _Decorator) -> Callable[[_Command], click.Command]:
    board = click.argument("board", nargs=-1, type=click.UNPROCESSED, metavar="[BOARD]")
    size = click.option(
        "--board-size",
        type=int,
        help="For a list of moves.  [default: the model's; else 15, or 3 for solve]",
    )
    decorate = stacked(
        board, size, game_options, *options, encoding_option, json_option, with_client
    )
    return lambda command: click.command(cls=_BoardCommand)(decorate(command))


def can_redraw(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def uses_colour() -> bool:
    return can_redraw(sys.stdout) and not os.environ.get("NO_COLOR")
