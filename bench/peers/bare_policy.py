"""What the peers run: the same ONNX file, on boards that nothing checks."""

import os

import numpy as np
import onnxruntime


class Policy:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(os.environ["POLICY_FILE"], options)

    def moves(self, boards: np.ndarray) -> np.ndarray:
        """A move is a far shorter reply than the scores, so this is the peers' faster way."""
        (scores,) = self._session.run(["scores"], {"board": boards})
        return np.where(boards == 0, scores, -np.inf).argmax(axis=1).astype(np.int32)
