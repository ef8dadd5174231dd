"""Write a zoo of tiny, awkward ONNX exports.

    python make_zoo.py FOLDER [NAME_PREFIX ...]

Every case writes NAME.onnx and NAME.npz. The .npz holds sample rows ("in:<input name>")
and, where it exists, the training library's own answer for them ("native"). Several cases
disagree with "native" on purpose: that disagreement is the quirk.
A case whose library is missing (catboost, transformers) is skipped.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import logging
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CASES = {}
ROWS, COLS = 400, 6


def case(function):
    CASES[function.__name__] = function
    return function


def table(kind="regression", nan=False, categorical=False):
    """Seeded rows and a target with one pairwise interaction."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, COLS)).astype(np.float32)
    score = x[:, 0] + x[:, 1] * x[:, 2] + 0.3 * rng.normal(size=ROWS)
    if categorical:
        x[:, 5] = rng.integers(0, 8, ROWS)
        score += 3 * np.isin(x[:, 5], [1, 4, 6]) - 1
    if nan:
        x[rng.random(x.shape) < 0.15] = np.nan
    targets = {
        "regression": score + 10,
        "binary": (score > 0.5).astype(int),
        "multi": np.digitize(score, [-0.5, 1.0]),
        "count": rng.poisson(np.exp(np.clip(score, -2, 2))),
    }
    return x, targets[kind]


def answer(model, x):
    return model.predict_proba(x) if hasattr(model, "predict_proba") else model.predict(x)


# ---------------------------------------------------------------- LightGBM


def lgbm(path, kind, data=None, export=None, fit=None, **params):
    import lightgbm
    from onnxmltools import convert_lightgbm
    from onnxmltools.convert.common.data_types import FloatTensorType

    x, y = data or table(kind)
    cls = lightgbm.LGBMClassifier if kind in ("binary", "multi") else lightgbm.LGBMRegressor
    defaults = {"n_estimators": 8, "num_leaves": 6, "n_jobs": 1, "random_state": 0, "verbose": -1}
    model = cls(**defaults | params).fit(x, y, **(fit or {}))
    types = [("x", FloatTensorType([None, COLS]))]
    onnx.save(convert_lightgbm(model, initial_types=types, **(export or {})), path)
    return {"x": x}, answer(model, x)


FOREST = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}


@case
def lgbm_binary_zipmap(path):
    return lgbm(path, "binary")


@case
def lgbm_multiclass(path):
    return lgbm(path, "multi", export={"zipmap": False})


@case
def lgbm_multiclass_ova(path):
    return lgbm(path, "multi", objective="multiclassova")


@case
def lgbm_sigmoid_scale(path):
    return lgbm(path, "binary", sigmoid=2.0)


@case
def lgbm_saturated(path):
    return lgbm(path, "binary", n_estimators=60, learning_rate=0.6, min_child_weight=1e-12)


@case
def lgbm_nan(path):
    return lgbm(path, "regression", table(nan=True))


@case
def lgbm_zero_as_missing(path):
    x, y = table(nan=True)
    return lgbm(path, "regression", (np.nan_to_num(x), y + 5 * np.isnan(x[:, 0])), zero_as_missing=True)


@case
def lgbm_categorical(path):
    data = table(categorical=True, nan=True)
    return lgbm(path, "regression", data, fit={"categorical_feature": [5]}, min_data_per_group=5)


@case
def lgbm_poisson(path):
    return lgbm(path, "count", objective="poisson")


@case
def lgbm_forest_binary(path):
    return lgbm(path, "binary", **FOREST)


@case
def lgbm_linear_tree(path):
    return lgbm(path, "regression", linear_tree=True)


# ----------------------------------------------------------------- XGBoost


def xgb(path, kind, data=None, regressor=False, **params):
    import xgboost
    from onnxmltools import convert_xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType

    x, y = data or table(kind)
    classify = kind in ("binary", "multi") and not regressor
    cls = xgboost.XGBClassifier if classify else xgboost.XGBRegressor
    model = cls(**{"n_estimators": 8, "max_depth": 3, "n_jobs": 1, "random_state": 0} | params).fit(x, y)
    onnx.save(convert_xgboost(model, initial_types=[("x", FloatTensorType([None, COLS]))]), path)
    return {"x": x}, answer(model, x)


@case
def xgb_binary_base_score(path):
    return xgb(path, "binary")


@case
def xgb_binary_positive_leaves(path):
    """Leaf-only trees with positive weights: older runtimes skip the sigmoid here."""
    return xgb(
        path, "binary", base_score=0.001, n_estimators=2, max_depth=1, max_delta_step=1, min_child_weight=0.1
    )


@case
def xgb_multi_softmax(path):
    return xgb(path, "multi", objective="multi:softmax")


@case
def xgb_two_class_softprob(path):
    """Two classes with two base values: the runtime mixes up the columns."""
    return xgb(path, "binary", objective="multi:softprob", num_class=2)


@case
def xgb_poisson(path):
    return xgb(path, "count", objective="count:poisson")


@case
def xgb_reg_logistic(path):
    return xgb(path, "binary", regressor=True, objective="reg:logistic")


# ------------------------------------------------------------ scikit-learn


def skl(path, model, data, **export):
    from skl2onnx import to_onnx

    x, y = data
    model.fit(x, y)
    onnx.save(to_onnx(model, x[:1], **export), path)
    return {"X": x}, answer(model, x)


SMALL = {"n_estimators": 8, "max_depth": 4, "random_state": 0}


@case
def skl_forest_binary(path):
    from sklearn.ensemble import RandomForestClassifier

    return skl(path, RandomForestClassifier(**SMALL | {"max_depth": 8}), table("binary"))


@case
def skl_forest_nan(path):
    from sklearn.ensemble import RandomForestRegressor

    return skl(path, RandomForestRegressor(**SMALL), table(nan=True))


@case
def skl_forest_float64(path):
    from sklearn.ensemble import RandomForestRegressor

    x, y = table()
    return skl(path, RandomForestRegressor(**SMALL), (x.astype(np.float64), y))


@case
def skl_boosting_binary(path):
    from sklearn.ensemble import GradientBoostingClassifier

    return skl(path, GradientBoostingClassifier(**SMALL), table("binary"))


@case
def skl_hist_boosting_poisson(path):
    from sklearn.ensemble import HistGradientBoostingRegressor

    return skl(
        path, HistGradientBoostingRegressor(loss="poisson", max_iter=8, random_state=0), table("count")
    )


@case
def skl_logistic_binary(path):
    from sklearn.linear_model import LogisticRegression

    return skl(path, LogisticRegression(), table("binary"))


@case
def skl_logistic_float64(path):
    from sklearn.linear_model import LogisticRegression

    x, y = table("multi")
    return skl(path, LogisticRegression(), (x.astype(np.float64), y))


@case
def skl_svc_no_probabilities(path):
    from sklearn.svm import SVC

    x, y = table("binary")
    model = SVC()
    return skl(path, model, (x, y))[0], model.decision_function(x)


@case
def skl_mlp_binary(path):
    from sklearn.neural_network import MLPClassifier

    return skl(path, MLPClassifier((8,), random_state=0), table("binary"))


@case
def skl_scaler_then_trees(path):
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return skl(path, make_pipeline(StandardScaler(), GradientBoostingRegressor(**SMALL)), table())


@case
def skl_column_inputs(path):
    """One graph input per column: float, int64 and string."""
    import pandas as pd
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
    from sklearn.compose import ColumnTransformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    x, y = table("binary")
    columns = {
        "net income": x[:, 0],
        "rooms": (x[:, 1] > 0).astype(np.int64),
        "city": np.where(x[:, 2] > 0, "north", "south").astype(object),
    }
    frame = pd.DataFrame(columns)
    steps = [
        ("n", StandardScaler(), ["net income"]),
        ("i", OneHotEncoder(), ["rooms"]),
        ("s", OneHotEncoder(), ["city"]),
    ]
    model = make_pipeline(ColumnTransformer(steps), RandomForestClassifier(**SMALL)).fit(frame, y)
    kinds = [FloatTensorType, Int64TensorType, StringTensorType]
    proto = convert_sklearn(
        model, initial_types=[(n, k([None, 1])) for n, k in zip(columns, kinds, strict=False)]
    )
    onnx.save(proto, path)
    feed = {i.name: v.reshape(-1, 1) for i, v in zip(proto.graph.input, columns.values(), strict=False)}
    return feed, model.predict_proba(frame)


# ---------------------------------------------------------------- CatBoost


def cat(path, kind, nan=False, **params):
    import catboost

    x, y = table(kind, nan=nan)
    cls = catboost.CatBoostClassifier if kind in ("binary", "multi") else catboost.CatBoostRegressor
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    model = cls(iterations=8, depth=3, random_seed=0, **quiet, **params).fit(x, y)
    model.save_model(str(path), format="onnx")
    return {"features": x}, answer(model, x)


@case
def cat_binary(path):
    return cat(path, "binary")


@case
def cat_binary_with_bias(path):
    """Two classes with two base values: the runtime mixes up the columns."""
    return cat(path, "binary", boost_from_average=True)


@case
def cat_poisson(path):
    return cat(path, "count", loss_function="Poisson")


# ----------------------------------------------------------------- PyTorch


def net(build, forward=None):
    """A seeded module in eval mode; forward(layers, x) defaults to running the layers in order."""
    import torch

    torch.manual_seed(0)

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(*build(torch.nn))

        def forward(self, x):
            return forward(self.layers, x) if forward else self.layers(x)

    return Net().eval()


def mlp(nn):
    return [nn.Linear(COLS, 64), nn.Tanh(), nn.Linear(64, 3)]


def export_torch(path, model, x=None, dynamic=True, example_rows=2, dynamo=True, **options):
    import torch

    x = torch.from_numpy(table()[0] if x is None else x)
    if dynamic and dynamo:
        options["dynamic_shapes"] = ({0: "batch"},)
    elif dynamic:
        options["dynamic_axes"] = {"x": {0: "batch"}, "y": {0: "batch"}}
    names = {"input_names": ["x"], "output_names": ["y"]}
    torch.onnx.export(model, (x[:example_rows],), str(path), dynamo=dynamo, verbose=False, **names, **options)
    with torch.no_grad():
        native = torch.cat([model.eval()(row[None]) for row in x])
    return {"x": x.numpy()}, native.numpy()


@case
def torch_default_export(path):
    """All defaults: batch fixed at 1 and weights in a side file."""
    return export_torch(path, net(mlp), dynamic=False, example_rows=1)


@case
def torch_softmax(path):
    return export_torch(path, net(lambda nn: [*mlp(nn), nn.Softmax(1)]))


@case
def torch_sigmoid_squeezed(path):
    model = net(lambda nn: [nn.Linear(COLS, 1)], lambda f, x: (20 * f(x)).sigmoid().squeeze(-1))
    return export_torch(path, model)


@case
def torch_reshape_mixes_rows(path):
    """Declares a free batch axis, then pools the whole batch into one row."""
    model = net(lambda nn: [nn.Linear(COLS, 3)], lambda f, x: f(x.view(1, -1, COLS)).mean(1))
    return export_torch(path, model, example_rows=1, dynamo=False)


def lstm():
    def layers(nn):
        return [nn.LSTM(2, 4, batch_first=True), nn.Linear(4, 3)]

    return net(layers, lambda f, x: f[1](f[0](x)[0][:, -1])), table()[0].reshape(-1, 3, 2)


@case
def torch_lstm_fixed_state(path):
    return export_torch(path, *lstm(), dynamic=False, example_rows=1)


@case
def torch_lstm_dynamic_from_one_row(path):
    return export_torch(path, *lstm(), example_rows=1)


@case
def torch_fixed_batch_of_four(path):
    return export_torch(path, net(lambda nn: [*mlp(nn), nn.LogSoftmax(1)]), dynamic=False, example_rows=4)


@case
def torch_cnn_default_export(path):
    model = net(lambda nn: [nn.Conv2d(1, 3, 2), nn.Tanh(), nn.Flatten(), nn.Linear(6, 3)])
    return export_torch(path, model, table()[0].reshape(-1, 1, 2, 3), dynamic=False, example_rows=1)


@case
def torch_transformer_default_export(path):
    """Attention merges the fixed batch axis with the heads, and moves it behind the tokens."""
    import torch

    def layers(nn):
        return [nn.Linear(2, 8), nn.TransformerEncoderLayer(8, 2, 8, batch_first=True), nn.Linear(8, 3)]

    def forward(f, x):
        class_token = f[0].bias.expand(x.shape[0], 1, 8)
        return f[2](f[1](torch.cat([class_token, f[0](x)], 1))[:, 0])

    model = net(layers, forward)
    return export_torch(path, model, table()[0].reshape(-1, 3, 2), dynamic=False, example_rows=1)


@case
def torch_no_batch_axis(path):
    import torch

    model, x = net(mlp), torch.from_numpy(table()[0])
    torch.onnx.export(model, (x[0],), str(path), input_names=["x"], output_names=["y"], verbose=False)
    return {"x": x.numpy()}, model(x).detach().numpy()


@case
def torch_dropout_training(path):
    return export_torch(path, net(lambda nn: [nn.Linear(COLS, 8), nn.Dropout(0.5), nn.Linear(8, 3)]).train())


def batch_norm(nn):
    return [nn.Linear(COLS, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 3)]


@case
def torch_batchnorm_training(path):
    return export_torch(path, net(batch_norm).train())


@case
def torch_batchnorm_training_legacy(path):
    from torch.onnx import TrainingMode

    options = {"dynamo": False, "training": TrainingMode.TRAINING, "do_constant_folding": False}
    return export_torch(path, net(batch_norm).train(), **options)


@case
def torch_float16(path):
    return export_torch(path, net(mlp).half(), table()[0].astype(np.float16))


@case
def torch_float64(path):
    return export_torch(path, net(mlp).double(), table()[0].astype(np.float64))


@case
def torch_float64_conv(path):
    model = net(lambda nn: [nn.Conv1d(1, 2, 3), nn.Flatten(), nn.Linear(8, 3)]).double()
    return export_torch(path, model, table()[0][:, None].astype(np.float64))


@case
def torch_dynamic_int8(path):
    from onnxruntime.quantization import quantize_dynamic

    result = export_torch(path, net(mlp), dynamo=False)
    quantize_dynamic(path, path)
    return result


@case
def hf_bert_classifier(path):
    """Random weights; three int64 inputs; logits out."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    model = BertForSequenceClassification(
        BertConfig(vocab_size=50, max_position_embeddings=16, **sizes)
    ).eval()
    ids = torch.randint(1, 50, (16, 8))
    feed = {"input_ids": ids, "attention_mask": torch.ones_like(ids), "token_type_ids": torch.zeros_like(ids)}
    axes = {name: {0: "batch", 1: "tokens"} for name in feed}
    torch.onnx.export(
        model, (), str(path), kwargs=feed, dynamic_shapes=axes, output_names=["logits"], verbose=False
    )
    with torch.no_grad():
        return {k: v.numpy() for k, v in feed.items()}, model(**feed).logits.numpy()


# --------------------------------------------------------------- hand-made


def opset5(path, post_transform):
    """x0 in {1, 4, 6} gives 3; otherwise x1 <= 0 (or NaN) gives -1, else 0.5."""
    array = numpy_helper.from_array
    node = helper.make_node(
        "TreeEnsemble", ["x"], ["y"], domain="ai.onnx.ml",
        n_targets=1, aggregate_function=1, post_transform=post_transform, tree_roots=[0],
        nodes_featureids=[0, 1], nodes_modes=array(np.array([6, 0], np.uint8)),
        nodes_splits=array(np.zeros(2)), membership_values=array(np.array([1, 4, 6, np.nan])),
        nodes_truenodeids=[0, 1], nodes_trueleafs=[1, 1], nodes_falsenodeids=[1, 2], nodes_falseleafs=[0, 1],
        nodes_missing_value_tracks_true=[0, 1],
        leaf_targetids=[0, 0, 0], leaf_weights=array(np.array([3, -1, 0.5])),
    )  # fmt: skip
    ends = [
        [helper.make_tensor_value_info(n, TensorProto.DOUBLE, [None, w])] for n, w in (("x", 2), ("y", 1))
    ]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5)]
    onnx.save(
        helper.make_model(helper.make_graph([node], "trees", *ends), opset_imports=opsets, ir_version=10),
        path,
    )
    return {"x": np.array([[1, 1], [4, -1], [2, -1], [2, 1], [np.nan, np.nan]])}, np.array(
        [3, 3, -1, 0.5, -1]
    )


@case
def opset5_membership(path):
    return opset5(path, 0)


@case
def opset5_logistic(path):
    feed, margin = opset5(path, 2)
    return feed, 1 / (1 + np.exp(-margin))


def scrub(path):
    """Drop what varies between runs: random graph names and source paths in node metadata."""
    model = onnx.load(path, load_external_data=False)
    model.graph.name = path.stem
    for node in model.graph.node:
        del node.metadata_props[:]
    path.write_bytes(model.SerializeToString())


def main(folder, *prefixes):
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    failed = 0
    for name, function in CASES.items():
        if prefixes and not name.startswith(prefixes):
            continue
        try:
            feed, native = function(folder / f"{name}.onnx")
        except ModuleNotFoundError as error:
            print(f"skipped {name}: needs {error.name}")
        except Exception as error:
            failed += 1
            print(f"FAILED {name}: {type(error).__name__}: {str(error)[:200]} / {str(error.__cause__)[:200]}")
        else:
            scrub(folder / f"{name}.onnx")
            inputs = {f"in:{k}": v.astype(str) if v.dtype == object else v for k, v in feed.items()}
            np.savez(folder / f"{name}.npz", native=native, **inputs)
            print(f"wrote {name}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
