"""The back end of a gomoku site: Swap2, a clock, levels and a review. It needs a running server.

A casual player stands in for the visitor.
"""

import asyncio
import time

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient

CLOCK_MS, INCREMENT_MS = 3000, 20
VISITORS_LEVEL = 2


async def open_the_game(client: AsyncClient) -> tuple[list[int], pb.GameState, int]:
    """The visitor sets three stones. Return the moves so far, the state, and the house's side."""
    limits, moves, position = {"max_time_ms": 200}, [], ""
    for player in ("visitor", "house", "visitor"):
        step = await client.choose_swap2(position, limits=limits)
        print(f"The {player}: {pb.Swap2Choice.Name(step.choice)}")
        moves, position = [*moves, *step.moves], step.state.position
        if step.choice in (pb.SWAP2_CHOICE_TAKE_BLACK, pb.SWAP2_CHOICE_TAKE_WHITE):
            break
    is_black = (step.choice == pb.SWAP2_CHOICE_TAKE_BLACK) == (player == "house")
    return moves, step.state, pb.PLAYER_X if is_black else pb.PLAYER_O


async def play(client: AsyncClient) -> list[int]:
    moves, state, house = await open_the_game(client)
    time_left_ms = CLOCK_MS
    while state.next_player:
        if state.next_player != house:
            answer = await client.choose_move(state.position, level=VISITORS_LEVEL)
        else:
            started = time.monotonic()
            clock = {"time_left_ms": max(time_left_ms, 0), "increment_ms": INCREMENT_MS}
            answer = await client.choose_move(state.position, limits=clock)
            time_left_ms += INCREMENT_MS - round(1000 * (time.monotonic() - started))
            end = f", over in {answer.max_plies} at most" if answer.max_plies else ""
            print(f"The bar shows {answer.x_expected_score:.0%} for black{end}")
        moves, state = [*moves, answer.move], answer.state
    print(f"{pb.GameStatus.Name(state.status)}, with {time_left_ms} ms on the house's clock")
    return moves


async def main() -> None:
    async with AsyncClient() as client:
        moves = await play(client)
        review = await client.review_game(moves=moves, board_size=15, limits={"max_nodes": 10_000})
    for number, move in enumerate(review.moves, 1):
        if move.judgement:
            print(f"Move {number}{move.suffix} {move.comment}")


asyncio.run(main())
