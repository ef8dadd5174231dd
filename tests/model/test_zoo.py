"""Every awkward export is explained as plain onnxruntime would have it, or refused with its cause."""

import numpy as np
import onnx
import pytest

import harsanyi
from support import oracles
from support.models import ZOO, zoo_rows

REFUSED = {
    "cat_binary_with_bias": "two classes and two base values",
    "xgb_two_class_softprob": "two classes and two base values",
    "opset5_logistic": "ignores post_transform=LOGISTIC",
    "torch_float64_conv": "Could not find an implementation for Conv",
}
# The runtime rejects these files only for their declared outputs.
RETYPED = {"skl_forest_float64": "variable", "skl_logistic_float64": "probabilities"}
NAMES = sorted(path.stem for path in ZOO.glob("*.onnx"))


def plain_runtime(name):
    """A function from one row's tensors to its last output."""
    source = ZOO / f"{name}.onnx"
    if name in RETYPED:
        proto = onnx.load(source)
        kept = [node for node in proto.graph.node if node.op_type != "ZipMap"]
        del proto.graph.node[:], proto.graph.output[:]
        proto.graph.node.extend(kept)
        proto.graph.output.add(name=RETYPED[name])
        source = proto.SerializeToString()
    session = oracles.session(source)
    lead = {"torch_fixed_batch_of_four": (4,), "torch_no_batch_axis": ()}.get(name, (1,))

    def run(row):
        output = session.run(
            None, {key: np.broadcast_to(v, (*lead, *v.shape)).copy() for key, v in row.items()}
        )[-1]
        return list(output[0].values()) if isinstance(output, list) else output.reshape(*lead or [1], -1)[0]

    return run


@pytest.mark.parametrize("name", [name for name in NAMES if name not in REFUSED])
def test_dividends_equal_brute_force(name):
    rows, _ = zoo_rows(name)
    run, model = plain_runtime(name), harsanyi.load(ZOO / f"{name}.onnx")
    for row, baseline in ((rows[0], rows[3]), (rows[4], rows[1])):
        fixed = [key for key in row if key in ("attention_mask", "token_type_ids")]
        target = len(model.targets) - 1
        e = model.explain(row, baseline=baseline, scale="raw", target=target, fixed=fixed, dividends=True)
        game = {}
        for s in oracles.subsets(range(len(e.players))):
            keep = iter(np.isin(range(len(e.columns)), s))
            mixed = {
                key: np.where(np.fromiter(keep, bool, value.size).reshape(value.shape), value, baseline[key])
                for key, value in row.items()
            }
            game[s] = float(run(mixed)[-1])
        oracles.assert_dividends(e, game, 0.02 if "float16" in name else 1e-4)


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_runtime_gets_wrong_is_refused(name):
    with pytest.raises(harsanyi.ModelError, match=REFUSED[name]):
        harsanyi.load(ZOO / f"{name}.onnx")


@pytest.mark.parametrize(
    ("name", "scale", "method"),
    [
        *(
            (name, "log_odds", "trees")
            for name in ("lgbm_binary_zipmap", "xgb_binary_base_score", "cat_binary")
        ),
        *((name, "log_odds", "trees") for name in ("skl_boosting_binary", "xgb_binary_positive_leaves")),
        *((name, "log_odds", "trees") for name in ("lgbm_saturated", "lgbm_multiclass", "xgb_multi_softmax")),
        *(
            (name, "log_odds", "enumerate")
            for name in ("skl_logistic_binary", "skl_mlp_binary", "torch_softmax")
        ),
        *((name, "probability", "trees") for name in ("skl_forest_binary", "skl_column_inputs")),
        *((name, "raw", "trees") for name in ("lgbm_categorical", "xgb_poisson", "skl_scaler_then_trees")),
        ("opset5_membership", "raw", "trees"),
        ("skl_svc_no_probabilities", "margin", "enumerate"),
    ],
)
def test_the_default_score_is_the_training_librarys(name, scale, method):
    rows, native = zoo_rows(name)
    model = harsanyi.load(ZOO / f"{name}.onnx", baseline=rows[-1])
    for index in range(4):
        e = model.explain(rows[index], method=method)
        expected = native[index][e.target] if native.ndim > 1 else native[index]
        assert e.scale == scale
        assert (1 / (1 + np.exp(-e.value)) if scale == "log_odds" else e.value) == pytest.approx(
            expected, rel=1e-4
        )


@pytest.mark.parametrize(
    ("name", "note"),
    [
        *((f"torch_{kind}default_export", "has been freed") for kind in ("", "cnn_", "transformer_")),
        *(
            (f"torch_{kind}", "has been freed")
            for kind in ("lstm_fixed_state", "fixed_batch_of_four", "no_batch_axis")
        ),
        ("torch_dynamic_int8", "one at a time, because DynamicQuantizeLinear"),
        ("torch_batchnorm_training_legacy", "one at a time, because BatchNormalization"),
        ("torch_reshape_mixes_rows", "depends on its batch"),
    ],
)
def test_batches_are_freed_only_where_that_is_safe(name, note):
    assert note in harsanyi.load(ZOO / f"{name}.onnx").description.notes[-1]
