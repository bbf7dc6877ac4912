"""Random cascades over the network of influence, in time that grows with who is reached and not with edges.

An edge fires with probability 1 - exp(-influence). That is the chance that a Poisson process of rate 1
has a point in a stretch as long as the influence. So a user's edges are laid end to end, and a cascade
jumps from point to point over all that do not fire.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tieflow_state.arrays import Array, group
from tieflow_state.compiler import kernel, per_row
from tieflow_state.spool import Spool, allocate

FAINT = 1e-3
"""Fainter edges are kept at random and raised to this, which keeps the expected sum and bounds memory."""
_CERTAIN = 40.0
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Graph(NamedTuple):
    offsets: Array
    """User u has the edges from `offsets[u]` to `offsets[u + 1]`."""
    targets: Array
    ends: Array
    """The sum of a user's influences up to and with each edge."""

    @classmethod
    def both_ways(cls, chunks: Iterable[Array], user_count: int, seed: int) -> tuple["Graph", "Graph"]:
        """From `INFLUENCE`s: the edges of leaders to followers, and of followers to leaders."""
        spools = {"user": Spool(np.int32), "other": Spool(np.int32), "influence": Spool(np.float64)}
        for chunk in chunks:
            kept = chunk[: _thin(chunk, seed)]
            # The order in which followers come depends on the store's secret, and no draw should.
            kept = kept.take((kept["user"].astype(np.int64) << 32 | kept["other"]).argsort())
            for name, spool in spools.items():
                spool.add(kept[name])
        leaders, followers, influences = (spool.finish() for spool in spools.values())

        def graph(sources: Array, targets: Array) -> Graph:
            offsets = group(sources, user_count, order := allocate(len(sources), np.int64))
            _add_up(offsets, ends := influences[order])
            return cls(offsets, targets[order], ends)

        return graph(leaders, followers), graph(followers, leaders)


@kernel
def _scramble(word: np.uint64) -> float:
    """SplitMix64's finish, as a number in [0, 1)."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((word ^ (word >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def _thin(edges: Array, seed: int) -> int:
    count = 0
    for at, edge in enumerate(edges):
        name = np.uint64(np.int64(edge.user) << 32 | edge.other) * _GOLDEN + np.uint64(seed)
        if edge.influence > FAINT * _scramble(name):
            edges[count] = edges[at]
            edges[count].influence = min(max(edge.influence, FAINT), _CERTAIN)
            count += 1
    return count


@kernel
def _add_up(offsets: Array, values: Array) -> None:
    for user in range(len(offsets) - 1):
        for at in range(offsets[user] + 1, offsets[user + 1]):
            values[at] += values[at - 1]


@per_row
def _spread(
    graph: Graph, root: int, marks: Array, mark: int, reached: Array, state: Array
) -> tuple[int, int]:
    """Run a cascade past those who have the `mark`, and list in `reached` those who get it.

    Returns how many they are, or 0 if it came to a user marked -1, and how many steps it took.
    """
    offsets, targets, ends = graph
    if marks[root] == mark or marks[root] < 0:
        return 0, 1
    marks[root], reached[0], done, count, steps = mark, root, 0, 1, 1
    while done < count:
        low, stop, point = offsets[reached[done]], offsets[reached[done] + 1], 0.0
        done += 1
        while low < stop:
            state[0] += _GOLDEN
            point -= math.log(1 - _scramble(state[0]))
            if point >= ends[stop - 1]:
                break
            high = stop - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if ends[middle] <= point else (low, middle)
            target, point, low, steps = targets[low], ends[low], low + 1, steps + 1
            if marks[target] < 0:
                return 0, steps
            if marks[target] != mark:
                marks[target], reached[count] = mark, target
                count += 1
    return count, steps


@kernel
def backward_cascades(
    graph: Graph, roots: Array, seeds: Array, most_rounds: int, most_steps: int, state: Array
) -> tuple[Array, Array]:
    """The offsets and users of cascades from each root in turn, but for those that come to a seed."""
    marks = np.zeros(len(graph.offsets) - 1, np.int64)
    for seed in seeds:
        marks[seed] = -1
    offsets, members = np.zeros(most_steps + 1, np.int64), np.empty(most_steps + len(marks), np.int32)
    count = steps = 0
    for turn in range(most_rounds * len(roots)):
        size, taken = _spread(
            graph, roots[turn % len(roots)], marks, turn + 1, members[offsets[count] :], state
        )
        offsets[count + 1] = offsets[count] + size
        count, steps = count + (size > 0), steps + taken
        if steps >= most_steps:
            break
    return offsets[: count + 1], members[: offsets[count]]


@kernel
def forward_reach(graph: Graph, seeds: Array, most_rounds: int, most_steps: int, state: Array) -> Array:
    """The mean number of users that each seed reaches and those before it did not."""
    marks, reached = np.zeros(len(graph.offsets) - 1, np.int64), np.empty(len(graph.offsets), np.int32)
    gains, rounds, steps = np.zeros(len(seeds)), 0, 0
    while rounds < most_rounds and steps < most_steps:
        rounds += 1
        for at, seed in enumerate(seeds):
            size, taken = _spread(graph, seed, marks, rounds, reached, state)
            gains[at] += size
            steps += taken
    for at in range(len(gains)):
        gains[at] /= rounds
    return gains


@kernel
def cover(
    offsets: Array, members: Array, joined_offsets: Array, joined: Array, eligible: Array, k: int
) -> Array:
    """`k` times, the eligible user in most of the cascades that no earlier choice is in."""
    counts, is_covered = np.empty(len(joined_offsets) - 1, np.int64), np.zeros(len(offsets), np.bool_)
    for user in range(len(counts)):
        counts[user] = joined_offsets[user + 1] - joined_offsets[user]
    chosen = np.empty(k, np.int64)
    for turn in range(k):
        best = eligible[0]
        for user in eligible:
            best = user if counts[user] > counts[best] else best
        for cascade in joined[joined_offsets[best] : joined_offsets[best + 1]]:
            if not is_covered[cascade]:
                is_covered[cascade] = True
                for member in members[offsets[cascade] : offsets[cascade + 1]]:
                    counts[member] -= 1
        chosen[turn], counts[best] = best, -1
    return chosen
