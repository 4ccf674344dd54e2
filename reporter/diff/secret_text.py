"""Masks the secrets inside a text: a URL, a command line or an embedded file."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from reporter.diff.secret_flags import Span, may_hold_passwords, passwords_in
from reporter.diff.secret_names import could_be_secret, names_a_secret, scalars

MASK = "+" * 8

# The first group of each is a secret. In a JSON pointer, ~1 stands for a slash.
_IN_URLS = (
    r""":(?://|~1~1)(?!git@)([^\s/:"]*+:[^\s"]{1,2048}|[^\s/"]+)@(?!sha256:)""",
    r"(?i)[?&](?:[\w-]*(?:sig|signature|token|key|secret|password)|code)=([^\s&\"'`\\]+)",
    r"(?:hooks\.slack\.com/\w+/|/api/webhooks/|\.office\.com/webhookb2/|telegram\.org/bot)"
    r"([^\s\"'`\\]+)",
    r"jdbc:oracle:\w+:[\w$#]+/([^\s@]+)@",
    r"(?<![\w.-])[\w.-]++:(?!//|~1)([^\s\"@:]++)@(?!sha\d+:)[\w.-]++[:/(]",
)
# GitHub, GitLab, Slack, Stripe, OpenAI, Anthropic, Google, Vault, Docker, Grafana and others.
_TOKEN_PREFIXES = (
    r"gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt|cbt|oas|agent)-|xox[abceprs]-|xapp-"
    r"|[sr]k_(?:live|test)_|whsec_|sk-(?:proj|svcacct|ant)-|AIza|ya29\.|GOCSPX-|hv[sbr]\."
    r"|dckr_[po]at_|glsa_|glc_|do[por]_v1_|shpat_|tskey-|pypi-AgE|ATATT|AGE-SECRET-KEY-"
)
_SELF_EVIDENT = (
    # A token has a digit or a capital, which tells it from a name such as glpat-rotation.
    rf"(?<![A-Za-z\d])((?:{_TOKEN_PREFIXES})(?=[a-z_.-]{{0,64}}[A-Z\d])[\w.-]{{7,}}[\w-]=*)",
    # These prefixes begin ordinary names too, so the rest must look random.
    r"(?<![\w-])((?:npm_|hf_|sk-)[A-Za-z\d]{30,}|SG\.[\w-]{16,}\.[\w-]{16,})",
    # A JSON Web Token.
    r"(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\Z)",
    r"\bBearer ([\w.~+/=-]{8,})",
)
_NAME = re.compile(r"[\w.-]+")
# JSON inside JSON has backslashes before its quotes.
_QUOTED = r"""(?P<quote>\\*(?:"{3}|'{3}|["']))(?P<quoted>(?s:.*?))(?<!\\)(?P=quote)(?!')"""
_WORD = rf"""(?:{_QUOTED}|(?P<bare>\S+?(?=["'`]?(?:\s|$)|,")))"""
_LINES = rf"(?:{_QUOTED}|(?P<bare>(?:.*\\\r?\n)*.*\S))"
_NO_COLLECTION = r"""(?![{\[]\s*(?:$|[{\]}]|\\*["']|\w+:))"""
# What stands on the line before a secret's name, and what follows the name. The first fit counts.
_ASSIGNMENTS = [
    (re.compile(before), re.compile(after, re.MULTILINE))
    for before, after in (
        (r"\b(name|key): \W?$", rf"\W?\r?\n +value: +{_LINES}"),
        (r"(?i)\b(name|key)\W+$", rf"""(?i)\W+(?:and \.)?value\\*["']? ?[:=]+ *{_WORD}"""),
        (r"<$", r"(?: [^<>]*)?>(?P<bare>(?:<!\[CDATA\[.*?\]\]>|[^<])+)</"),
        (r"^[\s#-]*$", r": *[|>][-+\d]*\r?\n(?P<indent> +)(?P<bare>.*(?:\n+(?P=indent).*)*)"),
        (r"^[\s#;-]*(export )?$", rf"[ \t]*[:=][ \t]*+{_NO_COLLECTION}{_LINES}"),
        (r"""["']$""", rf"""\\*["']\]? *(?:=>|:|=+) *+{_NO_COLLECTION}{_WORD}"""),
        (r"""["']$""", r"""(?:: |=)(?P<bare>[^"'\n]+)"""),
        (r"", rf"(?: *=+ *+|:(?![\s/])){_NO_COLLECTION}{_WORD}"),
        (r"[{,;] *$", rf": +{_NO_COLLECTION}{_WORD}"),
        (r"""\( *["']$""", rf"""["'], *{_QUOTED}"""),
        (r" $", rf" +{_QUOTED}"),
        (r"--?$", rf"(?:[ \t]|\\\n)++(?!--){_WORD}"),
        (r"^\s*$", rf"[ \t]+{_WORD}[ \t\r]*$"),
    )
]
_LOOK_BEHIND = 80


def mask_text(text: str, mask: Callable[[str], str] = lambda _: MASK) -> str:
    return _replaced(text, _spans(text), mask)


def mask_urls(text: str) -> str:
    """For text that may be masked already, in which the length of a mask has a meaning."""
    return _replaced(text, _matches(text, _IN_URLS), lambda old: MASK if old.strip("+") else old)


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


def _replaced(text: str, spans: Iterator[Span], mask: Callable[[str], str]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done and could_be_secret(text[start:end]):
            parts += [text[done:start], mask(text[start:end])]
            done = end
    return "".join(parts) + text[done:]


def _spans(text: str) -> Iterator[Span]:
    yield from _matches(text, _IN_URLS + _SELF_EVIDENT)
    yield from passwords_in(text)
    names = [name for name in _NAME.finditer(text) if names_a_secret(name[0])]
    done = 0
    for name in names:
        if name.start() >= done and (span := _assigned(text, name)):
            yield span
            done = span[1]
    if (names and ":" in text) or may_hold_passwords(text):
        yield from _in_yaml(text)


def _matches(text: str, patterns: tuple[str, ...]) -> Iterator[Span]:
    return (found.span(1) for pattern in patterns for found in re.finditer(pattern, text))


def _assigned(text: str, name: re.Match[str]) -> Span | None:
    start = name.end() - len(name[0].lstrip("-"))
    line = text[max(0, start - _LOOK_BEHIND) : start].rpartition("\n")[2]
    for before, after in _ASSIGNMENTS:
        if before.search(line) and (found := after.match(text, name.end())):
            return found.span("quoted" if found.groupdict().get("bare") is None else "bare")
    return None


class _Scalar(str):
    node: yaml.ScalarNode


class _Loader(yaml.BaseLoader):
    """Gives each scalar its place in the text."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode):
            scalar = _Scalar(node.value)
            scalar.node = node
            return scalar
        # An alias is not followed twice, or a short text could take for ever.
        return [] if node in self.constructed_objects else super().construct_object(node, deep)


def _in_yaml(text: str) -> Iterator[Span]:
    """YAML and JSON have nesting, which patterns cannot follow."""
    try:
        loaded = yaml.load_all(text.replace("\t", " "), _Loader)
        found = list(scalars([one for one in loaded if isinstance(one, dict | list)]))
    except (yaml.YAMLError, RecursionError):
        return
    for _, scalar, is_secret in found:
        start, end = scalar.node.start_mark.index, scalar.node.end_mark.index
        body = text[start:end].partition("\n")[2] if scalar.node.style in ("|", ">") else scalar
        body = body.strip() if is_secret else body
        inner = [(0, len(body))] if is_secret else list(_spans(body))
        # Escapes and folding move the places inside a scalar, and then all of it is masked.
        if (at := text.rfind(body, start, end)) >= 0:
            yield from ((at + first, at + last) for first, last in inner)
        elif inner:
            yield start, end
