"""Telling a user's file by its content, as torch's formats all go by the same suffixes."""

import zipfile
from enum import Enum
from pathlib import Path, PurePosixPath

from tictactoe_game import InputError


class Format(Enum):
    TORCHSCRIPT = "a TorchScript program"
    PT2 = "a program from torch.export"
    STABLE_BASELINES = "a model of stable-baselines3"
    PICKLE = "a file of torch.save or pickle"
    SAFETENSORS = "a safetensors file"
    OTHER = "another file, as an ONNX one is"


PROGRAMS = (Format.TORCHSCRIPT, Format.PT2, Format.STABLE_BASELINES)

_TELLING_MEMBERS = {
    "constants.pkl": Format.TORCHSCRIPT,
    "archive_format": Format.PT2,
    "serialized_exported_program.json": Format.PT2,  # before torch 2.8
    "_stable_baselines3_version": Format.STABLE_BASELINES,
    "data.pkl": Format.PICKLE,  # last, as programs have one too
}


def format_of(path: Path) -> Format:
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer; get the file with: git lfs pull")
    if start.startswith(b"PK\x03\x04"):
        try:
            with zipfile.ZipFile(path) as archive:
                names = {PurePosixPath(name).name for name in archive.namelist()}
        except zipfile.BadZipFile:
            raise InputError(f"{path} is cut short; copy it again.") from None
        if kind := next((v for k, v in _TELLING_MEMBERS.items() if k in names), None):
            return kind
        raise InputError(f"{path} is a ZIP archive of other files; unpack it, and name the model.")
    if start[4:9] == b"\0\0\0\0{":  # the header's length in 8 bytes, and then its JSON
        return Format.SAFETENSORS
    return Format.PICKLE if start.startswith(b"\x80") else Format.OTHER
