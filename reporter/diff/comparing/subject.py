"""One object in its three versions, and the mode in which they are compared."""

from dataclasses import dataclass
from functools import cached_property

from reporter.diff.comparing.jq_paths import Jq
from reporter.diff.comparing.normalise import adopt_hidden_values, drop_server_additions, normalise
from reporter.diff.field_types.shape import Shape
from reporter.diff.objects import LAST_APPLIED, Ref, annotation, last_applied, options_in
from reporter.diff.ownership import ARGO_CD, RECONCILERS, Ownership
from reporter.diff.paths import Object
from reporter.diff.reading.applications import Application
from reporter.diff.reading.argocd_cm import Settings
from reporter.diff.reading.ignore_rules import Rule
from reporter.diff.reading.lookup import Lookup
from reporter.diff.results import Mode


@dataclass
class Options:
    lookup: Lookup
    jq: Jq
    settings: Settings
    extra_rules: list[Rule]
    app: Application | None = None
    mode: Mode | None = None
    manager: str | None = None
    namespace: str = ""
    whole_objects: bool = False

    @property
    def rules(self) -> list[Rule]:
        return [*self.extra_rules, *(self.app.rules if self.app else []), *self.settings.rules]


class Subject:
    def __init__(self, ref: Ref, manifest: Object | None, stored: Object, options: Options) -> None:
        """With no manifest, the last-applied copy stands in. `stored` is empty if it is missing."""
        self.ref, self.manifest, self.stored, self.options = ref, manifest, stored, options
        self.app = options.app
        self.copy = last_applied(stored)
        self.live = self.normalised(stored)
        self.applied = self.normalised(self.copy) if self.copy else None
        self.desired = self.normalised(manifest) if manifest else self.applied or {}
        drop_server_additions(self.live, self.desired)
        self.ownership = Ownership(stored, self.live, options.manager)
        self.verdict = self.app.verdict_on(ref) if self.app else ""
        """Argo CD's own, if the app's status has one."""
        appliers = sorted(self.ownership.appliers, key=lambda entry: entry.operation != "Apply")
        self.manager = options.manager or (appliers[0].name if appliers else ARGO_CD)
        self.mode = self._choose_mode()
        self.warnings = self._doubts()
        if manifest and ref.is_secret and (keys := adopt_hidden_values(self.desired, self.live)):
            self.manifest = self.desired
            self.warnings.append(
                f"not compared, being masked or encrypted in the manifest: {', '.join(keys)}"
            )

    @cached_property
    def shape(self) -> Shape:
        return self.options.lookup.shape(self.ref, self.options.settings.known_types)

    def normalised(self, version: Object) -> Object:
        result = normalise(version, self.ref)
        is_aggregated = self.ref.kind == "ClusterRole" and result.get("aggregationRule")
        if is_aggregated and self.options.settings.ignore_aggregated_roles:
            result.pop("rules", None)
        return result

    def has_sync_option(self, name: str) -> bool:
        own = options_in(self.manifest or self.stored, "sync")
        inherited = self.app.sync_options if self.app and f"{name}=false" not in own else set()
        return f"{name}=true" in own | inherited

    def has_compare_option(self, name: str) -> bool:
        return self.app is not None and f"{name}=true" in self.app.compare_options

    @property
    def is_applied_server_side(self) -> bool:
        if self.has_sync_option("ServerSideApply"):
            return True
        return not self.copy and any(m.operation == "Apply" for m in self.ownership.appliers)

    @property
    def argo_mode(self) -> Mode:
        """Argo CD goes by its options alone, and an object cannot opt out of the app's."""
        if self.app is None or self.options.mode or self.mode is Mode.OWNERS:
            return self.mode
        if self.has_compare_option("ServerSideDiff"):
            return Mode.SERVER_SIDE
        by_app = "ServerSideApply=true" in self.app.sync_options
        if by_app or self.has_sync_option("ServerSideApply"):
            return Mode.MANAGED_FIELDS
        return Mode.THREE_WAY if self.copy else Mode.TWO_WAY

    def _choose_mode(self) -> Mode:
        options, server_applied = self.options, self.has_sync_option("ServerSideApply")
        if self.manifest is None:
            # Someone's own kubectl apply overwrites the copy, which then agrees with the edit.
            is_usable = self.copy and not server_applied and not self.ownership.copy_is_foreign
            return Mode.THREE_WAY if is_usable else Mode.OWNERS
        if options.mode is Mode.THREE_WAY:
            return Mode.THREE_WAY if self.copy else Mode.TWO_WAY
        if options.mode:
            return options.mode
        if self.has_compare_option("ServerSideDiff") and options.lookup.cluster:
            return Mode.SERVER_SIDE
        if server_applied:
            return Mode.MANAGED_FIELDS
        if self.copy:
            return Mode.THREE_WAY
        # Without the Application at hand, managedFields still shows how it applies.
        reconcilers = (*RECONCILERS, options.manager)
        if any(m.operation == "Apply" and m.name in reconcilers for m in self.ownership.appliers):
            return Mode.MANAGED_FIELDS
        return Mode.TWO_WAY

    def _doubts(self) -> list[str]:
        """What keeps this comparison from seeing everything."""
        mode, doubts = self.mode, []
        names = {manager.name for manager in self.ownership.managers}
        if self.manifest and self.argo_mode is Mode.SERVER_SIDE and mode is not Mode.SERVER_SIDE:
            doubts.append("the app asks for a server-side diff, which needs the cluster")
        if mode in (Mode.MANAGED_FIELDS, Mode.OWNERS) and not names:
            doubts.append(
                "no managedFields to go by; export with kubectl get --show-managed-fields"
            )
        elif mode is Mode.MANAGED_FIELDS and self.manager not in names:
            known = ", ".join(sorted(names))
            doubts.append(f"{self.manager} owns no field, so removals go unseen; managers: {known}")
        elif mode is Mode.TWO_WAY and annotation(self.stored, LAST_APPLIED):
            doubts.append("the last-applied annotation is unreadable, so removals go unseen")
        if self.stored and self.stored["apiVersion"] != self.ref.api_version:
            doubts.append(f"exported as {self.stored['apiVersion']}, whose fields may differ")
        return doubts
