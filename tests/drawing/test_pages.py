"""The pages, in a real browser."""

import json

import numpy as np
import pytest

import harsanyi
from harsanyi.batch import summarise
from support import models, texts


def lit(page, selector):
    return sorted(
        page.eval_on_selector_all(f"{selector}.lit", "all => all.map(e => e.dataset.player ?? e.id)")
    )


def test_pointing_at_a_pattern_lights_its_parse_graph(show, hostile):
    page, graph = show(hostile), hostile.graph
    assert graph.coalitions
    assert "<script>window.hacked=1</script> = 1" in page.inner_text("#waterfall")

    def under(node):
        return [f"n{node.id}", *(name for child in graph.children(node) for name in under(child))]

    for index, node in enumerate(node for node in graph.nodes if node.kind == "pattern"):
        page.hover(f"#n{node.id}") if index % 2 else page.focus(f'[data-pattern="{index}"]')
        assert lit(page, ".node") == sorted([*under(node), f"n{graph.nodes[-1].id}"])
        assert lit(page, "#shapley tr") == list(map(str, node.players))
    page.hover("h1")
    assert lit(page, ".node") == []


def test_the_slider_shows_each_fidelity_and_the_waterfall_adds_up(show, hostile):
    page = show(hostile)
    for count in (2, 0, 4):
        page.locator("#count").fill(str(count))
        assert float(page.inner_text("#shown").split()[-1]) == pytest.approx(
            hostile.fidelities[count], abs=1e-3
        )
        *parts, prediction = map(float, page.locator("#waterfall .number:visible").all_inner_texts())
        assert (len(parts), sum(parts)) == (count + 2, pytest.approx(prediction))


def test_words_and_patches_light_up(show, tmp_path):
    page = show(harsanyi.load(texts.text_model(tmp_path)).explain("<b>not the bad"))
    page.hover('[data-pattern="0"]')
    assert (page.inner_text("#text"), page.locator("#text .lit").all_inner_texts()) == (
        "<b>not the bad",
        ["not", "bad"],
    )
    image = np.zeros((3, 20, 30), np.float32)
    image[:, 10:, 20:] = 1
    page = show(
        harsanyi.load(models.pixel_sum(tmp_path / "m.onnx", image.shape)).explain(
            image, grid=(2, 3), baseline=0
        )
    )
    page.hover('[data-pattern="0"]')
    assert page.eval_on_selector(
        "#image .lit", "e => (({x, y, width, height}) => [x, y, width, height])(e.getBBox())"
    ) == [20, 10, 10, 10]


def test_a_notebook_can_show_two(show, hostile):
    page = show(hostile._repr_html_() * 2)
    first, second = page.frames[1:]
    second.hover('[data-pattern="1"]')
    assert (len(lit(first, ".node")), len(lit(second, ".node")) > 2) == (0, True)


def test_the_summary_page(show, hostile, tmp_path):
    row = {"error": None, "target": "<img src=x>", "fidelity": 0.93, "exact": False, "format_version": 1}
    row["patterns"] = [pattern._asdict() for pattern in hostile.patterns]
    (tmp_path / "out.jsonl").write_text(json.dumps(row))
    text = show(summarise(tmp_path / "out.jsonl")).inner_text("body")
    assert all(
        part in text
        for part in ("Target <img src=x>", "<script>", "median 0.930", "1 explanations are estimates")
    )
