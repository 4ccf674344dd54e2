"""Opening the stored state, for the commands that a person runs on it."""

from reporter.app.wiring import Wiring
from reporter.errors import ReporterError, UsageError
from reporter.logs import log
from reporter.state import open_store
from reporter.state.deployed import USUAL, find_deployed
from reporter.state.editor import StateEditor
from reporter.tracking.stored import StoredState
from reporter.transport.deadline import Deadline


def open_readable(
    wiring: Wiring, cluster: str | None, deadline: Deadline
) -> tuple[StateEditor, StoredState]:
    editor = _deployed(wiring, cluster, deadline) if is_guessed(wiring) else None
    if editor is None:
        editor = StateEditor(wiring.store, cluster)
        editor.open(deadline)
    if editor.was_unreadable:
        raise ReporterError(
            f"the state {wiring.store.name} is unreadable; the next run sets it aside"
        )
    return editor, editor.stored


def _deployed(wiring: Wiring, cluster: str | None, deadline: Deadline) -> StateEditor | None:
    """A deployed reporter's state comes first, since that one pages. None if the local will do."""
    local, has_local = wiring.store.name, wiring.store.load(deadline).data is not None
    how = "pass --state configmap://NAMESPACE/NAME, which `helm get notes RELEASE` prints"
    location = find_deployed(wiring.api, deadline)
    editor = StateEditor(open_store(location, lambda: wiring.api), cluster)
    try:
        editor.open(deadline)
    except ReporterError as error:
        if location is not USUAL or editor.blob.version or not has_local:
            raise UsageError(f"{error}; {how}") from None
        log.warning("cannot tell whether a reporter is deployed; if one is, %s", how)
        return None
    if editor.blob.version is None and not has_local:
        raise UsageError(f"no run has used {local}, and no deployed reporter was found; {how}")
    if editor.blob.version is None:
        return None
    wiring.store = editor.store
    return editor


def is_guessed(wiring: Wiring) -> bool:
    """On a person's machine the default is a local file, which no CronJob ever reads."""
    return not (wiring.settings.state or wiring.files or wiring.api.target.in_cluster)
