"""The `python` and `sh` blocks of each page, in order, against a real server."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import models, texts

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block that needs another program is skipped without it.
NEEDS = {"grpcurl": shutil.which("grpcurl"), "node": (ROOT / "examples" / "node" / "node_modules").exists()}


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")
    # Tiny stand-ins for the models that the pages download.
    texts.text_model(tmp_path / "sst2")
    models.pixel_sum(tmp_path / "resnet" / "model.onnx", (3, 224, 224))
    names, ran = {}, 0
    for language, code in blocks(page):
        code = code.replace("127.0.0.1:50051", address)
        if language == "python":
            exec(code, names)
        elif NEEDS.get(code.split()[0], True):
            subprocess.run(["bash", "-ec", code], check=True, stdout=subprocess.DEVNULL)
        else:
            continue
        ran += 1
    if not ran:
        pytest.skip("needs grpcurl or Node")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
