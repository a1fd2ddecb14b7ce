import errno
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

from tictactoe_support.files import write_atomically


@contextmanager
def room_for(size):
    """The system refuses to grow a file past this, as it does when the disk is full."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "game.atn").write_bytes(b"old")
    return tmp_path / "game.atn"


@pytest.mark.parametrize("keep_old", [False, True])
def test_a_full_disk_leaves_the_old_file_under_its_name(path, keep_old):
    with pytest.raises(OSError, match=r"game\.atn"), room_for(4):
        write_atomically(path, b"too long", keep_old=keep_old)
    assert contents(path.parent) == {"game.atn": b"old"}


def test_the_old_file_moves_back_if_the_new_one_cannot_take_its_name(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"new", keep_old=True)
    assert contents(path.parent) == {"game.atn": b"old"}


def test_old_files_are_kept_under_the_next_free_number(path):
    path.chmod(0o600)
    kept = [write_atomically(path, content, keep_old=True) for content in (b"second", b"third")]
    assert [each.name for each in kept] == ["game.1.atn", "game.2.atn"]
    assert write_atomically(path, b"last") is None
    assert contents(path.parent) == {
        "game.1.atn": b"old",
        "game.2.atn": b"second",
        "game.atn": b"last",
    }
    assert path.stat().st_mode & 0o777 == 0o600
