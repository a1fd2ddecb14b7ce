import sys

from tests.support.cases import ROOT
from tests.support.commands import run


def test_the_lint_check_catches_an_import_of_another_packages_private_module(tmp_path):
    files = {"a/__init__.py": "import a._own, b.public", "a/_own.py": "from b._inner import name"}
    files |= {"b/__init__.py": "", "b/public.py": "", "b/_inner.py": "name = 1"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    script = ROOT / "scripts" / "check_private_imports.py"
    result = run(sys.executable, script, "a", "b", PYTHONPATH=str(tmp_path))
    assert (result.returncode, result.stderr) == (1, "a._own imports b._inner\n")
