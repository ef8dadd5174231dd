import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import harsanyi
from support import models

HOSTILE = ["<script>window.hacked=1</script>", 'a"b\\N&amp;\\', "]]></b>{x|y}>", "年龄\x1b[31m", "{{ 7*7 }}"]


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Patterns share a coalition, and one is an OR. Every name is an attack on some format."""
    terms = {((0, 1, 2), "and"): 5, ((0, 1, 3), "and"): -4, ((0, 1), "and"): 3, ((3, 4), "or"): 2}
    path = models.table_model(
        tmp_path_factory.mktemp("hostile") / "<i>.onnx", models.and_or_game(5, terms) - 1
    )
    model = harsanyi.load(path, columns=HOSTILE, baseline=0, selection="fit", fidelity=1, scale="raw")
    return model.explain(np.ones(5))


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it must not outlive these tests."""
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens what is saved as a page. It may log no error, and fetch nothing but itself."""
    page, events = browser.new_page(), []
    for event in ("pageerror", "console"):
        page.on(event, events.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request))

    def open_page(subject):
        path = tmp_path / "page.html"
        path.write_text(subject) if isinstance(subject, str) else subject.save(path)
        page.goto(path.as_uri())
        return page

    yield open_page
    assert (events, page.evaluate("window.hacked")) == ([], None)
    page.close()
