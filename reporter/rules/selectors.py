"""Kubernetes label selectors: checked for a cluster, and evaluated for files."""

import re
from collections.abc import Callable, Mapping

_KEY = r"(?:[a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9_.]*"
_VALUE = r"(?:[A-Za-z0-9][-A-Za-z0-9_.]*)?"
_EXISTS = re.compile(rf"(!?)\s*({_KEY})")
_COMPARES = re.compile(rf"({_KEY})\s*(==|=|!=)\s*({_VALUE})")
_ORDERS = re.compile(rf"({_KEY})\s*([<>])\s*([0-9]{{1,18}})")
_AMONG = re.compile(rf"({_KEY})\s+(in|notin)\s*\(([-A-Za-z0-9_.,\s]*)\)")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]*\))")

LabelTest = Callable[[Mapping[str, str]], bool]


def parse_selector(selector: str) -> LabelTest:
    """Raises ValueError if it is not a selector."""
    terms = _COMMA_OUTSIDE_BRACKETS.split(selector) if selector.strip() else []
    tests = [_term(term.strip()) for term in terms]
    return lambda labels: all(test(labels) for test in tests)


def _term(term: str) -> LabelTest:
    if found := _EXISTS.fullmatch(term):
        negated, key = found.groups()
        return lambda labels: (key in labels) != bool(negated)
    if found := _COMPARES.fullmatch(term) or _AMONG.fullmatch(term):
        key, operator, listed = found.groups()
        values = {value.strip() for value in listed.split(",")}
        return lambda labels: (labels.get(key) in values) != (operator in ("!=", "notin"))
    if found := _ORDERS.fullmatch(term):
        key, operator, bound = found.groups()
        sign = 1 if operator == ">" else -1
        return lambda labels: (
            labels.get(key, "").isdecimal() and sign * (int(labels[key]) - int(bound)) > 0
        )
    raise ValueError("not a label selector")
