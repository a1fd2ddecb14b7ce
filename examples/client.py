"""Play the served 3x3 model against random branches. Needs no extra, and a running server."""

from tictactoe_api.v1.move_service_pb2 import PLAYER_X, GameStatus
from tictactoe_client import Client

with Client() as client:
    state = client.play_move([0] * 9).state
    while state.next_player:
        choose = client.choose_move if state.next_player == PLAYER_X else client.quantum_branch
        answer = choose(state.position)
        print("X" if answer.player == PLAYER_X else "O", "plays cell", answer.move)
        state = answer.state
    print(GameStatus.Name(state.status))
