"""Versions, reloads and uploads."""

import shutil
import signal
import threading

import grpc
import numpy as np
import onnx
import pytest

import harsanyi
from harsanyi.v1 import service_pb2 as pb
from harsanyi.v1.service_pb2_grpc import HarsanyiServiceStub
from support import models, texts
from support.servers import eventually, serving

ADMIN = [("authorization", "Bearer admin")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with serving(folder, "--admin-token", "admin", "--max-upload-mb", 4) as server:
        yield folder, server, harsanyi.Client(server.address, token="admin")


def slope(client, name, version=None):
    return client.model(name, version).explain([1], baseline=[0]).value


def test_a_reload_swaps_what_loads_and_keeps_what_breaks(site):
    folder, server, client = site
    models.linear(folder / "m" / "1" / "model.onnx", [1])
    (folder / "m" / "config.pbtxt").write_text('backend: "onnxruntime"')
    models.linear(folder / "triton" / "3" / "model.onnx" / "model.onnx", [3])
    assert (client.reload(), slope(client, "m"), slope(client, "triton")) == ([], 1, 3)
    models.linear(folder / "m" / "2" / "model.onnx", [2])
    server.send_signal(signal.SIGHUP)
    eventually(lambda: slope(client, "m") == 2)
    (folder / "m" / "2" / "model.onnx").write_bytes(b"half a file")
    shutil.copytree(folder / "m" / "2", folder / "m" / "3")
    shutil.rmtree(folder / "triton")
    assert (
        [failure[:2] for failure in client.reload()]
        == [("m", 2), ("m", 3)]
        == [f[:2] for f in client.failures()]
    )
    assert ([(m.name, m.version) for m in client.models()], slope(client, "m")) == ([("m", 1), ("m", 2)], 2)
    client.unload("m", 2)
    assert slope(client, "m") == 1
    shutil.rmtree(folder / "m")


def test_an_upload_takes_side_files_only_and_survives_a_restart(site, tmp_path, run_cli):
    folder, server, client = site
    path = texts.text_model(tmp_path)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.bin", size_threshold=32)
    (tmp_path / "training.csv").write_text("private")
    assert [client.upload("words", tmp_path, version).version for version in (5, None)] == [5, 6]
    stored = {file.name for file in (folder / "words" / "6").iterdir()}
    assert stored == {"model.onnx", "weights.bin", "tokenizer.json", "config.json"}
    assert "version 5" in run_cli(
        "admin", "upload", "words:5", path, "--server", server.address, "--token", "admin", status=1
    )
    with serving(folder) as restarted:
        for address in (server.address, restarted.address):
            e = harsanyi.Client(address).model("words").explain("not bad")
            assert (e.value, e.model.version, e.model.sha256) == (5, 6, harsanyi.load(path).info.sha256)


@pytest.mark.parametrize(
    ("name", "files", "content", "text"),
    [
        ("../up", {"model.onnx": 1}, b"x", "not a safe name"),
        (".hidden", {"model.onnx": 1}, b"x", "not a safe name"),
        ("bad", {"model.onnx": 1, "../../x": 1}, b"xx", "not a safe name"),
        ("bad", {"model.onnx": 1, "/x": 1}, b"xx", "not a safe name"),
        ("bad", {"other.onnx": 1}, b"x", "needs model.onnx"),
        ("bad", {"model.onnx": 5 << 20}, b"", "--max-upload-mb of 4"),
        ("bad", {"model.onnx": 9}, b"x", "ended within"),
        ("bad", {"model.onnx": 1}, b"xx", "more bytes"),
        ("bad", {"model.onnx": 1}, b"x", "not an ONNX model"),
    ],
)
def test_a_bad_upload_leaves_nothing(site, name, files, content, text):
    folder, server, _ = site
    before = {path for path in folder.parent.rglob("*") if path.name != ".uploads"}
    request = pb.UploadModelRequest(
        model=name, files=[{"name": n, "size": s} for n, s in files.items()], content=content
    )
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as caught:
        HarsanyiServiceStub(channel).UploadModel(iter([request]), metadata=ADMIN)
    assert text in caught.value.details()
    assert {path for path in folder.parent.rglob("*") if path.name != ".uploads"} == before


def test_a_kill_during_an_upload_leaves_no_half_model(tmp_path):
    content, killed = models.network(tmp_path / "m.onnx", 4, width=9000).read_bytes(), threading.Event()
    (folder := tmp_path / "site").mkdir()

    def requests():
        yield pb.UploadModelRequest(
            model="m", files=[{"name": "model.onnx", "size": len(content)}], content=content[:-9]
        )
        killed.wait()

    with (
        serving(folder, "--admin-token", "admin") as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        call = HarsanyiServiceStub(channel).UploadModel.future(requests(), metadata=ADMIN)
        eventually(lambda: any(file.stat().st_size for file in folder.rglob("model.onnx")))
        server.kill()
        killed.set()
        assert call.exception().code() == grpc.StatusCode.UNAVAILABLE
    with serving(folder, "--admin-token", "admin") as server:
        client = harsanyi.Client(server.address)
        assert (client.models(), client.failures(), [p for p in folder.rglob("*") if p.is_file()]) == (
            [],
            [],
            [],
        )


def test_locked_settings_can_be_repeated_but_not_changed(site):
    folder, _, client = site
    copy = shutil.copytree(models.EXAMPLE, folder / "locked")
    text = (copy / "harsanyi.toml").read_text().replace("[settings]", '[settings]\nmethod = "exact"')
    (copy / "harsanyi.toml").write_text('locked = ["baseline", "target", "method"]\n' + text)
    client.reload()
    with pytest.raises(harsanyi.ModelError, match="locks this upload would lose"):
        client.upload("locked", models.ZOO / "lgbm_nan.onnx")
    row = np.arange(10.0)
    for model in (client.model("locked"), harsanyi.load(copy / "model.onnx")):
        e = model.explain(row, max_patterns=3, method="enumerate")
        assert model.explain(row, **e.settings).message == e.message
        changes = {"baseline": "mean", "background": [row], "target": "slow", "method": "auto"}
        for name, value in changes.items():
            with pytest.raises(harsanyi.SettingsError, match="locks"):
                model.explain(row, **{name: value})
        with pytest.raises(harsanyi.LimitError):
            model.explain(row, max_evaluations=256)
    with pytest.raises(harsanyi.SettingsError, match="locks target"):
        harsanyi.load(copy / "model.onnx", target=0)


FATAL = """
import os, sys
sys.addaudithook(lambda event, details: event == "open" and "fatal.onnx" in str(details[0]) and os._exit(139))
"""


def test_a_model_that_ends_its_process_harms_no_other_at_start_up(tmp_path):
    """No file is known to crash onnxruntime, so opening this one stands in for that."""
    for name in ("early", "fatal", "late"):
        models.linear(tmp_path / "site" / f"{name}.onnx", [2])
    (tmp_path / "sitecustomize.py").write_text(FATAL)
    with serving(tmp_path / "site", PYTHONPATH=str(tmp_path)) as server:
        client = harsanyi.Client(server.address)
        assert (slope(client, "early"), slope(client, "late")) == (2, 2)
        assert ["crashes onnxruntime" in failure.message for failure in client.failures()] == [True]
