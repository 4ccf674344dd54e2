"""How a mistake is worded. It names the key and the fix, and never what might be a secret."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from pydantic_core import ErrorDetails

from reporter.documents.yaml_reader import KeyPath, quoted_key
from reporter.errors import UsageError


class Mistake(NamedTuple):
    path: KeyPath
    fix: str


class ConfigError(UsageError):
    """Reads as its first mistake, and holds them all."""

    def __init__(self, mistakes: Sequence[str]) -> None:
        more = f" ({len(mistakes) - 1} more: see `check --offline`)" if mistakes[1:] else ""
        super().__init__(mistakes[0] + more)
        self.mistakes = mistakes


def nearest(word: str, choices: Iterable[str]) -> str:
    by_lowercase = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower()[:100], by_lowercase, n=1):
        return f"did you mean '{by_lowercase[close[0]]}'?"
    return "use one of " + ", ".join(by_lowercase.values())


def unknown_value(value: str, choices: Iterable[str]) -> str:
    return f"unknown value {quoted_key(value)}; {nearest(value, choices)}"


def fix_for(error: ErrorDetails) -> str:
    match error["type"]:
        case "value_error":
            return str(error["ctx"]["error"])
        case "missing":
            return f"the key '{error['loc'][-1]}' is missing; add it"
        case "literal_error":
            choices = re.findall(r"'(.*?)'", error["ctx"]["expected"])
            return unknown_value(str(error["input"]), choices)
        case "string_type" if isinstance(error["input"], bool):
            return "expected text, but YAML reads this as true or false; quote it"
        case "string_type":
            return "expected a single piece of text"
        case "bool_type" | "bool_parsing":
            return "expected true or false"
        case "dict_type" | "dataclass_type":
            return "expected a mapping, written as `key: value` lines"
    return error["msg"]
