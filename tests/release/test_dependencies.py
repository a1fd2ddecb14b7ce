"""The two ends of each range in pyproject.toml. All other tests run on the newest packages."""

import shutil
import sys

from tests.release.installs import install, lower_bounds
from tests.support.cases import ROOT, SAMPLES
from tests.support.commands import output_of

SERVER_TESTS = ["test_methods", "test_http", "test_following_a_call", "test_refusals"]

BESIDE_TRITON = """
import tritonclient.grpc
from tictactoe_server import LocalServer

with LocalServer(search=False) as server:
    print(tritonclient.grpc.InferenceServerClient(server.address).is_model_ready("3x3-k3"))
"""


def pass_the_servers_tests(commands, names):
    files = [ROOT / f"tests/server/{name}.py" for name in names]
    server = {"SERVER_UNDER_TEST": str(commands / "tictactoe-server")}
    pytest = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-m", "not thorough"]
    return " passed" in output_of(*pytest, *files, cwd=ROOT, **server)


def test_the_server_and_an_export_work_at_their_lower_bounds_beside_tritonclient(wheel, tmp_path):
    bounds = lower_bounds("server", "tracing", "train")
    commands = install(tmp_path, f"{wheel}[server,tracing,train]", "tritonclient[grpc]", *bounds)
    assert pass_the_servers_tests(commands, SERVER_TESTS)
    assert output_of(commands / "python", "-c", BESIDE_TRITON, cwd=tmp_path) == "True\n"
    for checkpoint in (SAMPLES / f"checkpoint-{version}.pt" for version in (2, 3, 4)):
        output_of(commands / "tictactoe-export", checkpoint, "--output", tmp_path / "model.onnx")
    shutil.rmtree(tmp_path / "venv")  # pytest would keep it


def test_the_server_works_on_the_newest_python(wheel, tmp_path):
    commands = install(
        tmp_path, f"{wheel}[server]", python=ROOT / ".tools/newest-python/bin/python"
    )
    assert pass_the_servers_tests(commands, SERVER_TESTS[:2])
