"""The shipped alert rules, under promtool, on series that are drawn from real servers' scrapes."""

import time

import psutil
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support import raw
from tests.support.cases import ROOT
from tests.support.commands import output_of
from tests.support.models import favourite_cell_model, put
from tests.support.servers import fetch, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb

RULES = ROOT / "deploy/compose/alerts.yml"
MINUTES = 20  # before the trouble, and after it
BREAKS_THE_MODEL = pb.ChooseMoveRequest(position={"cells": [1, -1] + [0] * 7})


def scrape(server, instance="a"):
    """Each series, with whether it is a counter and its value."""
    series = {}
    for family in text_string_to_metric_families(fetch(f"{server.url}/metrics")[2].decode()):
        for name, labels, value, *_ in family.samples if family.type != "histogram" else ():
            pairs = (labels | {"job": "any", "instance": instance}).items()
            key = f"{name}{{{','.join(f'{k}={v!r}' for k, v in pairs)}}}"
            series[key] = family.type == "counter", 0 if "start_time" in name else value
    return series


def once(before, after):
    """As if the change came between two scrapes. A series has no samples until it exists."""
    return {
        key: [before[key][1] if key in before else "_"] * MINUTES * bool(before) + [value] * MINUTES
        for key, (_, value) in after.items()
    }


def lasting(before, after, seconds):
    """As if the counters went on at the rate of those seconds."""
    series = once(before, after)
    for key, (is_counter, start) in before.items():
        if is_counter:
            step = 60 * (after[key][1] - start) / seconds
            series[key][MINUTES:] = [start + step * minute for minute in range(1, MINUTES + 1)]
    return series


@pytest.fixture
def assert_fires(tmp_path):
    def check(series, minute, *alerts):
        firing = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts]
        query = 'group by (alertname) (ALERTS{alertstate="firing"})'
        test = {
            "interval": "1m",
            "input_series": [
                {"series": k, "values": " ".join(map(str, v))} for k, v in series.items()
            ],
            "promql_expr_test": [{"expr": query, "eval_time": f"{minute}m", "exp_samples": firing}],
        }
        (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": [str(RULES)], "tests": [test]}))
        assert "SUCCESS" in output_of("promtool", "test", "rules", tmp_path / "test.yml")

    return check


@pytest.fixture
def serve(launch_server, tmp_path):
    for name in ("models", "spare"):
        (tmp_path / name).mkdir()
    put(tmp_path / "models/a.onnx", favourite_cell_model(4, nan_with_marks=2))
    routing = put(tmp_path / "routing.toml", b"[defaults]")
    sources = [
        "--models",
        tmp_path / "models",
        "--models",
        tmp_path / "spare",
        "--routing",
        routing,
    ]
    return lambda *flags: launch_server(*sources, "--poll-seconds", 0.02, *flags)


OF_FAULTS = (
    "InternalErrors",
    "WorkerDied",
    "ModelRefused",
    "ModelFolderUnreadable",
    "RoutingRefused",
)
OF_LOAD = "CallsRefusedAsOverload", "ReplicaSaturated", "SearchesCutShort"
OF_REPLICAS = "NoReplicaReady", "ModelVersionsDiffer"


def test_every_rule_is_tested():
    (group,) = yaml.safe_load(RULES.read_text())["groups"]
    assert {rule["alert"] for rule in group["rules"]} == {*OF_FAULTS, *OF_LOAD, *OF_REPLICAS}


def test_the_first_fault_of_each_kind_raises_its_alert_even_before_the_first_scrape(
    serve, assert_fires, tmp_path
):
    server = serve("--no-search", "--workers", 2)
    before = scrape(server)
    assert raw.reason_of(raw.call(server.address, BREAKS_THE_MODEL)) == "INTERNAL"
    psutil.Process(server.process.pid).children()[0].kill()
    put(tmp_path / "models/b.onnx", b"broken")
    put(tmp_path / "routing.toml", b"[broken")
    (tmp_path / "spare").rename(tmp_path / "aside")
    (tmp_path / "spare").symlink_to("spare")
    wait_until(lambda: len(server.events("worker started")) == 3)
    for name in ("model_files_refused", "model_folders_unreadable", "routing_load_failures_total"):
        wait_until(lambda name=name: server.metric(f"tictactoe_{name}"))
    after = scrape(server)
    assert_fires(once(before, after), MINUTES + 3, *OF_FAULTS)
    assert_fires(once({}, after), 3, *OF_FAULTS)


def test_a_few_calls_raise_nothing_and_overload_raises_its_alerts_even_on_a_shared_core(
    serve, assert_fires
):
    def drawn_from(load):
        before, started = scrape(server), time.monotonic()
        load()
        return lasting(before, scrape(server), time.monotonic() - started)

    def a_few_calls():
        raw.call(server.address, pb.ChooseMoveRequest(position=raw.EMPTY, limits={"max_depth": 1}))
        time.sleep(2)

    def too_many():
        assert raw.call(server.address, raw.ENDLESS, timeout=2).effort.is_cut_short
        assert raw.reason_of(raw.call(server.address, raw.UNSHORTENABLE, timeout=2)) == "OVERLOADED"

    server, neighbour = serve(), serve()
    assert_fires(drawn_from(a_few_calls), MINUTES + 15)
    core = psutil.Process().cpu_affinity()[:1]
    with raw.channel(server.address) as first, raw.channel(neighbour.address) as second:
        for each in (server, neighbour):
            output_of("taskset", "--all-tasks", "--cpu-list", "--pid", *core, each.process.pid)
        running = [raw.start_calls(each, raw.UNSHORTENABLE, 1) for each in (first, second)]
        wait_until(
            lambda: server.in_flight("Analyze") + neighbour.in_flight("Analyze") == len(running)
        )
        series = drawn_from(too_many)
    assert_fires(series, MINUTES + 15, *OF_LOAD)


def test_replicas_that_differ_or_all_drain_raise_their_alerts(serve, assert_fires, tmp_path):
    first = serve("--no-search", "--drain-seconds", 600, "--poll-seconds", 600)
    put(tmp_path / "models/a.onnx", favourite_cell_model(5))
    second = serve("--no-search", "--drain-seconds", 600)
    for each in (first, second):
        each.process.terminate()
        wait_until(lambda each=each: each.events("draining"))
    assert_fires(once({}, scrape(first) | scrape(second, "b")), 10, *OF_REPLICAS)
