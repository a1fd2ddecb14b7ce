"""The search against Rapfi, Gomocup's leading engine, which is not part of this project."""

import click

from bench.servers import processor
from tictactoe_policy._arena import play_match
from tictactoe_search import warm_up

# The side, the random opening moves, our player, and Rapfi's limit.
MATCHES = [(8, 2, "search:ms=50", "ms=50"), (15, 3, "search:ms=300", "nodes=10000")]


@click.command()
@click.argument("program", type=click.Path(exists=True, dir_okay=False))
@click.option("--games", default=100)
@click.option("--board-size", type=int, help="Play only the match on this board.")
def main(program: str, games: int, board_size: int | None) -> None:
    warm_up()
    print(processor())
    for size, opening_moves, ours, limit in MATCHES:
        if board_size in (None, size):
            game = {"board_size": size, "win_length": 5, "opening_moves": opening_moves}
            match = play_match(ours, f"piskvork:{program}:{limit}", games=games, **game)
            low, high = match.confidence_interval
            score = f"{match.total.score:.1%} ({low:.0%} to {high:.0%})"
            print(
                f"{match.config.name}, {ours} against {limit}: {match.total}, {score}", flush=True
            )


if __name__ == "__main__":
    main()
