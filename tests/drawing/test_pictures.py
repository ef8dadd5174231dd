from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import PIL.Image
import pygraphviz
import pytest
import shap

import harsanyi
from support import models, oracles, texts

mpl.use("agg")
ROW = [65, 2, 28.5, 109, 201, 123, 46, 4.5, 5.1, 96]


def svg_nodes(e, folder):
    e.save(folder / "e.svg")
    groups = ElementTree.parse(folder / "e.svg").findall(".//{*}g[@class='node']")
    return {group.get("id"): group.findall(".//{*}text") for group in groups}


def test_names_stay_text_and_the_graph_is_whole(hostile, tmp_path):
    nodes = svg_nodes(hostile, tmp_path)
    for node in hostile.graph.nodes:
        assert node.kind != "leaf" or node.name.replace("\x1b", "\\x1b") in "".join(
            t.text for t in nodes[f"n{node.id}"]
        )
    assert len(nodes) == len(hostile.graph.nodes)
    assert "\x1b" not in str(hostile)
    hostile.save(tmp_path / "e.dot")
    graph = pygraphviz.AGraph(tmp_path / "e.dot")
    assert sorted(graph.edges()) == sorted(
        (f"n{child}", f"n{parent}") for parent, child in hostile.graph.edges
    )
    styles = [graph.get_node(f"n{n.id}").attr["style"] for n in hostile.graph.nodes if n.kind == "pattern"]
    assert ["dashed" in style for style in styles] == [p.kind == "or" for p in hostile.patterns]


@pytest.mark.parametrize(
    ("row", "patterns"), [(ROW, 5), (ROW, 80), ([50, 1, 25.6, 93, 186, 112.4, 48, 4, 4.5951, 91], 5)]
)
def test_every_format_is_written(tmp_path, row, patterns):
    e = harsanyi.load(models.EXAMPLE / "model.onnx").explain(row, max_patterns=patterns, fidelity=1)
    for suffix in ("png", "html", "json", "txt"):
        e.save(tmp_path / f"e.{suffix}")
    assert min(PIL.Image.open(tmp_path / "e.png").size) > 100
    assert harsanyi.Explanation.load(tmp_path / "e.json").to_dict() == e.to_dict()
    assert (tmp_path / "e.txt").read_text() == f"{e}\n"
    with pytest.raises(harsanyi.SettingsError, match=r"\.svg"):
        e.save(tmp_path / "e.docx")


def test_a_sentence_keeps_its_order(tmp_path):
    e = harsanyi.load(texts.text_model(tmp_path)).explain("good the film is not the bad")
    shown = sorted((float(lines[0].get("x")), lines[0].text) for lines in svg_nodes(e, tmp_path).values())
    assert " ".join(text for _, text in shown if text in e.input) == e.input


@pytest.mark.parametrize("options", [{}, {"selection": "fit"}, {"selection": "salient"}])
def test_each_prefix_has_its_true_fidelity(tmp_path, options):
    path, row = models.network(tmp_path / "m.onnx", 6), np.linspace(-2, 2, 6)
    e = harsanyi.load(path).explain(row, baseline=0, **options)
    game = oracles.model_game(path, row, np.zeros(6))
    values = np.array(list(game.values()))
    graphs = np.cumsum(
        [np.zeros(64), *([p.weight * p.applies(set(s)) for s in game] for p in e.patterns)], axis=0
    )
    assert e.fidelities == pytest.approx(
        1 - np.mean((values - e.base_value - graphs) ** 2, axis=1) / values.var(), abs=1e-4
    )


def test_shap_and_shapiq_draw_it_with_their_own_plots():
    model = harsanyi.load(models.EXAMPLE / "model.onnx")
    e = model.explain(ROW, indices="k_sii")
    labels = [
        label.get_text()
        for label in shap.plots.waterfall(e.to_shap(), show=False).figure.axes[0].get_yticklabels()
    ]
    assert "28.5 = bmi" in labels
    for values in (
        e.to_shapiq(),
        model.explain(ROW).to_shapiq(),
        model.explain(ROW, dividends=True).to_shapiq(),
    ):
        assert values.values.sum() == pytest.approx(e.value)
        mpl.pyplot.close("all")
        assert values.plot_waterfall(feature_names=np.array(e.players), show=False).figure.axes[0].patches
    assert e.to_shapiq()[1, 2] == e.indices["k_sii"][1, 2]
    assert e.to_shapiq().plot_network(feature_names=e.players, show=False)
    frame = e.to_frame()
    assert (list(frame["names"]), frame["fidelity"].iloc[-1]) == ([p.names for p in e.patterns], e.fidelity)
    mpl.pyplot.close("all")


def test_many_rows_make_a_beeswarm_with_numbers_to_colour(tmp_path):
    frame = pd.DataFrame({"size": [1.5, None, 3], "member": [True, False, True], "plan": ["a", "b", "a"]})
    nodes = [
        models.node("Gather", ["x", "kept"], ["k"], axis=1),
        models.node("ReduceSum", ["k", "axes"], ["y"]),
    ]
    path = models.save(tmp_path / "m.onnx", nodes, 3, {"kept": [1, 2], "axes": [1]})
    model = harsanyi.load(path, reference=frame, categories={"plan": ["a", "b"]})
    values = harsanyi.to_shap(model.explain_many(frame))
    assert values.values.tolist() == [[0, 0, 0], [0, -1, 1], [0, 0, 0]]
    np.testing.assert_equal(values.data[:, :2].astype(float), [[1.5, 1], [np.nan, 0], [3, 1]])
    assert values.data[:, 2].tolist() == ["a", "b", "a"]
    assert shap.plots.beeswarm(values, show=False).collections
    mpl.pyplot.close("all")
    with pytest.raises(harsanyi.SettingsError, match="same players"):
        harsanyi.to_shap([model.explain(frame.iloc[0], fixed=fixed) for fixed in ("size", "plan")])


def test_a_notebook_shows_a_graph_that_is_too_large_to_draw_as_text(tmp_path):
    model = harsanyi.load(models.table_model(tmp_path / "m.onnx", np.random.default_rng(0).normal(size=512)))
    assert (
        model.explain(np.ones(9), baseline=0, max_patterns=511, fidelity=1)._repr_html_().startswith("<pre>")
    )
