"""Compose, Prometheus and Kubernetes files, through their own tools."""

import json

import pytest
import yaml

from tests.support.cases import ROOT
from tests.support.commands import output_of


def test_the_dockerfile_passes_hadolint():
    assert output_of("hadolint", ROOT / "Dockerfile") == ""


def test_compose_has_two_replicas_and_publishes_only_on_loopback():
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    services = json.loads(output_of(*command, cwd=ROOT))["services"]
    assert services.keys() == {"server", "proxy", "prometheus", "train"}
    assert services["server"]["deploy"]["replicas"] == 2
    assert "ports" not in services["server"]  # as it believes any private address
    assert "172.16.0.0/12" in services["server"]["environment"]["TICTACTOE_TRUSTED_PROXY"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_prometheus_takes_its_settings():
    assert "SUCCESS" in output_of(
        "promtool", "check", "config", ROOT / "deploy/compose/prometheus.yml"
    )


@pytest.mark.parametrize("folder", ["base", "overlays/secure"])
def test_kubernetes_objects_are_valid_and_their_settings_are_the_servers(tmp_path, folder):
    built = tmp_path / "built.yaml"
    built.write_text(output_of("kustomize", "build", ROOT / "deploy" / folder))
    assert output_of("kubernetes-validate", "--strict", built).count(" passed ") == 5

    (deployment,) = (o for o in yaml.safe_load_all(built.read_text()) if o["kind"] == "Deployment")
    pod = deployment["spec"]["template"]["spec"]
    settings = {variable["name"]: variable["value"] for variable in pod["containers"][0]["env"]}
    manual = output_of("tictactoe-server", "--help")
    assert [name for name in settings if name not in manual] == []
    assert pod["terminationGracePeriodSeconds"] > int(settings["TICTACTOE_DRAIN_SECONDS"]) + 35
