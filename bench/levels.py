"""The ladder: each level against the one below, and a naive player against level 1."""

from random import Random

import click

from tests.support.players import naive_player
from tictactoe_game import GameConfig, Position, Tally, play_game
from tictactoe_policy._judging.arena import play_match
from tictactoe_policy._judging.contestants import contestant

GAMES = {config.name: config for config in (GameConfig(5, 4), GameConfig(8, 5), GameConfig(15, 5))}

# What level 5 may spend. It is far less than the server's default second.
ENGINES = {"policy": "{game}:", "search": "search:nodes=20000,", "guided": "guided:nodes={n},"}
GUIDED_NODES = {"5x5-k4": 64, "8x8-k5": 20_000, "15x15-k5": 20_000}


def naive_score(player: str, config: GameConfig, games: int) -> float:
    naive, beginner = naive_player(Random(1)), contestant(player)
    results = []
    for seed in range(games // 2):
        start, ours = Position.empty(config), beginner.for_game(config, seed)
        results += [play_game(start, naive, ours).winner, -play_game(start, ours, naive).winner]
    return Tally.of(results).score


@click.command()
@click.option("--games", default=200)
@click.option("--game", "names", multiple=True, default=list(GAMES))
@click.option("--engine", "engines", multiple=True, default=list(ENGINES))
def main(games: int, names: tuple[str, ...], engines: tuple[str, ...]) -> None:
    print("| game | engine | naive against 1 | 2 against 1 | 3 and 2 | 4 and 3 | 5 and 4 |")
    for name in names:
        config = GAMES[name]
        game = {"board_size": config.board_size, "win_length": config.win_length}
        for engine in engines:
            player = ENGINES[engine].format(game=name, n=GUIDED_NODES[name])
            players = [f"{player}level={level}" for level in range(1, 6)]
            scores = [naive_score(players[0], config, games)] + [
                play_match(higher, lower, games=games, opening_moves=0, **game).total.score
                for higher, lower in zip(players[1:], players, strict=False)
            ]
            print(f"| `{name}` | {engine} | {' | '.join(f'{s:.0%}' for s in scores)} |", flush=True)


if __name__ == "__main__":
    main()
