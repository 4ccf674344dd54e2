"""The chart's alerts, evaluated by promtool over the metrics of real runs."""

import json
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.rendering import chart_objects
from tests.support.objects import app, suspended
from tests.support.receiver import answer
from tests.support.tools import program

MODES = {
    "pushed": (
        {"config": {"metrics": {"pushgateway": "http://gateway:9091"}}},
        {"job": "drift-reporter", "cluster": "prod-eu"},
    ),
    "scraped": ({"mode": "Deployment"}, {"job": "drift-reporter", "namespace": "drift-reporter"}),
}


@pytest.fixture(scope="module")
def rule_files(tmp_path_factory):
    files = {mode: tmp_path_factory.mktemp(mode) / "rules.json" for mode in MODES}
    for mode, (values, _) in MODES.items():
        objects = chart_objects(prometheusRule={"enabled": True}, **values)
        files[mode].write_text(json.dumps(objects["PrometheusRule", "drift-reporter"]["spec"]))
    return files


@pytest.fixture
def expect(world, rule_files):
    """Checks which alerts fire after an hour in which every run left what the last one did."""
    file = world.config.setdefault("metrics", {"textfile": world.folder / "drift.prom"})["textfile"]

    def series(target, keeps_running):
        for family in text_string_to_metric_families(file.read_text() if file.exists() else ""):
            for one in family.samples:
                labels = ",".join(f'{k}="{v}"' for k, v in (target | one.labels).items())
                is_time = one.name.endswith("timestamp_seconds")
                values = f"0+{60 * keeps_running}x60" if is_time else f"{one.value}+0x60"
                yield {"series": f"{one.name}{{{labels}}}", "values": values}

    def expect(*alerts, keeps_running=True):
        firing = [{"labels": f'{{alertname="DriftReporter{one}"}}', "value": 1} for one in alerts]
        query = 'group by (alertname) (ALERTS{alertstate="firing",cluster="prod-eu"})'
        for mode, (_, target) in MODES.items():
            case = {
                "interval": "1m",
                "input_series": list(series(target, keeps_running)),
                "promql_expr_test": [{"expr": query, "eval_time": "1h", "exp_samples": firing}],
            }
            test = world.folder / "test.json"
            test.write_text(json.dumps({"rule_files": [str(rule_files[mode])], "tests": [case]}))
            command = [program("promtool"), "test", "rules", test]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + result.stderr

    return expect


def test_drift_is_no_fault_of_the_reporter_but_silence_is(world, expect):
    expect("Dead")
    world.put(suspended("dns"))
    world.run()
    expect()
    expect("Dead", keeps_running=False)


def test_a_sink_that_is_down(world, hook, expect):
    hook.always = answer(404)
    world.put(suspended("dns"))
    world.run(code=1)
    expect("NotDelivering")


def test_frozen_statuses_are_blindness(world, expect):
    world.config["deep"] = True
    world.put(app("old", status={"reconciledAt": "2026-05-01T00:00:00Z"}))
    world.run()
    expect("Blind")


def test_a_forbidden_list_is_blindness(live, account, expect):
    account.revoke("gitops")
    live.run()
    expect("Blind")


def test_a_state_that_cannot_be_used(world, expect):
    world.state.mkdir()
    world.run(code=1)
    expect("Failing")
