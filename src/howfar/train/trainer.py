"""The one training loop. Running a recipe again carries on from its last saved step."""

import json
import logging
import math
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.strategies.ddp import DDPStrategy
from safetensors.torch import load_file
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter

from howfar import __version__
from howfar.core.errors import HowfarError, blaming
from howfar.io.files import replacing
from howfar.models.devices import has_bfloat16, torch_device
from howfar.models.shipped import name_today
from howfar.train import checkpoints, recipes
from howfar.train.batches import Batches
from howfar.train.plan import Check, PlannedStage, check_for, plan_stages
from howfar.train.scoring import score
from howfar.train.tasks.onepass import BundledTask, FineTuneTask
from howfar.train.tasks.papers import CurriculumTask, DarMdeTask, StudentTask
from howfar.train.tasks.task import Task

REPORT_VERSION = 1
_TASKS: dict[type, Callable[[Any], Task]] = {
    recipes.Curriculum: CurriculumTask,
    recipes.DarMde: DarMdeTask,
    recipes.Student: StudentTask,
    recipes.Bundled: BundledTask,
    recipes.FineTune: FineTuneTask,
}
_MAY_CHANGE = {"out", "devices", "nodes", "workers", "save_every", "test"}

Progress = Callable[..., Iterable[Any]]


class Trainer:
    def __init__(
        self,
        recipe: recipes.Recipe,
        device: str = "auto",
        progress: Progress = lambda items, *_: items,
    ) -> None:
        self.recipe, self._show, self._device = recipe, progress, torch_device(device)
        self._state_path = recipe.out / "state.safetensors"
        self._progress = self._saved_progress()
        self._tests = {name: check_for(data) for name, data in recipe.test.items()}
        torch.manual_seed(recipe.seed)
        with blaming("the starting weights", Exception):
            self._task = _TASKS[type(recipe)](_as_begun(recipe, self._progress))
        learnt = recipe.classes if isinstance(recipe, recipes.FineTune) else []
        self._stages = plan_stages(recipe, self._task.classes, learnt, self._task.needs_depth)
        self._mixed = {"auto": has_bfloat16(self._device), "bf16-mixed": True}.get(
            recipe.precision, False
        )
        self._fabric = _fabric_for(recipe, self._device)

    def run(self) -> dict[str, Any] | None:
        """The report; None on every process but the first."""
        fabric, done = self._fabric, self._progress["stages"]
        fabric.launch()
        model = fabric.setup_module(self._task.to(memory_format=torch.channels_last))
        self._board = SummaryWriter(self.recipe.out / "logs") if fabric.is_global_zero else None
        for stage in self._stages:
            if stage.name not in done:
                self._train(stage, model)
            self._task.product().load_state_dict(load_file(self._weights(stage)))
        if self._board is None:
            return None
        self._board.close()
        with replacing(self.recipe.out / "model.safetensors") as scratch:
            shutil.copyfile(self._weights(self._stages[-1]), scratch)
        report = {
            "version": REPORT_VERSION,
            "recipe": self._progress["recipe"],
            "device": self._device,
            "stages": done,
        }
        with replacing(self.recipe.out / "report.json") as scratch:
            scratch.write_text(json.dumps(report, indent=1) + "\n", "utf-8")
        return report

    def _train(self, stage: PlannedStage, model: Any) -> None:
        recipe, fabric, task, progress = self.recipe, self._fabric, self._task, self._progress
        optimiser = task.optimiser()
        peaks = [group["lr"] for group in optimiser.param_groups]
        if progress["step"]:
            checkpoints.load_state(self._state_path, task, optimiser)
        batches = Batches(
            stage.pools, recipe, task.shapes, task.stretch, (fabric.global_rank, fabric.world_size)
        )
        steps = range(progress["step"], stage.steps)
        loader = DataLoader(
            batches, None, sampler=steps, num_workers=recipe.workers, collate_fn=_unchanged
        )
        loaded = (
            self._show(loader, len(steps), f"steps of {stage.name}")
            if fabric.is_global_zero
            else loader
        )
        task.train()
        for step, batch in enumerate(loaded, steps.start):
            if isinstance(batch, HowfarError):
                raise batch
            started = time.monotonic()
            torch.manual_seed(recipe.seed + step * fabric.world_size + fabric.global_rank)
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * task.rate_share(step, stage.steps, stage.steps_an_epoch)
            # Not left to Fabric, which would also round the batch's labels to bfloat16.
            with torch.autocast(fabric.device.type, torch.bfloat16, enabled=self._mixed):
                parts = model(fabric.to_device(batch))
            optimiser.zero_grad()
            fabric.backward(torch.stack(list(parts.values())).sum())
            if not torch.nn.utils.clip_grad_norm_(task.parameters(), recipe.clip).isfinite():
                raise HowfarError(f"the gradient is not finite at step {step + 1}: lower `rate`")
            optimiser.step()
            task.after_step(step)
            progress.update(step=step + 1, seconds=progress["seconds"] + time.monotonic() - started)
            self._log(f"{stage.name}/loss", {name: value.item() for name, value in parts.items()})
            if (step + 1) % (
                recipe.validate_every or stage.steps_an_epoch
            ) == 0 or step + 1 == stage.steps:
                progress.update(
                    fabric.broadcast(self._validate(stage) if fabric.is_global_zero else {})
                )
                if progress["worse"] >= (recipe.patience or math.inf):
                    break
            if (step + 1) % recipe.save_every == 0 and step + 1 < stage.steps:
                self._save(optimiser)
        tests = {
            name: self._scored(self._weights(stage), check)[0]
            for name, check in self._tests.items()
            if fabric.is_global_zero
        }
        budget = {
            "steps": progress["step"],
            "batch": recipe.batch,
            "seconds": round(progress["seconds"], 1),
        }
        progress["stages"][stage.name] = budget | {"chosen": progress["chosen"], "test": tests}
        progress.update(_stage_start())
        self._save(optimiser)

    def _validate(self, stage: PlannedStage) -> dict[str, Any]:
        """Keeps the weights if they are the best yet: by delta1, plus F1 for new classes."""
        progress, candidate = self._progress, self.recipe.out / "candidate.safetensors"
        checkpoints.save_tensors(
            candidate, self._task.product().state_dict(), self._task.notes(stage.depth_range)
        )
        found = {}
        for name, check in stage.validation.items():
            found[name], picture = self._scored(candidate, check)
            self._log(f"{stage.name}/{name}", found[name])
            if self._board and picture is not None:
                self._board.add_image(
                    f"{stage.name}/{name}", picture, progress["step"], dataformats="HWC"
                )
        general = found["general"]
        merit = [general.get("delta1", 0) + general.get("box_f1", 0), -general.get("abs_rel", 0)]
        if progress["best"] and merit < progress["best"]:
            candidate.unlink()
            return {"worse": progress["worse"] + 1}
        candidate.replace(self._weights(stage))
        return {"best": merit, "worse": 0, "chosen": {"step": progress["step"]} | found}

    def _scored(self, weights: Path, check: Check) -> tuple[dict[str, float], Any]:
        return score(weights, check.frames, check.protocol, self._device, check.classes)

    def _weights(self, stage: PlannedStage) -> Path:
        return self.recipe.out / f"stage-{stage.name}.safetensors"

    def _log(self, group: str, values: dict[str, float]) -> None:
        for name, value in values.items() if self._board else ():
            assert self._board
            self._board.add_scalar(f"{group}/{name}", value, self._progress["step"])

    def _save(self, optimiser: torch.optim.Optimizer) -> None:
        if self._fabric.is_global_zero:
            checkpoints.save_state(self._state_path, self._task, optimiser, self._progress)
        self._fabric.barrier()

    def _saved_progress(self) -> dict[str, Any]:
        recipe = self.recipe.model_dump(mode="json", exclude=_MAY_CHANGE)
        if not self._state_path.exists():
            if (self.recipe.out / "model.safetensors").exists():
                raise HowfarError(f"{self.recipe.out}: already holds a model; choose another `out`")
            return {"recipe": recipe, "stages": {}, "release": __version__} | _stage_start()
        progress = checkpoints.read_progress(self._state_path)
        if changed := _differences(progress["recipe"], self.recipe):
            raise HowfarError(
                f"{self.recipe.out}: holds a run with another `{changed[0]}`; choose another `out`"
            )
        return progress


def _as_begun(recipe: recipes.Recipe, progress: dict[str, Any]) -> recipes.Recipe:
    """A run keeps the weights that its `start` meant then. Release 0.1's states name no release."""
    if not isinstance(recipe, recipes.Bundled | recipes.FineTune):
        return recipe
    start = name_today(recipe.start, progress.get("release", "0.1"))
    return recipe.model_copy(update={"start": start})


def _differences(saved: dict[str, Any], now: recipes.Recipe) -> list[str]:
    """Keys that an earlier release did not have count as their defaults."""
    if saved["recipe"] != dict(now)["recipe"]:
        return ["recipe"]
    then = type(now).model_validate(saved | {"out": now.out})
    return [key for key, value in then if key not in _MAY_CHANGE and value != getattr(now, key)]


def _stage_start() -> dict[str, Any]:
    return {"step": 0, "seconds": 0.0, "best": None, "worse": 0, "chosen": None}


def _unchanged(batch: Any) -> Any:
    return batch


def _fabric_for(recipe: recipes.Recipe, device: str) -> Fabric:
    for name in ("lightning.fabric", "lightning.pytorch"):
        logging.getLogger(name).setLevel(logging.ERROR)
    several = recipe.devices * recipe.nodes > 1
    first_gpu = int(device[5:] or 0)
    return Fabric(
        accelerator="cpu" if device == "cpu" else "cuda",
        devices=recipe.devices
        if device == "cpu"
        else list(range(first_gpu, first_gpu + recipe.devices)),
        num_nodes=recipe.nodes,
        strategy=DDPStrategy(find_unused_parameters=True) if several else "auto",
    )
