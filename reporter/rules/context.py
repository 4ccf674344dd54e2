"""All that a rule knows beyond its own object."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import TypeVar

from msgspec import Struct

from reporter.rules.findings import NO_LINKS, UNREPORTED, Age, Finding, Key, Links, State, Verdict
from reporter.rules.reading.allowed import Object, Sealed, unseal
from reporter.rules.times import format_age, is_past, parse_time

T = TypeVar("T")


class Context(Struct, frozen=True):
    now: int
    threshold: float
    health: bool = False
    deep: bool = False
    drift_age_for: Mapping[str, float] = {}
    upstream: Mapping[Key, Finding] = {}
    """The sources, projects and sets, which are listed before what rests on them."""
    were_stale: Container[Key] = ()
    """The objects that the last run found stale. A retry can make their status look young again."""
    failed_lists: Container[str] = ()
    lacks: Callable[[Key], bool] = lambda key: False
    """Whether the lists so far show that a source does not exist."""
    links: Links = NO_LINKS
    """The object's own."""

    def read_if_deep(self, sealed: Sealed, wanted: type[T], absent: T, *, at: str = "") -> T:
        """The one thing that `deep` does to the rules: without it, such a field is absent."""
        return unseal(sealed, wanted, absent, at=at) if self.deep else absent

    def project(self, namespace: str, name: str) -> Finding | None:
        """An app outside Argo CD's namespace uses a project inside it, which is kept under none."""
        keys = (Key("AppProject", where, name) for where in (namespace, ""))
        return next(filter(None, map(self.upstream.get, keys)), None)

    def phrase(self, wording: str, since: int | None, undated: str = "age unknown") -> str:
        return undated if since is None else wording.format(format_age(self.now - since))

    def aged(
        self,
        reason: str,
        wording: str,
        since: int | None,
        *,
        patience: float = 0,
        doubtful: bool = False,
        by_clock: str = "",
    ) -> Verdict:
        """Pending or stale by `since`. `wording` ends in the place for its age.

        `by_clock` is for a wording that would be untrue with any other age than that of `since`.
        """
        undated = wording.removesuffix(" {}").removesuffix(" for") + ", age unknown"
        detail = self.phrase(wording, since, undated)
        is_stale = since is not None and is_past(self.now - since, max(self.threshold, patience))
        return Verdict(
            State.STALE if is_stale else State.PENDING,
            reason,
            detail,
            since=since,
            age=Age(detail, by_clock or wording),
            patience=patience,
            doubtful=doubtful,
        )


Rule = Callable[[T, Context], Verdict | None]


def first_match(rules: Iterable[Rule[T]], subject: T, context: Context) -> Verdict | None:
    for rule in rules:
        if verdict := rule(subject, context):
            return verdict
    return None


def deleting(subject: Object, context: Context) -> Verdict | None:
    if deleted := subject.metadata.deletion_timestamp:
        return context.aged("Deleting", "deleting for {}", parse_time(deleted))
    return None


def never_reconciled(subject: Object, context: Context) -> Verdict:
    """For an object with no status. One without a creation time has never been in a cluster."""
    since = parse_time(subject.metadata.creation_timestamp)
    return context.aged("NeverReconciled", "not picked up for {}", since) if since else UNREPORTED
