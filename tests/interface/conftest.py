import shutil

import numpy as np
import pytest

import harsanyi
from support import models, texts
from support.servers import serving

SHOP = """
format_version = 1
ignored = ["id"]

[reasons.seats]
code = "R7"
text = "Number of seats"

[reasons.price]
code = 12

[[columns]]
name = "price"
baseline = 0
mean = 0.5
sd = 2.0

[[columns]]
name = "plan"
baseline = "free"
categories = { free = 0, pro = 1, team = 3 }
labels = { pro = "Professional" }

[[columns]]
name = "seats"
baseline = 0
mean = 1
sd = 1.0
"""


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    shutil.copytree(models.EXAMPLE, folder / "diabetes")
    models.polynomial(folder / "shop" / "model.onnx", 3, {(0,): 2, (1, 2): 5}, constant=1)
    (folder / "shop" / "harsanyi.toml").write_text(SHOP)
    models.linear(folder / "bare" / "model.onnx", [1, 2, 3])
    models.linear(folder / "unknown_kind" / "model.onnx", np.eye(3))
    models.linear(folder / "wide" / "model.onnx", np.arange(1, 41))
    models.linear(folder / "versioned" / "2" / "model.onnx", [2])
    models.linear(folder / "versioned" / "10" / "model.onnx", [10])
    texts.text_model(folder / "reviews")
    models.pixel_sum(folder / "pixels" / "model.onnx", (3, 20, 30))
    (folder / "broken.onnx").write_bytes(b"broken")
    return folder


@pytest.fixture(scope="session")
def address(repository):
    with serving(repository) as server:
        yield server.address


@pytest.fixture(scope="session")
def client(address):
    with harsanyi.Client(address) as client:
        yield client


@pytest.fixture(params=["embedded", "remote"])
def model(request, repository):
    """Opens a model by name. Each test that takes this runs both ways."""
    if request.param == "remote":
        return request.getfixturevalue("client").model
    return lambda name: harsanyi.load(repository / name / "model.onnx")
