"""The weights in the package: today's, and those that earlier releases had."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from howfar.core.errors import blaming
from howfar.models.differences import apply_difference

BUNDLED_WEIGHTS = Path(__file__).parent / "weights" / "onepass.onnx"


class Kept(NamedTuple):
    path: Path
    """Their difference from the next newer weights."""
    weights_id: str
    patches: dict[str, int | None]
    """By the names that stood for them."""


EARLIER = {
    "0.2": Kept(
        BUNDLED_WEIGHTS.with_name("onepass-0_2.npz"), "adfc09e8", {"bundled": None, "fast": 108}
    ),
    "0.1": Kept(
        BUNDLED_WEIGHTS.with_name("onepass-0_1.npz"), "b82588c8", {"bundled": None, "fast": 192}
    ),
}
"""Newest first, by the last release that had them as its default."""


def name_today(name: str, release: str) -> str:
    """The weights that `name` meant in `release`."""
    since = [last for last in EARLIER if _numbers(last) >= _numbers(release)]
    return f"{name}-{since[-1]}" if since and name in EARLIER[since[-1]].patches else name


def restored(source: str) -> str:
    """Earlier weights as an ONNX file that lasts until exit; any other source as it is."""
    paths = [kept.path for kept in EARLIER.values()]
    if Path(source) not in paths:
        return source
    return str(_restored(tuple(paths[: paths.index(Path(source)) + 1])))


@cache
def _restored(differences: tuple[Path, ...]) -> Path:
    content, stem = BUNDLED_WEIGHTS.read_bytes(), differences[-1].stem
    with blaming(differences[-1].name):
        for difference in differences:
            content = apply_difference(difference, content)
        path = Path(_scratch().name, f"{stem}.onnx")
        path.write_bytes(content)
        for intervals in BUNDLED_WEIGHTS.parent.glob(f"{stem}.*json"):
            shutil.copy(intervals, path.parent)
    return path


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="howfar-")


def _numbers(release: str) -> list[int]:
    return [int(part) for part in release.split(".")[:2]]
