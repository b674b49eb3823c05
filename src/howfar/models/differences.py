"""Keep an earlier release's weights as their difference from the next, in a third of the space."""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from howfar.core.arrays import Array
from howfar.core.errors import HowfarError


def save_difference(
    path: Path, old: bytes, new: bytes, spans: Iterable[tuple[int, int, int]]
) -> None:
    """Each span is where a tensor starts in `old`, where it starts in `new`, and its length."""
    alike = np.array(list(spans), np.int64).reshape(-1, 3)
    change = np.frombuffer(old, np.uint8) - _aligned(new, alike, len(old))
    np.savez_compressed(path, spans=alike, change=change, crc32=zlib.crc32(old))


def apply_difference(path: Path, new: bytes) -> bytes:
    """The old file, byte for byte."""
    with np.load(path) as saved:
        old = saved["change"]
        old += _aligned(new, saved["spans"], len(old))
        if zlib.crc32(old.data) != saved["crc32"]:
            raise HowfarError("it does not match the bundled weights; install howfar again")
    return bytes(old)


def _aligned(new: bytes, spans: Array, length: int) -> Array:
    moved = np.zeros(length, np.uint8)
    for there, here, size in spans:
        moved[there : there + size] = np.frombuffer(new, np.uint8, size, here)
    return moved
