"""A canteen watched by a sensor, where every tie and every true visit is known."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa

from support import MINUTE

DAY = 24 * 60
MIDNIGHT = 1_704_067_200_000


@dataclass
class Canteen:
    ids: list
    ties: np.ndarray
    """For each two people, from 0 to 1."""
    stays: np.ndarray
    """Rows of person, arrival and departure, in minutes."""

    @classmethod
    def generate(cls, seed, people=120, days=30):
        """Groups of two to six lunch together, and each member joins in as often as they are attached to
        theirs. Otherwise people come alone at their own usual time, so strangers meet again and again."""
        random = np.random.default_rng(seed)
        bounds = random.integers(2, 7, people).cumsum()
        groups, attachment = bounds.searchsorted(np.arange(people), "right"), random.uniform(0.3, 1, people)
        keenness, outings = random.uniform(0.2, 1, people), random.uniform(0.2, 0.8, people)
        usual, stays = random.normal(12.5 * 60, 50, (2, people)), []
        for day in range(days):
            joins = (random.random(people) < outings)[groups] & (random.random(people) < attachment)
            arrivals, lengths = usual + random.normal(0, 15, (2, people)), random.uniform(15, 60, (2, people))
            arrival = np.where(joins, arrivals[0, groups] + random.normal(0, 1.5, people), arrivals[1])
            length = np.where(joins, lengths[0, groups] + random.normal(0, 1.5, people), lengths[1])
            rows = np.column_stack([np.arange(people), day * DAY + arrival, day * DAY + arrival + length])
            stays.append(rows[joins | (random.random(people) < keenness)])
        ties = np.outer(attachment, attachment) * (groups[:, None] == groups)
        return cls([f"u{number:03}" for number in range(people)], ties, np.concatenate(stays))

    def detections(self, interval=1, noise=0.0, seed=0):
        """People and times in ms, in time order, from a poll every `interval` minutes. The share `noise`
        of detections is lost, and there are as many false ones, at any lunchtime, as visits times `noise`."""
        random = np.random.default_rng(seed)
        first, last = np.ceil(self.stays[:, 1] / interval), np.floor(self.stays[:, 2] / interval)
        polls = np.concatenate([np.arange(low, high + 1) for low, high in zip(first, last, strict=True)])
        people = self.stays[:, 0].repeat((last + 1 - first).astype(int))
        kept, false = random.random(len(polls)) >= noise, random.choice(polls, int(noise * len(self.stays)))
        people = np.append(people[kept], random.integers(len(self.ids), size=len(false))).astype(np.int64)
        times_ms = MIDNIGHT + (np.append(polls[kept], false) * interval * MINUTE).astype(np.int64)
        order = times_ms.argsort(kind="stable")
        return people[order], times_ms[order]

    def checkins(self, **sensor):
        people, times_ms = self.detections(**sensor)
        return pa.table(
            {"user": pa.array(self.ids).take(people), "place": ["canteen"] * len(people), "time": times_ms}
        )

    def labels(self, people=None):
        """The ties among so many people, drawn at random."""
        pairs = combinations(sorted(np.random.default_rng(0).permutation(len(self.ids))[:people]), 2)
        return [(self.ids[a], self.ids[b], float(self.ties[a, b])) for a, b in pairs]

    def connectedness(self, minute):
        """The truth, or NaN if fewer than two are there."""
        present = self.stays[(self.stays[:, 1] <= minute) & (minute <= self.stays[:, 2]), 0].astype(int)
        pairs = self.ties[np.ix_(present, present)][np.triu_indices(len(present), 1)]
        return pairs.mean() if len(pairs) else np.nan
