"""What the opt-in settings would add, for someone who is setting the reporter up."""

from reporter.config.settings import Settings


def hints(settings: Settings) -> list[str]:
    found = []
    if not settings.deep:
        found.append("`deep: true` would find root causes, and tell each outage as one alert")
    if "diagnosis" not in settings.show:
        found.append("`show: all` would say why an object fails, in which resource, and where")
    return found
