"""New environments, outside the checkout."""

import sys
import tomllib
from importlib.metadata import distribution

from tests.support.cases import ROOT
from tests.support.commands import output_of

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def install(folder, *requirements, python=sys.executable):
    output_of(python, "-m", "venv", folder / "venv")
    if any("train" in str(each) for each in requirements):
        _lend_torch(*folder.glob("venv/lib/*/site-packages"))
    # Most modules are never imported, and compiling them would take longer than the install.
    flags = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
    output_of(folder / "venv/bin/pip", "install", *flags, *requirements)
    return folder / "venv" / "bin"


def _lend_torch(site_packages):
    """It is pinned, so pip would only unpack the same gigabyte again."""
    torch = distribution("torch")
    for name in {file.parts[0] for file in torch.files} - {".."}:
        (site_packages / name).symlink_to(torch.locate_file(name))


def lower_bounds(*extras):
    """Pins for each extra's own packages; with no extra, for the client's."""
    groups = [PROJECT["optional-dependencies"][extra] for extra in extras] or [
        PROJECT["dependencies"]
    ]
    bounds = (bound for group in groups for bound in group if not bound.startswith("torch"))
    return [bound.partition(",")[0].replace(">=", "==") for bound in bounds]
