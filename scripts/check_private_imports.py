"""Fail if a package imports a module of another that starts with `_`.

import-linter's wildcards match only whole names, so this reads the graph that it builds.
"""

import sys
import tomllib
from pathlib import Path

import grimp

SETTINGS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())


def private_imports(*packages: str) -> list[str]:
    graph = grimp.build_graph(*packages, cache_dir=None)
    return [
        f"{importer} imports {imported}"
        for importer in sorted(graph.modules)
        for imported in sorted(graph.find_modules_directly_imported_by(importer))
        if "._" in imported and imported.split(".")[0] != importer.split(".")[0]
    ]


if __name__ == "__main__":
    found = private_imports(*(sys.argv[1:] or SETTINGS["tool"]["importlinter"]["root_packages"]))
    sys.exit("\n".join(found) or 0)
