"""The manifests on a real API server, with its controllers. The tests stand in for a node."""

import pytest

from tests.release.control_plane import Namespace, control_plane
from tests.support.cases import ROOT
from tests.support.commands import run
from tests.support.servers import wait_until

AN_HOUR = 3600


@pytest.fixture(scope="module")
def kubeconfig(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as config:
        yield config


def pods_once_there_are(count, kubectl):
    return wait_until(lambda: len(pods := kubectl.pods()) == count and pods, 120)


def deployed(kubeconfig, name, folder="base"):
    kubectl = Namespace(kubeconfig, name)
    kubectl("apply", "--kustomize", ROOT / "deploy" / folder)
    for number, pod in enumerate(pods_once_there_are(2, kubectl), 1):  # by the autoscaler
        kubectl.schedule(pod)
        kubectl.report_ready(pod, f"10.1.0.{number}", AN_HOUR)
    wait_until(lambda: status_of(kubectl, "deployment").get("availableReplicas") == 2)
    return kubectl


def status_of(kubectl, kind):
    return kubectl.get(kind, "tictactoe")["status"]


def endpoints_of(kubectl, service):
    slices = kubectl.get("endpointslices", f"--selector=kubernetes.io/service-name={service}")
    return {
        (endpoint["addresses"][0], port["port"])
        for each in slices
        for endpoint in each["endpoints"] or ()
        for port in each["ports"] or ()
        if endpoint["conditions"]["ready"]
    }


@pytest.mark.parametrize("folder", ["base", "overlays/secure"])
def test_the_controllers_make_the_pods_the_services_and_the_budget(kubeconfig, folder):
    kubectl = deployed(kubeconfig, folder.replace("/", "-"), folder)
    grpc, http = ({(f"10.1.0.{n}", port) for n in (1, 2)} for port in (50051, 8080))
    wait_until(lambda: endpoints_of(kubectl, "tictactoe") == grpc | http)
    wait_until(lambda: endpoints_of(kubectl, "tictactoe-headless") == grpc)
    wait_until(lambda: status_of(kubectl, "poddisruptionbudget")["disruptionsAllowed"] == 1)
    assert status_of(kubectl, "poddisruptionbudget")["expectedPods"] == 2

    unrestricted = run(*kubectl.command, "run", "plain", "--image=tictactoe-server")
    assert 'violates PodSecurity "restricted' in unrestricted.stderr


def test_a_rollout_keeps_the_old_replicas_until_a_new_one_has_stayed_ready(kubeconfig):
    kubectl = deployed(kubeconfig, "rollout")

    def with_image(pods, tag):
        return [pod for pod in pods if pod["spec"]["containers"][0]["image"].endswith(tag)]

    kubectl("set", "image", "deployment/tictactoe", "server=tictactoe-server:next")
    (first,) = with_image(pods_once_there_are(3, kubectl), "next")
    kubectl.schedule(first)
    kubectl.report_ready(first, "10.1.0.3", seconds_ago=0)
    status = wait_until(
        lambda: (now := status_of(kubectl, "deployment"))["readyReplicas"] == 3 and now
    )
    assert (status["availableReplicas"], status["updatedReplicas"]) == (2, 1)

    kubectl.report_ready(first, "10.1.0.3", AN_HOUR)
    wait_until(lambda: len(with_image(kubectl.pods(), "next")) == 2)
    assert len(with_image(kubectl.pods(), "VERSION")) == 1
