import numpy as np
import onnx
import pytest

import harsanyi
from support import models, oracles
from support.models import node

FLOAT = onnx.TensorProto.FLOAT


@pytest.fixture
def typed(tmp_path):
    """y = price · count + 10 · member + the city's number."""
    nodes = [
        *(node("Cast", [name], [f"{name}_f"], to=FLOAT) for name in ("unit_price", "count", "member")),
        node(
            "LabelEncoder",
            ["city"],
            ["c"],
            domain="ai.onnx.ml",
            keys_strings=["007", "Zürich"],
            values_floats=[100.0, 200.0],
        ),
        node("Mul", ["unit_price_f", "count_f"], ["total"]),
        node("Mul", ["member_f", "ten"], ["bonus"]),
        node("Sum", ["total", "bonus", "c"], ["y"]),
    ]
    types = {"unit_price": np.float64, "count": np.int8, "member": bool, "city": object}
    path = models.save(
        tmp_path / "m.onnx", nodes, {n: (t, [None, 1]) for n, t in types.items()}, {"ten": np.float32(10)}
    )
    return harsanyi.load(path, baseline=[0, 0, False, "007"], fidelity=1)


def test_inputs_of_every_type_match_the_users_own_names(typed):
    e = typed.explain({"City": "Zürich", "member": True, "count": "3", "unit price": 2.5})
    assert {p.names: p.weight for p in e.patterns} == {
        ("city",): 100,
        ("member",): 10,
        ("unit_price", "count"): 7.5,
    }


@pytest.mark.parametrize(
    ("count", "member", "message"),
    [(1.5, 1, "int8 .* 1.5"), (300, 1, "int8 .* 300"), (None, 1, "a missing value"), (1, 2, "bool .* 2")],
)
def test_a_value_that_its_type_cannot_hold_is_refused(typed, count, member, message):
    with pytest.raises(harsanyi.InputError, match=message):
        typed.explain([1, count, member, "007"])


def test_large_integers_stay_whole(tmp_path):
    nodes = [node("Mod", ["x", "ten"], ["digit"]), node("Cast", ["digit"], ["y"], to=FLOAT)]
    path = models.save(tmp_path / "m.onnx", nodes, {"x": (np.int64, [None, 1])}, {"ten": np.int64(10)})
    assert harsanyi.load(path).explain(np.array([10**18 + 7]), baseline=[0]).value == 7


def test_an_input_without_a_batch_axis_can_play_or_be_fixed(tmp_path):
    nodes = [node("ReduceSum", ["x", "axes"], ["s"]), node("Div", ["s", "temperature"], ["y"])]
    inputs = {"x": (np.float32, [None, 2]), "temperature": (np.float32, [])}
    model = harsanyi.load(models.save(tmp_path / "m.onnx", nodes, inputs, {"axes": [1]}))
    row = {"x": [2, 4], "temperature": 2}
    assert model.explain(row, baseline={"x": 0}, fixed="temperature").shapley.tolist() == [1, 2]
    assert model.explain(row, baseline={"x": 0, "temperature": 1}).shapley.tolist() == [1.5, 3, -1.5]


def test_each_row_sets_the_open_axes(tmp_path):
    inputs = {"x": (np.float32, [None, "height", "width"])}
    nodes = [node("ReduceMax", ["x", "last"], ["m"], keepdims=0), node("ReduceSum", ["m", "last"], ["y"])]
    model = harsanyi.load(models.save(tmp_path / "m.onnx", nodes, inputs, {"last": [-1]}))
    cells = np.arange(1.0, 7)
    assert model.explain(cells.reshape(2, 3), baseline=np.zeros((2, 3))).value == 9
    assert model.explain(cells.reshape(3, 2), baseline={"x": 0}).value == 12
    with pytest.raises(harsanyi.InputError, match="Cannot arrange 6 values"):
        model.explain(cells, baseline={"x": 0})
    with pytest.raises(harsanyi.SettingsError, match=r"shape \(2, 3\), not \(3, 2\)"):
        model.explain(cells.reshape(2, 3), baseline=np.zeros((3, 2)))


def test_a_model_that_draws_at_random_is_refused(tmp_path):
    nodes = [node("RandomNormalLike", ["x"], ["noise"]), node("Add", ["x", "noise"], ["y"])]
    with pytest.raises(harsanyi.ModelError, match="RandomNormalLike"):
        harsanyi.load(models.save(tmp_path / "m.onnx", nodes, 1))


@pytest.mark.parametrize("batch", [None, 3])
def test_rows_that_affect_each_other_run_alone(tmp_path, batch):
    nodes = [
        node("ReduceMax", ["x", "first"], ["m"]),
        node("Mul", ["x", "m"], ["p"]),
        node("ReduceSum", ["p", "last"], ["y"]),
    ]
    path = models.save(
        tmp_path / "m.onnx", nodes, {"x": (np.float32, [batch, 2])}, {"first": [0], "last": [1]}
    )
    assert harsanyi.load(path).explain([2, 3], baseline=[1, 1]).shapley.tolist() == [3, 8]


def test_a_batch_size_that_cannot_be_freed_is_padded(tmp_path):
    nodes = [node("Gemm", ["x", "w", "bias_by_row"], ["y"])]
    constants = {"w": np.float32([[1], [2]]), "bias_by_row": np.ones((3, 1), np.float32)}
    model = harsanyi.load(models.save(tmp_path / "m.onnx", nodes, {"x": (np.float32, [3, 2])}, constants))
    assert "Rows run 3 at a time" in model.description.notes[-1]
    assert model.explain([5, 7], baseline=[0, 0]).shapley.tolist() == [5, 14]


def test_a_softmax_over_another_axis_is_not_cut(tmp_path):
    nodes = [node("Reshape", ["x", "shape"], ["r"]), node("Softmax", ["r"], ["y"])]
    path = models.save(tmp_path / "m.onnx", nodes, 4, {"shape": [-1, 2, 2]})
    e = harsanyi.load(path).explain([1, 2, 3, 4], baseline=np.zeros(4), target=0, dividends=True)
    oracles.assert_dividends(e, oracles.model_game(path, [1, 2, 3, 4], np.zeros(4), lambda y: y[0, 0]))


def test_the_output_is_chosen_by_kind_or_by_name(tmp_path):
    nodes = [node("Neg", ["x"], ["hidden"]), node("Abs", ["x"], ["logits"])]
    path = models.save(tmp_path / "m.onnx", nodes, 1, outputs=("hidden", "logits"))
    found = [harsanyi.load(path, output=name).explain([2], baseline=[0]) for name in (None, "hidden")]
    assert [(e.model.output, e.scale, e.value) for e in found] == [
        ("logits", "log_odds", 2),
        ("hidden", "raw", -2),
    ]
