"""The definitions of docs/model.md, read literally and slowly. Every score is tested against this."""

import math
from collections import Counter, defaultdict
from itertools import combinations, permutations

from sortedcontainers import SortedSet

HOUR = 3_600_000


def entropy(amounts):
    total = sum(amounts)
    return -sum(amount / total * math.log(amount / total) for amount in amounts)


class Reference:
    """A set of (user, place, time in ms) check-ins."""

    def __init__(self, checkins, window=HOUR, half_life=130 * HOUR, span=900 * HOUR):
        self.checkins = set(checkins)
        self.window, self.tau, self.span = window, half_life / math.log(2), span
        self.visits = defaultdict(lambda: defaultdict(SortedSet))
        for user, place, time in self.checkins:
            self.visits[place][user].add(time)
        self.users = sorted({user for user, _, _ in self.checkins})
        self.entropy = {
            place: entropy([len(times) for times in visits.values()]) for place, visits in self.visits.items()
        }
        self.doublets = set(self._doublets())
        self.cooccurrences = {
            (u, v, place, t1, t2)
            for u, v, place, t1, t2 in self.doublets
            if t2 - t1 <= window and (t1 < t2 or u < v)
        }
        self.met, self.depths, self.peaks = defaultdict(Counter), defaultdict(Counter), Counter()
        for u, v, place, _, _ in self.cooccurrences:
            self.met[min(u, v), max(u, v)][place] += 1
        for u, v, place, t1, t2 in self.doublets:
            self.depths[u, v][place] += math.exp((t1 - t2) / self.tau)
        for counts in self.met.values():
            self.peaks |= counts

    def _doublets(self):
        for place, visits in self.visits.items():
            for u, v in permutations(visits, 2):
                either = visits[u] | visits[v]
                for t1 in visits[u]:
                    for t2 in visits[v].irange(t1, t1 + self.span):
                        if any(True for _ in either.irange(t1, t2, inclusive=(False, False))):
                            break
                        yield u, v, place, t1, t2

    def tie(self, a, b, q=0.1):
        counts = self.met.get((min(a, b), max(a, b)), Counter())
        total = counts.total()
        if not counts:
            diversity = 0
        elif q == 1:
            diversity = math.exp(entropy(counts.values()))
        else:
            diversity = sum((count / total) ** q for count in counts.values()) ** (1 / (1 - q))
        weighted = sum(count * math.exp(-self.entropy[place]) for place, count in counts.items())
        return {
            "cooccurrences": total,
            "places": len(counts),
            "diversity": diversity,
            "weighted_frequency": weighted,
            "ebm": 0.483 * diversity + 0.520 * weighted,
            "geoso_distance": math.sqrt(
                sum((peak - counts[place]) ** 2 for place, peak in self.peaks.items())
            ),
        }

    def influence(self, u, v, direction="first"):
        depths = {
            place: depth
            for place, depth in self.depths.get((u, v), {}).items()
            if direction == "both" or self.visits[place][u][0] <= self.visits[place][v][0] + self.window
        }
        followship = sum(depth * math.exp(-self.entropy[place]) for place, depth in depths.items())
        breadth = entropy(depths.values())
        return {"influence": (breadth + 0.01) * followship, "followship": followship, "breadth": breadth}

    def pair(self, a, b, q=0.1, direction="first"):
        forth, back = self.influence(a, b, direction), self.influence(b, a, direction)
        return (
            self.tie(a, b, q)
            | {f"{name}_ab": value for name, value in forth.items()}
            | {f"{name}_ba": value for name, value in back.items()}
        )

    def ties(self):
        return {pair: self.tie(*pair) for pair in combinations(self.users, 2) if pair in self.met}

    def influences(self):
        found = {pair: self.influence(*pair)["influence"] for pair in self.depths}
        return {pair: influence for pair, influence in found.items() if influence > 0}

    def top(self, user, by, k):
        others = [other for other in self.users if other != user]
        if by == "leaders":
            scores = {other: self.influence(other, user)["influence"] for other in others}
        elif by == "followers":
            scores = {other: self.influence(user, other)["influence"] for other in others}
        else:
            scores = {other: self.tie(user, other)[by] for other in others}
        is_tie = by in ("ebm", "geoso_distance")
        listed = [other for other in others if (self.tie(user, other)["places"] if is_tie else scores[other])]
        sign = 1 if by == "geoso_distance" else -1
        ranked = sorted(listed, key=lambda other: (sign * float(f"{scores[other]:.9g}"), other))
        return [(other, scores[other]) for other in ranked[:k]]
