"""The text of a status and of a comment."""

from dataclasses import dataclass

from reporter.notify.commits import REST, Blame
from reporter.notify.outbox import CommitEvent
from reporter.render.guides import Guides
from reporter.render.styles import MARKDOWN
from reporter.render.templates import bundled
from reporter.render.views import View, object_view
from reporter.render.words import joined, plural
from reporter.rules.reading.redact import fingerprint
from reporter.sinks.forges.posts import count_of_the_rest, has_deployed
from reporter.tracking.episodes import Episode

# These are the tightest of the three forges' limits.
DESCRIPTION_CHARS = 140
CONTEXT_CHARS = 255
TARGET_CHARS = 255


@dataclass(frozen=True)
class Status:
    is_success: bool
    context: str
    description: str
    target: str | None


def marker(cluster: str) -> str:
    """Begins the comment, and shows in no page. By this we find the comment after a lost reply."""
    return f"<!-- drift-reporter {fingerprint(cluster, length=16)} -->"


def status_of(event: CommitEvent, guides: Guides) -> Status:
    is_success, target = event.type == "success", None
    if event.post == REST:
        name, count = "other objects", count_of_the_rest(event.blames)
        words = f"{plural(count, 'more object')} cannot deploy at this commit"
    else:
        blame = [one for one in event.blames if str(one.key) == event.post and one.description][-1]
        view = _view(blame, event, guides)
        name, target = event.post, view["link"]
        fault = joined(": ", view["phrase"], view["diagnosis_phrase"])
        words = f"Does not deploy at this commit. It {fault}"
    context = f"drift-reporter/{event.posts.cluster}/{name}"
    if len(context) > CONTEXT_CHARS:
        suffix = f"-{fingerprint(context, length=8)}"
        context = context[: CONTEXT_CHARS - len(suffix)] + suffix
    return Status(
        is_success,
        context,
        "Deployed at this commit" if is_success else words[:DESCRIPTION_CHARS],
        target if target and len(target) <= TARGET_CHARS else None,
    )


def comment_of(event: CommitEvent, guides: Guides) -> str:
    unnamed = [one for one in event.blames if not one.description]
    variables = {
        "cluster": event.posts.cluster,
        "commit": event.blames[0].origin.commit[:7],
        "failing": sum(not one.ended for one in event.blames),
        "entries": [_view(one, event, guides) for one in event.blames if one.description],
        "more": len(unnamed),
        "more_failing": sum(not one.ended for one in unnamed),
    }
    text = bundled(MARKDOWN).get_template("comment.md.j2").render(MARKDOWN.escaped(variables))
    return f"{marker(event.posts.cluster)}\n{text.strip()}"


def _view(blame: Blame, event: CommitEvent, guides: Guides) -> View:
    assert blame.description
    episode = Episode(key=blame.key, opened=0, opened_run=0, description=blame.description)
    return object_view(episode, 0, guides.of(event.posts.cluster)) | {
        "outcome": blame.outcome,
        "has_deployed": has_deployed(blame),
        "mended_by": blame.mended_by[:7],
        "last_good": blame.origin.last_good[:7],
    }
