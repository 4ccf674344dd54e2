"""Compares one object: picks the mode, finds the differences, and hides and explains them."""

from dataclasses import dataclass, field

from reporter.diff.comparing.by_meaning import Place, Walk
from reporter.diff.comparing.foreign import foreign_fields
from reporter.diff.comparing.hiding import covered_paths, hiding_by_manager, hiding_by_path
from reporter.diff.comparing.jq_paths import Jq
from reporter.diff.comparing.normalise import (
    SERVER_METADATA,
    STAMPS,
    TRACKING_ANNOTATION,
    adopt_hidden_values,
    drop_server_additions,
    normalise,
)
from reporter.diff.comparing.ownership import ARGO_CD, RECONCILERS, Ownership
from reporter.diff.explaining.causes import by, explain, size_warning
from reporter.diff.explaining.masking import mask_secret
from reporter.diff.objects import LAST_APPLIED, Ref, annotation, last_applied
from reporter.diff.paths import Object, is_within, mapping_at, pointer
from reporter.diff.reading.applications import Application, options_in
from reporter.diff.reading.argocd_cm import Settings
from reporter.diff.reading.ignore_rules import Matcher, Rule
from reporter.diff.reading.lookup import Lookup
from reporter.diff.results import Cause, Change, Mode, Note, Op, Result

_WEBHOOKS_LEFT_OUT = Matcher("server-side diff", "compare-options", "IncludeMutationWebhook=false")


@dataclass
class Options:
    lookup: Lookup
    jq: Jq
    settings: Settings = field(default_factory=Settings)
    app: Application | None = None
    extra_rules: list[Rule] = field(default_factory=list)
    mode: Mode | None = None
    manager: str | None = None
    namespace: str = ""
    trace_rules: bool = False
    """Find who writes the fields under each rule, even where nothing differs."""

    @property
    def rules(self) -> list[Rule]:
        return [*self.extra_rules, *(self.app.rules if self.app else []), *self.settings.rules]


def missing(ref: Ref, manifest: Object | None, options: Options) -> Result:
    result = Result(ref, shown=normalise(manifest, ref) if manifest else {})
    if options.lookup.cluster and not options.lookup.cluster.serves(ref):
        result.warnings.append(f"the cluster does not serve {ref.kind} in {ref.api_version}")
    if manifest and options.mode in (None, Mode.THREE_WAY):
        _warn_of_size(result, manifest, options)
    if ref.is_secret:
        mask_secret(result, [result.shown], options.settings.masked_annotations)
    return result


def _sync_option(name: str, manifest: Object, options: Options) -> bool:
    own = options_in(manifest, "sync")
    inherited = options.app.sync_options if options.app and f"{name}=false" not in own else set()
    return f"{name}=true" in own | inherited


def _warn_of_size(result: Result, manifest: Object, options: Options) -> None:
    if any(_sync_option(name, manifest, options) for name in ("ServerSideApply", "Replace")):
        return
    if warning := size_warning(_as_sent(manifest, result.ref)):
        result.warnings.append(warning)


def _as_sent(manifest: Object, ref: Ref) -> Object:
    left_out = (*SERVER_METADATA, "namespace")
    metadata = {k: v for k, v in mapping_at(manifest, "metadata").items() if k not in left_out}
    if annotations := mapping_at(metadata, "annotations"):
        metadata["annotations"] = {k: v for k, v in annotations.items() if k != LAST_APPLIED}
    return manifest | {
        "metadata": metadata | ({"namespace": ref.namespace} if ref.namespace else {})
    }


class Comparison:
    def __init__(self, ref: Ref, manifest: Object | None, stored: Object, options: Options) -> None:
        """With no manifest, the object is compared with its own last-applied copy."""
        self._ref, self._manifest, self._stored, self._options = ref, manifest, stored, options
        self._copy = last_applied(stored)
        self._live = self._normalise(stored)
        self._applied = self._normalise(self._copy) if self._copy else None
        self._desired = self._normalise(manifest) if manifest else self._applied or {}
        drop_server_additions(self._live, self._desired)
        self._ownership = Ownership(stored, self._live, options.manager)
        self._shape = options.lookup.shapes.shape(ref, options.settings.known_types_of(ref))
        self._result = Result(ref, shown=self._live)

    def _normalise(self, manifest: Object) -> Object:
        ignore = self._options.settings.ignore_aggregated_roles
        return normalise(manifest, self._ref, ignore_aggregated_roles=ignore)

    def run(self) -> Result:
        result = self._result
        mode = result.mode = self._choose_mode()
        self._check_inputs(mode)
        versions = [self._desired, self._live, self._applied or {}]
        if mode is Mode.OWNERS:
            result.changes = foreign_fields(self._live, self._ownership)
        elif mode is Mode.SERVER_SIDE:
            self._dry_run()
        else:
            held = (
                self._ownership.held_only_by(self._manager) if mode is Mode.MANAGED_FIELDS else ()
            )
            walk = Walk(mode, self._ownership, held)
            walk.compare(Place(self._shape, self._desired, self._live, self._applied))
            result.changes, result.notes = walk.changes, walk.notes
        result.changes = [change for change in result.changes if not self._is_tracking(change)]
        self._hide()
        if self._manifest is None and mode is Mode.THREE_WAY:
            self._warn_of_hand_additions()
        for change in result.changes:
            change.explanation = explain(change, self._ref, self._ownership, mode)
        if self._ref.is_secret:
            mask_secret(result, versions, self._options.settings.masked_annotations)
        return result

    @property
    def _manager(self) -> str:
        appliers = sorted(self._ownership.appliers, key=lambda entry: entry.operation != "Apply")
        return self._options.manager or (appliers[0].name if appliers else ARGO_CD)

    def _choose_mode(self) -> Mode:
        options = self._options
        server_applied = _sync_option("ServerSideApply", self._manifest or self._stored, options)
        if self._manifest is None:
            # Someone's own kubectl apply overwrites the copy, which then agrees with the edit.
            is_usable = self._copy and not server_applied and not self._ownership.copy_is_foreign
            return Mode.THREE_WAY if is_usable else Mode.OWNERS
        if options.mode is Mode.THREE_WAY:
            return Mode.THREE_WAY if self._copy else Mode.TWO_WAY
        if options.mode:
            return options.mode
        if options.app and "ServerSideDiff=true" in options.app.compare_options:
            if options.lookup.cluster:
                return Mode.SERVER_SIDE
            self._warn("the app asks for a server-side diff, which needs the cluster")
        if server_applied:
            return Mode.MANAGED_FIELDS
        if self._copy:
            return Mode.THREE_WAY
        # Without the Application at hand, managedFields still shows how it applies.
        reconcilers = (*RECONCILERS, options.manager)
        if any(m.operation == "Apply" and m.name in reconcilers for m in self._ownership.appliers):
            return Mode.MANAGED_FIELDS
        return Mode.TWO_WAY

    def _warn(self, text: str) -> None:
        self._result.warnings.append(text)

    def _check_inputs(self, mode: Mode) -> None:
        names = {manager.name for manager in self._ownership.managers}
        if mode in (Mode.MANAGED_FIELDS, Mode.OWNERS) and not names:
            self._warn("no managedFields to go by; export with kubectl get --show-managed-fields")
        elif mode is Mode.MANAGED_FIELDS and self._manager not in names:
            known = ", ".join(sorted(names))
            self._warn(f"{self._manager} owns no field, so removals go unseen; managers: {known}")
        elif mode is Mode.TWO_WAY and annotation(self._stored, LAST_APPLIED):
            self._warn("the last-applied annotation is unreadable, so removals go unseen")
        if self._stored["apiVersion"] != self._ref.api_version:
            self._warn(f"exported as {self._stored['apiVersion']}, whose fields may differ")
        if self._manifest is None:
            return
        if mode in (Mode.THREE_WAY, Mode.TWO_WAY):
            _warn_of_size(self._result, self._manifest, self._options)
        if self._ref.is_secret and (keys := adopt_hidden_values(self._desired, self._live)):
            self._warn(
                f"not compared, being masked or encrypted in the manifest: {', '.join(keys)}"
            )
            self._manifest = self._desired

    def _warn_of_hand_additions(self) -> None:
        reported = {change.whole or change.path for change in self._result.changes}
        added: dict[str, list[str]] = {}
        for change in foreign_fields(self._live, self._ownership):
            owner = self._ownership.owner(change.path)
            if owner and owner.is_person and not is_within(change.path, reported):
                added.setdefault(by(owner), []).append(pointer(change.path))
        for who, paths in added.items():
            self._warn(f"also set by hand, by {who}, and not drift: {', '.join(paths)}")

    def _dry_run(self) -> None:
        options, result, manager = self._options, self._result, self._manager
        assert options.lookup.cluster and self._manifest
        reply, result.conflicts = options.lookup.cluster.dry_run(
            self._ref, _as_sent(self._manifest, self._ref), manager
        )
        predicted = self._normalise(reply)
        drop_server_additions(predicted, self._desired)
        after = Ownership(reply, predicted, manager)
        walk = Walk(Mode.SERVER_SIDE, self._ownership)
        walk.compare(Place(self._shape, predicted, self._live, exact=True))
        result.changes = walk.changes
        counts = options.app and "IncludeMutationWebhook=true" in options.app.compare_options
        for change in walk.changes:
            if change.op is Op.REMOVE:
                # The reply has its defaults already, so none takes this field's place.
                change.default = None
            if change.op in (Op.ADD, Op.REPLACE) and self._is_injected(change, after):
                change.hint = Cause.WEBHOOK
                change.hidden_by = [] if counts else [_WEBHOOKS_LEFT_OUT]
        # Whatever the server's answer has other than as sent was rewritten on the way in.
        rewrites = Walk(Mode.MANAGED_FIELDS, after)
        rewrites.compare(Place(self._shape, self._desired, predicted))
        result.notes = rewrites.notes + [
            Note(change.path, change.hint or Cause.WEBHOOK, likely=True)
            for change in rewrites.changes
            if change.hint is not Cause.UNKNOWN_FIELD
        ]
        self._desired = predicted

    def _is_injected(self, change: Change, after: Ownership) -> bool:
        """A value that the dry run brought, but neither from the manifest nor as a default."""
        path = change.desired_path
        owned = any(found[: len(path)] == path for m in after.appliers for found in m.paths)
        return (
            not owned
            and change.default is None
            and not any(manager in after.appliers for manager in after.owners(path))
            and change.path not in self._ownership.held_only_by(self._manager)
        )

    def _is_tracking(self, change: Change) -> bool:
        """Whether this is only a mark that the reconciler puts on what it applies."""
        if change.path != ("metadata", "labels", self._options.settings.instance_label):
            by_helm = change.path[-1] == "app.kubernetes.io/managed-by" and change.live == "Helm"
            is_stamp = change.path in STAMPS or (by_helm and change.path[0] == "metadata")
            return is_stamp and change.op is Op.REMOVE
        if change.op is not Op.REPLACE:
            return change.op is Op.REMOVE
        # With label tracking, Argo CD overwrites the value that a chart gave the label.
        return not (
            annotation(self._stored, TRACKING_ANNOTATION)
            or self._ownership.is_foreign(change.path)
            or change.applied not in (None, change.live)
        )

    def _hide(self) -> None:
        options, changes = self._options, self._result.changes
        matchers = [m for rule in options.rules if rule.selects(self._ref) for m in rule.matchers]
        if not (changes or self._result.notes or options.trace_rules):
            return
        failures: dict[Matcher, str] = {}
        in_desired = covered_paths(matchers, self._desired, options.jq, failures)
        in_live = covered_paths(matchers, self._live, options.jq, failures)
        for matcher, reason in failures.items():
            self._warn(f"skipped {matcher}: {reason}")
        self._result.writers = {
            matcher: self._ownership.writers(paths) for matcher, paths in in_live.items() if paths
        }
        for change in changes:
            # An added item's index is the manifest's, and says nothing of who owns that live item.
            is_new_item = (
                change.op is Op.ADD and isinstance(change.path[-1], int) and not change.whole
            )
            if not is_new_item:
                change.owner = self._ownership.owner(change.path, or_inside=change.op is Op.REMOVE)
            change.hidden_by += hiding_by_path(change, in_desired, in_live)
            change.hidden_by += hiding_by_manager(change, matchers, self._ownership)
        covered = {
            path for side in (in_desired, in_live) for paths in side.values() for path in paths
        }
        self._result.notes = [n for n in self._result.notes if not is_within(n.path, covered)]
