"""Errors whose text we wrote ourselves, and which are therefore safe to print."""

import traceback
from dataclasses import KW_ONLY, dataclass
from pathlib import Path


class ReporterError(Exception):
    """Something outside failed: the cluster, the state or a sink."""

    exit_code = 1


class UsageError(ReporterError):
    """A flag, a setting or an input file is wrong."""

    exit_code = 2


class RejectedError(ReporterError):
    """The receiver will never take this message, though it may well take the next."""


@dataclass(eq=False)
class TransientError(ReporterError):
    """A failure that another attempt may not meet."""

    message: str
    _: KW_ONLY
    status: int | None = None
    retry_after: float | None = None
    may_have_arrived: bool = False


def describe(error: BaseException) -> str:
    """Word any exception. Other people's exception text can quote input, so it is left out."""
    if isinstance(error, ReporterError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"unexpected {type(error).__name__} at {places}"


def attributed_to(setting: str, error: Exception) -> ReporterError:
    """Say whose failure it is. A mistake in the config names its setting already."""
    if isinstance(error, UsageError):
        return error
    return ReporterError(f"{setting}: {describe(error)}")


def missing_extra(feature: str, extra: str) -> UsageError:
    return UsageError(
        f"{feature} needs the '{extra}' extra: run pip install '.[{extra}]' in the source folder"
    )
