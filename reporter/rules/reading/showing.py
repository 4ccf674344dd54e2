"""The words of `show`, by which the operator lets more be read and printed."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

Shown = Literal["diagnosis", "resources", "destination", "versions", "who", "project", "file"]

IN_CLUSTER = "in-cluster"
_CLUSTER_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_.]{0,62}")


class Showing(Struct, frozen=True):
    """The operator's choice of what more is read."""

    words: tuple[Shown, ...] = ()
    cluster_names: Mapping[str, str] = {}
    """By a destination's URL."""
    all_destinations: bool = False
    """A route goes by destination, so those of synced objects are needed too."""
    template_labels: bool = False
    """A sink goes by labels or prints some, so those in an ApplicationSet's template are needed."""
    subscriptions: bool = False
    """A sink has `channels`, so Argo CD's subscriptions to Slack are needed."""


def is_plain_cluster_name(name: str) -> bool:
    return bool(_CLUSTER_NAME.fullmatch(name))
