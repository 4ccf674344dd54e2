"""Opening the stored state, for the commands that a person runs on it."""

from reporter.app.wiring import Wiring
from reporter.errors import ReporterError, UsageError
from reporter.state import open_store
from reporter.state.deployed import find_deployed
from reporter.state.editor import StateEditor
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline


def open_readable(
    wiring: Wiring, cluster: str | None, deadline: Deadline
) -> tuple[StateEditor, StoredState]:
    editor = StateEditor(wiring.store, cluster)
    stored = editor.open(deadline)
    if not (stored.last_run or editor.was_unreadable) and is_guessed(wiring):
        editor = _deployed(wiring, cluster, deadline)
        stored = editor.stored
    if editor.was_unreadable:
        raise ReporterError(
            f"the state {wiring.store.name} is unreadable; the next run sets it aside"
        )
    return editor, stored


def _deployed(wiring: Wiring, cluster: str | None, deadline: Deadline) -> StateEditor:
    local = wiring.store.name
    wiring.store = open_store(find_deployed(wiring.api, deadline), lambda: wiring.api)
    editor = StateEditor(wiring.store, cluster)
    how = "pass --state configmap://NAMESPACE/NAME, which `helm get notes RELEASE` prints"
    try:
        editor.open(deadline)
    except ReporterError as error:
        raise UsageError(f"no run has used {local}, and {error}; {how}") from None
    if editor.blob.version is None:
        raise UsageError(f"no run has used {local}, and no deployed reporter was found; {how}")
    return editor


def is_guessed(wiring: Wiring) -> bool:
    """On a person's machine the default is a local file, which no CronJob ever reads."""
    return not (wiring.settings.state or wiring.files or wiring.api.target.in_cluster)
