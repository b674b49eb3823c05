import io
import math

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

import howfar
from howfar.core.geometry import pixel_grid
from howfar.io.depth_files import read_depth
from tests import toys


def motorcycle(scene):
    [thing] = scene.objects[scene.objects.label == "motorcycle"]
    return thing


def test_the_sample_is_within_its_interval(meter, photo):
    scene = meter.measure(photo, camera=photo.with_suffix(".yaml"))
    thing = motorcycle(scene)
    true = howfar.box_depths(read_depth(photo.with_name("motorcycle-depth.png")), [thing.box])[0]
    assert thing.interval[0] < true < thing.interval[1] and 1 < thing.depth / true < 1.3
    assert scene.depth.metres.shape == (500, 741) and scene.depth.metres.dtype == np.float32


def test_resolution_orientation_and_kind_of_input_do_not_matter(meter, rgb):
    image, exif, stored = Image.fromarray(rgb), Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    image.rotate(90, expand=True).save(stored, "JPEG", exif=exif, quality=95)
    same = [
        image.resize((1482, 1000)),
        stored.getvalue(),
        rgb / 255,
    ]
    expected = motorcycle(meter.measure(rgb, fov=41)).distance
    assert [motorcycle(meter.measure(x, fov=41)).distance for x in same] == pytest.approx(
        [expected] * 3, rel=0.03
    )
    # Halved, it is barely larger than the network's input, and sharpness moves the scale a little.
    half = meter.measure(image.resize((370, 250), Image.BOX), fov=41)
    assert motorcycle(half).distance == pytest.approx(expected, rel=0.04)


def test_scale_follows_the_focal_length_and_an_assumed_one_widens_the_interval(meter, rgb):
    near, far = (
        motorcycle(meter.measure(rgb, camera=howfar.Camera.centred(f, (741, 500))))
        for f in (500, 1000)
    )
    assumed = meter.measure(rgb)
    assert far.depth == pytest.approx(2 * near.depth, rel=1e-3)
    assert assumed.camera.source == "assumed"
    assert (
        motorcycle(assumed).interval[1] / motorcycle(assumed).distance
        > 1.1 * far.interval[1] / far.distance
    )


@pytest.mark.parametrize("size", [(2000, 60), (60, 900), (16, 16)])
def test_any_shape_runs(meter, rgb, size):
    assert np.isfinite(meter.measure(cv2.resize(rgb, size)).depth.metres).all()


def test_geometry_of_an_object_off_axis():
    rgb = toys.picture(np.full((120, 160), 8.0), [(110, 45, 140, 75)])
    rgb[45:75, 110:140, 0] = 50
    [thing] = toys.meter().measure(rgb).objects
    assert thing.position == pytest.approx((0.6, 0, 2), abs=0.04)
    assert thing.distance == pytest.approx(math.hypot(0.6, 2), abs=0.01)
    assert thing.nearest == pytest.approx(math.hypot(0.42, 2), abs=0.02)
    assert (thing.bearing, thing.width, thing.height) == pytest.approx((16.7, 0.4, 0.4), rel=0.03)
    assert (thing.status, thing.measured, thing.track_id) == ("ok", False, None)


def test_statuses():
    boxes = [[0, 10, 30, 40], [60, 10, 90, 40], [110, 10, 140, 40]]
    depth = np.full((120, 160), 3.0)
    depth[:, 50:100], depth[:, 100:] = 500, 0
    cut, far, none = toys.meter(lambda rgb: depth).measure(toys.room()[0], boxes=boxes).objects
    assert (cut.status, far.status, none.status) == ("cut", "out_of_range", "no_depth")
    assert none.distance is None and none.interval is None


@pytest.mark.parametrize(
    "camera",
    [
        howfar.Camera(150, 150, 80, 60, 160, 120, (-0.25, 0.05, 0, 0)),
        howfar.Camera(60, 60, 80, 60, 160, 120, (), "fisheye"),
    ],
)
def test_a_bent_lens_is_undone_for_the_network_and_redone_for_the_result(camera):
    def dome(rgb, camera):
        assert not camera.is_distorted
        return 4 * camera.directions(pixel_grid(camera.size))[:, 2].reshape(camera.size[::-1])

    [thing] = toys.meter(dome, camera=camera).measure(toys.room(box=(112, 45, 136, 75))[0]).objects
    assert thing.distance == pytest.approx(4, rel=0.02)
    assert thing.box == pytest.approx((112, 45, 136, 75), abs=2.5)


def test_filters():
    rgb = toys.room()[0]
    counts = [
        len(toys.meter(**o).measure(rgb).objects)
        for o in ({"max_distance": 1}, {"min_distance": 1}, {"classes": "cup"})
    ]
    assert counts == [0, 1, 0]
    with pytest.raises(howfar.HowfarError, match="did you mean 'chair'"):
        howfar.Meter(classes="chiar")


def test_a_relative_model_gives_no_distances():
    with pytest.raises(howfar.HowfarError, match="not metres"):
        toys.meter(toys.inverse).measure(toys.room()[0])


def test_to_supervision_and_back(meter, rgb):
    pytest.importorskip("supervision")
    objects = meter.measure(rgb).objects
    detections = objects.to_supervision()
    assert list(howfar.Objects.from_supervision(detections[:1])) == list(objects[:1])
    assert meter.measure(rgb, boxes=detections).objects.distance == pytest.approx(objects.distance)


def test_running_ahead_changes_neither_results_nor_the_order_of_failures(meter, rgb, tmp_path):
    paths = [toys.save(tmp_path / f"{n}.png", rgb[n::2, 9 * n :: 2]) for n in range(24)]
    paths[3].write_bytes(b"not a picture")
    seen = []
    for scene in meter.stream(tmp_path, on_error=lambda _: seen.append("failed")):
        seen.append(scene.to_dict())
    assert seen == ["failed" if p == paths[3] else meter.measure(p).to_dict() for p in paths]
