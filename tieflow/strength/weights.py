"""The weights of strength as plain data: three logistic regressions."""

import msgspec


class Term(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A feature adds `weight · (value - typical)` to the log-odds, its value held within the range seen."""

    weight: float
    typical: float
    low: float
    high: float


class Head(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    bias: float
    terms: dict[str, Term]


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    window_ms: int
    """That of the store they were trained on. They apply to no other."""
    alone: Head
    """From a pair's own evidence."""
    met: Head
    """From that and the inferred graph."""
    unmet: Head
    """For a pair with no co-occurrence."""
    source: str = ""
