"""`--memory-budget-mb` bounds what calls hold."""

import sys
import time
from functools import partial

import pytest
import yaml

from tests.support import loads
from tests.support.cases import ROOT
from tests.support.models import put, version_of, wide_model
from tests.support.servers import wait_until
from tictactoe_client import Client, OverloadedError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc to see the memory")

BUDGET_MB = 128

BATCHES = partial(loads.repeated, request=loads.FULL_BATCH, connections=32, streams=32)
UNREAD_REPLIES = partial(loads.unread_replies, count=300)

# Without a bound, each load has taken several budgets by then. The gaps in the heap grow slowly.
SECONDS, LASTING_SECONDS = 4, 30


def thorough(load, name, seconds=SECONDS):
    return pytest.param(load, seconds, id=name, marks=pytest.mark.thorough)


def batch_succeeds(client):
    try:
        return len(client.batch_choose_move([[0] * 9] * 8192).moves) == 8192
    except OverloadedError:
        return False


@pytest.mark.parametrize(
    ("load", "seconds"),
    [
        pytest.param(BATCHES, SECONDS, id="batches"),
        pytest.param(
            partial(loads.stalled_http_uploads, count=200), SECONDS, id="stalled HTTP uploads"
        ),
        thorough(
            partial(loads.repeated, request=loads.FULL_BATCH, connections=256), "256 connections"
        ),
        thorough(
            partial(loads.repeated_over_http, request=loads.FULL_BATCH, connections=200),
            "HTTP batches",
        ),
        thorough(partial(loads.stalled_uploads, count=500), "stalled uploads"),
        thorough(partial(loads.stalled_uploads, count=500, method="ChooseMove"), "stalled moves"),
        thorough(UNREAD_REPLIES, "lasting unread replies", LASTING_SECONDS),
        thorough(BATCHES, "lasting batches", LASTING_SECONDS),
        thorough(partial(loads.unread_http_replies, count=200), "unread HTTP replies"),
    ],
)
def test_the_peak_stays_within_one_and_a_half_budgets_and_batches_succeed(
    launch_server, tmp_path, load, seconds
):
    put(tmp_path / "wide.onnx", loads.WIDE_REPLY_MODEL)
    flags = ["--models", tmp_path, "--with-bundled", "--no-search"]
    server = launch_server(*flags, "--memory-budget-mb", BUDGET_MB)
    idle = server.memory_mb()
    with load(server), Client(server.address) as client:
        time.sleep(seconds)
        wait_until(lambda: batch_succeeds(client), 60)
        added = server.memory_mb("VmHWM") - idle
    assert 10 < added < 1.5 * BUDGET_MB


@pytest.mark.thorough
def test_replacing_the_largest_model_fits_the_shipped_limit_beside_a_full_budget(
    launch_server, tmp_path
):
    deployment = yaml.safe_load((ROOT / "deploy/base/deployment.yaml").read_text())
    limit = deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
    put(tmp_path / "large.onnx", wide_model(8180))
    assert 255 < (tmp_path / "large.onnx").stat().st_size / 2**20 < 256
    server = launch_server("--models", tmp_path, "--poll-seconds", 0.1)
    with Client(server.address) as client:
        for length in (1, 2, 3, 4):
            client.analyze([0] * 16, win_length=length)  # the solver's tables
        for width in (8179, 8178):
            version = version_of(put(tmp_path / "large.onnx", wide_model(width)).read_bytes())
            wait_until(
                lambda version=version: client.choose_move([0] * 9).model_version == version, 60
            )
    assert server.memory_mb("VmHWM") + 1.5 * 256 < 1024 * int(limit.removesuffix("Gi"))
    (tmp_path / "large.onnx").unlink()
