"""The `model.py` of Triton's Python backend. It joins a batch's requests, and runs them once."""

import numpy as np
import triton_python_backend_utils as triton
from bare_policy import Policy


class TritonPythonModel:
    def initialize(self, _arguments: dict) -> None:
        self._policy = Policy()

    def execute(self, requests: list) -> list:
        boards = [triton.get_input_tensor_by_name(each, "board").as_numpy() for each in requests]
        moves, responses, start = self._policy.moves(np.concatenate(boards)), [], 0
        for each in boards:
            move = triton.Tensor("move", moves[start : start + len(each), None])
            responses.append(triton.InferenceResponse([move]))
            start += len(each)
        return responses
