"""Compares many objects. One that cannot be read does not stop the others."""

from collections.abc import Mapping

from reporter.diff.comparing.comparison import Comparison, Options, missing
from reporter.diff.objects import Ref, is_hook
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Refused
from reporter.diff.results import Report
from reporter.logs import log


def locate_manifests(
    manifests: list[Object], options: Options, report: Report
) -> dict[Ref, Object]:
    namespace = options.namespace or (options.app.namespace if options.app else "")
    located: dict[tuple[str, ...], tuple[Ref, Object]] = {}
    for manifest in manifests:
        ref = Ref.of(manifest)
        if is_hook(manifest):
            report.hooks.append(ref)
            continue
        try:
            ref = options.lookup.locate(ref, namespace)
        except Refused as error:
            report.errors.append(f"{ref}: {error}")
            continue
        if ref.identity in located:
            log.warning("%s is in the manifests more than once; the last one counts", ref)
        located[ref.identity] = ref, manifest
    return dict(located.values())


def compare_all(wanted: Mapping[Ref, Object | None], options: Options, report: Report) -> None:
    """An object with no manifest is compared with its own last-applied copy."""
    found = options.lookup.get_all(list(wanted))
    for (ref, manifest), stored in zip(wanted.items(), found, strict=True):
        try:
            if isinstance(stored, Refused):
                raise stored
            if stored is None:
                report.results.append(missing(ref, manifest, options))
            else:
                report.results.append(Comparison(ref, manifest, stored, options).run())
        except Refused as error:
            report.errors.append(f"{ref}: {error}")
