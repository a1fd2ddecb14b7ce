"""The same ONNX file behind MLServer, which checks nothing. It runs in MLServer's environment.

As a script, it turns boards on standard input into the bytes of a request.
"""

import json
import sys

import numpy as np
import onnxruntime
from mlserver import MLModel
from mlserver.grpc import dataplane_pb2
from mlserver.types import InferenceRequest, InferenceResponse, ResponseOutput


class OnnxModel(MLModel):
    async def load(self) -> bool:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            self.settings.parameters.uri, options, ["CPUExecutionProvider"]
        )
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        """Scores are all that a model server has to give, so the caller would pick the move."""
        (tensor,) = payload.inputs
        boards = np.array(tensor.data.root, np.float32).reshape(tensor.shape)
        (scores,) = self._session.run(["scores"], {"board": boards})
        output = ResponseOutput(
            name="scores", shape=tensor.shape, datatype="FP32", data=scores.ravel().tolist()
        )
        return InferenceResponse(model_name=self.name, outputs=[output])


def request_bytes(boards: list[list[int]], is_raw: bool) -> bytes:
    request, values = dataplane_pb2.ModelInferRequest(model_name="policy"), np.float32(boards)
    tensor = request.inputs.add(name="board", datatype="FP32", shape=values.shape)
    if is_raw:
        request.raw_input_contents.append(values.tobytes())
    else:
        tensor.contents.fp32_contents.extend(values.ravel())
    return request.SerializeToString()


if __name__ == "__main__":
    json.dump([request_bytes(*job).hex() for job in json.load(sys.stdin)], sys.stdout)
