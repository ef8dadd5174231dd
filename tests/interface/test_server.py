import json
import socket
import subprocess
import sys

import grpc
import pytest
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import harsanyi
from support.servers import refusal


def test_versions_and_broken_models(client):
    assert [(m.name, m.version) for m in client.models() if m.name[0] in "bv"] == [
        ("bare", 1),
        ("versioned", 2),
        ("versioned", 10),
    ]
    assert [client.model("versioned", v).explain([1], baseline=[0]).value for v in (None, 2)] == [10, 2]
    with pytest.raises(harsanyi.ModelNotFoundError, match=r"no version 3\. Use 2, 10"):
        client.model("versioned", 3)
    with pytest.raises(harsanyi.ModelNotFoundError, match="Did you mean 'shop'"):
        client.model("shops")
    with pytest.raises(harsanyi.ModelError, match="not an ONNX model"):
        client.model("broken")


def test_a_caller_with_only_reflection_and_json_can_explain_a_row(address):
    """What grpcurl does."""
    with grpc.insecure_channel(address) as channel:
        pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        method = pool.FindServiceByName("harsanyi.v1.HarsanyiService").methods_by_name["Explain"]
        request, response = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        call = channel.unary_unary(
            "/harsanyi.v1.HarsanyiService/Explain", request.SerializeToString, response.FromString
        )
        row = {"columns": {"seats": 2, "plan": "team", "price": 4}}
        text = json.dumps({"model": "shop", "row": row, "settings": {"maxPatterns": 1}})
        assert [
            pattern.weight for pattern in call(json_format.Parse(text, request())).explanation.patterns
        ] == [30]
        with pytest.raises(grpc.RpcError) as caught:
            call(request(model="shop"))
        assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert ("harsanyi-reason", "ERROR_REASON_INPUT") in caught.value.trailing_metadata()
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING


def test_a_port_is_never_shared(repository, address):
    path, port = repository / "bare" / "model.onnx", address.split(":")[1]
    assert f"Cannot listen on {address}" in refusal(path, "--port", port)


def test_a_server_that_is_not_there_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with (
            harsanyi.Client(address, retries=1) as client,
            pytest.raises(harsanyi.UnavailableError, match=address),
        ):
            client.models()


def test_the_client_imports_nothing_heavy(address):
    code = f"""
import sys, harsanyi
assert "grpc" not in sys.modules
print(harsanyi.Client({address!r}).model("shop").explain([4, "team", 2]))
assert not {{"numba", "onnx", "onnxruntime", "networkx", "pandas", "harsanyi_server"}} & set(sys.modules)
"""
    assert "plan = team & seats = 2" in subprocess.check_output([sys.executable, "-c", code], text=True)
