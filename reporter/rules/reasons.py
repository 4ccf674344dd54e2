"""The reasons that the rules know, each with its traits. Any other reason is a failure."""

from msgspec import Struct

FROZEN = "StatusFrozen"
NO_RESOURCES = "NoResources"
UNHEALTHY = "HealthCheckFailed"
LACKS_DEPENDENCY = "DependencyNotReady"


class Traits(Struct, frozen=True, kw_only=True):
    pause: bool = False
    """Someone chose it."""
    wait: bool = False
    """It says that another object is not ready, or that it is not this one's turn."""
    in_flight: bool = False
    """The controller is at work, or is about to be."""
    vague: bool = False
    """It says that the object has not got through, and nothing of why."""
    of_source: bool = False
    """The object reads Ready, and only its source shows the trouble."""
    lacks_source: bool = False
    """Flux says that it has no artifact to work from."""
    windowed: bool = False
    """A closed sync window excuses it."""

    @property
    def failure(self) -> bool:
        return not (self.pause or self.wait or self.in_flight)


_FAILURE, _PAUSE, _WAIT = Traits(), Traits(pause=True), Traits(wait=True)
_IN_FLIGHT, _WINDOWED = Traits(in_flight=True, vague=True), Traits(windowed=True)
_OF_SOURCE, _LACKS_SOURCE = Traits(wait=True, of_source=True), Traits(wait=True, lacks_source=True)

OWN_REASONS = {
    "Deleting": _FAILURE,
    "NeverReconciled": _FAILURE,
    # Argo CD
    "AutoSyncOff": _PAUSE,
    "ReconcileSkipped": _PAUSE,
    "SyncWindow": _WAIT,
    "RollingSync": Traits(wait=True, windowed=True),
    "SyncRunning": Traits(in_flight=True, vague=True, windowed=True),
    "Hydrating": _IN_FLIGHT,
    "OutOfSync": _WINDOWED,
    "SelfHealOff": _WINDOWED,
    "SelfHealLoop": _WINDOWED,
    "SyncRetrying": _FAILURE,
    "SyncFailed": _FAILURE,
    "SyncError": _FAILURE,
    "NeedsPruning": _FAILURE,
    "AwaitingConfirmation": _FAILURE,
    "HydrationFailed": _FAILURE,
    # Flux
    "Suspended": _PAUSE,
    "SourceSuspended": Traits(pause=True, wait=True, of_source=True),
    "SourceFailing": _OF_SOURCE,
    "BehindSource": Traits(wait=True, vague=True, of_source=True),
    "Reconciling": _IN_FLIGHT,
    "RevisionNotApplied": _IN_FLIGHT,
    "SpecNotObserved": _IN_FLIGHT,
    "RequestNotHandled": _FAILURE,
    "DriftDetected": _FAILURE,
    "DriftLoop": _FAILURE,
    # Extra kinds
    "AwaitingApproval": _FAILURE,
    "PlanOnly": _FAILURE,
    "ErrorsReported": _FAILURE,
    # Incidents
    "SharedDestination": _FAILURE,
    "SharedRepository": _FAILURE,
    "SharedHost": _FAILURE,
    "RepoServerDown": _FAILURE,
    "SourceControllerDown": _FAILURE,
}
"""Those that the rules give. The controllers have any number more."""

REASONS = OWN_REASONS | {
    LACKS_DEPENDENCY: Traits(wait=True, vague=True),
    "ChartPullError": _WAIT,
    "ArtifactFailed": _LACKS_SOURCE,
    "SourceNotReady": _LACKS_SOURCE,
    "SourceUnavailable": _LACKS_SOURCE,
    "NoSourceArtifact": _LACKS_SOURCE,
}


def traits(reason: str | None) -> Traits:
    return REASONS.get(reason or "", _FAILURE)
