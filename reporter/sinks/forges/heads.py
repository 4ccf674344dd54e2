"""After a failed render Argo CD names only the branch, so we ask the forge for its head, once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reporter.errors import RejectedError, ReporterError, TransientError
from reporter.notify.commits import Blame
from reporter.rules.findings import Finding, Key, Origin
from reporter.rules.scans import Scan
from reporter.sinks.forges.blame import Blaming, needs_head
from reporter.sinks.forges.origins import is_commit_id
from reporter.transport.deadline import Deadline

# Heads are asked for before any sink is served, so a forge that hangs must not take long.
ASKING_SECONDS = 20


class Head(NamedTuple):
    commit: str
    committed: int


_Branch = tuple[str, str]
"""A repository's path, and a branch's name."""


def with_heads(
    scan: Scan,
    sink: str,
    blames: Sequence[Blame],
    blaming: Blaming,
    ask: Callable[[str, str, Deadline], Head | None],
    deadline: Deadline,
) -> tuple[Scan, ReporterError | None]:
    """What a failure leaves unanswered is asked at the next run, unless it was refused."""
    deadline = Deadline(min(ASKING_SECONDS, deadline.remaining()))
    revised, errors = dict[Key, Finding](), list[ReporterError]()
    for branch, findings in _lacking_heads(scan, sink, blames, blaming).items():
        try:
            head = ask(*branch, deadline)
        except RejectedError as error:
            head = None
            errors.append(RejectedError(f"{findings[0].key}: {error}"))
        except ReporterError as error:
            errors.append(error)
            if isinstance(error, TransientError) and error.status == 500:
                continue
            break
        head = head if head and is_commit_id(head.commit) else Head("", 0)
        revised |= {one.key: _with_head(one, branch, head, blaming) for one in findings}
    return scan.revised(revised), next(iter(errors), None)


def _branch_of(origin: Origin, blaming: Blaming) -> _Branch:
    return blaming.repositories.path_of(origin.url) or "", origin.branch


def _lacking_heads(
    scan: Scan, sink: str, blames: Sequence[Blame], blaming: Blaming
) -> dict[_Branch, list[Finding]]:
    known, lacking = {one.key: one for one in blames if not one.ended}, defaultdict(list)
    for finding in (one for one in scan.findings() if one.diagnosis and sink in one.audience):
        blame, origin = known.get(finding.key), blaming.suspect(finding)
        is_known = blame and (blame.is_due or blame.failure.diagnosis == finding.diagnosis)
        if isinstance(origin, Origin) and needs_head(origin, finding.diagnosis) and not is_known:
            lacking[_branch_of(origin, blaming)].append(finding)
    return lacking


def _with_head(finding: Finding, branch: _Branch, head: Head, blaming: Blaming) -> Finding:
    origins = (
        replace(one, commit=head.commit, committed=head.committed, is_asked=True)
        if _branch_of(one, blaming) == branch
        else one
        for one in finding.origins
    )
    return replace(finding, origins=tuple(origins))
