"""What a model says about one window."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

UNKNOWN = "unknown"
IDLE = "idle"
SENSOR_FAULT = "sensor-fault"


class Result:
    """`verdict` is a class name, or UNKNOWN, IDLE or SENSOR_FAULT. What could not be measured is None."""

    def __init__(self, verdict: str, reason: "str | None" = None) -> None:
        self.verdict = verdict
        self.reason = reason
        self.nearest: str | None = None
        self.confidence: float | None = None
        self.novelty: float | None = None
        self.level: float | None = None
        self.velocity: float | None = None
        self.features: dict[str, float] = {}

    def as_dict(self) -> "dict[str, Any]":
        return dict(self.__dict__)

    def __repr__(self) -> str:
        return "Result(%r)" % self.as_dict()
