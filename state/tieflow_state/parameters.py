"""What is fixed when a store is created, and what each query may choose."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tieflow_state.durations import DAY_MS, HOUR_MS, duration_text
from tieflow_state.errors import BadInput

MAX_HALF_LIVES = 500
MAX_DURATION_MS = 365_000 * DAY_MS
MAX_SHARDS = 1024
MAX_Q = 10

Direction = Literal["first", "both"]


class Limits(NamedTuple):
    """The parameters as the doublet kernel takes them."""

    window_ms: int
    span_ms: int
    tau_ms: float


@dataclass(frozen=True)
class Parameters:
    window_ms: int = HOUR_MS
    half_life_ms: int = 130 * HOUR_MS
    span_ms: int = 900 * HOUR_MS
    resolution_ms: int = 1
    shards: int = 1

    def __post_init__(self) -> None:
        if self.half_life_ms < 1 or self.resolution_ms < 1:
            raise BadInput("half-life and resolution must be at least 1ms")
        if max(self.span_ms, self.half_life_ms, self.resolution_ms) > MAX_DURATION_MS:
            raise BadInput("span, half-life and resolution must be at most 1000 years")
        if not 0 <= self.window_ms <= self.span_ms <= MAX_HALF_LIVES * self.half_life_ms:
            raise BadInput(
                f"span ({duration_text(self.span_ms)}) must be at least the window "
                f"({duration_text(self.window_ms)}) and at most {MAX_HALF_LIVES} half-lives "
                f"(of {duration_text(self.half_life_ms)})"
            )
        if not 1 <= self.shards <= MAX_SHARDS:
            raise BadInput(f"shards must be between 1 and {MAX_SHARDS}")

    @property
    def limits(self) -> Limits:
        return Limits(self.window_ms, self.span_ms, self.half_life_ms / math.log(2))


@dataclass(frozen=True)
class Scoring:
    """The weights of EBM and the filter of TLFM."""

    q: float = 0.1
    alpha: float = 0.483
    beta: float = 0.520
    gamma: float = 0.0
    epsilon: float = 0.01
    direction: Direction = "first"

    def __post_init__(self) -> None:
        if not 0 <= self.q <= MAX_Q:
            raise BadInput(f"q must be between 0 and {MAX_Q}, not {self.q}")
        if not (math.isfinite(self.alpha + self.beta + self.gamma + self.epsilon) and self.epsilon >= 0):
            raise BadInput("alpha, beta, gamma and epsilon must be finite, and epsilon at least 0")
        if self.direction not in ("first", "both"):
            raise BadInput(f"direction must be 'first' or 'both', not {self.direction!r}")


class Period(NamedTuple):
    """The times from `since_ms`, inclusive, to `until_ms`, exclusive."""

    since_ms: int = -(1 << 62)
    until_ms: int = 1 << 62


ALL_TIME = Period()
