"""Our engines against Rapfi, Gomocup's leading engine, which is not part of this project."""

from pathlib import Path
from typing import Any

import click

from bench.machine import processor
from tictactoe_game import GameConfig, Rule
from tictactoe_policy._judging.arena import play_match
from tictactoe_search import warm_up

# The side, our player, and Rapfi's limit or else another player of ours.
MATCHES = [
    (8, "search:ms=50", "ms=50"),
    (8, "guided:ms=50", "ms=50"),
    (15, "{game}", "depth=2"),  # the bundled model, alone
    (15, "search:ms=100", "ms=100"),
    (15, "guided:ms=100", "ms=100"),
    (15, "guided:nodes=100000", "guided:nodes=10000"),
    (15, "guided:ms=1000", "ms=1000"),
]


def _starts(size: int, rule: str) -> dict[str, Any]:
    if size != 15:
        return {"opening_moves": 2}
    name = "openings-15x15-renju.json" if rule == Rule.RENJU.value else "openings-15x15.json"
    return {"openings": Path(__file__).with_name(name)}


@click.command()
@click.argument("program", type=click.Path(exists=True, dir_okay=False))
@click.option("--games", default=320)
@click.option("--rule", type=click.Choice([rule.value for rule in Rule]), default="freestyle")
@click.option("--workers", default=1)
@click.option(
    "--row", "rows", type=click.IntRange(1, len(MATCHES)), multiple=True, help="Only this."
)
def main(program: str, games: int, rule: str, workers: int, rows: tuple[int, ...]) -> None:
    warm_up()
    print(processor())
    for size, ours, theirs in [MATCHES[row - 1] for row in rows] or MATCHES:
        game = {"board_size": size, "win_length": 5, "rule": rule, **_starts(size, rule)}
        ours = ours.format(game=GameConfig(size, 5, rule).name)
        opponent = theirs if ":" in theirs else f"piskvork:{program}:{theirs}"
        match = play_match(ours, opponent, games=games, workers=workers, **game)
        low, high = match.confidence_interval
        score = f"{match.total.score:.1%} ({low:.0%} to {high:.0%})"
        times = " and ".join(f"{ms:.0f}" for ms in match.ms_per_move)
        print(f"{match.config.name}, {ours} against {theirs}: {match.total}, {score}")
        print(f"  {times} ms a move", flush=True)


if __name__ == "__main__":
    main()
