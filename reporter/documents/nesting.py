"""Cuts off what is nested too deeply, so that one such object does not cost its neighbours."""

import re

from reporter.errors import UsageError

MAX_DEPTH = 200
# The API server stores nothing deeper, so a file that goes further is no dump.
MAX_CUT_DEPTH = 10_000
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
CUT = "(drift-reporter cut off what was nested here)"
"""Takes the place of what was cut off."""
CUT_JSON = f'"{CUT}"'.encode()
# The closing quote is optional, or a file that ends inside a string would take quadratic time.
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]')


class NestingError(UsageError):
    pass


def cut_json(json: bytes) -> bytes:
    """Lines keep their numbers. It is slow, so it is for input that a parser has given up on."""
    kept: list[bytes] = []
    depth = start = cut_at = 0
    for token in _STRING_OR_BRACKET.finditer(json):
        if token[0] in (b"{", b"["):
            depth += 1
            if depth == MAX_DEPTH + 1:
                cut_at = token.start()
            elif depth > MAX_CUT_DEPTH + MAX_DEPTH:
                break
        elif token[0] in (b"}", b"]"):
            depth -= 1
            if depth == MAX_DEPTH:
                line_ends = b"\n" * json.count(b"\n", cut_at, token.end())
                kept += [json[start:cut_at], CUT_JSON, line_ends]
                start = token.end()
    return b"".join([*kept, json[start:]])
