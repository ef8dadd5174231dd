import json

import numpy as np
import pytest

import harsanyi
from support import models

IMAGE = np.random.default_rng(0).integers(1, 9, (3, 20, 30)).astype(np.float32)


def test_patches_cut_across_channels(model):
    """The model sums its pixels."""
    e = model("pixels").explain(IMAGE, grid=(2, 3), baseline=0, fidelity=1)
    assert e.players == [f"patch {row},{column}" for row in range(2) for column in range(3)]
    assert e.shapley.tolist() == IMAGE.reshape(3, 2, 10, 3, 10).sum(axis=(0, 2, 4)).ravel().tolist()
    assert (
        model("pixels").explain({"x": IMAGE[None]}, grid=(2, 3), baseline=0, fidelity=1).message == e.message
    )
    assert e.message.ByteSize() < 12 * IMAGE.size
    assert "patch 1,2" in str(e)


def test_segments_and_a_tensor_baseline(model):
    segments = np.where(np.arange(30) < 4, -1, np.arange(20)[:, None] // 7 * 5)
    e = model("pixels").explain(IMAGE, segments=segments, baseline=IMAGE / 2)
    assert e.players == ["segment 0", "segment 5", "segment 10"]
    assert e.shapley.tolist() == [IMAGE[:, segments == label].sum() / 2 for label in (0, 5, 10)]
    assert model("pixels").explain(np.reshape(e.input, IMAGE.shape), **e.settings).message == e.message


def test_a_fine_grid_is_sampled(model):
    e = model("pixels").explain(IMAGE, grid=5, baseline=1)
    assert (e.exact, e.evaluations <= 4096) == (False, True)
    assert e.shapley == pytest.approx(
        (IMAGE - 1).reshape(3, 5, 4, 5, 6).sum(axis=(0, 2, 4)).ravel(), abs=0.01
    )


@pytest.mark.parametrize(
    ("shape", "dtype"), [((40, 30, 3), np.uint8), ((40, 30), np.float32), ((1, 6, 6), np.float32)]
)
def test_other_layouts_and_uneven_grids(tmp_path, shape, dtype):
    image = np.ones(shape, dtype)
    e = harsanyi.load(models.pixel_sum(tmp_path / "m.onnx", shape, dtype)).explain(
        image, grid=(3, 2), baseline=0
    )
    rows = [2, 2, 2] if shape[0] == 1 else [14, 13, 13]
    assert (e.shapley / image.size * 2 * sum(rows)).tolist() == pytest.approx(np.repeat(rows, 2))
    assert harsanyi.verify(harsanyi.Explanation.from_dict(e.to_dict()), tmp_path / "m.onnx")


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (IMAGE, {"baseline": 0}, "Give grid="),
        (IMAGE, {"grid": 3}, "no baseline"),
        (IMAGE, {"baseline": 0, "grid": (21, 2)}, "does not fit"),
        (IMAGE, {"baseline": 0, "grid": 2.5}, "grid must be"),
        (IMAGE, {"baseline": 0, "segments": np.zeros((30, 20))}, "do not fit"),
        (IMAGE, {"baseline": 0, "segments": [1], "grid": 2}, "not both"),
        (IMAGE.T, {"baseline": 0, "grid": 2}, r"shape \(3, 20, 30\), not \(30, 20, 3\)"),
    ],
)
def test_bad_requests_are_named(model, image, options, message):
    with pytest.raises(harsanyi.HarsanyiError, match=message):
        model("pixels").explain(image, **options)


def test_the_cli_reads_npy_files(repository, tmp_path, run_cli):
    np.save(tmp_path / "images.npy", [IMAGE, 2 * IMAGE])
    flags = ("--row", 1, "--grid", "1x2", "--baseline", 0, "--format", "json")
    answer = json.loads(
        run_cli("explain", repository / "pixels" / "model.onnx", tmp_path / "images.npy", *flags)
    )
    assert answer["shapley"] == [2 * IMAGE[..., :15].sum(), 2 * IMAGE[..., 15:].sum()]
