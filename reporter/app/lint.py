"""What is valid in a config, and probably not what was meant."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from fnmatch import fnmatchcase

from reporter.config.settings import Settings

_RENDERED = ("link", "commit_link", "runbooks", "body")


def unrendered_templates(settings: Settings) -> Iterator[str]:
    places = {"": asdict(settings)} | {f"sink {one.name}: ": asdict(one) for one in settings.sinks}
    for place, values in places.items():
        for key, value in values.items():
            if key not in (*_RENDERED, "labels", "sinks") and _has_template_syntax(value):
                yield f"{place}`{key}` holds template syntax, but is used as it is written"


def _has_template_syntax(value: object) -> bool:
    if isinstance(value, dict):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return any(map(_has_template_syntax, value))
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def namespaces_on_a_hub(settings: Settings, homes: Collection[str]) -> Iterator[str]:
    """`homes` are the namespaces of the Applications. On a hub there is only Argo CD's own."""
    for sink in settings.sinks if len(homes) == 1 else ():
        [home] = homes
        for key, rule in {"match": sink.match, "exclude": sink.exclude}.items():
            is_for_apps = rule is not None and "Application" in (rule.kinds or ["Application"])
            globs = rule.namespaces if rule and is_for_apps else ()
            if globs and not any(fnmatchcase(home, glob) for glob in globs):
                yield (
                    f"sink {sink.name}: `{key}.namespaces` fits no Application, as all live in "
                    f"{home}; for where they deploy to, use `destination_namespaces`"
                )
