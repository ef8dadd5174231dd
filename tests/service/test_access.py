import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import harsanyi
from harsanyi.v1 import service_pb2, service_pb2_grpc
from support import models
from support.servers import eventually, metrics, refusal, serving

SECRET = "patient-zero-771"
ROW = [53, 1, 23.7, 92, 186, 109.2, 62, 3, 4.3, 81]


@pytest.fixture(scope="module")
def guarded():
    with serving(
        models.EXAMPLE.parent,
        "--metrics-port",
        0,
        HARSANYI_TOKEN="user-token",
        HARSANYI_ADMIN_TOKEN="admin-token",
    ) as server:
        yield server


def test_tokens_guard_everything_but_health(guarded, run_cli, monkeypatch):
    for token in (None, "user-toke", "User-token"):
        with pytest.raises(harsanyi.AuthenticationError, match="missing or wrong"):
            harsanyi.Client(guarded.address, token=token).models()
    with pytest.raises(harsanyi.PermissionDeniedError, match="admin token"):
        harsanyi.Client(guarded.address, token="user-token").reload()
    assert harsanyi.Client(guarded.address, token="admin-token").reload() == []
    with grpc.insecure_channel(guarded.address) as channel:
        assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ProtoReflectionDescriptorDatabase(channel).get_services()
    run_cli("health", "--server", guarded.address)
    monkeypatch.setenv("HARSANYI_TOKEN", "user-token")
    assert "diabetes" in run_cli("models", "--server", guarded.address)


def test_values_and_tokens_stay_out_of_logs_and_replies(guarded):
    model = harsanyi.Client(guarded.address, token="user-token").model("diabetes")
    with harsanyi.request_id('order "7"'):
        model.explain(ROW)
        with pytest.raises(harsanyi.InputError, match=SECRET):
            model.explain([53, SECRET, *ROW[2:]])
    request = service_pb2.ExplainRequest(model="diabetes", row={"values": [{"string_value": SECRET}] * 10})
    with grpc.insecure_channel(guarded.address) as channel, pytest.raises(grpc.RpcError) as caught:
        service_pb2_grpc.HarsanyiServiceStub(channel).Explain(
            request, metadata=[("authorization", "Bearer user-token"), ("x-request-id", "raw")]
        )
    assert "not <value 0>" in caught.value.details()
    assert ("x-request-id", "raw") in caught.value.trailing_metadata()
    eventually(lambda: any(line.get("request_id") == "raw" for line in guarded.log()))
    codes = {line["code"] for line in guarded.log() if line.get("request_id") == 'order "7"'}
    assert codes == {"OK", "INVALID_ARGUMENT"}
    assert not any(word in str(guarded.log()) for word in (SECRET, "109.2", "user-token", "Traceback"))


def test_metrics_count_what_happened(guarded):
    model = harsanyi.Client(guarded.address, token="user-token").model("diabetes")
    before = metrics(guarded)
    with harsanyi.request_id("counted"):
        e = model.explain(ROW)
    eventually(lambda: any(line.get("request_id") == "counted" for line in guarded.log()))
    grown = {name: value - before.get(name, 0) for name, value in metrics(guarded).items()}
    assert grown['harsanyi_evaluations_total{model="diabetes"}'] == e.evaluations
    assert grown['harsanyi_requests_total{code="OK",rpc="Explain"}'] == 1
    assert grown['harsanyi_stage_seconds_count{stage="dividends"}'] == 1
    eventually(
        lambda: (now := metrics(guarded))["harsanyi_queue_depth"] == now["harsanyi_rows_in_flight"] == 0
    )


def test_mutual_tls(tmp_path, run_cli):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name, issuer in (("server", authority), ("client", authority), ("stranger", trustme.CA())):
        issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / f"{name}.pem")
    own, ca = tmp_path / "server.pem", tmp_path / "ca.pem"
    with serving(models.EXAMPLE.parent, "--tls-cert", own, "--tls-key", own, "--tls-client-ca", ca) as server:

        def connect(name, **options):
            file = name and tmp_path / f"{name}.pem"
            return harsanyi.Client(server.address, retries=0, tls_cert=file, tls_key=file, **options)

        assert connect("client", tls_ca=ca).model("diabetes").explain(ROW).exact
        for refused in (
            connect(None),
            connect(None, tls_ca=ca),
            connect("stranger", tls_ca=ca),
            connect("client"),
        ):
            with pytest.raises(harsanyi.UnavailableError):
                refused.models()
        with pytest.raises(harsanyi.PermissionDeniedError, match="no admin token"):
            connect("client", tls_ca=ca).unload("diabetes")
        flags = (
            "--tls-ca",
            ca,
            "--tls-client-cert",
            tmp_path / "client.pem",
            "--tls-client-key",
            tmp_path / "client.pem",
        )
        assert "diabetes" in run_cli("models", "--server", server.address, *flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--host", "0.0.0.0"), "--allow-anonymous"),
        (("--host", "0.0.0.0", "--admin-token", "a"), "--allow-anonymous"),
        (("--token", " "), "not empty"),
        (("--tls-cert", __file__, "--tls-key", __file__), "Cannot use the TLS files"),
    ],
)
def test_an_unsafe_or_broken_setup_does_not_start(flags, message):
    assert message in refusal(models.EXAMPLE, *flags)
