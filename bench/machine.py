"""What a figure was measured on."""

from pathlib import Path


def processor() -> str:
    return Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip("\t: ")
