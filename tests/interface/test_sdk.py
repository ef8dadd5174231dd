"""One suite for the embedded and the remote model."""

import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx
import numpy as np
import pandas as pd
import pytest
import threadpoolctl

import harsanyi
from harsanyi import InputError, LimitError, ScoreError, SettingsError
from harsanyi.wire.settings import OPTIONS
from support.models import EXAMPLE

ROW = {"price": 4, "plan": "team", "seats": 2}
PATIENTS = pd.read_csv(EXAMPLE / "patients.csv")


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        {"Seats ": "2", "id": 7, "PLAN": "team", "price": np.float32(4)},
        [4, "team", 2],
        (4, 3, 2),
        np.array([4, 3, 2]),
        np.array([[4.0, 3, 2]]),
        pd.Series(ROW)[::-1],
        pd.DataFrame([ROW])[["seats", "price", "plan"]],
    ],
)
def test_every_form_of_a_row_gives_the_same_answer(model, row):
    e = model("shop").explain(row)
    assert (e.value, e.base_value, e.residual, e.fidelity) == pytest.approx((39, 1, 0, 1))
    assert e.patterns == (((1, 2), ("plan", "seats"), "and", 30, 30), ((0,), ("price",), "and", 8, 8))
    assert (e.players, e.shapley.tolist()) == (["price", "plan", "seats"], [8, 15, 15])
    assert (e.input, e.baseline) == ([4, "team", 2], [0, "free", 0])
    assert (e.exact, e.method, e.evaluations, e.scale, e.target) == (True, "enumerate", 8, "raw", 0)
    assert (e.dividends, e.metrics) == (None, None)


def test_embedded_and_remote_messages_are_equal(repository, client):
    options = {"dividends": True, "metrics": True}
    remote = client.model("diabetes").explain(PATIENTS.iloc[0], **options).message
    embedded = (
        harsanyi.load(repository / "diabetes" / "model.onnx").explain(PATIENTS.iloc[0], **options).message
    )
    assert embedded == remote


@pytest.mark.parametrize(
    ("options", "players", "shapley", "evaluations"),
    [
        ({"baseline": "mean"}, ["price", "plan", "seats"], [7, 22.5, 7.5], 8),
        (
            {"baseline": {"seats": 2, "plan": "Professional", "price": 4}},
            ["price", "plan", "seats"],
            [0, 20, 0],
            2,
        ),
        ({"background": [[0, "free", 2], [2, "pro", 2]]}, ["price", "plan", "seats"], [6, 25, 0], 8),
        ({"players": {"offer": ["seats", 1]}}, ["price", "offer"], [8, 30], 4),
        ({"fixed": ["seats"], "baseline": {"price": 0, "plan": "free"}}, ["price", "plan"], [8, 30], 4),
    ],
)
def test_options_and_their_replay(model, options, players, shapley, evaluations):
    e = model("shop").explain(ROW, **options)
    assert (e.players, e.shapley.tolist(), e.evaluations) == (players, shapley, evaluations)
    assert model("shop").explain(e.input, **e.settings).message == e.message


def test_a_model_without_names_borrows_those_of_pandas(model):
    baseline = pd.Series({"a": 0, "b": 0, "c": 1})
    e = model("bare").explain(pd.Series({"c": 2, "a": 5, "b": 7}), baseline=baseline)
    assert dict(zip(e.players, e.shapley, strict=True)) == {"a": 5, "b": 14, "c": 3}


def test_targets(model):
    row = PATIENTS.iloc[0]
    fast, slow, second = (model("diabetes").explain(row, target=target) for target in (None, "slow", 1))
    assert (fast.target, slow.target, second.target, fast.scale) == ("fast", "slow", "slow", "log_odds")
    assert slow.shapley == pytest.approx(-fast.shapley)
    assert model("unknown_kind").explain([1, 5, 2], baseline=[0] * 3, scale="log_odds").target == 1
    assert model("unknown_kind").explain([1, 5, 2], baseline=[0] * 3, target=2).value == 2


ZEROS = {"baseline": [0, 0, 0]}


@pytest.mark.parametrize(
    ("name", "row", "options", "error", "message"),
    [
        ("shop", [1, 2], {}, InputError, "has 2 values, but the model takes 3: 'price'"),
        ("shop", np.ones((2, 3)), {}, InputError, "use explain_many"),
        (
            "shop",
            {"prize": 4, "plan": "pro", "seats": 1},
            {},
            InputError,
            "column 'prize'. Did you mean 'price'",
        ),
        ("shop", ROW | {"colour": 1}, {}, InputError, "Unknown column 'colour'"),
        ("shop", {"price": 4, "plan": "pro"}, {}, InputError, "Missing column 'seats'"),
        ("shop", ROW | {"plan": "teem"}, {}, InputError, "no category 'teem'. Did you mean 'team'"),
        ("shop", ROW | {"plan": 2}, {}, InputError, "no category 2"),
        ("shop", ROW | {"price": "cheap"}, {}, InputError, "'price' takes a number, not 'cheap'"),
        ("shop", ROW | {"price": object()}, {}, InputError, "Cannot use <object"),
        ("shop", ROW | {"\x1b" + "é" * 20_000: 1}, {}, InputError, r"Unknown column '\\x1bé"),
        ("shop", ROW | {"seats": None}, {}, ScoreError, "nan with only 'seats' present"),
        ("shop", ROW, {"baseline": [1]}, SettingsError, "In the baseline: The row has 1 values"),
        ("shop", ROW, {"baseline": [0, 0, 0], "background": [[0, 0, 0]]}, SettingsError, "not both"),
        ("shop", ROW, {"background": []}, SettingsError, "no rows"),
        ("shop", ROW, {"max_pattern": 3}, SettingsError, "Did you mean 'max_patterns'"),
        ("shop", ROW, {"max_patterns": 0}, SettingsError, "from 1 to 4,096, not 0"),
        ("shop", ROW, {"max_patterns": 2.5}, SettingsError, "whole number"),
        ("shop", ROW, {"fidelity": 99}, SettingsError, "at most 1, not 99"),
        ("shop", ROW, {"scale": "logodds"}, SettingsError, "Did you mean 'log_odds'"),
        (
            "shop",
            ROW,
            {"players": {"a": [0], "b": [0]}},
            SettingsError,
            "'price' is in the players 'a' and 'b'",
        ),
        ("shop", ROW, {"players": {"seats": [0]}}, SettingsError, "name of a column outside it"),
        ("shop", ROW, {"fixed": ["seat"]}, SettingsError, "Did you mean 'seats'"),
        ("shop", ROW, {"max_evaluations": 7}, LimitError, r"2\^3 evaluations, past max_evaluations = 7"),
        ("bare", [1, 2, 3], {}, SettingsError, "There is no baseline. Give baseline="),
        ("bare", [1e300, 2.0, 3.0], ZEROS, InputError, r"float32 values, which cannot hold 1e\+300"),
        ("bare", {"a": 1, "b": 2, "c": 3}, ZEROS, InputError, "have no names"),
        ("unknown_kind", [1, 2, 3], ZEROS, SettingsError, "3 numbers of unknown kind"),
        (
            "diabetes",
            PATIENTS.iloc[0],
            {"target": "sloe"},
            SettingsError,
            "target 'sloe'. Did you mean 'slow'",
        ),
        (
            "wide",
            np.ones(40),
            {"method": "exact", "baseline": np.zeros(40)},
            LimitError,
            r"2\^40 evaluations",
        ),
    ],
)
def test_bad_input_gets_a_typed_error(model, name, row, options, error, message):
    with pytest.raises(error, match=message) as caught:
        model(name).explain(row, **options)
    assert caught.type is error


@pytest.mark.parametrize("container", [list, iter])
def test_a_bad_row_yields_its_error_and_the_rest_go_on(model, container):
    rows = [[i, "free", 0] for i in range(200)]
    rows[3], rows[70], rows[199] = [1], object(), [np.nan, 0, 0]
    results = list(model("shop").explain_many(container(rows)))
    assert [type(results[i]) for i in (3, 70, 199)] == [InputError, InputError, ScoreError]
    assert "Cannot use <object" in str(results[70])
    assert [e.value for e in results if isinstance(e, harsanyi.Explanation)] == [
        2 * i + 1 for i in range(199) if i not in (3, 70)
    ]
    with pytest.raises(InputError):
        list(model("shop").explain_many(container(rows), errors="raise"))


def test_bad_settings_and_the_callers_own_errors_end_a_stream(model):
    with pytest.raises(SettingsError, match="no baseline"):
        list(model("bare").explain_many(np.ones((5, 3))))
    with pytest.raises(ZeroDivisionError):
        list(model("shop").explain_many([1 / i, 0, 0] for i in (1, 0)))


def test_a_stream_answers_before_its_next_row_exists(model):
    answered = threading.Event()

    def rows():
        yield ROW
        assert answered.wait(30)
        yield ROW

    stream = model("shop").explain_many(rows())
    assert next(stream).value == 39
    answered.set()
    assert len(list(stream)) == 1


def test_streams_and_threads_give_the_answers_of_single_calls(model):
    diabetes = model("diabetes")
    with ThreadPoolExecutor(8) as pool:
        singles = list(pool.map(diabetes.explain, PATIENTS.to_dict("records")))
    assert [e.message for e in diabetes.explain_many(PATIENTS)] == [e.message for e in singles]


def test_all_dividends_of_22_players_arrive(model):
    row = np.r_[np.zeros(18), np.ones(22)]
    dividends = (
        model("wide").explain(row, baseline=np.zeros(40), dividends=True, max_evaluations=2**22).dividends
    )
    assert len(dividends) == 2**22
    assert (dividends[(39,)], dividends[(18, 39)], dividends[(0,)], dividends[()]) == (40, 0, 0, 0)
    assert (0,) not in dividends
    with pytest.raises(KeyError):
        dividends[(40,)]


def test_the_graph(model):
    e = model("diabetes").explain(PATIENTS.iloc[0])
    graph, nodes = e.to_networkx(), e.graph.nodes
    assert networkx.is_directed_acyclic_graph(graph)
    assert e.graph.coalitions
    assert e.base_value + sum(node.weight for node in e.graph.children(nodes[-1])) == pytest.approx(e.value)
    for pattern, node in zip(e.patterns, [node for node in nodes if node.kind == "pattern"], strict=True):
        leaves = [nodes[i] for i in sorted(networkx.descendants(graph, node.id)) if nodes[i].kind == "leaf"]
        assert tuple(leaf.name for leaf in leaves) == pattern.names
        assert [(leaf.value, leaf.baseline) for leaf in leaves] == [
            (e.input[i], e.baseline[i]) for i in pattern.players
        ]


def test_an_explanation_is_a_read_only_value(model):
    e = model("shop").explain(ROW, dividends=True)
    with pytest.raises(AttributeError):
        e.value = 0
    assert pickle.loads(pickle.dumps(e)).message == e.message
    document = json.loads(json.dumps(e.to_dict(), allow_nan=False))
    assert document["patterns"][0] == {
        "players": [1, 2],
        "names": ["plan", "seats"],
        "kind": "and",
        "weight": 30,
        "dividend": 30,
    }
    assert {"players": [1, 2], "dividend": 30} in document["dividends"]
    assert (e.predict([]), e.predict(["price", 1]), e.predict([1, 2])) == (1, 9, 31)


def test_description(model):
    shop = model("shop")
    assert (shop.columns, shop.targets, shop.info.provider) == (list(ROW), [0], "CPUExecutionProvider")
    assert [category.value for category in shop.description.columns[1].categories] == ["free", "pro", "team"]


def test_the_typed_options_are_those_of_the_settings_message():
    assert sorted(harsanyi.Options.__annotations__) == sorted(OPTIONS)


def test_a_sampled_answer_is_the_same_embedded_and_remote(repository, client):
    row, options = np.random.default_rng(0).normal(size=40), {"baseline": 0, "max_evaluations": 8192}
    model, before = harsanyi.load(repository / "wide" / "model.onnx"), threadpoolctl.threadpool_info()
    remote = client.model("wide").explain(row, **options).message
    assert [e.message for e in model.explain_many([row] * 8, **options)] == [remote] * 8
    assert all(library in threadpoolctl.threadpool_info() for library in before)
