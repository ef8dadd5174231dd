"""Seeded damage to requests and model files: each gets a typed error, and the server stays up."""

import math
import random
import shutil

import grpc
import numpy as np
import pytest
from google.protobuf import message_factory

import harsanyi
from harsanyi.v1 import service_pb2 as pb
from harsanyi.wire.rows import to_row
from support import models, texts
from support.servers import serving

NUMBERS = [0, 1, 2, 3, 7, 100, -1, 0.5, 1e30, 1e300, 2**31 - 1, 2**32 - 1, 2**64 - 1, math.nan, math.inf]
STRINGS = ["", "age", "x", "x0", "x1", "good bad", "[MASK]", "fast", "0", "nan", "input_ids", "\x00é"]
ROWS = {
    "diabetes": np.arange(10.0),
    "trees": np.ones(6),
    "words": "not bad",
    "pixels": np.ones((3, 20, 30)),
    "wide": np.ones(30),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("malformed")
    shutil.copytree(models.EXAMPLE, folder / "diabetes")
    shutil.copy(models.ZOO / "lgbm_nan.onnx", folder / "trees.onnx")
    texts.text_model(folder / "words")
    models.pixel_sum(folder / "pixels.onnx", (3, 20, 30))
    models.linear(folder / "wide.onnx", np.arange(30))
    with serving(folder, "--admin-token", "admin") as server:
        yield server


def scramble(message, rng, depth=0):
    """Give one field, at any depth, an arbitrary value of its type."""
    field = rng.choice(message.DESCRIPTOR.fields)
    held, inner = getattr(message, field.name), field.message_type
    scalar = rng.choice(STRINGS if field.type == field.TYPE_STRING else NUMBERS)
    try:
        if inner and inner.GetOptions().map_entry:
            children = [held[rng.choice(STRINGS)]]
        elif inner:
            children = (
                [held.add() for _ in range(rng.choice([1, 1, 2, 6]))] if hasattr(held, "add") else [held]
            )
        elif hasattr(held, "extend"):
            return held.extend([scalar] * rng.choice([1, 2, 6, 10]))
        else:
            return setattr(message, field.name, scalar)
    except (OverflowError, TypeError, ValueError):
        return None
    for child in children:
        child.SetInParent()
        for _ in range(rng.choice([0, 1, 1, 2]) if depth < 5 else 0):
            scramble(child, rng, depth + 1)
    return None


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        content[rng.randrange(len(content))] = rng.choice([0, 1, 2, 127, 255, rng.randrange(256)])
    return bytes(content[: rng.choice([None] * 9 + [len(content) // 2])])


def test_no_request_is_an_internal_error(server):
    rng, codes = random.Random(0), set()
    methods = pb.DESCRIPTOR.services_by_name["HarsanyiService"].methods_by_name
    with grpc.insecure_channel(server.address, [("grpc.max_receive_message_length", -1)]) as channel:
        for _ in range(2000):
            name, rpc = rng.choice(list(ROWS)), rng.choice(["Explain"] * 5 + ["ExplainMany", "LearnBaseline"])
            settings = {"max_evaluations": 1024} | (
                {} if name in ("words", "diabetes") else {"baseline_value": 0}
            )
            settings |= {"grid": {"sizes": [2]}} if name == "pixels" else {}
            rows = {"row": to_row(ROWS[name])} if rpc == "Explain" else {"rows": [to_row(ROWS[name])]}
            rows |= {"max_games": 3} if rpc == "LearnBaseline" else {}
            request = message_factory.GetMessageClass(methods[rpc].input_type)(
                model=name, settings=settings, **rows
            )
            for _ in range(rng.choice([1, 1, 2])):
                scramble(rng.choice([request, request.settings, request.settings]), rng)
            content = (
                mutated(request.SerializeToString(), rng)
                if rng.random() < 0.15
                else request.SerializeToString()
            )
            call = channel.stream_stream(f"/harsanyi.v1.HarsanyiService/{rpc}")(iter([content]), timeout=2)
            try:
                list(call)
            except grpc.RpcError:
                typed = (
                    "harsanyi-reason" in dict(call.trailing_metadata())
                    or call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
                )
                assert typed
            codes.add(call.code().name)
    assert {line["fault"] for line in server.log() if "fault" in line} == set()
    assert {"OK", "INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "NOT_FOUND"} <= codes
    assert server.poll() is None


@pytest.mark.parametrize(
    "name", ["lgbm_nan", "opset5_membership", "skl_column_inputs", "skl_mlp_binary", "torch_dynamic_int8"]
)
def test_a_damaged_model_loads_or_is_refused(tmp_path, name):
    rng, content, refusals = random.Random(0), (models.ZOO / f"{name}.onnx").read_bytes(), 0
    rows, _ = models.zoo_rows(name)
    for _ in range(40):
        (tmp_path / "m.onnx").write_bytes(mutated(content, rng))
        try:
            harsanyi.load(tmp_path / "m.onnx").explain(rows[0], baseline=rows[3])
        except harsanyi.HarsanyiError:
            refusals += 1
    assert refusals


def test_a_tree_that_leads_in_a_circle_is_refused(tmp_path):
    tree = models.random_trees(np.random.default_rng(0), 3)
    next(entry for entry in tree.attribute if entry.name == "nodes_truenodeids").ints[0] = 0
    with pytest.raises(harsanyi.ModelError, match="circle"):
        harsanyi.load(models.save(tmp_path / "m.onnx", [tree], 3))


def test_damaged_uploads_leave_the_server_up(server, tmp_path):
    rng, client = random.Random(1), harsanyi.Client(server.address, token="admin")
    for _ in range(3):
        (tmp_path / "m.onnx").write_bytes(mutated((models.ZOO / "lgbm_nan.onnx").read_bytes()[:900], rng))
        with pytest.raises(harsanyi.ModelError):
            client.upload("trees", tmp_path / "m.onnx")
    assert client.model("trees").explain(ROWS["trees"], baseline=0).model.version == 1
