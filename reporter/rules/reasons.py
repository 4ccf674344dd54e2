"""The reasons that the rules know, each with its traits. Any other reason is a failure."""

from msgspec import Struct

FROZEN = "StatusFrozen"
NO_RESOURCES = "NoResources"


class Traits(Struct, frozen=True, kw_only=True):
    pause: bool = False
    """Someone chose this state."""
    wait: bool = False
    """The object says that another is not ready, or that it is not its turn."""
    in_flight: bool = False
    """The controller is at work, or is about to be."""
    routine: bool = False
    """Healthy deploys pass through this, so it shows a failure only once it is stale."""
    of_source: bool = False
    """The object reads Ready, and only its source shows the trouble."""
    lacks_source: bool = False
    """Flux says that it has no artifact to work from."""
    lacks_dependency: bool = False
    """Flux says that something under `dependsOn` is not ready."""
    stays_ready: bool = False
    """A Flux object can read Ready meanwhile, so it fails no health check of its owner."""
    awaits_health: bool = False
    """A Kustomization waits for what it has applied to become healthy."""
    windowed: bool = False
    """A closed sync window excuses it."""
    excused: bool = False
    """The object is not allowed to deploy just now, so its clock does not run."""
    syncing: bool = False
    """An Argo CD operation is under way."""
    of_operation: bool = False
    """It is about Argo CD's last operation, and not about its last comparison."""
    blames_no_commit: bool = False
    """It comes from the cluster, a person or the object's own spec, and not the manifests."""
    between_corrections: bool = False
    """An object reads this while its controller and another writer undo each other's changes."""
    retried_as: str = ""
    """The reason to give to a fresh Argo CD operation that follows this one with no success."""
    fails_as: str = ""
    """The reason that it shares with the same failure before or after its retries are used up."""

    @property
    def failure(self) -> bool:
        return not (self.pause or self.wait or self.in_flight)


_FAILURE, _PAUSE = Traits(), Traits(pause=True)
_UNATTENDED = Traits(routine=True, blames_no_commit=True)
_IN_FLIGHT = Traits(in_flight=True, routine=True)
_LACKS_SOURCE = Traits(wait=True, lacks_source=True)
_RELEASE_FAILED = Traits(fails_as="UpgradeFailed")

OWN_REASONS = {
    "Deleting": _UNATTENDED,
    "NeverReconciled": _UNATTENDED,
    # Argo CD
    "AutoSyncOff": _PAUSE,
    "ReconcileSkipped": _PAUSE,
    "SyncWindow": Traits(wait=True, routine=True, excused=True),
    "RollingSync": Traits(wait=True, routine=True, windowed=True),
    "SyncRunning": Traits(
        in_flight=True,
        routine=True,
        windowed=True,
        syncing=True,
        of_operation=True,
        between_corrections=True,
    ),
    "Hydrating": _IN_FLIGHT,
    "OutOfSync": Traits(routine=True, windowed=True, between_corrections=True),
    "SelfHealOff": Traits(routine=True, windowed=True, blames_no_commit=True),
    "SelfHealLoop": Traits(
        routine=True,
        windowed=True,
        blames_no_commit=True,
        between_corrections=True,
        retried_as="SelfHealLoop",
    ),
    "SyncRetrying": Traits(
        syncing=True, of_operation=True, retried_as="SyncRetrying", fails_as="SyncFailed"
    ),
    "SyncFailed": Traits(of_operation=True, retried_as="SyncRetrying"),
    "SyncError": _FAILURE,
    "NeedsPruning": _FAILURE,
    "AwaitingConfirmation": Traits(of_operation=True, blames_no_commit=True),
    "HydrationFailed": _FAILURE,
    # Flux
    "Suspended": _PAUSE,
    "SourceSuspended": Traits(pause=True, wait=True, of_source=True),
    "SourceFailing": Traits(wait=True, of_source=True),
    "SourceMissing": Traits(wait=True, of_source=True, lacks_source=True),
    "BehindSource": Traits(wait=True, routine=True, of_source=True),
    "Reconciling": Traits(in_flight=True, routine=True, between_corrections=True),
    "RevisionNotApplied": _IN_FLIGHT,
    "SpecNotObserved": Traits(in_flight=True, routine=True, blames_no_commit=True),
    "RequestNotHandled": Traits(routine=True, stays_ready=True, blames_no_commit=True),
    "DriftDetected": Traits(stays_ready=True, blames_no_commit=True, between_corrections=True),
    "DriftLoop": Traits(blames_no_commit=True),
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
    "DependencyNotReady": Traits(wait=True, routine=True, lacks_dependency=True),
    "ChartPullError": Traits(wait=True),
    "ArtifactFailed": _LACKS_SOURCE,
    "SourceNotReady": _LACKS_SOURCE,
    "SourceUnavailable": _LACKS_SOURCE,
    "NoSourceArtifact": _LACKS_SOURCE,
    "HealthCheckFailed": Traits(awaits_health=True),
    "Progressing": Traits(routine=True),
    "InvalidSpecError": Traits(blames_no_commit=True),
    "DeletionError": Traits(blames_no_commit=True),
    "InstallFailed": _RELEASE_FAILED,
    "TestFailed": _RELEASE_FAILED,
    "RetriesExceeded": _RELEASE_FAILED,
    "MissingRollbackTarget": _RELEASE_FAILED,
}


def traits(reason: str | None) -> Traits:
    return REASONS.get(reason or "", _FAILURE)


def failure_reason(reason: str | None) -> str:
    """Whether a controller has used up its retries yet says nothing of how an object fails."""
    return traits(reason).fails_as or reason or ""
