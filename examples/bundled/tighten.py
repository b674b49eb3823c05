"""Add the box tightener to trained weights, which stay as they are.

python examples/bundled/tighten.py WEIGHTS OUT FOLDER...  (with boxes from DETR or the dataset)
"""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from howfar.core.patches import PATCH, input_size
from howfar.evaluate.classes import ClassMap
from howfar.nets.onepass import OnePass
from howfar.nets.tighten import Tightener, best_cells
from howfar.nets.weights import load_onepass
from howfar.pipeline.cameras import CameraChoice
from howfar.train.augment import augmented
from howfar.train.batches import Pool
from howfar.train.box_losses import EXACT, LEAST_FIT, iou, tightening_loss
from howfar.train.checkpoints import save_tensors
from howfar.train.recipes import Augment, Data
from howfar.train.splits import open_for_training

_VIEW = Augment(flip=True, zoom=(1, 1.25), colour=0.15, cover=True)
_STEPS, _PICTURES, _BOXES = 3000, 16, 8
_DROPOUT = 0.5


class Seen(NamedTuple):
    """One picture, and the candidates in it that roughly fit a true box."""

    tokens: Tensor
    cells: Tensor
    boxes: Tensor
    true: Tensor


@torch.no_grad()
def look_at(network: OnePass, folder: Path, classes: ClassMap, seed: int) -> Iterator[Seen]:
    data, rng, inner = Data(path=folder), np.random.default_rng(seed), {}
    pool = Pool(data, open_for_training(data).samples, CameraChoice(None), (0.1, 80), classes)
    size, head = input_size((4, 3), network.patches), network.boxes
    with (
        torch.autocast("cpu", torch.bfloat16),
        head.register_forward_pre_hook(lambda _m, given: inner.update(tokens=given[0])),
        head.mix.register_forward_hook(lambda _m, _i, output: inner.update(cells=output)),
    ):
        for sample in pool.samples:
            view = augmented(pool.example(sample)[0], size, False, _VIEW, rng)
            true = torch.from_numpy(view.boxes[view.boxes[:, 5] >= EXACT, :5]).float()
            if not len(true):
                continue
            out = network(torch.from_numpy(view.rgb).permute(2, 0, 1)[None] / 255)
            cells = inner["cells"][0]
            logits = out.logits.transpose(1, 2).unflatten(2, cells.shape[1:])
            best = best_cells(logits)[0]
            fit, owner = iou(out.boxes[0, best, None], true[:, :4]).max(1)
            kept = (fit >= LEAST_FIT) & (out.logits[0, best, true[owner, 4].long()] > -3)
            if kept.any():
                yield Seen(
                    inner["tokens"][0].bfloat16().unflatten(0, (-1, size[0] // PATCH)),
                    cells.flatten(1).T[best[kept]].float(),
                    out.boxes[0, best[kept]] / head.stride,
                    true[owner[kept], :4] / head.stride,
                )


def fit(tightener: Tightener, seen: list[Seen], steps: int) -> None:
    optimiser = torch.optim.AdamW(tightener.parameters(), weight_decay=0.2, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, steps, pct_start=0.05)
    shares = torch.tensor([len(one.true) ** 0.5 for one in seen])
    for _ in range(steps):
        rows = []
        for index in shares.multinomial(_PICTURES, replacement=True):
            picks = torch.randint(len(seen[index].true), (_BOXES,))
            rows.append((seen[index].tokens, *(part[picks] for part in seen[index][1:])))
        tokens, cells, boxes, true = map(torch.stack, zip(*rows, strict=True))
        tokens *= torch.nn.functional.dropout(torch.ones_like(tokens[:, :1, :1]), _DROPOUT)
        with torch.autocast("cpu", torch.bfloat16):
            loss = tightening_loss(partial(tightener, tokens, cells), boxes, true)
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        rates.step()


def main(weights: Path, out: Path, folders: list[Path]) -> None:
    torch.manual_seed(0)
    network, names = load_onepass(weights)
    classes = ClassMap.load(None, names)
    seen = [
        one
        for folder in folders
        for seed in range(2)
        for one in look_at(network, folder, classes, seed)
    ]
    network.boxes.tighten = Tightener(seen[0].tokens.shape[-1], seen[0].cells.shape[-1])
    fit(network.boxes.tighten, seen, _STEPS)
    notes = {"classes": json.dumps(names), "patches": str(network.patches)}
    save_tensors(out, network.state_dict(), notes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(Path, sys.argv[3:])))
