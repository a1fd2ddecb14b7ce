"""Keeping a standard stream from the libraries in the process."""

import os


def take_stream(descriptor: int) -> int:
    """Return a new descriptor for the stream, and leave the null device in its place.

    On Windows, a thread that waits for standard input blocks any library that looks at that
    stream as it loads, as numpy's do. After this, they look at the null device.
    """
    taken, null = os.dup(descriptor), os.open(os.devnull, os.O_RDWR)
    os.dup2(null, descriptor)
    os.close(null)
    return taken
