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
            found.add(f"{canonicalize_name(requirement.name)}=={version}")
            found.update(*(pins(requirement.name, each) for each in requirement.extras or [""]))
    return found


for target, extras in {"server": ("server", "tracing"), "train": ("train",)}.items():
    needs = set().union(*(pins("tictactoe-service", extra) for extra in extras))
    lines = ["# Written by `make pins`.", *sorted(needs)]
    (FOLDER / f"{target}.txt").write_text("\n".join(lines) + "\n")
