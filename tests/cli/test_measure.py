import csv
import json
import signal
import subprocess
import sys
from functools import partial

import av
import numpy as np
import pytest
from PIL import ExifTags, Image
from plyfile import PlyData

import howfar
from howfar.io.depth_files import read_depth
from tests import toys

KINDS = "picture,json,csv,depth-npy,depth-png,depth-picture,ply"


def test_every_output_of_a_photo(cli, tmp_path):
    rgb, metres = toys.room()
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.fromarray(rgb).save(tmp_path / "=a.png", exif=exif)
    [result] = cli("measure", "=a.png", *toys.flags(), "--json", "--out", "o", "--save", KINDS).json
    out = tmp_path / "o"
    assert json.loads((out / "results.howfar.jsonl").read_text()) == result
    [row] = csv.DictReader((out / "results.howfar.csv").read_text().splitlines())
    assert (row["source"], float(row["depth"])) == ("'=a.png", 2)
    assert np.array_equal(np.load(out / "=a.png.howfar.depth.npy"), metres)
    assert read_depth(out / "=a.png.howfar.depth-mm.png") == pytest.approx(metres, abs=5e-4)
    assert np.array_equal(
        PlyData.read(out / "=a.png.howfar.ply")["vertex"]["red"], rgb[..., 0].ravel()
    )
    picture = Image.open(out / "=a.png.howfar.jpg")
    assert picture.size == (160, 120) and not picture.getexif()
    assert Image.open(out / "=a.png.howfar.depth.jpg").height > 120


def test_far_depth_is_never_clipped_in_a_png(tmp_path):
    scene = toys.meter(lambda rgb: np.full((12, 16), 150.0)).measure(toys.room()[0])
    howfar.save(scene, tmp_path / "d.png", "depth-png")
    assert read_depth(tmp_path / "d.png") == pytest.approx(150)


def test_a_folder_outlives_a_bad_file_and_keeps_same_names_apart(cli, tmp_path):
    for name in ("in/a/x.png", "in/b/x.png", "in/b/x.jpg"):
        toys.save(tmp_path / name, toys.room()[0])
    (tmp_path / "in/a/bad.jpg").write_text("no")
    for _ in range(2):  # the second run must not read the first one's pictures
        ran = cli("measure", "in", *toys.flags(), "--json", "--out", "in")
        assert (ran.status, len(ran.out.splitlines())) == (1, 3) and "bad.jpg" in ran.err
    assert len(list(tmp_path.rglob("*.howfar.jpg"))) == 3
    assert len(cli("measure", "in/**/*.png", *toys.flags(), "--json").json) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.png", "--out", "a.png"], "will not be overwritten"),
        (["a.png", "--out", "link.png"], "will not be overwritten"),
        (["a.png", "--out", "a.gif"], "must end in"),
        (["a.png", "--fov", "0"], "field of view"),
        (["a.png", "--device", "tpu"], "the device is"),
        (["a.png", "--depth-model", "detr"], "not a depth model"),
        (["a.png", "--detector", "yolo11n"], "--trust-model"),
        (["a.png", "--method", "mode"], "the method is"),
        (["a.png", "--calibration", "a.png"], "not UTF-8"),
        (["a.png", "--nope"], "No such option"),
        (["missing.jpg"], "no such file"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(cli, tmp_path, arguments, words):
    before = toys.save(tmp_path / "a.png", toys.room()[0]).read_bytes()
    (tmp_path / "link.png").hardlink_to(tmp_path / "a.png")
    assert cli("measure", *arguments).refused(words)
    assert (tmp_path / "a.png").read_bytes() == before


def test_ctrl_c_leaves_playable_output(tmp_path, rgb):
    toys.write_video(tmp_path / "v.mp4", [rgb[::2, ::2]] * 200, np.arange(200) / 20)
    command = [
        sys.executable,
        "-m",
        "howfar",
        "measure",
        "v.mp4",
        "--json",
        "--out",
        "o.mp4",
        "--out",
        "o.jsonl",
    ]
    # A test run that was started in the background would pass on its deafness to Ctrl-C.
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=hear
    ) as process:
        for _ in range(3):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1] and process.returncode == 130
    results = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()]
    with av.open(tmp_path / "o.mp4") as video:
        assert [frame.time for frame in video.decode(video=0)] == pytest.approx(
            [r["time"] for r in results]
        )
    assert 3 <= len(results) < 200 and results[-1]["objects"][0]["track_id"] == 1


def test_models_states_the_weights_terms(cli):
    assert "non-commercial" in next(
        line for line in cli("models").out.splitlines() if line.startswith("bundled")
    )


def test_bench_times_our_frame(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setitem(sys.modules, "ultralytics", None)
    monkeypatch.setattr("howfar.bench.tables.SIDES", (224, 252))
    tables = cli("bench", "--rounds", "1", "--json").json[0]["tables"]
    assert [row["path"] for row in tables["against peers"]] == [
        "howfar bundled at 308x224",
        "howfar fast at 168x126",
        "howfar detailed at 392x294",
    ]
    assert tables["stages"][0]["precision"] == "INT8 cpu"
    assert len({row["INT8 cpu delta1"] for row in tables["resolutions"]}) == 2
