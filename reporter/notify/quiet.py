"""The named reasons for which a sink hears nothing of an episode in a run."""

from enum import StrEnum


class Quiet(StrEnum):
    NOTHING_NEW = "nothing new"
    RECORDED = "recorded"
    """It was already so at the sink's silent first run."""

    # The rest withhold news for now. Each is decided afresh at every run.
    UNSUBSCRIBED = "unsubscribed"
    IGNORED = "ignored"
    SILENCED = "silenced"
    HELD = "held"
    FLAPPING = "flapping"
    DELAYED = "delayed"
    ACKNOWLEDGED = "acknowledged"
    GROUPED = "grouped"
    """Its root is announced in its place."""
    ROOT_NAMED = "root named"
    """The sink does not get its root, but has heard of that through another dependant."""
