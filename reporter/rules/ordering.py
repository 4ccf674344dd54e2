"""Sorts names as people read them, with `prod-2` before `prod-10`."""

import re

_DIGITS = re.compile(r"[0-9]+")
# Longer than any number in a Kubernetes name.
_WIDTH = 20


def natural(name: object) -> str:
    """A sort key. It takes a `Key` as well as a string."""
    return _DIGITS.sub(lambda number: number[0].zfill(_WIDTH), str(name))
