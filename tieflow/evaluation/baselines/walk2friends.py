"""walk2friends: the cosine of embeddings from user-place random walks (Backes and others, CCS 2017).

The settings are those of its authors' code.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from tieflow.evaluation.protocol import Part, place_ranks
from tieflow_state.arrays import Array, Ragged
from tieflow_state.errors import BadInput

WALKS_PER_USER = 20
WALK_LENGTH = 100
_DIMENSIONS = 128
_CONTEXT = 10
_CHUNK_PAIRS = 1 << 16


def require_gensim() -> None:
    if find_spec("gensim") is None:
        raise BadInput("walk2friends needs gensim; install tieflow[walk2friends]")


def walk2friends(part: Part, a: Array, b: Array) -> Array:
    from gensim.models import Word2Vec

    # One worker, since only then does a seed give the same embedding every time.
    embedding = Word2Vec(
        _Sentences(random_walks(part)),
        vector_size=_DIMENSIONS,
        window=_CONTEXT,
        min_count=10,
        seed=part.protocol.seed,
        workers=1,
    ).wv
    vectors = embedding.get_normed_vectors()
    rows = np.array([embedding.key_to_index.get(str(user), -1) for user in range(len(part.chosen))])
    chunks = [slice(start, start + _CHUNK_PAIRS) for start in range(0, len(a), _CHUNK_PAIRS)]
    return np.concatenate([np.vecdot(vectors[rows[a[some]]], vectors[rows[b[some]]]) for some in chunks])


def random_walks(part: Part) -> Array:
    """A walk to a row. Each step follows a random check-in; places are numbered after the users."""
    history, random = part.history, part.protocol.random(3)
    places = len(part.chosen) + place_ranks(history)[history.places]
    sources, targets = np.append(history.users, places), np.append(places, history.users)
    order = np.lexsort((targets, sources))
    steps = Ragged.of_owners(sources[order], targets[order], len(part.chosen) + len(history.heads))
    starts = random.permutation(np.diff(part.visits.indptr).nonzero()[0].repeat(WALKS_PER_USER))
    walks = np.empty((WALK_LENGTH, len(starts)), np.int32)
    walks[0] = starts
    for step in range(1, WALK_LENGTH):
        here = walks[step - 1]
        walks[step] = steps.values[random.integers(steps.offsets[here], steps.offsets[here + 1])]
    return walks.T


@dataclass(frozen=True)
class _Sentences:
    """Walks as words, made anew for each of gensim's passes."""

    walks: Array

    def __iter__(self) -> Iterator[list[str]]:
        words = np.arange(self.walks.max() + 1).astype(str).astype(object)
        return (words[walk].tolist() for walk in self.walks)
