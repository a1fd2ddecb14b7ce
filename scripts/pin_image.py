"""Pin the image's packages at the versions in this environment, which the tests ran against."""

from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

FOLDER = Path(__file__).parents[1] / "deploy" / "image"


def pins(name: str, extra: str = "") -> set[str]:
    found = set()
    for requirement in map(Requirement, distribution(name).requires or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            version = distribution(requirement.name).version.partition("+")[0]
            found |= {f"{canonicalize_name(requirement.name)}=={version}", *pins(requirement.name)}
    return found


for target in ("server", "train"):
    lines = ["# Written by `make pins`.", *sorted(pins("tictactoe-service", target))]
    (FOLDER / f"{target}.txt").write_text("\n".join(lines) + "\n")
