"""Device masking runs here on the CPU provider, and on a GPU with `pytest -m gpu`."""

import numpy as np
import pytest

import harsanyi
from harsanyi.v1.settings_pb2 import Settings
from harsanyi_server.engine.opening import build_explainer
from harsanyi_server.engine.setup.config import Config
from harsanyi_server.model.files import read_model
from harsanyi_server.model.masking import DeviceMasking
from harsanyi_server.model.runtime import CPU, CUDA, provider_for
from support import models
from support.models import node
from support.servers import refusal

providers = pytest.mark.parametrize("provider", [CPU, pytest.param(CUDA, marks=pytest.mark.gpu)])


def masking_in_graph(path, provider):
    assert provider_for("cuda" if provider == CUDA else "cpu") == provider
    explainer = build_explainer(read_model(path), Config(), provider, Settings(), "m", device_masking=True)
    assert isinstance(explainer.model.run_masked, DeviceMasking)
    return harsanyi.Model(explainer)


@providers
def test_masking_in_the_graph_equals_masking_on_the_host(tmp_path, provider):
    path = models.network(tmp_path / "m.onnx", 17, outputs=3, tail="Softmax")
    row, *background = np.random.default_rng(0).normal(size=(3, 17))
    options = {"background": background, "players": {"pair": [0, 16]}, "fixed": [3], "dividends": True}
    found = masking_in_graph(path, provider).explain(row, **options)
    expected = harsanyi.load(path, device="cpu").explain(row, **options)
    assert found.model.provider == provider
    # TF32 would miss this by a factor of a hundred.
    np.testing.assert_allclose(found.dividends.to_numpy(), expected.dividends.to_numpy(), atol=2e-3)


@providers
@pytest.mark.parametrize("name", ["hf_bert_classifier", "torch_cnn_default_export"])
def test_masking_in_the_graph_takes_several_inputs_and_any_rank(provider, name):
    rows, _ = models.zoo_rows(name)
    found, expected = (
        model.explain(rows[0], baseline=rows[1], scale="log_odds").shapley
        for model in (
            masking_in_graph(models.ZOO / f"{name}.onnx", provider),
            harsanyi.load(models.ZOO / f"{name}.onnx"),
        )
    )
    assert found == pytest.approx(expected, abs=1e-5)


@providers
def test_batches_shrink_when_memory_runs_out(tmp_path, provider):
    """More than 64 rows at once ask for four petabytes."""
    nodes = [
        node("Shape", ["x"], ["rows"], end=1),
        node("Greater", ["rows", "limit"], ["large"]),
        node("Where", ["large", "huge", "one"], ["size"]),
        node("ReduceMin", ["x"], ["low"], keepdims=0),
        node("Expand", ["low", "size"], ["ballast"]),
        node("ReduceMax", ["ballast"], ["again"], keepdims=0),
        node("Sub", ["again", "low"], ["zero"]),
        node("ReduceSum", ["x", "one"], ["sum"]),
        node("Add", ["sum", "zero"], ["y"]),
    ]
    path = models.save(tmp_path / "m.onnx", nodes, 10, {"limit": [64], "huge": [1 << 50], "one": [1]})
    assert masking_in_graph(path, provider).explain(
        np.arange(1.0, 11), baseline=np.zeros(10)
    ).shapley == pytest.approx(range(1, 11))


@pytest.mark.gpu
def test_trees_say_that_they_ran_on_the_cpu():
    model = harsanyi.load(models.ZOO / "lgbm_nan.onnx", device="cuda")
    assert model.explain(np.ones(6), baseline=np.zeros(6), method="enumerate").model.provider == CPU


def test_cuda_fails_at_start_up_when_it_is_not_usable():
    assert "CUDA is not usable" in refusal(
        models.EXAMPLE / "model.onnx", "--device", "cuda", CUDA_VISIBLE_DEVICES=""
    )


def test_both_runtime_wheels_together_are_an_error(tmp_path):
    for name in ("onnxruntime", "onnxruntime_gpu"):
        (tmp_path / f"{name}-1.30.0.dist-info").mkdir()
        (tmp_path / f"{name}-1.30.0.dist-info" / "METADATA").write_text(f"Name: {name}\nVersion: 1.30.0\n")
    assert "Both onnxruntime and onnxruntime-gpu" in refusal(
        models.EXAMPLE / "model.onnx", PYTHONPATH=str(tmp_path)
    )
