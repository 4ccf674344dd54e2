import subprocess
import sys
from pathlib import Path

from tests.support.command import in_process

MANY_MISTAKES = """\
drift_agee: 1h
deadline: 30
kinds: [[], Kustomisation]
sinks:
- type: slak
- type: webhook
  events: [block, stale]
  match: {kinds: [Aplication]}
- {type: slack, url: [a]}
- {type: stdout, name: webhook}
"""


def check(tmp_path, config, *arguments):
    (tmp_path / "c.yaml").write_text(config)
    return in_process(*(arguments or ["check", "--offline"]), "--config", tmp_path / "c.yaml")


def test_every_mistake_is_listed_at_once_with_its_own_line(tmp_path):
    result = check(tmp_path, MANY_MISTAKES)
    places = [line.partition("c.yaml:")[2].split(": ")[:2] for line in result.err.splitlines()]
    assert result.code == 2
    assert sorted(places, key=lambda place: (int(place[0]), place[1])) == [
        ["1", "drift_agee"],
        ["2", "deadline"],
        ["3", "kinds[0]"],
        ["3", "kinds[1]"],
        ["5", "sinks[0].type"],
        ["6", "sinks[1]"],
        ["7", "sinks[1].events[0]"],
        ["8", "sinks[1].match.kinds[0]"],
        ["9", "sinks[2].url"],
        ["10", "sinks[3]"],
    ]
    [line] = check(tmp_path, MANY_MISTAKES, "run").err.splitlines()
    assert line.endswith("did you mean 'drift_age'? (9 more: see `check --offline`)")


def test_one_mistake_neither_hides_another_nor_invents_one(tmp_path):
    config = """\
sinks:
- {type: slack, token: a, events: [block]}
- {type: slack, name: b, token: a, channel: [a]}
- {type: sqs, queue_url: nowhere, regoin: a}
"""
    lines = check(tmp_path, config).err.splitlines()
    assert sorted(line.partition("c.yaml:")[2].split(": ")[1] for line in lines) == [
        "sinks[0]",
        "sinks[0].events[0]",
        "sinks[1].channel",
        "sinks[2]",
        "sinks[2].regoin",
    ]


def test_it_needs_no_cluster_state_or_secret(tmp_path):
    config = """\
state: configmap://a/b
heartbeat: {file: absent}
sinks:
- {type: slack, url: {env: UNSET}}
- {type: pagerduty, routing_key: {file: absent}}
- {type: webhook, url: "http://127.0.0.1:1", ca_file: absent}
"""
    assert check(tmp_path, config).code == 0
    assert check(tmp_path, config, "check").code == 2


def test_it_finds_a_bad_template_and_a_bad_url(tmp_path):
    (tmp_path / "alert.j2").write_text("{% if %}")
    result = check(tmp_path, "templates: .\nsinks: [{type: slack, url: CANARY}]")
    assert (result.code, result.out.count("✗"), "CANARY" in result.out) == (2, 2, False)


def test_completion_in_bash():
    script = """
        eval "$(_DRIFT_REPORTER_COMPLETE=bash_source drift-reporter)"
        COMP_WORDS=(drift-reporter "$@") COMP_CWORD=$#
        _drift_reporter_completion drift-reporter && echo "${COMPREPLY[@]}"
    """
    path = f"PATH={Path(sys.executable).parent}:$PATH"

    def complete(*words):
        return subprocess.check_output(["bash", "-c", path + script, "-", *words], text=True)

    assert complete("sta") == "status state\n"
    assert complete("check", "--off") == "--offline\n"
