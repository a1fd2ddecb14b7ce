"""The policy behind mosec, with dynamic batching. It runs in mosec's environment."""

import os

import mosec
import msgspec
import numpy as np
from bare_policy import Policy


class Moves(mosec.Worker):
    def __init__(self) -> None:
        super().__init__()
        self._policy = Policy()

    def deserialize(self, data: bytes) -> dict:
        return msgspec.json.decode(data)

    def serialize(self, data: dict) -> bytes:
        return msgspec.json.encode(data)

    def forward(self, data: list[dict]) -> list[dict]:
        boards = np.array([each["position"]["cells"] for each in data], np.float32)
        return [{"move": move} for move in self._policy.moves(boards).tolist()]


if __name__ == "__main__":
    server = mosec.Server()
    server.append_worker(Moves, max_batch_size=int(os.environ["BATCH_SIZE"]), max_wait_time=1)
    server.run()
