import json
import platform
import shutil
import subprocess
from pathlib import Path

import loky
import pytest
import trustme

from tests.release.containers import engine
from tests.support.cases import ROOT, SAMPLES
from tests.support.commands import output_of
from tests.support.servers import free_port, wait_until
from tictactoe_client import Client
from tictactoe_runtime import OnnxPolicy


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("containers")
    yield engine(scratch)
    shutil.rmtree(scratch)


@pytest.fixture(scope="module")
def config(containers):
    return containers.build("server")


def run_in(containers, image, command, **options):
    with containers.start(image, command, stdout=subprocess.PIPE, text=True, **options) as (
        process,
        _,
    ):
        return process.communicate(timeout=600)[0], process.returncode


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names that architecture's processors")
@pytest.mark.parametrize("processor", ["", "x86-64-v2"], ids=["this one", "the oldest"])
def test_the_server_image_has_no_root_torch_or_compiler_and_its_search_is_compiled(
    containers, config, processor
):
    program = """if True:
        import importlib.util, os, shutil, tictactoe_search
        from numba.core.event import install_recorder
        with install_recorder("numba:compile") as compilations:
            tictactoe_search.warm_up()
        print(os.getuid(), importlib.util.find_spec("torch"), shutil.which("cc"))
        print(len(compilations.buffer), os.environ["NUMBA_CPU_NAME"])"""
    command = [config["Entrypoint"][0], "python3", "-c", program]
    best = "x86-64-v3" if " avx2 " in Path("/proc/cpuinfo").read_text() else "x86-64-v2"
    output = run_in(containers, "server", command, variables=[f"NUMBA_CPU_NAME={processor}"])
    assert output == (f"10001 None None\n0 {processor or best}\n", 0)


def test_it_serves_under_mutual_tls_passes_its_health_check_and_stops_cleanly(
    containers, config, tmp_path
):
    authority, mount, log = trustme.CA(), tmp_path / "mount", tmp_path / "log"
    mount.mkdir(0o755)
    authority.cert_pem.write_to_path(mount / "ca")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(mount / "id")
    shutil.copy(SAMPLES / "model-1.onnx", mount)
    port = free_port()
    variables = ["TICTACTOE_HOST=127.0.0.1", f"TICTACTOE_PROBE_PORT={free_port()}"]
    command = [*config["Entrypoint"], f"--port={port}", "--http-port=0", "--models=/mount"]
    command += ["--with-bundled", "--tls-cert=/mount/id", "--tls-key=/mount/id"]
    command += ["--tls-client-ca=/mount/ca"]

    def health_status():
        return run_in(containers, "server", config["Healthcheck"]["Test"][1:], variables=variables)[
            1
        ]

    options = {"variables": variables, "volumes": [f"{mount}:/mount:ro"], "stderr": log.open("w")}
    with containers.start("server", command, **options) as (process, terminate):
        wait_until(lambda: '"ready"' in log.read_text() or process.poll(), 120)
        assert health_status() == 0, log.read_text()
        assert f'"workers": {loky.cpu_count()},' in log.read_text()
        identity = {"tls_ca": mount / "ca", "tls_cert": mount / "id", "tls_key": mount / "id"}
        with Client(f"127.0.0.1:{port}", **identity) as client:
            assert client.choose_move([0] * 9).model == "model-1"
            assert client.choose_move([0] * 64, win_length=5).model == "8x8-k5"
            assert client.choose_move("XO./.X./O..", engine="search").move == 8
        terminate()
        assert process.wait(60) == 0
    assert health_status() != 0


def test_the_train_image_runs_composes_job(containers, tmp_path):
    listing = ["docker-compose", "--profile", "train", "config", "--format", "json"]
    job = json.loads(output_of(*listing, cwd=ROOT))["services"]["train"]["command"]
    command = [*containers.build("train")["Entrypoint"], *(word.replace("$$", "$") for word in job)]
    tmp_path.chmod(0o777)
    options = {"variables": ["NAME=mine", "FLAGS=--board-size 3 --epochs 50"]}
    assert run_in(containers, "train", command, volumes=[f"{tmp_path}:/models"], **options)[1] == 0
    assert OnnxPolicy.load(tmp_path / "mine.onnx").parameter_count == 313
