"""The state: what the last few verdicts agree on."""

from vibdiag_edge import UNKNOWN


class Steady:
    """`state` is None until enough verdicts are in. `safe` are the states that need no alarm."""

    def __init__(self, length: int, safe: "list[str]") -> None:
        self._length = length
        self._safe = safe
        self.reset()

    def reset(self) -> None:
        self._recent: list[str] = []
        self.state: str | None = None

    def is_safe(self) -> bool:
        return self.state in self._safe

    def add(self, verdict: str) -> None:
        recent = self._recent = (self._recent + [verdict])[-self._length :]
        majority = self._length // 2 + 1
        safe = [each for each in recent if each in self._safe]
        if recent.count(verdict) >= majority:
            self.state = verdict
        elif len(safe) >= majority:
            if not self.is_safe():
                self.state = safe[-1]
        elif len(recent) - len(safe) >= majority and (self.is_safe() or self.state not in recent):
            # Most windows are bad, though they disagree on how. That must not pass for healthy.
            self.state = UNKNOWN
