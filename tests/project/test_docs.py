"""The manual's examples and tables, held against the product."""

import re
import shlex

import click
import pytest

from reporter.cli import cli
from reporter.config.loading import load_settings
from reporter.config.settings import Settings
from reporter.sinks import SINK_TYPES
from tests.support.command import in_process
from tests.support.objects import suspended
from tests.support.tools import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def page(name):
    return PAGES[ROOT / name]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


CONFIGS = [
    block
    for name in ("configuration", "routing", "sinks", "digest", "show")
    for block in blocks(page(f"docs/{name}.md"), "yaml")
]
COMMANDS = [
    shlex.split(line)[1:]
    for text in PAGES.values()
    for block in blocks(text, "sh")
    for line in re.findall(r"^drift-reporter [^#>|\n]*", block.replace("\\\n", ""), re.MULTILINE)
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


def test_every_key_is_documented():
    assert [
        key for key in vars(Settings()) if f"`{key}`" not in page("docs/configuration.md")
    ] == []
    text = page("docs/sinks.md") + page("docs/routing.md") + page("docs/configuration.md")
    keys = {key for sink in SINK_TYPES.values() for key in sink.settings_type.__dataclass_fields__}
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
