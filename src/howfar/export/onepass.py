"""Export the bundled network. A file that fails the parity check is not written."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from howfar.core.arrays import Array
from howfar.core.errors import HowfarError
from howfar.core.patches import input_size
from howfar.export.graph import trace
from howfar.export.parity import Parity, compare
from howfar.export.quantise import round_linears
from howfar.io.files import identity, replacing
from howfar.io.images import read_image
from howfar.io.sources import Sources, is_photo
from howfar.models.catalogue import BUNDLED, CATALOGUE, SAMPLE_PHOTO
from howfar.models.onepass import (
    OnePassModel,
    as_input,
    load_network,
    notes_for,
    torch_runner,
)
from howfar.models.openvino_runner import import_openvino
from howfar.models.shipped import BUNDLED_WEIGHTS

PHOTOS_A_SOURCE = 40
FEWEST_PHOTOS = 4
HELD_OUT_EVERY = 4


def export_onepass(
    checkpoint: Path | None,
    out: Path,
    sources: list[str],
    precision: str = "int8",
    progress: Callable[..., Iterable[Any]] = lambda items, *_: items,
) -> Parity:
    checkpoint = checkpoint or BUNDLED_WEIGHTS
    if out.suffix not in (".onnx", ".xml"):
        raise HowfarError(f"{out}: the name must end in .onnx, or .xml for OpenVINO")
    if out.suffix == ".xml" and precision != "fp32":
        raise HowfarError("OpenVINO takes the fp32 graph, and chooses its own precision")
    if identity(out) and identity(out) == identity(checkpoint):
        raise HowfarError(f"{out}: that is the input, and it will not be overwritten")
    photos = [path for source in sources or [str(SAMPLE_PHOTO)] for path in _photos(source)]
    if precision == "int8" and len(photos) < FEWEST_PHOTOS:
        raise HowfarError(
            f"int8 needs --images with {FEWEST_PHOTOS} or more photos, never test ones"
        )
    network, classes = load_network(checkpoint)
    images = [_as_input(path, network.patches) for path in photos]
    rounded = {}
    if precision == "int8":
        guides = [torch.from_numpy(x) for n, x in enumerate(images) if n % HELD_OUT_EVERY]
        rounded = round_linears(network, progress(guides, len(guides), "photos"))
    model = trace(network, rounded)
    notes = notes_for(network, classes)
    onnx.helper.set_model_props(model, notes)
    with replacing(out) as scratch:
        if out.suffix == ".onnx":
            onnx.save(model, scratch)
        else:
            converted = import_openvino().Core().read_model(model.SerializeToString())
            converted.set_rt_info(json.dumps(notes), "howfar")
            import_openvino().save_model(converted, scratch)
        exported = OnePassModel.load(replace(CATALOGUE[BUNDLED], source=str(scratch)), "cpu")
        parity = compare(torch_runner(network, "cpu"), exported.run, images[::HELD_OUT_EVERY])
        if not parity.holds:
            raise HowfarError(f"not written; {parity}")
        if out.suffix == ".xml":
            scratch.with_suffix(".bin").replace(out.with_suffix(".bin"))
    return parity


def _photos(source: str) -> list[Path]:
    paths = [path for path in Sources.find(source).files if is_photo(path)]
    picks = np.linspace(0, len(paths) - 1, min(len(paths), PHOTOS_A_SOURCE)).round()
    return [paths[int(pick)] for pick in picks]


def _as_input(path: Path, patches: int) -> Array:
    frame = read_image(path, str(path))
    return as_input(frame.rgb(input_size(frame.size, patches)))
