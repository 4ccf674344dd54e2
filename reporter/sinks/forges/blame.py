"""Decides which commit each failing object is blamed on, and when that commit is told."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from reporter.notify.alerts import Alert
from reporter.notify.commits import Blame
from reporter.notify.quiet import Hold, Quiet, Quieting
from reporter.notify.routes import Route
from reporter.notify.run import Run
from reporter.notify.stored import StoredState
from reporter.rules.explaining.diagnoses import FAULTS_OF_MANIFESTS, SHARED_FAULTS
from reporter.rules.findings import STUCK, Finding, Key, Origin, State
from reporter.rules.ordering import natural
from reporter.rules.reasons import failure_reason, traits
from reporter.sinks.forges.last_good import SyncedAt, remembered, with_synced_commits
from reporter.sinks.forges.origins import origins_of
from reporter.sinks.forges.posts import OBJECTS_IN_A_COMMENT, with_posts
from reporter.sinks.forges.repositories import Repositories
from reporter.tracking.episodes import Failure
from reporter.tracking.incidents.failures import is_same_failure

# A sink in shadow asks the forge nothing, so this stands in for the head of a branch.
UNASKED_HEAD = "head"


@dataclass(frozen=True)
class Blaming:
    """One sink's rules, as the pipeline calls them."""

    repositories: Repositories
    posts_statuses: bool
    posts_comments: bool
    origins_of = staticmethod(origins_of)

    def takes(self, finding: Finding) -> bool:
        """An object in trouble that has no repository is taken so that `status` can say so."""
        if not finding.origins:
            return finding.verdict.state is not State.SYNCED
        return any(self.repositories.path_of(one.url) for one in finding.origins)

    def suspect(self, finding: Finding) -> Origin | Quiet:
        """The one source that has changed since the object last deployed. `takes` must hold."""
        if not finding.origins:
            return Quiet.NO_COMMIT
        changed = {
            (self.repositories.canonical(one.url), one.commit or one.branch): one
            for one in finding.origins
            if _may_have_changed(one)
        }
        if not changed and all(one.commit for one in finding.origins):
            # It fails at what it had deployed. We remember that, so the next commit is not blamed.
            origin = next(one for one in finding.origins if self.repositories.path_of(one.url))
        elif len(changed) == 1:
            [origin] = changed.values()
        else:
            return Quiet.UNCERTAIN
        if not self.repositories.path_of(origin.url):
            return Quiet.BLAMELESS
        return replace(origin, url=self.repositories.canonical(origin.url))

    def blame(self, stored: StoredState, run: Run, route: Route) -> StoredState:
        sink, record = route.name, stored.sinks[route.name]
        # The sink may have been pointed at another forge, which must not learn of these.
        blames = [one for one in record.blames if self.repositories.path_of(one.origin.url)]
        blames = list(self._followed_up(blames, stored, run, record.synced_at))
        standing = {one.key: one for one in blames if not one.ended}
        episodes, quieting = stored.open_episodes(), Quieting(stored, run.now)
        withheld: dict[Key, Quiet | None] = {}
        for key in sorted(run.sightings, key=natural):
            episode, last = episodes[key], standing.get(key)
            if sink not in episode.audience or (last and last.is_due):
                continue
            finding = with_synced_commits(run.sightings[key], record.synced_at)
            blame = self._suspected(last, episode, finding, is_shadow=route.shadow)
            if isinstance(blame, Quiet):
                withheld[key] = blame
                continue
            reason = _reason_to_wait(blame, episode, finding, quieting.hold(episode, sink), run)
            if record.silent_start and episode.opened_run <= record.added_run:
                reason = Quiet.RECORDED
            standing[key], withheld[key] = replace(blame, is_due=reason is None), reason
        blames = _described(_in_order(blames, standing), episodes, route)
        record = replace(record, synced_at=remembered(stored, run, sink))
        stored = _with_withheld(
            replace(stored, sinks=stored.sinks | {sink: record}), sink, withheld
        )
        return with_posts(
            stored, run, sink, blames, statuses=self.posts_statuses, comments=self.posts_comments
        )

    def _followed_up(
        self, blames: Sequence[Blame], stored: StoredState, run: Run, synced_at: SyncedAt
    ) -> Iterator[Blame]:
        """A blame ends with its episode, or when it is mended. One not yet due is dropped."""
        episodes = {(one.key, one.opened_run): one for one in stored.episodes}
        keys = {one.key for one in blames if not one.ended}
        findings = {one.key: one for one in run.scan.findings() if one.key in keys}
        for blame in blames:
            episode, finding = episodes.get((blame.key, blame.opened_run)), findings.get(blame.key)
            mended_by = (
                self._mended_by(blame, with_synced_commits(finding, synced_at)) if finding else ""
            )
            if blame.ended or (episode and not episode.closed and not mended_by):
                yield blame
            elif blame.is_due and episode and episode.outcome == "gone":
                yield replace(blame, ended=run.now, outcome="gone")
            elif blame.is_due:
                yield replace(blame, ended=run.now, outcome="synced", mended_by=mended_by)

    def _mended_by(self, blame: Blame, finding: Finding) -> str:
        """The commit at which the failure is over, if the object shows one."""
        blamed, canonical = blame.origin, self.repositories.canonical
        origins = [one for one in finding.origins if canonical(one.url) == blamed.url]
        if len(origins) > 1:
            origins = [one for one in origins if one.branch == blamed.branch]
        if not origins:
            return ""
        origin, verdict = origins[0], finding.verdict
        has_deployed = origin.last_good != blamed.last_good
        if has_deployed and origin.last_good == blamed.commit:
            return blamed.commit
        # A revert needs no sync, and an app that is synced by hand renders before anyone syncs it.
        renders_again = blamed.is_asked and traits(verdict.reason).pause
        if verdict.state is State.SYNCED or renders_again:
            return origin.commit
        return origin.last_good if has_deployed else ""

    def _suspected(
        self, last: Blame | None, episode: Alert, finding: Finding, *, is_shadow: bool
    ) -> Blame | Quiet:
        """While an object fails in the same way, the suspect stays the first commit that did."""
        failure = _failure(episode, finding)
        if _is_blameless(episode, finding, failure):
            return Quiet.BLAMELESS
        if last and is_same_failure(last.failure, failure):
            return replace(last, failure=failure)
        if isinstance(origin := self.suspect(finding), Quiet):
            return origin
        own = traits(episode.reason)
        has_failed = failure.diagnosis in FAULTS_OF_MANIFESTS or (own.failure and not own.routine)
        if not (has_failed or episode.state in STUCK):
            return Quiet.NOTHING_NEW
        if is_shadow and needs_head(origin, failure.diagnosis):
            origin = replace(origin, commit=UNASKED_HEAD, is_asked=True)
        if not (origin.commit or origin.is_asked):
            return Quiet.UNCERTAIN
        return Blame(episode.key, episode.opened_run, failure, origin)


def needs_head(origin: Origin, diagnosis: str | None) -> bool:
    """Only a fault in the manifests shows that the controller has got as far as the head."""
    lacks_commit = bool(origin.branch) and not (origin.commit or origin.is_asked)
    return lacks_commit and diagnosis in FAULTS_OF_MANIFESTS


def _may_have_changed(origin: Origin) -> bool:
    # A head that the forge has just given is remembered even if it had deployed, to ask only once.
    if origin.branch and (origin.is_asked or not origin.commit):
        return True
    return origin.commit != origin.last_good


def _failure(episode: Alert, finding: Finding) -> Failure:
    """An episode keeps its diagnosis through retries, but a member keeps that of its incident."""
    if episode.failure and not episode.strayed:
        return episode.failure
    return Failure(failure_reason(episode.reason), episode.strayed, finding.diagnosis)


def _is_blameless(episode: Alert, finding: Finding, failure: Failure) -> bool:
    own = traits(episode.reason)
    if episode.paused or finding.waits or own.blames_no_commit:
        return True
    if failure.diagnosis in FAULTS_OF_MANIFESTS:
        return False
    # When many objects fail alike and we cannot say why, an outage is likelier than a commit.
    is_shared = failure.diagnosis in SHARED_FAULTS or (episode.incident and not failure.diagnosis)
    return bool(own.wait or episode.waits_on or is_shared)


def _reason_to_wait(
    blame: Blame, episode: Alert, finding: Finding, hold: Hold | None, run: Run
) -> Quiet | None:
    origin = blame.origin
    if not origin.commit:
        return Quiet.UNCERTAIN
    if origin.commit == origin.last_good:
        return Quiet.BLAMELESS
    # A commit that came long after the failure began cannot be its cause.
    if origin.committed - blame.failure.since > run.scan.threshold:
        return Quiet.UNCERTAIN
    if hold and hold.holds_all:
        return hold.reason
    # A commit that is newer than the controller's last attempt may well be the fix.
    tried = max((one.tried for one in finding.origins), default=0)
    if episode.held or 0 < tried < origin.committed:
        return Quiet.HELD
    is_due = episode.state in STUCK or blame.failure.diagnosis in FAULTS_OF_MANIFESTS
    return None if is_due else Quiet.NOTHING_NEW


def _in_order(before: Sequence[Blame], standing: Mapping[Key, Blame]) -> list[Blame]:
    """Those that were due already keep their places, which decide who has a status of its own."""
    settled = [one for one in before if one.is_due]
    keys = {one.key for one in settled if not one.ended}
    return settled + [one for key, one in standing.items() if key not in keys]


def _described(blames: Sequence[Blame], episodes: Mapping[Key, Alert], route: Route) -> list[Blame]:
    """The description is kept as it was when the blame fell due, so that posts do not churn."""
    named, described = Counter[str](), []
    for blame in blames:
        if blame.is_due:
            named[blame.commit_id] += 1
        has_room = blame.is_due and named[blame.commit_id] <= OBJECTS_IN_A_COMMENT
        if has_room and not (blame.description or blame.ended):
            blame = replace(blame, description=route.shown(episodes[blame.key].description))
        described.append(blame)
    return described


def _with_withheld(
    stored: StoredState, sink: str, reasons: Mapping[Key, Quiet | None]
) -> StoredState:
    def noted(episode: Alert) -> Alert:
        if episode.closed or episode.key not in reasons:
            return episode
        reason = reasons[episode.key]
        withheld = None if reason is Quiet.NOTHING_NEW else reason
        return episode.with_told({sink: replace(episode.told_to(sink), withheld=withheld)})

    return replace(stored, episodes=list(map(noted, stored.episodes)))
