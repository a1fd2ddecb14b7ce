"""Building and running the real Dockerfile: with Docker if an engine runs, or else with buildah."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.cases import ROOT
from tests.support.commands import output_of, run

DEBIAN_ROOT = ROOT / ".tools" / "debian-root"


def engine(scratch):
    has_docker = shutil.which("docker") and run("docker", "info").returncode == 0
    return Docker() if has_docker else Buildah(scratch)


def _options(flag, values):
    return [word for value in values for word in (flag, value)]


class Docker:
    def build(self, target):
        subprocess.run(["docker", "build", "--target", target, "--tag", target, ROOT], check=True)
        return json.loads(output_of("docker", "inspect", target))[0]["Config"]

    @contextmanager
    def start(self, image, command, variables=(), volumes=(), **streams):
        """Yield the process, and a function that sends the container SIGTERM."""
        flags = ["--rm", "--read-only", "--network=host", "--tmpfs=/tmp", "--entrypoint="]
        flags += [*_options("--env", variables), *_options("--volume", volumes)]
        with subprocess.Popen(["docker", "run", *flags, image, *command], **streams) as process:
            try:
                yield process, process.terminate
            finally:
                process.terminate()


class Buildah:
    def __init__(self, scratch):
        self._scratch = scratch
        # Without overlays, as inside another container, each layer is a copy of the whole image.
        driver = "overlay" if _can_mount_overlays(scratch / "trial") else "vfs"
        self._buildah = ["buildah", f"--storage-driver={driver}", "--root", scratch / "storage"]
        base = self._run("from", "scratch")
        self._run("copy", base, DEBIAN_ROOT, "/")
        self._run("config", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
        self._run("commit", "--rm", base, "debian-base")

    def _run(self, *words):
        return output_of(*self._buildah, *words, timeout=1500).strip()

    def build(self, target):
        # The build reaches packages as this machine's pip does.
        settings = {
            "cert": os.environ.get("PIP_CERT"),
            "find-links": os.environ.get("PIP_FIND_LINKS"),
            "index-url": os.environ.get("PIP_INDEX_URL"),
        }
        lines = [f"{name} = {value}" for name, value in settings.items() if value]
        (self._scratch / "pip.conf").write_text("\n".join(["[global]", *lines]))
        volumes = [f"{self._scratch}/pip.conf:/etc/pip.conf:ro"]
        volumes += [f"{v}:{v}:ro" for v in settings.values() if v and Path(v).exists()]
        flags = ["--isolation=chroot", "--format=docker", "--build-arg=BASE_IMAGE=debian-base"]
        flags += ["--layers"]  # so that the two targets share their first stage
        self._run(
            "bud", *flags, *_options("--volume", volumes), "--target", target, "-t", target, ROOT
        )
        print(self._run("images"))
        return json.loads(self._run("inspect", "--type=image", target))["Docker"]["config"]

    @contextmanager
    def start(self, image, command, variables=(), volumes=(), **streams):
        container = self._run("from", image)
        flags = [
            "--isolation=chroot",
            *_options("--env", variables),
            *_options("--volume", volumes),
        ]
        with subprocess.Popen(
            [*self._buildah, "run", *flags, container, *command], **streams
        ) as process:

            def terminate():
                os.kill(_last_descendant(process.pid), signal.SIGTERM)

            try:
                yield process, terminate
            finally:
                if process.poll() is None:
                    terminate()
        self._run("rm", container)


def _can_mount_overlays(storage):
    return run("buildah", "--storage-driver=overlay", "--root", storage, "images").returncode == 0


def _last_descendant(pid):
    """The image's own process, below buildah's helpers."""
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in tasks for child in path.read_text().split()]
    is_helper = "buildah" in Path(f"/proc/{pid}/exe").resolve().name
    return _last_descendant(children[0]) if is_helper and children else pid
