"""An attempt in flight wipes the message of the one that failed."""

import pytest
from msgspec.structs import replace

from reporter.rules.findings import Extras, Resource
from reporter.tracking.track import track
from tests.support.episodes import episode, finding, run

OLD, NEW = (
    Extras(resources=(Resource("Job", "", name),), resource_count=len(name)) for name in ("a", "bb")
)


@pytest.mark.parametrize(
    ("last", "now", "expected"),
    [
        (OLD, Extras(), OLD),
        (OLD, NEW, NEW),
        (replace(OLD, diagnosis="HookFailed"), NEW, replace(OLD, diagnosis="HookFailed")),
        (Extras("HookFailed"), NEW, replace(NEW, diagnosis="HookFailed")),
    ],
)
def test_a_retry_keeps_the_resources_that_go_with_the_last_failure(last, now, expected):
    before = episode(description=replace(episode().description, extras=last))
    step = track(before, finding(mid_pass=True, extras=now), run())
    assert step.episode.description.extras == expected


@pytest.mark.parametrize(
    ("reason", "found", "diagnosis"),
    [
        ("SyncRetrying", finding(reason="SyncRunning"), "HookFailed"),
        ("OutOfSync", finding(reason="SyncRunning"), None),
        ("BuildFailed", finding(), None),
        ("BuildFailed", finding(mid_pass=True, diagnosis="Other"), None),
    ],
)
def test_only_a_retry_with_no_diagnosis_of_its_own_keeps_the_last(reason, found, diagnosis):
    said = replace(episode(reason=reason).description, extras=Extras("HookFailed"))
    step = track(episode(description=said), found, run())
    assert step.episode.description.extras.diagnosis == diagnosis
