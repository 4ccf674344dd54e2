import base64
import json
import ssl
import time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from reporter.aws_lambda import handler
from reporter.errors import ReporterError
from tests.support.api_proxy import ApiProxy
from tests.support.objects import blocked_app, suspended
from tests.support.receiver import Receiver, answer, hang


def names_cluster(token, name):
    """Checks the token's signature, as STS does for EKS's authenticator."""
    encoded = token.removeprefix("Bearer k8s-aws-v1.")
    url = urlsplit(base64.urlsafe_b64decode(encoded + "=" * (-len(encoded) % 4)).decode())
    query = {key: value for key, [value] in parse_qs(url.query).items()}
    signature = query.pop("X-Amz-Signature")
    request = AWSRequest(
        "GET", url._replace(query="").geturl(), {"x-k8s-aws-id": name}, params=query
    )
    request.context["timestamp"] = query["X-Amz-Date"]
    signer = SigV4QueryAuth(Credentials("dummy", "CANARY-aws"), "sts", "us-east-1")
    to_sign = signer.string_to_sign(request, signer.canonical_request(request))
    is_identity_call = query["Action"] == "GetCallerIdentity" and "=" not in encoded
    return is_identity_call and signer.signature(to_sign, request) == signature


@pytest.fixture
def function(live, cluster, account, aws, serving, monkeypatch):
    """The real API server, behind a stand-in for EKS's token check. The rest of AWS is moto."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.ca_file, cluster.ca_file.with_suffix(".key"))
    front, control, hook, tokens = (
        serving(ApiProxy(cluster, tls)),
        serving(Receiver()),
        serving(Receiver()),
        set(),
    )

    def authenticate(request):
        tokens.add(request.headers["authorization"])
        if not names_cluster(request.headers["authorization"], "prod"):
            return answer(401)
        request.headers["authorization"] = f"Bearer {account.token}"
        return None

    front.on_request = authenticate
    authority = {"data": base64.b64encode(cluster.ca_file.read_bytes()).decode()}
    described = {"cluster": {"endpoint": front.origin, "certificateAuthority": authority}}
    # moto's EKS invents an endpoint, so this one call is answered here.
    control.always = answer(200, json.dumps(described))
    aws("s3").create_bucket(Bucket="drift")
    aws("secretsmanager").create_secret(Name="hook", SecretString=hook.url)
    config = {"eks_cluster": "prod", "state": "s3://drift/prod"}
    config["sinks"] = [{"type": "webhook", "url": {"aws_secret": "hook"}}]
    monkeypatch.setenv("AWS_ENDPOINT_URL_EKS", control.origin)
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", json.dumps(config))

    def invoke(seconds=60):
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000)
        return handler({"source": "aws.events", "detail-type": "Scheduled Event"}, context)

    return SimpleNamespace(invoke=invoke, hook=hook, tokens=tokens)


def test_the_whole_job_with_a_new_token_for_each_invocation(function, cluster):
    cluster.create(blocked_app("billing"))
    summary = json.loads(json.dumps(function.invoke()))
    assert (summary["cluster"], summary["sinks"]["webhook"]["sent"]) == ("prod", 1)
    time.sleep(1)
    assert function.invoke()["sinks"] == {}
    assert len(function.tokens) == 2
    cluster.create(suspended("web"))
    function.invoke()
    assert function.hook.news() == [("blocked", "billing"), ("blocked", "web")]


def test_the_deadline_fits_the_time_that_is_left(function, cluster, capsys):
    cluster.create(blocked_app("billing"))
    function.hook.always = hang
    started = time.monotonic()
    with pytest.raises(ReporterError, match="sink 'webhook'") as raised:
        function.invoke(seconds=7)
    assert time.monotonic() - started < 7
    assert raised.value.__context__ is None
    assert "CANARY" not in capsys.readouterr().err + str(raised.value)
    function.hook.always = None
    assert function.invoke()["sinks"]["webhook"]["sent"] == 1


def test_a_token_for_another_cluster_and_a_state_on_disk_are_refused(function, monkeypatch):
    monkeypatch.setenv("DRIFT_REPORTER_EKS_CLUSTER", "staging")
    with pytest.raises(ReporterError, match="401"):
        function.invoke()
    monkeypatch.setenv("DRIFT_REPORTER_STATE", "file:///state")
    with pytest.raises(ReporterError, match="s3://"):
        function.invoke()
