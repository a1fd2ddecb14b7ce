"""`tictactoe play`: which game, between whom, and where it is kept."""

import secrets
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tictactoe_cli._boards import cells_in, is_play
from tictactoe_cli._game_files import (
    SaveFile,
    game_to_resume,
    games_in,
    overruled_flags,
    text_of,
    warn_of_doubts,
    warn_of_losses,
)
from tictactoe_cli._game_loop import HUMAN, GameLoop
from tictactoe_cli._move_lists import Setting, end_of
from tictactoe_cli._options import (
    encoding_option,
    game_options,
    level_option,
    seed_option,
    with_client,
    with_limits,
)
from tictactoe_client import Client, TicTacToeError
from tictactoe_game import (
    GameConfig,
    InputError,
    O,
    Position,
    Rule,
    X,
    board_size_of,
    player_name,
)
from tictactoe_game.atn import GameRecord
from tictactoe_game.checks import check_level, require_game
from tictactoe_records import Format, format_of, left_out, read_game
from tictactoe_support.files import check_writable

_PLAYERS = [HUMAN, "policy", "guided", "minimax", "quantum"]


@click.command()
@click.option("--x", type=click.Choice(_PLAYERS), help="Who plays X.  [default: human]")
@click.option(
    "--o",
    type=click.Choice(_PLAYERS),
    help="Who plays O.  [default: the strongest engine; guided by any --model]",
)
@click.option(
    "--engine", type=click.Choice(["policy", "search", "guided"]), help="Another way to give --o."
)
@click.option(
    "--board-size", type=int, help="From 3 to 20.  [default: the model's; else 3, or 15 in renju]"
)
@game_options
@click.option("--from", "board", metavar="BOARD", help="Start from this board, or these moves.")
@click.option(
    "--resume",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Go on with the game in this file. It is kept in ATN: there, beside it, or in --save.",
)
@encoding_option
@level_option
@seed_option
@with_limits
@click.option("--save", type=click.Path(path_type=Path), help="Keep the game in this ATN file.")
@with_client
def play(client: Client, resume: Path | None, save: Path | None, **options: Any) -> None:
    """Play a game: people or engines, on either side."""
    text, path, is_same_file = "", save, False
    if resume:
        with resume.open("rb") as file:
            text = text_of(file, options["encoding"])
        # Another format may hold what ATN cannot, such as variations, so its file stays as it is.
        is_atn = format_of(text) is Format.ATN
        path = save or (resume if is_atn else resume.with_suffix(".atn"))
        is_same_file = is_atn and path.exists() and path.samefile(resume)
    if path:
        check_writable(path)
    if options["o"] and options["engine"]:
        raise InputError("Choose --o or --engine, not both.")
    options["o"] = options["o"] or {"search": "minimax"}.get(options["engine"], options["engine"])
    game = _resumed(client, resume, text, options) if resume else _new_game(client, options)
    config = game.start.config
    if options["level"] is not None:
        check_level(options["level"])
    if options["model"]:
        require_game(client.policy(options["model"]).config, config)

    players = {
        X: options["x"] or HUMAN,
        O: options["o"] or _default_engine(client, config, options["model"]),
    }
    if options["seed"] is None:  # so that games differ
        options["seed"] = secrets.randbits(63)
    choices = {name: options[name] for name in ("model", "level", "seed", "limits")}
    game = _with_headers(game, players, options["model"], options["level"])
    GameLoop(
        client, game, players, **choices, save=SaveFile(path, is_same_file) if path else None
    ).run()


def _new_game(client: Client, options: dict[str, Any]) -> GameRecord:
    setting, board = Setting.of(client, options), options["board"]
    if board is not None and is_play(board):
        game = setting.game_in(board)
        warn_of_doubts([game], options)
        end_of(game).require_in_progress()
        return replace(game, result="")
    usual, cells = setting.usual, None if board is None else cells_in(board, setting.board_size)
    usual_size = usual.board_size if usual else 15 if setting.rule == Rule.RENJU else 3
    size = board_size_of(len(cells)) if cells else usual_size
    size = size if setting.board_size is None else setting.board_size
    rule = setting.rule or (usual.rule if usual else Rule.FREESTYLE)
    usual_length = min(usual.win_length, size) if usual else None
    win_length = usual_length if setting.win_length is None else setting.win_length
    config = GameConfig(size, win_length, rule)
    sides = {"X": X, "O": O}
    first_player, next_player = sides[setting.first_player], sides.get(setting.next_player or "")
    cells = cells or (0,) * config.cell_count
    start = Position.from_cells(cells, config.win_length, first_player, config.rule, next_player)
    start.require_in_progress()
    return GameRecord.of(start, ())


def _resumed(client: Client, path: Path, text: str, options: dict[str, Any]) -> GameRecord:
    """The file says which game it is. It also fills in any choice that `options` leave open."""
    context = click.get_current_context()
    flags = {"board": "from", "first_player": "first-player", "next_player": "next-player"}
    for name, flag in flags.items():
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise InputError(f"--resume takes the game from its file; leave out --{flag}.")
    games = games_in(client, text, options)
    with suppress(InputError):  # ATN that fits 3x3 is tic-tac-toe, and its file is written over
        if (plain := read_game(text)).start.config == GameConfig(3):
            games = [plain]
    game = game_to_resume(path, games)
    for contradiction in overruled_flags([game], options):
        raise InputError(contradiction)
    warn_of_doubts([game], options)
    warn_of_losses(left_out(game, Format.ATN), Format.ATN)
    headers = dict(game.headers)
    for side in "xo":
        if player := headers.get(f"Player{side.upper()}"):
            options[side] = options[side] or (player if player in _PLAYERS else HUMAN)
    options["model"] = options["model"] or headers.get("Model")
    if options["level"] is None and headers.get("Level") in tuple("12345"):
        options["level"] = int(headers["Level"])
    return game


def _with_headers(
    game: GameRecord, players: dict[int, str], model: str | None, level: int | None
) -> GameRecord:
    """Say who plays, so that `--resume` can tell. A person's name is never replaced."""
    old = dict(game.headers)
    ours = {f"Player{player_name(side)}": name for side, name in players.items()}
    ours = {key: name for key, name in ours.items() if old.get(key, HUMAN) in _PLAYERS}
    ours |= {key: str(value) for key, value in (("Model", model), ("Level", level)) if value}
    ours["Date"] = old.get("Date", date.today().isoformat())
    added = [header for header in ours.items() if header[0] not in old]
    kept = [(key, ours.get(key, value)) for key, value in game.headers]
    return replace(game, headers=(*added, *kept))


def _default_engine(client: Client, config: GameConfig, model: str | None) -> str:
    """The server says which search is its strongest, by naming the model that led one."""
    try:
        glance = client.analyze(Position.empty(config), limits={"max_nodes": 1}, lines=1)
    except TicTacToeError as error:
        if error.reason != "SEARCH_DISABLED":
            raise
        return "policy"
    return "guided" if model or glance.model else "minimax"
