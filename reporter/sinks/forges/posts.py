"""From the blames of each commit to the statuses and the comment that it should show."""

from collections.abc import Sequence

from msgspec.structs import replace

from reporter.notify.commits import COMMENT, NO_COMMENT, REST, Blame, Posts, due_by_commit
from reporter.notify.run import Run
from reporter.notify.stored import StoredState
from reporter.rules.reading.redact import fingerprint

OWN_STATUSES = 5
OBJECTS_IN_A_COMMENT = 20


def with_posts(
    stored: StoredState,
    run: Run,
    sink: str,
    blames: Sequence[Blame],
    *,
    statuses: bool,
    comments: bool,
) -> StoredState:
    """Stores the blames and their posts. A commit is forgotten once all is over and posted."""
    record, kept, expired = stored.sinks[sink], {}, 0
    for commit_id, its_blames in due_by_commit(blames).items():
        posts = record.posts.get(commit_id, Posts(stored.cluster))
        wanted = _statuses(its_blames) if statuses else {}
        if comments and posts.comment != NO_COMMENT:
            facts = [(one.key, one.outcome, one.mended_by) for one in its_blames]
            wanted[COMMENT] = fingerprint(facts, length=8)
        posts = replace(posts, wanted=wanted)
        is_over = all(one.ended for one in its_blames)
        is_recent = run.now - max(one.ended for one in its_blames) <= run.policy.backlog_age
        if not is_over or (posts.owed and is_recent):
            kept[commit_id] = posts
        else:
            expired += len(posts.owed)
    blames = [one for one in blames if not one.is_due or one.commit_id in kept]
    record = replace(record, blames=blames, posts=kept)
    stored = replace(stored, sinks=stored.sinks | {sink: record})
    return stored.with_losses("expired", {sink: expired})


def has_deployed(blame: Blame) -> bool:
    """The very commit that was blamed has deployed after all."""
    return blame.mended_by == blame.origin.commit


def count_of_the_rest(blames: Sequence[Blame]) -> int:
    """How many objects that have no status of their own do not deploy at the commit."""
    return sum(not has_deployed(one) for one in blames[OWN_STATUSES:])


def _statuses(blames: Sequence[Blame]) -> dict[str, str]:
    own = blames[:OWN_STATUSES]
    wanted = {str(one.key): "success" if has_deployed(one) else "failure" for one in own}
    if blames[OWN_STATUSES:]:
        count = count_of_the_rest(blames)
        wanted[REST] = f"failure of {count}" if count else "success"
    return wanted
