"""The fleet's CronJob over two real clusters, set up as docs/deploy.md says."""

import base64
import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import urllib3
import yaml
from moto.server import ThreadedMotoServer

from tests.deploy.installation import NAME, Installation, restricted_namespace, start_controllers
from tests.deploy.rendering import CHART
from tests.support.control_plane import ControlPlane
from tests.support.objects import app, blocked_app
from tests.support.receiver import SlackWebhook
from tests.support.tools import ROOT, program, wait_until

STUCK = {"prod-eu": "billing", "prod-us": "checkout"}


def documented(heading, language):
    section = (ROOT / "docs" / "deploy.md").read_text().split(f"### {heading}\n")[1]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture(scope="module")
def planes(tmp_path_factory):
    with ExitStack() as stack:
        planes = {}
        for name, stuck in STUCK.items():
            plane = planes[name] = stack.enter_context(ControlPlane(tmp_path_factory.mktemp(name)))
            start_controllers(plane)
            plane.install_crds(["Application"])
            plane.create(app("search"), blocked_app(stuck))
        yield planes


@pytest.fixture
def channel():
    with SlackWebhook() as channel:
        yield channel


@pytest.fixture
def shell(planes, tmp_path):
    """Runs commands in the source folder, as an admin who has a context for each cluster."""
    files = []
    for name, plane in planes.items():
        files.append(tmp_path / name)
        files[-1].write_text(
            re.sub(r": test$", f": {name}", plane.kubeconfig.read_text(), flags=re.M)
        )
    folders = [str(Path(program(one)).parent) for one in ("helm", "kubectl")]
    environment = {
        "HOME": str(tmp_path),
        "KUBECONFIG": os.pathsep.join(map(str, files)),
        "PATH": os.pathsep.join([*folders, os.environ["PATH"]]),
    }

    def run(commands):
        bash = ["bash", "-eo", "pipefail", "-c", commands]
        return subprocess.run(bash, cwd=ROOT, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.slow
def test_the_documented_commands_give_a_fleet_without_s3(planes, channel, shell):
    hub, member = installations = [Installation(plane, NAME) for plane in planes.values()]
    for name, one in zip(planes, installations, strict=True):
        restricted_namespace(one.plane, NAME)
        one.install_chart(cluster=name, slack={"webhookUrl": channel.url})
        one.run()
    channel.take()

    result = shell(documented("A fleet without S3", "sh"))
    assert result.returncode == 0, result.stderr
    hub.run(hub.new_pod("drift-reporter-fleet"))
    (digest,) = channel.texts()
    assert all(word in digest for word in (*STUCK, *STUCK.values()))
    assert "unreadable" not in digest

    secret = hub.plane.call("GET", f"{hub.api}/secrets/drift-reporter-fleet")
    kubeconfig = yaml.safe_load(base64.b64decode(secret["data"]["kubeconfig"]))
    tokens = [one["user"]["token"] for one in kubeconfig["users"]]
    for one, token in zip(installations, tokens, strict=True):
        assert one.grants(token, NAME) == {("get", "configmaps", "drift-reporter-state")}
        assert one.grants(token, "argocd") == set()
        assert token not in result.stdout + result.stderr
    reporter = hub.plane.kubectl("get", "cronjob", NAME, "-n", NAME, "-ojson").stdout
    assert "drift-reporter-fleet" not in reporter

    def answer_of_member():
        return member.plane.request("GET", member.state_path, token=tokens[1]).status

    member.helm("upgrade", NAME, CHART, "--reuse-values", "--set=fleet.enabled=false")
    assert answer_of_member() == 200
    member.helm("upgrade", NAME, CHART, "--reuse-values", "--set=fleet.reader=false")
    wait_until(lambda: answer_of_member() == 401)
    hub.run(hub.new_pod("drift-reporter-fleet"))
    (digest,) = channel.texts()
    assert all(word in digest for word in ("billing", "prod-us", "unreadable"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("deploy/fleet-secret.sh", "usage"),
        ("deploy/fleet-secret.sh prod-ue", "prod-ue"),
        ("NAMESPACE=default deploy/fleet-secret.sh prod-eu", "fleet.reader=true"),
    ],
)
def test_no_secret_is_printed_unless_every_cluster_gives_a_token(shell, command, cause):
    result = shell(command)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert cause in result.stderr


@pytest.fixture
def s3_endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    assert urllib3.request("PUT", f"{endpoint}/example-drift").status == 200
    yield endpoint
    server.stop()


def test_the_documented_values_give_a_fleet_in_an_s3_compatible_store(planes, channel, s3_endpoint):
    text = documented("A fleet in a bucket", "yaml").replace("https://s3.example.com", s3_endpoint)
    installations = [Installation(plane, "bucket") for plane in planes.values()]
    for name, one in zip(planes, installations, strict=True):
        values = yaml.safe_load(text)
        values["config"]["state"] = values["config"]["state"].replace("prod-eu", name)
        values["fleet"]["config"]["expected_clusters"].append("prod-ap")
        restricted_namespace(one.plane, "bucket")
        keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
        one.create_secret(values["existingSecret"], SLACK_WEBHOOK_URL=channel.url, **keys)
        one.install_chart(cluster=name, **values)
        one.run()
        assert one.plane.request("GET", one.state_path).status == 404
    channel.take()

    hub = installations[0]
    fleet = hub.new_pod("drift-reporter-fleet")
    hub.run(fleet)
    (digest,) = channel.texts()
    assert all(word in digest for word in (*STUCK, *STUCK.values(), "prod-ap", "never reported"))
    assert hub.grants(fleet.token(), "bucket") == set()
