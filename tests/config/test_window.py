from datetime import datetime

import pytest

from cron.window import Window
from reporter.config.loading import load_settings
from reporter.rules.times import DAY, HOUR, MINUTE

BERLIN = "Europe/Berlin"
OFFICE = Window("0 9 * * 1-5", 9 * HOUR, BERLIN)
NIGHT = Window("0 22 * * *", 8 * HOUR, BERLIN)
AT_HALF_PAST_TWO = Window("30 2 * * *", HOUR, BERLIN)
TO_HALF_PAST_TWO = Window("0 1 * * *", 90 * MINUTE, BERLIN)
HOURLY = Window("0 * * * *", 10 * MINUTE, BERLIN)
WEEKDAYS = Window("0 0 * * 1-5", DAY)

# In 2026, Berlin skips from 02:00 to 03:00 on 29 March, and repeats that hour on 25 October.
CASES = [
    (OFFICE, "06-01T08:59:59+02", None, "06-01T09:00+02"),
    (OFFICE, "06-01T09:00+02", "06-01T18:00+02", "06-02T09:00+02"),
    (OFFICE, "06-01T17:59:59+02", "06-01T18:00+02", "06-02T09:00+02"),
    (OFFICE, "06-05T18:00+02", None, "06-08T09:00+02"),
    (OFFICE, "03-27T18:00+01", None, "03-30T09:00+02"),
    (OFFICE, "10-23T18:00+02", None, "10-26T09:00+01"),
    (NIGHT, "03-28T22:00+01", "03-29T06:00+02", "03-29T22:00+02"),
    (NIGHT, "03-29T06:00+02", None, "03-29T22:00+02"),
    (NIGHT, "10-24T22:00+02", "10-25T06:00+01", "10-25T22:00+01"),
    (NIGHT, "10-25T05:59+01", "10-25T06:00+01", "10-25T22:00+01"),
    (AT_HALF_PAST_TWO, "03-29T01:59+01", None, "03-29T03:00+02"),
    (AT_HALF_PAST_TWO, "03-29T03:00+02", "03-29T04:00+02", "03-30T02:30+02"),
    (AT_HALF_PAST_TWO, "10-25T02:10+02", None, "10-25T02:30+02"),
    (AT_HALF_PAST_TWO, "10-25T02:10+01", "10-25T03:30+01", "10-26T02:30+01"),
    (TO_HALF_PAST_TWO, "03-29T01:30+01", "03-29T03:00+02", "03-30T01:00+02"),
    (TO_HALF_PAST_TWO, "10-25T02:10+02", "10-25T02:30+02", "10-26T01:00+01"),
    (TO_HALF_PAST_TWO, "10-25T02:10+01", None, "10-26T01:00+01"),
    (HOURLY, "10-25T02:05+02", "10-25T02:10+02", "10-25T02:00+01"),
    (HOURLY, "10-25T02:05+01", "10-25T02:10+01", "10-25T03:00+01"),
    (WEEKDAYS, "06-02T12:00Z", "06-06T00:00Z", "06-08T00:00Z"),
    (Window("0 0 * * 6,0", DAY, BERLIN), "10-24T12:00+02", "10-26T00:00+01", "10-31T00:00+01"),
    (Window("0 9,11 * * *", 3 * HOUR), "06-01T09:30Z", "06-01T14:00Z", "06-02T09:00Z"),
    (Window("* * * * 1-5", MINUTE), "06-01T00:00Z", "06-06T00:00Z", "06-08T00:00Z"),
    (Window("@monthly", 10 * DAY), "06-09T00:00Z", "06-11T00:00Z", "07-01T00:00Z"),
]


def at(text):
    return text and int(datetime.fromisoformat(f"2026-{text}").timestamp())


@pytest.mark.parametrize(("window", "now", "end", "start"), CASES)
def test_the_end_and_the_next_start(window, now, end, start):
    assert (window.active_until(at(now)), window.next_start(at(now))) == (at(end), at(start))


@pytest.mark.parametrize(
    "window",
    [Window("* * * * *", MINUTE), Window("30 2 * * *", DAY, BERLIN), Window("@hourly", 30 * DAY)],
)
def test_a_window_that_never_closes_has_a_distant_end_and_no_next_start(window):
    now = at("03-28T12:00Z")
    assert window.active_until(now) > now + 7 * DAY
    assert window.next_start(now) is None


@pytest.mark.parametrize("change", ["03-29T01:00Z", "10-25T01:00Z"])
@pytest.mark.parametrize("schedule", ["0,45 * * * 0", "0,45 1 * * *", "15 2,3 * * *"])
@pytest.mark.parametrize("minutes", [10, 30, 75])
def test_an_end_once_given_holds_across_a_clock_change(change, schedule, minutes):
    window, promised = Window(schedule, minutes * MINUTE, BERLIN), 0
    for now in range(at(change) - 2 * HOUR, at(change) + 3 * HOUR, 20 * MINUTE):
        end = window.active_until(now) or 0
        assert end >= promised or now >= promised
        promised = end


def test_the_config_gives_windows(monkeypatch):
    config = """
    silences: {pattern: batch/*, schedule: "0 22 * * *", duration: 8h}
    sinks:
    - type: stdout
      active_during: [{schedule: "0 9 * * 1-5", duration: 9h, timezone: Europe/Berlin}]
    """
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", config)
    settings = load_settings()
    [silence], [hours] = settings.silences, settings.sinks[0].active_during
    assert silence.pattern == "batch/*"
    assert silence.active_until(at("06-01T23:00Z")) == at("06-02T06:00Z")
    assert hours.active_until(at("06-01T12:00Z")) == at("06-01T18:00+02")
