"""How well each measure finds the friends in a list, and their influence on one another.

>>> import tieflow
>>> from tieflow.city import generate_city
>>> city, store = generate_city(), tieflow.open(":memory:")
>>> _ = store.ingest(city.checkins)
>>> ties = evaluate(store, sorted(city.friends)).ties
>>> ties["ebm"].average_precision > ties["cooccurrences"].average_precision
True
"""

from tieflow.evaluation.comparison import evaluate
from tieflow.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate"]
