"""Where a reader of an alert should look: the command, and the operator's link."""

import re
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from reporter.render.styles import PLAIN, Style
from reporter.render.templates import TemplateError, Templates
from reporter.render.views import Guide, View
from reporter.rules.findings import Key
from reporter.rules.kinds import Kinds

_URL_STYLE = Style("url", partial(quote, safe=""))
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

    def of(self, cluster: str) -> Guide:
        def guide(view: View) -> View:
            view = kind_guide(self.kinds, view)
            return view | {"link": self._url("link", self.link, view, cluster)}

        return guide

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
