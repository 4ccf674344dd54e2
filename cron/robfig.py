"""The cron dialect of Go's robfig/cron, in which Argo CD's sync windows are written."""

import re
from collections.abc import Sequence

from cron.schedule import FIELDS, Schedule, ScheduleError, zone_named

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_RANGES = [(0, 59, ()), (0, 23, ()), (1, 31, ()), (1, 12, _MONTHS), (0, 6, _DAYS)]
_TERM = re.compile(r"(?:([*?])|(\w+)(?:-(\w+))?)(?:/([0-9]{1,9}))?", re.ASCII)


def robfig_schedule(expression: str) -> Schedule | None:
    """None for a date such as 30 February, which is valid here and never comes."""
    fields, timezone = expression.split(), "UTC"
    if fields and fields[0].startswith(("TZ=", "CRON_TZ=")):
        timezone = fields.pop(0).partition("=")[2]
        zone_named(timezone)
    if len(fields) != FIELDS:
        raise ScheduleError("needs five fields")
    # Day and weekday are alternatives unless one is a plain star. To cron, `*/2` is a star too.
    spelled = [_spelled_out(field, *bounds) for field, bounds in zip(fields, _RANGES, strict=True)]
    try:
        return Schedule(" ".join(spelled), timezone)
    except ScheduleError:
        return None


def _spelled_out(field: str, lowest: int, highest: int, names: Sequence[str]) -> str:
    def number(word: str) -> int:
        if word.lower() in names:
            return names.index(word.lower()) + lowest
        if not (word.isdigit() and len(word) < 10 and lowest <= int(word) <= highest):
            raise ScheduleError("a value is out of range")
        return int(word)

    values: set[int] = set()
    has_plain_star = False
    for term in filter(None, field.split(",")):
        if not (found := _TERM.fullmatch(term)):
            raise ScheduleError("a field cannot be read")
        star, first, last, step = found.groups()
        start = lowest if star else number(first)
        end = number(last) if last else highest if star or step else start
        stride = int(step or 1)
        if start > end or not stride:
            raise ScheduleError("a range is empty")
        has_plain_star |= bool(star) and stride == 1
        values.update(range(start, end + 1, stride))
    return "*" if has_plain_star else ",".join(map(str, sorted(values)))
