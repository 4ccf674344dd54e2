"""The manual's examples and tables, held against the product."""

import json
import re
import shlex
from typing import get_args

import click
import pytest

from reporter.cli import cli
from reporter.config.loading import load_settings
from reporter.config.settings import Settings
from reporter.rules.reading.showing import Shown
from reporter.rules.times import DAY
from reporter.sinks import SINK_TYPES, sink_class
from tests.support.command import in_process
from tests.support.objects import NOW, app, blocked_app, suspended
from tests.support.tools import ROOT

PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {path: path.read_text() for path in PATHS}


def page(name):
    return PAGES[ROOT / name]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


CONFIGS = [
    block
    for name in ("configuration", "routing", "rules", "sinks", "digest", "show", "forges")
    for block in blocks(page(f"docs/{name}.md"), "yaml")
]
COMMAND = r"^(?:\$| *) ?(drift-reporter [^>|\n]*)"
COMMANDS = [
    shlex.split(line, comments=True)[1:]
    for text in PAGES.values()
    for language in ("sh", "bash", "console")
    for block in blocks(text, language)
    for line in re.findall(COMMAND, block.replace("\\\n", ""), re.MULTILINE)
]


@pytest.mark.parametrize("config", CONFIGS)
def test_config_examples_load(config, monkeypatch):
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", config)
    assert len(load_settings().sinks) == max(1, config.count("type:"))


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_command_examples_use_flags_that_exist(words):
    command = cli.get_command(click.Context(cli), words[0])
    command = getattr(command, "commands", {}).get(words[1] if words[1:] else "", command)
    known = {name for parameter in command.params for name in parameter.opts}
    assert {word for word in words if re.match(r"--?[a-z]", word)} <= known


def test_every_command_and_every_word_of_show_is_documented():
    commands = cli.list_commands(click.Context(cli))
    assert [one for one in commands if f"`{one}`" not in page("docs/commands.md")] == []
    for word in get_args(Shown):
        assert f"| `{word}` |" in page("docs/show.md")
        assert f"| `show: {word}` |" in page("docs/privacy.md")


def test_the_json_samples_are_what_is_printed_and_sent(world, hook):
    world.put(app("billing", namespace="shop"))
    world.run()
    world.put(blocked_app("billing", namespace="shop", at=NOW - 6 * DAY))
    world.run()
    report = world.call("scan", "-n", "shop", "-o", "json").json()
    report["kinds"] = report["kinds"][:1]
    for name, real in {"sinks": hook.take()[0], "commands": report}.items():
        sample = json.loads(blocks(page(f"docs/{name}.md"), "json")[0])
        assert sample == shortened(real, like=sample)


def shortened(real, like):
    """With each text cut short where the sample's ends in an ellipsis."""
    if isinstance(real, dict) and isinstance(like, dict):
        return {key: shortened(value, like.get(key)) for key, value in real.items()}
    if isinstance(real, list) and like:
        return [shortened(item, like[0]) for item in real]
    is_cut = isinstance(like, str) and like.endswith("…") and str(real).startswith(like[:-1])
    return like if is_cut else real


def test_every_key_is_documented():
    assert [
        key for key in vars(Settings()) if f"`{key}`" not in page("docs/configuration.md")
    ] == []
    text = page("docs/sinks.md") + page("docs/routing.md") + page("docs/configuration.md")
    text += page("docs/forges.md")
    keys = {
        key
        for sink in map(sink_class, SINK_TYPES)
        for key in sink.settings_type.__dataclass_fields__
    }
    assert [key for key in keys if not re.search(rf"`{key}`|\b{key}:", text)] == []


@pytest.mark.parametrize("name", ["README.md", "docs/digest.md"])
def test_rendered_samples_are_what_the_demo_prints(name):
    assert blocks(page(name), "text")[0] in in_process("demo").out


def test_the_template_example_renders(world):
    (world.folder / "alert.j2").write_text(blocks(page("docs/templates.md"), "jinja")[0])
    world.config["templates"] = world.folder
    world.put(suspended("x"))
    assert world.run().out.startswith("prod-eu: 1 blocked, 0 stale\nflux/x is blocked: suspended\n")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[linked], re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
