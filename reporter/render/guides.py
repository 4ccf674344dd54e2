"""Where a reader of an alert should look: the next step, the command, and the operator's links."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import quote

from reporter.render.styles import PLAIN, Style
from reporter.render.templates import TemplateError, Templates
from reporter.render.views import Guide, View, object_view
from reporter.rules.explaining.advice import next_step
from reporter.rules.findings import INCIDENT, Key
from reporter.rules.kinds import Kinds
from reporter.rules.reading.showing import Shown
from reporter.tracking.episodes import Episode

MAX_LABEL_CHARS = 253
_URL_STYLE = Style("url", partial(quote, safe=""))
_FIELDS = {
    "diagnosis": ["diagnosis"],
    "resources": ["resources", "resource_count"],
    "destination": ["destination"],
    "versions": ["version"],
    "who": ["who"],
    "project": ["project"],
    "file": ["file"],
}
_ONLY_FOR_TEMPLATES = (
    *("what", "where", "versions", "why", "incident", "reminder", "advice"),
    *("joined", "joined_names", "title", "phrase", "diagnosis_phrase", "next_step_parts"),
)
_ONLY_IF_ANY = ("members", "members_command")
_URL = re.compile(r"https?://[^\s<>|\"`]{1,1000}")


def kind_guide(kinds: Kinds, view: View) -> View:
    # A stored state can hold kinds that this release or this config does not know.
    if (kind := kinds.get(view["kind"])) is None:
        return view | {"reconciler": "", "command": ""}
    key = Key(view["kind"], view["namespace"], view["name"])
    return view | {"reconciler": kind.reconciler, "command": kind.command_for(key)}


@dataclass(frozen=True)
class Guides:
    templates: Templates
    kinds: Kinds
    link: str | None = None
    commit_link: str | None = None
    runbooks: Mapping[str, str] = field(default_factory=dict)
    show: tuple[Shown, ...] = ()

    def of(self, cluster: str) -> Guide:
        def guide(view: View) -> View:
            view = kind_guide(self.kinds, view)
            words = view["diagnosis"], view["reason"]
            diagnosis, reason = (None, view["advice"]) if view["advice"] else words
            about = view["kind"], view["namespace"], view["name"]
            parts = next_step(diagnosis, reason, *about).split("`")
            view |= {"next_step": "".join(parts), "next_step_parts": parts}
            runbook = next((self.runbooks[one] for one in words if one in self.runbooks), None)
            sources = {
                "link": self.link if view["kind"] != INCIDENT else None,
                "commit_link": self.commit_link if view["commit"] else None,
                "runbook": runbook,
            }
            return view | {
                name: self._url(name, one, view, cluster) for name, one in sources.items()
            }

        return guide

    def labels(
        self, sources: Mapping[str, str], episode: Episode, cluster: str, shown: Sequence[str]
    ) -> dict[str, str]:
        """Each template rendered. Whatever the object lacks is empty, and so is left out."""
        view = object_view(episode, episode.opened, self.of(cluster))
        destination = view["destination"] or {}
        variables = {name: "" if value is None else value for name, value in view.items()} | {
            "cluster": cluster,
            "labels": {name: view["labels"].get(name, "") for name in shown},
            "destination": {part: destination.get(part) or "" for part in ("cluster", "namespace")},
        }
        texts = {
            name: self.templates.try_render(f"label {name}", source, PLAIN, variables, check=len)
            for name, source in sources.items()
        }
        return {name: text[:MAX_LABEL_CHARS] for name, text in texts.items() if text}

    def for_json(self, view: View, without: Sequence[str] = ()) -> View:
        """Without what is only for templates, and the fields of `show` that are off."""
        off = {name for word, names in _FIELDS.items() if word not in self.show for name in names}
        empty = (name for name in (*off, *_ONLY_IF_ANY) if not view.get(name))
        hidden = {*_ONLY_FOR_TEMPLATES, *without, *empty}
        return {name: value for name, value in view.items() if name not in hidden}

    def _url(self, label: str, source: str | None, view: View, cluster: str) -> str | None:
        if not source:
            return None
        variables = _URL_STYLE.escaped(view | {"cluster": cluster}) | {"path": quote(view["path"])}
        # The names of labels are looked up, not printed.
        variables["labels"] = {name: _URL_STYLE.escape(one) for name, one in view["labels"].items()}
        return self.templates.try_render(label, source, PLAIN, variables, check=_is_url) or None


def _is_url(text: str) -> None:
    if text and not _URL.fullmatch(text):
        raise TemplateError("its output is not an http or https URL")
