"""A classifier on co-location features, reconstructed after Cranshaw and others (UbiComp 2010)."""

import numpy as np

from tieflow.evaluation.baselines.meetings import Meetings
from tieflow.evaluation.protocol import Part
from tieflow.friends import symmetric
from tieflow.matrices import intersections, jaccard
from tieflow_state.arrays import Array
from tieflow_state.durations import DAY_MS


def cranshaw(part: Part, ties: Array, meetings: Meetings) -> Array:
    """It learns from the friend list, so each pair is scored by a classifier that saw neither user."""
    from sklearn.linear_model import LogisticRegression

    features, is_friend = _features(part, ties, meetings), part.are_friends(ties["user"], ties["other"])
    stands_for = part.sample(is_friend, ties["weighted_frequency"])
    is_drawn = stands_for > 0

    def predict(known: Array, wanted: Array) -> Array:
        known = known[is_drawn[known]]
        labels = is_friend[known]
        if labels.all() or not labels.any():
            return np.full(len(wanted), is_friend.mean())
        classifier = LogisticRegression(solver="newton-cholesky").fit(
            features[known], labels, stands_for[known]
        )
        return np.asarray(classifier.predict_proba(features[wanted])[:, 1])

    return part.out_of_fold(ties["user"], ties["other"], predict)


def _features(part: Part, ties: Array, meetings: Meetings) -> Array:
    history, a, b = part.history, ties["user"], ties["other"]
    visitors, entropies = history.heads["visitors"][meetings.places], history.entropies[meetings.places]
    rarities = 1 / history.heads["checkins"][meetings.places]
    met, checkins = symmetric(a, b, len(part.chosen)), np.bincount(history.users)
    mutual, contacts = intersections(met, a, b), np.diff(met.indptr)
    # 1 January 1970 was a Thursday.
    on_weekend = (meetings.times_ms // DAY_MS + 3) % 7 >= 5
    columns = [
        # Intensity
        np.log(ties["cooccurrences"]),
        np.log(ties["places"]),
        meetings.mean(on_weekend.astype(np.float64)),
        # Diversity of the places
        meetings.per_pair(np.minimum, entropies),
        meetings.per_pair(np.maximum, entropies),
        meetings.mean(entropies),
        meetings.per_pair(np.minimum, np.log(visitors)),
        # Specificity of the places to the pair
        np.log(meetings.per_pair(np.add, rarities)),
        np.log(meetings.per_pair(np.maximum, rarities)),
        # Structure
        np.log1p(mutual),
        np.sqrt(mutual / (contacts[a] + contacts[b] - mutual)),
        np.sqrt(jaccard(part.visits, a, b)),
        # Activity
        np.log(np.minimum(checkins[a], checkins[b])),
        np.log(np.maximum(checkins[a], checkins[b])),
    ]
    for column in columns:
        column -= column.mean()
        column /= max(column.std(), 1e-9)
    return np.column_stack(columns)
