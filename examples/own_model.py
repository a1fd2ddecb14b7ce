"""Train a network of your own, export it, judge it, and serve it as a 10% canary.

Needs the [train] and [server] extras.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import nn

from tictactoe_client import Client
from tictactoe_export import export_module
from tictactoe_game import GameConfig, Position
from tictactoe_policy.evaluation import evaluate_policy

GAME = GameConfig(board_size=5, win_length=4)
ROUTING = """
[defaults]
"5x5-k4" = "main"

[aliases.main]
5x5-k4 = 90
candidate = 10
"""


class Small(nn.Module):
    """Two planes in; a logit for each cell, and a value, out."""

    def __init__(self, width: int = 24) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for channels in (2, width, width, width):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
        self.trunk = nn.Sequential(*layers)
        self.policy = nn.Conv2d(width, 1, 1)
        self.value = nn.Sequential(nn.Flatten(), nn.Linear(width * 25, 1), nn.Tanh())

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.trunk(planes)
        return self.policy(features), self.value(features)


def planes_of(boards: torch.Tensor) -> torch.Tensor:
    return torch.stack([boards == 1, boards == -1], dim=1).float().view(-1, 2, 5, 5)


def train(dataset: Path, epochs: int = 4) -> Small:
    with np.load(dataset) as data:
        boards, targets, values = (torch.tensor(data[k]) for k in ("boards", "targets", "values"))
    torch.manual_seed(0)
    network = Small()
    optimizer = torch.optim.Adam(network.parameters(), lr=0.004)
    for _ in range(epochs):
        for rows in torch.randperm(len(boards)).split(128):
            logits, value = network(planes_of(boards[rows]))
            legal_logits = logits.flatten(1).masked_fill(boards[rows] != 0, -1e4)
            loss = nn.functional.cross_entropy(legal_logits, targets[rows])
            loss += nn.functional.mse_loss(value.flatten(), values[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return network.eval()


def try_the_canary(client: Client, network: Small) -> None:
    position = Position.empty(GAME)
    answerers = Counter(client.choose_move(position, seed=seed).model for seed in range(1000))
    print(f"the candidate answered {answerers['candidate']} of 1000 calls")

    score_gap = value_gap = 0.0
    while not position.is_over:
        served = client.move_scores(position, model="candidate")
        with torch.no_grad():
            logits, value = network(planes_of(torch.tensor([position.movers_view])))
        gaps = (served.scores[move] - logits.flatten()[move] for move in position.legal_moves)
        score_gap = max(score_gap, *(abs(gap.item()) for gap in gaps))
        x_expected_score = (1 + position.player * value.item()) / 2
        value_gap = max(value_gap, abs(served.x_expected_score - x_expected_score))
        position = position.play(served.ranked_moves[0])
    print(f"served scores are within {score_gap:.1e} of torch's, and values within {value_gap:.1e}")


def main(folder: Path) -> None:
    flags = ["--board-size", "5", "--win-length", "4", "--samples", "20000"]
    subprocess.run(
        ["tictactoe-policy", "dataset", *flags, "--output", folder / "data.npz"], check=True
    )
    network = train(folder / "data.npz")

    model = export_module(network, GAME, folder / "candidate.onnx", planes=["own", "other"])
    report = evaluate_policy(model, games=2)
    print(f"it takes {report.immediate_win_accuracy:.0%} of its wins in one")

    (folder / "routing.toml").write_text(ROUTING)
    command = ["tictactoe-server", "--models", folder, "--with-bundled", "--no-search"]
    command += ["--routing", folder / "routing.toml", "--port=0", "--http-port=0"]
    with subprocess.Popen([*command, "--log-format=json"], stderr=subprocess.PIPE) as server:
        try:
            ready = next(e for e in map(json.loads, server.stderr or ()) if e["event"] == "ready")
            with Client(ready["grpc"]) as client:
                try_the_canary(client, network)
        finally:
            server.terminate()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
