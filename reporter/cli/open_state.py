"""Opening the stored state, for the commands that a person runs on it."""

from reporter.app.wiring import STATE_CONFIGMAP, Wiring
from reporter.errors import ReporterError, UsageError
from reporter.state.editor import StateEditor
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline


def open_readable(
    wiring: Wiring, cluster: str | None, deadline: Deadline
) -> tuple[StateEditor, StoredState]:
    editor = StateEditor(wiring.store, cluster)
    stored = editor.open(deadline)
    if editor.was_unreadable:
        raise ReporterError(
            f"the state {wiring.store.name} is unreadable; the next run sets it aside"
        )
    if not stored.last_run and is_guessed(wiring):
        raise UsageError(
            f"no run has used {wiring.store.name}; for a deployed reporter, pass --state "
            f"configmap://drift-reporter/{STATE_CONFIGMAP}"
        )
    return editor, stored


def is_guessed(wiring: Wiring) -> bool:
    """On a person's machine the default is a local file, which no CronJob ever reads."""
    return not (wiring.settings.state or wiring.files or wiring.api.target.in_cluster)
