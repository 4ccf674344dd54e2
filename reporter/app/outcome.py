"""What a run did, and its short summary."""

from dataclasses import dataclass, field
from typing import Any

from reporter.app.delivery import Delivery
from reporter.errors import ReporterError
from reporter.notify.stored import KindSummary, StoredState
from reporter.render.summaries import plain_counts
from reporter.render.words import NAMES_SHOWN, counts_text
from reporter.rules.findings import Key, State


@dataclass
class Outcome:
    cluster: str
    state: str
    dry_run: bool = False
    yielded: str | None = None
    """Why this run left the work to another."""
    first: bool = False
    hints: list[str] = field(default_factory=list)
    """What other settings would add. Only the first run says so."""
    kinds: list[KindSummary] = field(default_factory=list)
    held: list[Key] = field(default_factory=list)
    deliveries: dict[str, Delivery] = field(default_factory=dict)
    previews: list[tuple[str, str]] = field(default_factory=list)
    failures: list[ReporterError] = field(default_factory=list)
    stored: StoredState | None = field(default=None, repr=False)
    """The state as the run last knew it."""

    def _counts(self) -> dict[State, int]:
        return {state: sum(one.counts[state] for one in self.kinds) for state in State}

    def lines(self) -> list[str]:
        if self.yielded:
            return [f"{self.cluster}: skipped: {self.yielded}", f"  state: {self.state}"]
        counts = counts_text(self._counts()) if self.kinds else "nothing was read"
        lines = [f"{self.cluster}: {counts}{' (first run)' if self.first and self.kinds else ''}"]
        lines += [f"  {one.kind}: {one.status}" for one in self.kinds if one.status != "ok"]
        if self.held:
            names = ", ".join(map(str, self.held[:NAMES_SHOWN]))
            more = len(self.held[NAMES_SHOWN:])
            lines.append(f"  held until the next run: {names}{f' +{more} more' if more else ''}")
        for sink, delivery in self.deliveries.items():
            sent = ", ".join(f"{count} {kind}" for kind, count in delivery.sent.items())
            verb = "in shadow, would have sent" if delivery.is_shadow else "sent"
            parts = [f"{verb} {sent}"] if sent else []
            unsent = {"rejected": delivery.rejected, "still queued": delivery.queued}
            parts += [f"{count} {words}" for words, count in unsent.items() if count]
            idle = "failed" if delivery.error else "open alerts refreshed"
            lines.append(f"  {sink}: {', '.join(parts) or idle}")
        if not (self.deliveries or self.previews):
            lines.append("  nothing new to send")
        lines += [f"  hint: {hint}" for hint in self.hints if self.kinds]
        return [*lines, f"  state: {self.state}{' (dry run: not written)' if self.dry_run else ''}"]

    def line(self) -> str:
        return "; ".join(line.strip() for line in self.lines())

    def as_json(self) -> dict[str, Any]:
        return {
            "cluster": self.cluster,
            "state": self.state,
            "dryRun": self.dry_run,
            "skipped": self.yielded,
            "firstRun": self.first,
            "counts": plain_counts(self._counts()),
            "held": list(map(str, self.held)),
            "sinks": {
                name: {"sent": one.sent.total(), "rejected": one.rejected, "queued": one.queued}
                for name, one in self.deliveries.items()
            },
            "previews": [{"sink": sink, "text": text} for sink, text in self.previews],
            "errors": list(map(str, self.failures)),
        }
