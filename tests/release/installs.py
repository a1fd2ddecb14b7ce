"""New environments, outside the checkout."""

import sys
import tomllib

from tests.support.cases import ROOT
from tests.support.commands import output_of

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def install(folder, *requirements, python=sys.executable):
    output_of(python, "-m", "venv", folder / "venv")
    output_of(folder / "venv/bin/pip", "install", "-c", ROOT / "constraints.txt", *requirements)
    return folder / "venv" / "bin"


def lower_bounds(*extras):
    """Pins for each extra's own packages; with no extra, for the client's."""
    groups = [PROJECT["optional-dependencies"][extra] for extra in extras] or [
        PROJECT["dependencies"]
    ]
    bounds = (bound for group in groups for bound in group if not bound.startswith("torch"))
    return [bound.partition(",")[0].replace(">=", "==") for bound in bounds]
