import numpy as np
import pytest

import howfar
from howfar.calibrate.intervals import ObjectErrors, cross_validate, fit_spread
from tests import toys


def test_the_fit_covers_nine_in_ten_and_uses_a_spread_that_tells():
    rng = np.random.default_rng(0)
    spread = rng.choice([0.05, 0.4], 3000)
    errors = ObjectErrors(
        np.full(3000, "a"), np.arange(3000) // 10, rng.normal(0, spread), spread, np.ones(3000)
    )
    sure, unsure = fit_spread(errors).half_width(np.array([0.05, 0.4]), 1)
    assert unsure > 3 * sure
    assert cross_validate(errors)["all"]["coverage_by_object"] == pytest.approx(0.9, abs=0.02)


def test_one_long_recording_from_a_worse_camera_is_covered_too():
    error = np.r_[np.full(40, 0.1), np.full(60, 0.4)]
    scene = np.r_[np.arange(40), np.full(60, 40)]
    errors = ObjectErrors(np.full(100, "a"), scene, error, np.ones(100), np.ones(100))
    assert fit_spread(errors).half_width(1, 1) == pytest.approx(0.4, abs=0.001)


def test_the_shipped_intervals_cover_unseen_cameras(cli, tmp_path, data):
    from howfar.models.shipped import BUNDLED_WEIGHTS

    (tmp_path / "m.onnx").write_bytes(BUNDLED_WEIGHTS.read_bytes())
    sets = [data / name for name in ("ibims", "hololens", "tum", "lidar_camera")]
    last = cli("intervals", *sets, "--depth-model", "m.onnx").out.splitlines()[-1].split()
    by_scene, by_object = (float(share.rstrip("%")) for share in last[3:5])
    # Half the objects are the HoloLens's, which a fit that has not seen it covers too seldom.
    assert by_scene >= 90 and by_object >= 75
    refitted, shipped = (
        howfar.Meter(name).measure(toys.room()[0]).depth.spread for name in ("m.onnx", None)
    )
    assert refitted.half_width(0.1, 0.1) == pytest.approx(shipped.half_width(0.1, 0.1), rel=0.1)
