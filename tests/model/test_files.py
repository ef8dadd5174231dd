import shutil

import numpy as np
import onnx
import pytest

import harsanyi
from support import models

NAME, DATA = "m.onnx", "m.onnx.data"


@pytest.fixture
def folder(tmp_path):
    """A model whose weights are too large to be read into its graph."""
    proto = onnx.load(models.network(tmp_path / "inline.onnx", 3, width=2048))
    (tmp_path / "model").mkdir()
    onnx.save(proto, tmp_path / "model" / NAME, save_as_external_data=True, location=DATA)
    return tmp_path / "model"


def value(path):
    return harsanyi.load(path).explain([1, 2, 3], baseline=[0, 0, 0]).value


def relocate(path, location):
    proto = onnx.load(path, load_external_data=False)
    for tensor in proto.graph.initializer:
        next(entry for entry in tensor.external_data if entry.key == "location").value = str(location)
    path.write_bytes(proto.SerializeToString())


def test_external_data_loads_and_counts_in_the_hash(folder):
    assert value(folder / NAME) == value(folder.parent / "inline.onnx")
    before = harsanyi.load(folder / NAME).info.sha256
    (folder / DATA).write_bytes(bytes(4) + (folder / DATA).read_bytes()[4:])
    assert harsanyi.load(folder / NAME).info.sha256 != before


def test_a_hugging_face_cache_loads(folder, tmp_path):
    blobs, snapshot = tmp_path / "cache" / "blobs", tmp_path / "cache" / "snapshots" / "main"
    blobs.mkdir(parents=True)
    snapshot.mkdir(parents=True)
    for name, blob in ((NAME, "a1"), (DATA, "b2")):
        shutil.copy(folder / name, blobs / blob)
        (snapshot / name).symlink_to(f"../../blobs/{blob}")
    assert value(snapshot / NAME) == value(folder / NAME)


@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_a_model_cannot_read_outside_its_folder(folder, way):
    outside = (folder / DATA).rename(folder.parent / DATA)
    if way == "link":
        (folder / DATA).symlink_to(outside)
    else:
        relocate(folder / NAME, f"../{DATA}" if way == "parent" else outside)
    with pytest.raises(harsanyi.ModelError, match="outside its folder"):
        harsanyi.load(folder / NAME)


def test_data_is_not_taken_from_the_working_directory(folder, monkeypatch):
    (folder / DATA).rename(folder.parent / DATA)
    monkeypatch.chdir(folder.parent)
    with pytest.raises(harsanyi.ModelError, match="Put that file beside it"):
        harsanyi.load(folder / NAME)


def test_a_model_over_two_gigabytes_loads(tmp_path):
    """The weights are a sparse file of zeros, but for their last row."""
    rows = (1 << 31) // 4096 + 1
    with (tmp_path / DATA).open("wb") as file:
        file.seek((rows - 1) * 4096)
        file.write(np.ones(1024, np.float32).tobytes())
    nodes = [models.node("Gather", ["table", "x"], ["g"]), models.node("ReduceSum", ["g", "axes"], ["y"])]
    proto = onnx.load(models.save(tmp_path / NAME, nodes, {"x": (np.int64, [None, 2])}, {"axes": [1, 2]}))
    table = proto.graph.initializer.add(name="table", data_type=1, dims=[rows, 1024], data_location=1)
    table.external_data.add(key="location", value=DATA)
    (tmp_path / NAME).write_bytes(proto.SerializeToString())
    assert harsanyi.load(tmp_path / NAME).explain([rows - 1, 5], baseline=[0, 0]).shapley.tolist() == [
        1024,
        0,
    ]


@pytest.mark.parametrize("content", [b"", b"not a model", b"\x80\x04pickled", "half"])
def test_a_corrupt_model_is_named(tmp_path, content):
    path = models.network(tmp_path / NAME, 3)
    path.write_bytes(path.read_bytes()[:300] if content == "half" else content)
    with pytest.raises(harsanyi.ModelError, match=f"{NAME} is not an ONNX model"):
        harsanyi.load(path)


@pytest.mark.parametrize("name", ["lgbm_multiclass", "skl_column_inputs", "torch_sigmoid_squeezed"])
def test_a_model_with_a_damaged_byte_loads_or_gives_a_typed_error(tmp_path, name):
    original, rng, refused = (models.ZOO / f"{name}.onnx").read_bytes(), np.random.default_rng(0), 0
    for _ in range(60):
        content = bytearray(original)
        content[rng.choice([rng.integers(len(content)), rng.integers(-400, 400)])] ^= 1 << rng.integers(8)
        (tmp_path / NAME).write_bytes(content)
        try:
            harsanyi.load(tmp_path / NAME)
        except harsanyi.ModelError:
            refused += 1
    assert 0 < refused < 60
