"""A calibration fits one set of weights, so it brings along those of its release."""

import logging
from functools import cache

from howfar.fit.calibration import Calibration
from howfar.models.load import load_model
from howfar.models.record import Model
from howfar.models.shipped import EARLIER, name_today

log = logging.getLogger("howfar")


def as_calibrated(model: Model, calibration: Calibration, device: str) -> Model:
    """The model itself, unless its name stood for other weights when the calibration was made."""
    for release, kept in EARLIER.items():
        made_for = {"bundled": kept.weights_id, "fast": f"{kept.weights_id}.{kept.fast_patches}"}
        if (model.record.name, calibration.model.weights) in made_for.items():
            return _load(name_today(model.record.name, release), device)
    return model


@cache
def _load(name: str, device: str) -> Model:
    log.warning("using %s, which the calibration was made for; see `calibrate --refit`", name)
    return load_model(name, "depth", device)
