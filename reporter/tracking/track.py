"""Opens, advances and closes episodes."""

from reporter.notify.routes import Policy
from reporter.rules.findings import (
    SOURCE_REASONS,
    STUCK,
    Finding,
    Key,
    KindResult,
    Scan,
    State,
    Verdict,
    root_of,
)
from reporter.rules.redact import fingerprint, safe_name
from reporter.rules.times import HOUR
from reporter.tracking.own_clock import second_opinion
from reporter.tracking.stored import Episode, StoredState, Told

FLAP_WINDOW = 6 * HOUR
SETTLE_TIME = HOUR


def scope_id(scan: Scan) -> str:
    scope = scan.scope
    return fingerprint(sorted(scope.namespaces), scope.selector, scope.kinds, length=12)


def advance(stored: StoredState, scan: Scan, policy: Policy) -> list[Episode]:
    """Return the episodes seen unconverged. The scan's verdicts are revised to agree with them."""
    return _Advance(stored, scan, policy).run()


class _Advance:
    def __init__(self, stored: StoredState, scan: Scan, policy: Policy) -> None:
        self.stored = stored
        self.scan = scan
        self.policy = policy
        self.now = scan.time
        self.results: dict[str, KindResult] = {result.kind: result for result in scan.kinds}
        self.selector = fingerprint(scan.scope.selector, length=6) if scan.scope.selector else ""
        self.shown_labels = {label for route in policy.routes for label in route.show_labels}
        self.last_closed = {one.key: one for one in stored.episodes if one.closed}

    def run(self) -> list[Episode]:
        unvisited = self.stored.open_episodes()
        sighted = []
        for finding in self.scan.findings():
            if episode := self._visit(finding, unvisited.pop(finding.key, None)):
                sighted.append(episode)
        if self.stored.scope == scope_id(self.scan):
            for episode in unvisited.values():
                self._miss(episode, en_masse=len(unvisited) > 1)
        return sighted

    def _visit(self, finding: Finding, episode: Episode | None) -> Episode | None:
        if episode and episode.uid and finding.uid and episode.uid != finding.uid:
            self._close(episode, "gone")
            episode = None
        verdict = finding.verdict
        if episode:
            episode.selector = self.selector
            if self._may_still_rest_on_source(episode, finding):
                return None
            episode.unseen = 0
        if verdict.state is State.UNKNOWN:
            return None
        if verdict.state is State.SYNCED:
            if episode is None:
                return None
            if verdict.heals <= episode.heals:
                self._close(episode, "synced")
                return None
            detail = "Synced for the moment, but self-heal keeps firing"
            finding.verdict = Verdict(
                State.PENDING, "OutOfSync", detail, episode.revision, heals=verdict.heals
            )
            finding.audience = self.policy.audience(finding)
        elif verdict.undecided:
            return None
        episode = episode or self._open(finding)
        self._sight(episode, finding)
        return episode

    def _may_still_rest_on_source(self, episode: Episode, finding: Finding) -> bool:
        """Green proves nothing about an object whose trouble was its source."""
        verdict = finding.verdict
        if episode.reason not in SOURCE_REASONS:
            return False
        is_mid_pass = verdict.mid_pass and verdict.state is State.PENDING
        if verdict.undecided or (is_mid_pass and finding.cause):
            return True
        looks_well = is_mid_pass or verdict.state is State.SYNCED
        return looks_well and not finding.source_was_checked and not self._is_long_unseen(episode)

    def _is_long_unseen(self, episode: Episode) -> bool:
        episode.unseen = min(episode.unseen or self.now, self.now)
        return self.now - episode.unseen > self.policy.backlog_age

    def _open(self, finding: Finding) -> Episode:
        first_look = not self.stored.last_scan or finding.key.kind in self.stored.never_read
        episode = Episode(
            key=finding.key,
            uid=finding.uid,
            opened=self.now,
            opened_run=self.stored.run,
            state=State.SYNCED,
            previous=None,
            changed=self.now,
            # Zero marks what was already so when we first could look.
            changed_run=0 if first_look else self.stored.run,
            clock=self.now,
            selector=self.selector,
        )
        if before := self.last_closed.get(finding.key):
            times = filter(None, [*before.announced_before, before.announced])
            episode.announced_before = [t for t in times if 0 <= self.now - t <= FLAP_WINDOW]
            episode.muted = before.muted and 0 <= self.now - before.closed < SETTLE_TIME
        self.stored.episodes.append(episode)
        return episode

    def _sight(self, episode: Episode, finding: Finding) -> None:
        first_look = episode.state is State.SYNCED and not episode.changed_run
        was_held, reason = episode.held, finding.verdict.reason
        finding.verdict = second_opinion(
            episode,
            finding,
            self.stored.last_scan,
            own_clock=self.policy.own_clock,
            may_hold=not first_look,
        )
        if finding.verdict.reason != reason:
            finding.audience = self.policy.audience(finding)
        state = finding.verdict.state
        episode.changed = min(episode.changed, self.now)
        if state is not episode.state:
            # A hold is our own hesitation, not a state that the object went through.
            if not (was_held and episode.sightings <= 2 and episode.previous is State.SYNCED):
                episode.previous = None if first_look else episode.state
            episode.state, episode.changed = state, self.now
            episode.changed_run = 0 if first_look else self.stored.run
        elif self.now - episode.changed >= SETTLE_TIME:
            episode.muted = False
        if state in STUCK:
            episode.stuck = episode.stuck or self.now
        self._describe(episode, finding)

    def _describe(self, episode: Episode, finding: Finding) -> None:
        verdict = finding.verdict
        episode.uid = finding.uid or episode.uid
        episode.reason, episode.revision = verdict.reason, verdict.revision
        episode.detail, episode.heals = verdict.detail, verdict.heals
        episode.ignored, episode.silenced_until = finding.ignored, finding.silenced_until
        episode.audience = finding.audience
        episode.labels = {
            label: safe_name(value)
            for label, value in finding.labels.items()
            if label in self.shown_labels
        }
        if finding.cause != episode.cause and not self._is_hidden(root_of(episode.cause)):
            episode.cause = finding.cause
            episode.told = {sink: told & ~Told.NAMED_ROOT for sink, told in episode.told.items()}

    def _is_hidden(self, key: Key | None) -> bool:
        """Whether a failed or forbidden list keeps us from seeing this object."""
        result = self.results.get(key.kind) if key else None
        return bool(key and result and result.status != "ok" and not result.covers(key.namespace))

    def _miss(self, episode: Episode, *, en_masse: bool) -> None:
        if self._is_hidden(episode.key) or self.scan.absence == "meaningless":
            return
        result = self.results.get(episode.key.kind)
        would_show = (
            result is not None
            and result.covers(episode.key.namespace)
            and self.selector in ("", episode.selector)
        )
        confirmed = self.scan.absence == "certain" or episode.unseen or not en_masse
        if self._is_long_unseen(episode) or (would_show and confirmed):
            self._close(episode, "gone")

    def _close(self, episode: Episode, outcome: str) -> None:
        episode.closed, episode.outcome, episode.held = self.now, outcome, False
        self.last_closed[episode.key] = episode
