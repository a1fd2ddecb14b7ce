"""The Open Inference Protocol, through the real tritonclient and by hand."""

import json

import grpc
import numpy as np
import pytest
import tritonclient.grpc as triton_grpc
import tritonclient.http as triton_http
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support.models import favourite_cell_model, version_of
from tests.support.servers import fetch
from tictactoe_server import LocalServer

BOARDS = np.array([[1, -1, 0, 0, 1, 0, -1, 0, 0], [0, 1, 1, 0, -1, -1, 0, 0, 0]], np.int32)
INPUT = {"name": "board", "datatype": "INT32", "shape": [2, 9], "data": BOARDS.tolist()}


class Triton:
    def __init__(self, transport, server):
        self.api = triton_grpc if transport == "grpc" else triton_http
        address = server.address if transport == "grpc" else server.url.removeprefix("http://")
        self.client = self.api.InferenceServerClient(address)
        self._as_json = {"as_json": True} if transport == "grpc" else {}
        self._form = {"binary_data": False} if transport == "json" else {}

    def ask(self, method, *arguments, **options):
        return getattr(self.client, method)(*arguments, **options, **self._as_json)

    def infer(self, model, boards, outputs=("move",), name="board", **options):
        tensor = self.api.InferInput(name, boards.shape, np_to_triton_dtype(boards.dtype))
        tensor.set_data_from_numpy(boards, **self._form)
        wanted = [self.api.InferRequestedOutput(each, **self._form) for each in outputs]
        return self.client.infer(model, [tensor], outputs=wanted or None, **options)


@pytest.fixture(params=["grpc", "binary", "json"])
def transport(request):
    return request.param


@pytest.fixture
def triton(transport, server):
    connected = Triton(transport, server)
    yield connected
    connected.client.close()


def test_health_and_metadata(triton, client):
    version = next(m.version for m in client.list_models().models if m.name == "5x5-k4")
    assert triton.client.is_server_live()
    assert triton.client.is_server_ready()
    assert triton.client.is_model_ready("5x5-k4", version)
    assert not triton.client.is_model_ready("5x5-k4", "1")
    assert not triton.client.is_model_ready("nobody")
    assert triton.ask("get_server_metadata")["extensions"] == [
        "binary_tensor_data",
        "model_configuration",
        "statistics",
    ]
    metadata = triton.ask("get_model_metadata", "5x5-k4")
    assert (metadata["name"], metadata["versions"]) == ("5x5-k4", [version])
    assert [
        (t["name"], t["datatype"], list(map(int, t["shape"]))) for t in metadata["outputs"]
    ] == [
        ("move", "INT32", [-1]),
        ("scores", "FP32", [-1, 25]),
        ("x_expected_score", "FP32", [-1]),
    ]


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.int64, np.float32])
def test_every_type_of_board_gets_its_moves(triton, dtype):
    moves = triton.infer("3x3-k3", BOARDS.astype(dtype)).as_numpy("move")
    assert (moves.tolist(), moves.dtype) == ([8, 0], np.int32)


@pytest.mark.parametrize("first", ["X", "O"])
def test_the_outputs_are_those_of_our_own_methods(triton, transport, client, first):
    boards = np.zeros((2, 25), np.int8)
    boards[:, 0], boards[1, 12] = (1, -1) if first == "X" else (-1, 1)
    result = triton.infer(
        "5x5-k4", boards, ["scores", "x_expected_score", "move"], parameters={"first_player": first}
    )
    for row, board in enumerate(boards):
        ours = client.move_scores(board, model="5x5-k4", first_player=first)
        scores = np.nan_to_num(np.float32(ours.scores)) if transport == "json" else ours.scores
        assert result.as_numpy("scores")[row] == pytest.approx(scores, abs=1e-4)
        assert result.as_numpy("x_expected_score")[row] == pytest.approx(ours.x_expected_score)
        assert result.as_numpy("move")[row] == ours.ranked_moves[0]


@pytest.mark.parametrize(
    ("model", "boards", "options", "words"),
    [
        (
            "3x3-k3",
            np.int8([BOARDS[0], [1, 1, 1, -1, -1, 0, 0, 0, 0]]),
            {},
            "Board 1: The game is over",
        ),
        ("3x3-k3", np.int32([[257] + [0] * 8]), {}, "Board 0: Cell 0 holds 257"),
        ("3x3-k3", np.float32([[0.5] + [0] * 8]), {}, "holds 0.5"),
        ("3x3-k3", BOARDS.astype(np.uint8), {}, "UINT8"),
        ("3x3-k3", BOARDS[0], {}, r"\[batch, 9\]"),
        ("3x3-k3", BOARDS, {"name": "boards"}, "named board"),
        ("3x3-k3", BOARDS, {"outputs": ["x_expected_score"]}, "it has move, scores"),
        ("3x3-k3", BOARDS, {"parameters": {"first_player": -1}}, "first_player"),
        ("3x3-k3", BOARDS, {"parameters": {"win_length": 2}}, "plays 3x3-k3.*3x3-k2"),
        ("3x3-k3", BOARDS, {"parameters": {"win_length": "three"}}, "win_length"),
        ("3x3-k3", BOARDS, {"model_version": "1"}, "is at version"),
        ("3x3-k3", np.zeros((8193, 9), np.int8), {}, "8,192"),
        ("4x4-k4", BOARDS, {}, "plays 4x4-k4"),
        ("nobody", BOARDS, {}, "No model is named"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(triton, model, boards, options, words):
    with pytest.raises(InferenceServerException, match=words):
        triton.infer(model, boards, **options)


def test_typed_contents_get_typed_contents_and_never_wrap_round(server):
    def request(cells):
        tensor = {"name": "board", "datatype": "INT8", "shape": [1, 9]}
        inputs = [tensor | {"contents": {"int_contents": cells}}]
        return service_pb2.ModelInferRequest(model_name="3x3-k3", id="seven", inputs=inputs)

    with grpc.insecure_channel(server.address) as channel:
        infer = service_pb2_grpc.GRPCInferenceServiceStub(channel).ModelInfer
        response = infer(request(BOARDS[0]))
        for cells, words in (([257] + [0] * 8, "257"), ([0] * 8, "needs 9 values, not 8")):
            with pytest.raises(grpc.RpcError, match=words):
                infer(request(cells))
    assert (response.id, response.raw_output_contents) == ("seven", [])
    assert response.outputs[0].contents.int_contents == [8]


@pytest.mark.parametrize(
    ("body", "headers", "words"),
    [
        ("{", {}, "in JSON"),
        ([], {}, "must be like"),
        ({"inputs": [INPUT | {"shape": "big"}]}, {}, "must be like"),
        ({"inputs": [INPUT | {"data": [[0] * 8, [0] * 10]}]}, {}, "rows of data"),
        ({"inputs": [INPUT | {"data": ["X"] * 18}]}, {}, "numbers only"),
        ({"inputs": [INPUT | {"data": [0] * 17}]}, {}, "needs 18 values"),
        ({"inputs": [INPUT | {"data": [0] * 660_000}]}, {}, "524,288"),
        ({"inputs": [INPUT]}, {"inference-header-content-length": "9999"}, "Content-Length"),
    ],
    ids=range(8),
)
def test_a_bad_body_gets_the_protocols_error_object(server, body, headers, words):
    text = body if isinstance(body, str) else json.dumps(body)
    status, found, content = fetch(f"{server.url}/v2/models/3x3-k3/infer", text.encode(), headers)
    assert (status, bool(found["tictactoe-reason"]), bool(found["x-request-id"])) == (
        400,
        True,
        True,
    )
    assert words in json.loads(content)["error"]


def test_in_one_process_it_has_the_same_token_routing_and_metrics(transport, tmp_path):
    content = favourite_cell_model(7)
    (tmp_path / "mine.onnx").write_bytes(content)
    (tmp_path / "routing.toml").write_text("[aliases.main]\nmine = 1\n")
    (tmp_path / "tokens").write_text("secret\n")
    files = {"routing": tmp_path / "routing.toml", "token_file": tmp_path / "tokens"}
    token = {"headers": {"authorization": "Bearer secret"}}
    with LocalServer(tmp_path, search=False, **files) as server:
        triton = Triton(transport, server)
        assert triton.client.is_server_ready()
        with pytest.raises(InferenceServerException, match="token"):
            triton.infer("main", BOARDS)
        assert triton.infer("main", BOARDS, (), **token).as_numpy("move").tolist() == [7, 7]
        assert triton.ask("get_model_metadata", "main", **token)["versions"] == [
            version_of(content)
        ]
        triton.client.close()
        metrics = fetch(f"{server.url}/metrics")[2].decode()
    assert 'tictactoe_calls_total{code="OK",method="ModelInfer",model="mine"} 1' in metrics


def test_a_models_configuration_agrees_with_its_metadata(triton, transport):
    config = triton.ask("get_model_config", "15x15-k5")
    config = config["config"] if transport == "grpc" else config
    assert (config["name"], config["max_batch_size"]) == ("15x15-k5", 524_288 // 225)
    tensors = [
        (each["name"], each["data_type"], list(map(int, each.get("dims", []))))
        for each in config["input"] + config["output"]
    ]
    assert tensors == [
        ("board", "TYPE_INT32", [225]),
        ("move", "TYPE_INT32", []),
        ("scores", "TYPE_FP32", [225]),
        ("x_expected_score", "TYPE_FP32", []),
    ]
    assert config["parameters"]["win_length"] == {"string_value": "5"}
    for method in ("get_model_config", "get_inference_statistics"):
        with pytest.raises(InferenceServerException, match="No model is named"):
            triton.ask(method, "nobody")


def test_the_repository_index_has_every_model(triton, transport, client):
    index = triton.ask("get_model_repository_index")
    assert (index["models"] if transport == "grpc" else index) == [
        {"name": model.name, "version": model.version, "state": "READY"}
        for model in client.list_models().models
    ]


def test_statistics_count_the_inferences_of_every_worker(launch_server, transport, tmp_path):
    for name in ("mine", "other"):
        (tmp_path / f"{name}.onnx").write_bytes(content := favourite_cell_model(2))
    server = launch_server("--no-search", "--models", tmp_path, "--workers", 2)
    for _ in range(10):
        triton = Triton(transport, server)
        triton.infer("mine", BOARDS)
        with pytest.raises(InferenceServerException):
            triton.infer("mine", BOARDS * 5)
        triton.client.close()
    triton = Triton(transport, server)
    (mine,) = triton.ask("get_inference_statistics", "mine")["model_stats"]
    assert (int(mine["inference_count"]), int(mine["execution_count"])) == (20, 10)
    times = mine["inference_stats"]
    stages = [times[name] for name in ("queue", "compute_input", "compute_infer", "compute_output")]
    assert {int(each["count"]) for each in (times["success"], times["fail"], *stages)} == {10}
    assert sum(int(each["ns"]) for each in stages) == pytest.approx(int(times["success"]["ns"]))
    # perf_analyzer reads this as a number.
    assert int(mine["version"]) == int(version_of(content), 16)
    assert triton.client.is_model_ready("mine", mine["version"])
    everything = triton.ask("get_inference_statistics")["model_stats"]
    assert [int(each.get("inference_count", 0)) for each in everything] == [20, 0]
    triton.client.close()


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_a_compressed_request_is_taken(triton, transport, algorithm):
    option = "compression_algorithm" if transport == "grpc" else "request_compression_algorithm"
    moves = triton.infer("3x3-k3", BOARDS, **{option: algorithm}).as_numpy("move")
    assert moves.tolist() == [8, 0]


def test_in_json_a_taken_cells_score_fits_a_float32(server):
    board = {"name": "board", "datatype": "INT32", "shape": [1, 9], "data": [1] + [0] * 8}
    body = json.dumps({"inputs": [board], "outputs": [{"name": "scores"}]}).encode()
    (scores,) = json.loads(fetch(f"{server.url}/v2/models/3x3-k3/infer", body)[2])["outputs"]
    assert scores["data"][0] == float(np.finfo(np.float32).min)
