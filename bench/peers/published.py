"""Times the teacher of tictactoe-policy 1.0.0 on boards from standard input, in its environment."""

import json
import sys
import time

from tictactoe_policy.search import BoundedSearch

from tictactoe_policy import GameConfig, TicTacToeGame

job = json.load(sys.stdin)
game = TicTacToeGame(GameConfig(job["board_size"], job["win_length"]))
started = time.process_time()
for board in job["boards"]:
    BoundedSearch(game, job["depth"]).best_moves(board)
print(time.process_time() - started)
