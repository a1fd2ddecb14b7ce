"""Train a policy, save it, measure it and export it. Needs the [train] extra."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tictactoe_export import export_checkpoint
from tictactoe_policy import GameConfig, TicTacToePolicy
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_policy.training import train_policy

board = [1, -1, 0, 0, 1, 0, -1, 0, 0]

with TemporaryDirectory() as folder:
    checkpoint = Path(folder, "policy.pt")
    train_policy(GameConfig(board_size=3), hidden_size=64, epochs=600, output=checkpoint)

    policy = TicTacToePolicy.load(checkpoint)
    print("torch plays", policy.choose_move(board))
    print(f"{evaluate_policy(policy).move_agreement:.1%} of its moves are optimal")

    exported = export_checkpoint(checkpoint, Path(folder, "policy.onnx"))
    print("onnxruntime plays", exported.choose_move(board))
