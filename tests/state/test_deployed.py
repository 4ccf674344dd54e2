"""From a person's machine, with no --state."""

import pytest

from tests.support.command import in_process
from tests.support.objects import suspended
from tests.support.reporter_account import STATE_PATH


@pytest.fixture
def install(world, cluster, account):
    """Makes a state as the chart does for a release of that name, and one run that uses it."""
    cluster.request("DELETE", STATE_PATH)
    cluster.create(suspended("x"))
    made = []

    def install(release):
        cluster.ensure_namespace(release)
        name, labels = (
            f"{release}-drift-reporter-state",
            {"app.kubernetes.io/name": "drift-reporter"},
        )
        collection = f"/api/v1/namespaces/{release}/configmaps"
        cluster.call("POST", collection, {"metadata": {"name": name, "labels": labels}})
        made.append(f"{collection}/{name}")
        world.config["state"] = f"configmap://{release}/{name}"
        world.source_flags = ["--kubeconfig", cluster.kubeconfig]
        world.run()
        return world.config["state"]

    yield install
    for path in made:
        cluster.request("DELETE", path)


@pytest.mark.parametrize("words", ["status", "silence x --for 1h", "ack x --for 1h"])
def test_the_state_is_found_whatever_the_release_is_called(install, cluster, words):
    state = install("watchdog")
    result = in_process(*words.split(), "--kubeconfig", cluster.kubeconfig)
    assert (result.code, state in result.out) == (0, True)


@pytest.mark.parametrize(
    "words", ["status", "silence x --for 1h", "silence list", "ack x --for 1h"]
)
def test_a_local_run_does_not_hide_the_deployed_reporter(install, cluster, words):
    flags = ["--kubeconfig", cluster.kubeconfig]
    assert in_process("run", *flags).code == 0
    assert "file://" in in_process(*words.split(), *flags).out
    state = install("watchdog")
    result = in_process(*words.split(), *flags)
    assert (result.code, state in result.out, "file://" in result.out) == (0, True, False)


def test_of_several_reporters_none_is_picked(install, cluster):
    states = [install("one"), install("two")]
    result = in_process("silence", "x", "--for", "1h", "--kubeconfig", cluster.kubeconfig)
    assert (result.code, " or ".join(states) in result.err) == (2, True)


def test_a_silence_is_not_put_where_no_run_will_read_it(install, account):
    """This account may not look for it."""
    install("watchdog")
    result = in_process("silence", "x", "--for", "1h", "--kubeconfig", account.kubeconfig)
    assert (result.code, "--state configmap://" in result.err) == (2, True)
