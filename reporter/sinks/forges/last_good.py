"""Remembers the commits at which an app was Synced with no need to deploy.

Argo CD writes no history for a commit that changes nothing in an app. In a shared repository that
is most of them, and such a commit is as good as one that has deployed.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from reporter.notify.run import Run
from reporter.notify.stored import StoredState
from reporter.rules.findings import Finding, Origin, State

SyncedAt = dict[str, dict[str, str]]


def _deployed(origin: Origin) -> str:
    return origin.last_good[:7]


def remembered(stored: StoredState, run: Run, sink: str) -> SyncedAt:
    """An app that is not synced, or cannot be seen, keeps what was last remembered of it."""
    before, apps = stored.sinks[sink].synced_at, run.scan.kinds.get("Application")
    if apps is None:
        return before
    after = {} if apps.status == "ok" else dict(before)
    for finding in (one for one in apps.findings if sink in one.audience):
        name = str(finding.key)
        if finding.verdict.state is State.SYNCED:
            moved_on = (one for one in finding.origins if one.url and one.has_moved_on)
            after[name] = {_deployed(one): one.commit for one in moved_on}
        else:
            after[name] = before.get(name, {})
    return {name: commits for name, commits in after.items() if commits}


def with_synced_commits(finding: Finding, synced_at: Mapping[str, Mapping[str, str]]) -> Finding:
    if not (later := synced_at.get(str(finding.key))):
        return finding
    origins = (
        replace(one, last_good=later.get(_deployed(one), one.last_good)) for one in finding.origins
    )
    return replace(finding, origins=tuple(origins))
