"""Kubernetes status conditions, as Flux and most other controllers write them."""

from reporter.rules.reading.allowed import NOTHING, Allowed, Object, Scalar, Sealed, as_text
from reporter.rules.times import parse_time


class Condition(Allowed, frozen=True):
    type: str = ""
    status: str | bool | None = None
    reason: str | None = None
    last_transition_time: Scalar = None
    observed_generation: Scalar = None
    message: Sealed = NOTHING

    def is_(self, status: str) -> bool:
        return str(self.status) == status

    def since(self) -> int | None:
        return parse_time(self.last_transition_time)


class ConditionedStatus(Allowed, frozen=True):
    conditions: tuple[Condition, ...] = ()


_ABSENT = Condition()


class Conditioned(Object, frozen=True):
    status: ConditionedStatus = ConditionedStatus()

    def condition(self, name: str) -> Condition:
        for condition in self.status.conditions:
            if condition.type == name:
                return condition
        return _ABSENT

    def is_outdated(self, condition: Condition) -> bool:
        """It is about an earlier generation of the spec."""
        return is_behind(condition.observed_generation, self.metadata.generation)


def is_behind(observed: Scalar, generation: Scalar) -> bool:
    try:
        return observed != generation and float(as_text(observed)) < float(as_text(generation))
    except ValueError:
        return False
