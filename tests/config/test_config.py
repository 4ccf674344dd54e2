import json

import pytest

from reporter.config.loading import load_settings
from tests.support.command import in_process
from tests.support.objects import suspended
from tests.support.receiver import Receiver, SlackWebhook

HOOK = "sinks:\n- type: webhook\n  url: http://127.0.0.1:1/CANARY\n"
MISTAKES = {
    "drift_agee: 1h": "config.yaml:1: drift_agee: unknown key; did you mean 'drift_age'?",
    "driftAge: 1h": "did you mean 'drift_age'?",
    "\ndrift_age: 30": "config.yaml:2: drift_age: 30 has no unit; write 30s, 30m, 30h or 30d",
    "drift_age: CANARY": "drift_age: not a duration",
    "deep: true\ndeep: false": "config.yaml:2: duplicate key 'deep'",
    "deep: CANARY": "deep: expected true or false",
    "deadline: 0": "deadline: must be longer than zero",
    "namespaces: [no]": "namespaces[0]: expected text, but YAML reads this as true or false",
    "namespaces: [../CANARY]": "not a namespace name",
    "selector: a=(CANARY": "not a label selector",
    "kinds: [Kustomisation]": "did you mean 'Kustomization'?",
    "state: https://CANARY": "state: write configmap://",
    "templates: absent": "absent is not a folder",
    "digest: {schedule: '0 0 9 * * *'}": "digest.schedule: not a cron expression; it needs five",
    "digest: {schedule: '0 25 * * *'}": "bad hour",
    "digest: {timezone: ../CANARY}": "digest.timezone: not a time zone",
    "https://CANARY/x: 1": "(name withheld): unknown key",
    "notify_after: {<plain>: [1]}": "notify_after: not a duration",
    "cached: true": "config.yaml:1: cached: unknown key",
    "consistent: true": "config.yaml:1: consistent: unknown key",
    "silences: [{schedule: '@daily', duration: 1h}]": "silences[0]: the key 'pattern' is missing",
    "silences: {pattern: a/, schedule: '@daily', duration: 1h}": "pattern: write NAME, NAMESPACE/",
    "silences: {pattern: a, schedule: '@daily', duration: 400d}": "at most 366d",
    HOOK + "  active_during: {schedule: CANARY, duration: 1h}": "schedule: not a cron expression",
    HOOK + "  active_during: {schedule: '@daily', duration: 0}": "must be longer than zero",
    "- a": "expected settings",
    "a: 1\n---\nb: 1": "config.yaml:3: a second YAML document",
    "sinks: [{url: CANARY}]": "sinks[0]: the key 'type' is missing",
    "sinks: [{type: slak}]": "did you mean 'slack'?",
    "sinks: [{type: webhook}]": "the key 'url' is missing",
    "sinks: [{type: slack, token: CANARY}]": "both `token` and `channel`",
    "sinks: [{type: slack, url: hooks.CANARY/x}]": "sinks[0].url: not a URL",
    "sinks: [{type: slack, url: 'http://a:CANARY/x'}]": "sinks[0].url: not a URL",
    "sinks: [{type: slack, url: {env: UNSET}}]": "variable UNSET is not set",
    "sinks: [{type: slack, url: {env: 'https://CANARY'}}]": "is not set",
    "sinks: [{type: slack, url: {file: 'https://CANARY'}}]": "does not exist",
    "sinks: [{type: slack, url: {enw: A}}]": "did you mean 'env'?",
    "sinks: [{type: stdout}, {type: stdout}]": "two sinks are named 'stdout'",
    "sinks: [{type: pagerduty, routing_key: a, events: [digest]}]": "cannot take the digest",
    HOOK
    + "  match: {namespace: a}": "config.yaml:4: sinks[0].match.namespace: unknown key; did you",
    HOOK + "  match: {projects: [a]}": "only with deep: true",
    "kinds: [Application, AppProject]": "kinds[1]: AppProject is read only with deep: true",
    "destinations: {'https://CANARY': a b}": "(name withheld): use up to 63 letters",
    "heartbeat_needs: [stdot]": "heartbeat_needs[0]: unknown value 'stdot'; did you mean 'stdout'?",
    HOOK + "  events: [block]": "did you mean 'blocked'?",
    HOOK + "  secret: CANARY!": "sinks[0].secret: must be whsec_",
    HOOK + '  headers: {A: "CANARY\\nb"}': "must be one line",
    HOOK + "  ca_file: absent": "ca_file:",
    "notify_after: {AutosyncOff: 4h}": "did you mean 'AutoSyncOff'?",
    HOOK + "  match: {reasons: [blocked]}": "that is a state",
    HOOK + "  match: {namespaces: 'a,b'}": "a comma is no separator",
    "sinks: [{type: slack, url: {env: R0CANARY5f1d2c3b4a59687786}}]": "is not set",
    "```yaml\ndeep: true\n```": "config.yaml:1: starts with a Markdown code fence",
    "deep: true\ncluster:\u00a0a": "config.yaml:2: has a non-breaking space",
}


@pytest.fixture
def run(tmp_path):
    dump = tmp_path / "dump.json"
    dump.write_text(json.dumps(suspended("x")))

    def run(config=None, *flags):
        if config is not None:
            (tmp_path / "config.yaml").write_bytes(
                config if isinstance(config, bytes) else config.encode()
            )
            flags = ("--config", tmp_path / "config.yaml", *flags)
        return in_process("run", "--from-file", dump, *flags)

    return run


@pytest.mark.parametrize(("config", "words"), MISTAKES.items())
def test_a_mistake_is_one_line_with_the_key_and_the_fix(run, config, words):
    result = run(config, "--cluster-name", "c")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err
    assert "CANARY" not in result.err


def test_a_mistake_names_the_flag_or_variable_it_came_from(run, monkeypatch):
    assert run(None, "--drift-age", "30").err.startswith("error: --drift-age: 30 has no unit")
    assert run(None, "--now", "2026-06-01").err.startswith("error: --now:")
    assert "Flags follow the command" in in_process("--config", "x", "scan").err
    assert "is a variable not set?" in run(None, "--from-file", "").err
    assert run(None, "--nope").err.count("\n") == 1
    monkeypatch.setenv("SLACK_WEBHOOK_URL", "CANARY")
    assert run().err.startswith("error: SLACK_WEBHOOK_URL: not a URL")
    monkeypatch.setenv("DRIFT_REPORTER_DEEP", "maybe")
    logged = json.loads(run(None, "--log-format", "json").err)
    assert logged["message"] == "DRIFT_REPORTER_DEEP: expected true or false"


def test_precedence(tmp_path, monkeypatch):
    def threshold(**flags):
        return load_settings(None, flags).drift_age

    assert threshold() == 3600
    (tmp_path / "c.yaml").write_text("drift_age: 1s")
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG", str(tmp_path / "c.yaml"))
    assert threshold() == 1
    monkeypatch.setenv("KUBEAGENT_DRIFT_AGE", "2s")
    assert threshold() == 2
    monkeypatch.setenv("DRIFT_REPORTER_DRIFT_AGE", "3s")
    assert (threshold(), threshold(drift_age="0")) == (3, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("written", "seconds"), [("0", 0), ("1H", 3600), ("", 3600)])
def test_config_as_people_save_it(tmp_path, encoding, written, seconds):
    text = f"---\r\ncluster: 007\r\ndrift_age: {written}\r\ndigest: off\r\nsinks:\r\n---\r\n"
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    settings = load_settings(str(tmp_path / "c.yaml"))
    assert (settings.cluster, settings.drift_age, settings.digest) == ("007", seconds, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_secret_file_may_end_in_a_newline(run, tmp_path, serving, encoding):
    hook = serving(Receiver())
    (tmp_path / "url").write_bytes(f"{hook.url}\r\n".encode(encoding))
    assert run("sinks: [{type: webhook, url: {file: url}}]").code == 0
    assert hook.news() == [("blocked", "x")]


def test_variables_alone_make_sinks_and_the_state_has_a_home(run, serving, monkeypatch, tmp_path):
    slack, hook = serving(SlackWebhook()), serving(Receiver())
    monkeypatch.setenv("SLACK_WEBHOOK_URL", slack.url)
    monkeypatch.setenv("DRIFT_REPORTER_WEBHOOK_URL", hook.url)
    first = run()
    assert "is called 'default'" in first.err
    assert f"state: file://{tmp_path}/xdg/drift-reporter/" in first.out
    run()
    assert (len(slack.take()), len(hook.take())) == (1, 1)


@pytest.mark.parametrize(("context", "name"), [("prod", "prod"), ("arn:aws:eks:CANARY", "default")])
def test_only_a_plain_context_names_the_cluster(cluster, tmp_path, context, name):
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(cluster.kubeconfig.read_text().replace(": test", f": '{context}'"))
    result = in_process("run", "--kubeconfig", kubeconfig)
    assert result.out.startswith(f"{name}: ")
    assert "CANARY" not in result.out + result.err


def test_one_sinks_missing_secret_stops_no_other(world, hook, serving):
    late = serving(Receiver())
    world.config["sinks"].append({"type": "webhook", "url": {"file": "url"}})
    world.put(suspended("x"))
    assert "a real run would fail" in world.run("--dry-run").err
    assert world.run(code=2).err.count("\n") == 1
    (world.folder / "url").write_text(late.url)
    world.run()
    assert hook.news() == late.news() == [("blocked", "x")]


def test_a_mistake_in_the_heartbeat_stops_no_alert(world, hook):
    world.config["heartbeat"] = "CANARY"
    world.put(suspended("x"))
    assert "heartbeat: not a URL" in world.run(code=2).err
    assert hook.news() == [("blocked", "x")]


def test_show_all_stands_for_every_word():
    shown = load_settings(None, {"show": ("versions", "all")}).show
    assert {"diagnosis", "resources", "destination", "versions"} <= set(shown)
    assert "all" not in shown


def test_sources_and_sets_need_no_deep(run):
    assert run("kinds: [Kustomization, GitRepository, HelmChart, ApplicationSet]").code == 0


def test_an_empty_config_is_warned_of(run):
    assert "config.yaml is empty" in run("").err


def test_a_json_summary_is_all_that_is_on_stdout(run):
    result = run(None, "-o", "json")
    assert result.json()["sinks"]["stdout"]["sent"] == 1
    assert "flux/x is suspended" in result.err
