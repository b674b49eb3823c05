"""The tables of `howfar bench`."""

import logging
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from howfar.bench.peers import paper_pair, ultralytics_pair
from howfar.bench.timing import Job, median_milliseconds
from howfar.core.arrays import Array, Size, resize_nearest
from howfar.core.camera import Camera
from howfar.core.errors import HowfarError
from howfar.core.frame import Frame
from howfar.core.patches import PATCH, input_size
from howfar.datasets.sample import Sample
from howfar.evaluate.metrics import errors
from howfar.models.load import load_model
from howfar.models.onepass import OnePassModel, load_network
from howfar.models.shipped import BUNDLED_WEIGHTS
from howfar.pipeline.meter import Meter

Table = list[dict[str, Any]]
SIDES = (224, 252, 322, 392, 504, 518)
"""The paper's. Each becomes as many patches in the picture's own shape."""

log = logging.getLogger("howfar")


def against_peers(rgb: Array, device: str, rounds: int) -> Table:
    """Ours is the whole frame, array to `Scene`; theirs is the networks alone."""
    jobs: dict[str, Job] = {}
    for name in ("bundled", "fast", "detailed"):
        model = _onepass(name, device)
        size = input_size((640, 480), model.patches)
        jobs[f"howfar {name} at {_named(size)}"] = partial(Meter(model).measure, rgb)
    try:
        for depth, detector in (((518, 518), (640, 480)), ((308, 224), (320, 224))):
            name = (
                f"Depth Anything V2-S at {_named(depth)} + YOLO11n at {_named(detector)}, PyTorch"
            )
            jobs[name] = paper_pair(device, depth, detector)
        for depth, detector in (((768, 768), (640, 640)), ((320, 224), (320, 224))) * (
            device == "cpu"
        ):
            for runtime, job in ultralytics_pair(depth, detector).items():
                jobs[
                    f"YOLO26n-depth at {_named(depth)} + YOLO11n at {_named(detector)}, {runtime}"
                ] = job
    except HowfarError as error:
        log.warning("no peer: %s", error)
    times = median_milliseconds(jobs, rounds)
    default, fast, *_ = times.values()
    return [
        {"path": name, "ms": ms, "x bundled": ms / default, "x fast": ms / fast}
        for name, ms in times.items()
    ]


def stages(rgb: Array, device: str, rounds: int) -> Table:
    """Where a frame's time goes. One pass gives both depth and boxes, so they share a column."""
    return [
        {"precision": name} | _stages_of(model, rgb, rounds) for name, model in _precisions(device)
    ]


def resolutions(rgb: Array, samples: list[Sample], device: str, rounds: int) -> Table:
    """Time and dense accuracy at each input size."""
    truths = [(s.frame(), s.camera() or Camera.assumed(s.size()), s.depth()) for s in samples]
    table: Table = [{"pixels of": f"{side}x{side}"} for side in SIDES]
    for name, model in _precisions(device):
        for side, row in zip(SIDES, table, strict=True):
            model.patches = (side // PATCH) ** 2
            meter = Meter(model, model)
            row[f"{name} ms"] = median_milliseconds({"": partial(meter.measure, rgb)}, rounds)[""]
            row[f"{name} delta1"] = np.mean([_delta1(meter, *known) for known in truths]).item()
    return table


def _onepass(name: str, device: str) -> OnePassModel:
    model = load_model(name, "depth", device)
    assert isinstance(model, OnePassModel)
    return model


def _precisions(device: str) -> Iterator[tuple[str, OnePassModel]]:
    yield "INT8 cpu", (bundled := _onepass("bundled", "cpu"))
    try:
        load_network(BUNDLED_WEIGHTS)
    except HowfarError as error:
        log.warning("no FP32: %s", error)
        return
    import torch

    from howfar.models.torch_runner import TorchRunner

    for name, dtype in {"FP32": torch.float32, "FP16": torch.float16}.items():
        if name == "FP32" or device != "cpu":
            yield (
                f"{name} {device}",
                bundled.running(TorchRunner(load_network(BUNDLED_WEIGHTS)[0], device, dtype)),
            )


def _stages_of(model: OnePassModel, rgb: Array, rounds: int) -> dict[str, float]:
    marks: list[float] = []
    run = model.run

    def timed(image: Array) -> Any:
        marks.append(time.perf_counter())
        outputs = run(image)
        marks.append(time.perf_counter())
        return outputs

    timed_model = model.running(timed)
    meter = Meter(timed_model, timed_model)
    for _ in range(2 + 3 * rounds):
        marks.append(time.perf_counter())
        meter.measure(rgb)
        marks.append(time.perf_counter())
    before, network, after = np.median(
        1000 * np.diff(np.reshape(marks, (-1, 4))[2:]), axis=0
    ).tolist()
    total = before + network + after
    return {
        "resize ms": before,
        "depth and detection ms": network,
        "aggregation ms": after,
        "total ms": total,
        "fps": 1000 / total,
    }


def _delta1(meter: Meter, frame: Frame, camera: Camera, true: Array | None) -> float:
    if true is None:
        raise HowfarError("the dataset has no true depth")
    true = resize_nearest(true, frame.size)
    known = ~np.isnan(true)
    return errors(meter.networks.depth(frame, camera).metres[known], true[known], ("delta1",))[
        "delta1"
    ]


def _named(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
