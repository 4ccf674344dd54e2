"""Prints text that came from files and clusters, without letting it drive the terminal.

Values arrive masked. A URL can also be a key, and so be in a path or a rule: it is masked here.
"""

import contextlib
import json
import os
from collections.abc import Iterable
from typing import Any

import click
import yaml

from reporter.diff.secret_text import mask_urls

Line = tuple[str, str]
"""A style, and text with no line break of its own."""

_STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "heading": {"bold": True},
    "live": {"fg": "red"},
    "desired": {"fg": "green"},
    "advice": {"fg": "cyan"},
    "warning": {"fg": "yellow"},
    "quiet": {"dim": True},
}
_NEVER_FOLD = 2**30


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def yaml_lines(value: Any, *, sort_keys: bool = False) -> list[str]:
    text = yaml.dump(
        value, Dumper=_Dumper, sort_keys=sort_keys, allow_unicode=True, width=_NEVER_FOLD
    )
    return text.removesuffix("\n...\n").removesuffix("\n").split("\n")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def show(document: Any, lines: Iterable[Line], output: str, colour: str) -> None:
    if output == "json":
        text = mask_urls(json.dumps(document, indent=2))
    else:
        text = "\n".join(
            click.style(_visible(mask_urls(line)), **_STYLES[style], reset=bool(style))
            for style, line in lines
        )
    automatic = False if os.environ.get("NO_COLOR") else None
    # A reader that has gone, as with `| head`, must not change the exit code.
    with contextlib.suppress(BrokenPipeError):
        click.echo(text, color=automatic if colour == "auto" else colour == "always")


def _visible(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
