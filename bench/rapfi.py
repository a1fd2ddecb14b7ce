"""Our engines against Rapfi, Gomocup's leading engine, which is not part of this project."""

import click

from bench.machine import processor
from tictactoe_policy._arena import play_match
from tictactoe_search import warm_up

# The side, our player, and Rapfi's limit or else another player of ours.
MATCHES = [
    (8, "search:ms=50", "ms=50"),
    (8, "guided:ms=50", "ms=50"),
    (15, "15x15-k5", "depth=2"),
    (15, "search:ms=300", "nodes=10000"),
    (15, "guided:ms=300", "nodes=10000"),
    (15, "guided:ms=300", "ms=300"),
    (15, "guided:ms=300", "search:ms=300"),
]
OPENING_MOVES = {8: 2, 15: 3}


@click.command()
@click.argument("program", type=click.Path(exists=True, dir_okay=False))
@click.option("--games", default=100)
@click.option(
    "--row", "rows", type=click.IntRange(1, len(MATCHES)), multiple=True, help="Only this."
)
def main(program: str, games: int, rows: tuple[int, ...]) -> None:
    warm_up()
    print(processor())
    for size, ours, theirs in [MATCHES[row - 1] for row in rows] or MATCHES:
        game = {"board_size": size, "win_length": 5, "opening_moves": OPENING_MOVES[size]}
        opponent = theirs if ":" in theirs else f"piskvork:{program}:{theirs}"
        match = play_match(ours, opponent, games=games, **game)
        low, high = match.confidence_interval
        score = f"{match.total.score:.1%} ({low:.0%} to {high:.0%})"
        print(f"{match.config.name}, {ours} against {theirs}: {match.total}, {score}", flush=True)


if __name__ == "__main__":
    main()
