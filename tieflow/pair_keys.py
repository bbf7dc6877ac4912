"""A pair of 32-bit numbers as one number, which sorts and searches as the pair would."""

import numpy as np

from tieflow_state.arrays import Array


def pair_keys(a: Array, b: Array) -> Array:
    """One number per pair, whichever comes first."""
    return np.asarray(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))


def ends_of(keys: Array) -> tuple[Array, Array]:
    """The lesser and the greater of each pair."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
