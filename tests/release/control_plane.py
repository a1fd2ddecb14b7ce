"""A real Kubernetes control plane, on loopback. It makes pods, and nothing runs them."""

import json
import subprocess
import time
from contextlib import ExitStack, contextmanager

import trustme

from tests.support.cases import ROOT
from tests.support.commands import output_of, run
from tests.support.servers import free_port, wait_until

TOOLS = ROOT / ".tools/kubernetes/bin"


@contextmanager
def control_plane(folder):
    """Yields the path of an administrator's kubeconfig."""
    store, peers, api = (f"127.0.0.1:{free_port()}" for _ in range(3))
    authority, config = trustme.CA(), folder / "kubeconfig"
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        folder / "tls.pem"
    )
    (folder / "tokens.csv").write_text("for-tests,admin,1,system:masters\n")
    cluster = {"server": f"https://{api}", "certificate-authority": str(folder / "ca.pem")}
    settings = {
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": "for-tests"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    config.write_text(json.dumps(settings))

    with ExitStack() as stack:

        def start(program, **flags):
            words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
            log = stack.enter_context((folder / f"{program}.log").open("w"))
            process = subprocess.Popen(
                [TOOLS / program, *words], cwd=folder, stdout=log, stderr=log
            )
            stack.enter_context(process)
            stack.callback(process.kill)

        start(
            "etcd",
            listen_client_urls=f"http://{store}",
            advertise_client_urls=f"http://{store}",
            listen_peer_urls=f"http://{peers}",
            unsafe_no_fsync="true",
        )
        start(
            "kube-apiserver",
            etcd_servers=f"http://{store}",
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=api.partition(":")[2],
            endpoint_reconciler_type="none",
            service_cluster_ip_range="10.96.0.0/24",
            tls_cert_file="tls.pem",
            tls_private_key_file="tls.pem",
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_account_issuer=f"https://{api}",
            service_account_key_file="tls.pem",
            service_account_signing_key_file="tls.pem",
        )
        is_ready = [TOOLS / "kubectl", "--kubeconfig", config, "get", "--raw", "/readyz"]
        wait_until(lambda: not run(*is_ready, HOME=str(folder)).returncode, 180)
        start(
            "kube-controller-manager",
            kubeconfig=config,
            secure_port=0,
            leader_elect="false",
            controllers="*,-node-lifecycle-controller",  # which would miss the kubelet
            horizontal_pod_autoscaler_sync_period="1s",
        )
        yield config


class Namespace:
    """One that admits only pods of the restricted security level."""

    def __init__(self, config, name):
        cache, self._node = config.with_name("cache"), name
        self.command = [TOOLS / "kubectl", "--kubeconfig", config, "--cache-dir", cache, "-n", name]
        self("create", "namespace", name)
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        self("label", "namespace", name, *levels)
        self._create("Node", self._node)

    def __call__(self, *words):
        return output_of(*self.command, "--warnings-as-errors", *words)

    def get(self, *words):
        found = json.loads(self("get", *words, "--output=json"))
        return found.get("items", found)

    def pods(self):
        """Without those that only wait for a kubelet to end them."""
        return [pod for pod in self.get("pods") if "deletionTimestamp" not in pod["metadata"]]

    def schedule(self, pod):
        self._create(
            "Binding", pod["metadata"]["name"], target={"kind": "Node", "name": self._node}
        )

    def _create(self, kind, name, **fields):
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}} | fields
        output_of(*self.command, "create", "--filename=-", stdin=json.dumps(manifest))

    def report_ready(self, pod, address, seconds_ago):
        """As a kubelet would."""
        since = time.strftime("%FT%TZ", time.gmtime(time.time() - seconds_ago))
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": since}
        status = {"phase": "Running", "podIP": address, "conditions": [ready]}
        patch = json.dumps({"status": status})
        self("patch", "pod", pod["metadata"]["name"], "--subresource=status", "--patch", patch)
