import contextlib
import zoneinfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cron.robfig import robfig_schedule
from cron.schedule import Schedule, ScheduleError, zone_named
from tests.support.objects import NOW

NOT_ZONES = ["__init__/x", "Europe/__init__/x", "a/" * 2000 + "b", "Europe", "tzdata.zi", "\0", ""]
PIECES = [*"*?/-,#L0157²٣", "W", "31", "mon", "feb", "9" * 5000]
FIELDS = st.just("*") | st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)


@pytest.mark.parametrize("name", NOT_ZONES, ids=lambda name: repr(name[:20]))
def test_what_is_no_time_zone_is_refused_as_such(name):
    with pytest.raises(ScheduleError, match="not a time zone"):
        zone_named(name)


def test_every_real_time_zone_is_accepted():
    names = zoneinfo.available_timezones()
    assert {str(zone_named(name)) for name in names} == names


@pytest.mark.parametrize("dialect", [Schedule, robfig_schedule])
@given(field=FIELDS, position=st.integers(0, 4))
@settings(max_examples=300, deadline=None)
def test_an_expression_is_refused_or_fires_in_the_future(dialect, field, position):
    expression = " ".join(field if n == position else "*" for n in range(5))
    with contextlib.suppress(ScheduleError):
        schedule = dialect(expression)
        assert not schedule or (schedule.first_after(NOW) or NOW + 1) > NOW
