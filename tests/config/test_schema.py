import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from reporter.config.json_schema import config_schema, with_config
from reporter.config.loading import load_settings
from reporter.config.mistakes import ConfigError
from tests.deploy.rendering import CHART, helm
from tests.support.tools import ROOT

MANUAL = "\n".join(
    (ROOT / "docs" / f"{name}.md").read_text()
    for name in ("configuration", "routing", "sinks", "digest")
)
VALID = [
    *re.findall(r"^```yaml\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL),
    "{drift_age: 0, deadline: 1H 30m, cluster: 7, digest: false, own_clock: 'no', link: null}",
    "{namespaces: shop, sinks: {type: stdout, events: stale, match: {labels: {team: a}}}}",
    "heartbeat: {aws_secret: a, key: b}",
]
INVALID = [
    "drift_agee: 1h",
    "drift_age: 30",
    "drift_age: soon",
    "own_clock: maybe",
    "digest: {shedule: '@daily'}",
    "heartbeat: {enw: A}",
    "sinks: [{type: slak}]",
    "sinks: [{type: webhook}]",
    "sinks: [{type: stdout, url: {env: A}}]",
    "sinks: [{type: stdout, events: [block]}]",
    "sinks: [{type: stdout, match: {namespace: a}}]",
]


def test_the_committed_copies_are_current():
    chart = json.loads((CHART / "values.schema.json").read_text())
    assert chart == with_config(chart), "run make schema"
    committed = json.loads((ROOT / "docs/config.schema.json").read_text())
    assert committed == config_schema(), "run make schema"
    Draft7Validator.check_schema(committed)


@pytest.mark.parametrize("config", VALID + INVALID, ids=lambda config: config[:40])
def test_the_schema_agrees_with_the_loader(config, monkeypatch):
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", config)
    try:
        loads = bool(load_settings())
    except ConfigError:
        loads = False
    is_valid = Draft7Validator(config_schema()).is_valid(yaml.safe_load(config))
    assert is_valid == loads == (config in VALID)


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({"config": {"drift_agee": "1h"}}, "drift_agee"),
        ({"fleet": {"config": {"quiet_afterr": "1h"}}}, "quiet_afterr"),
        ({"config": {"sinks": [{"type": "slack", "urll": "https://CANARY"}]}}, "urll"),
    ],
)
def test_the_chart_refuses_a_misspelt_key(values, key):
    result = helm("template", CHART, values={"cluster": "a"} | values, check=False)
    assert (result.returncode, key in result.stderr, "CANARY" in result.stderr) == (1, True, False)
