"""Taking check-ins out of a store while writers run.

The policy is stored first, with a new epoch in the guard, so that from then on no commit adds what it
refuses. All later steps find their work by comparing the store with the policy, so one that was cut
short is finished by running it again.
"""

from tieflow_stream.erasure.eraser import Eraser
from tieflow_stream.erasure.roster import prune_users, remove_users
from tieflow_stream.erasure.sweep import places_before, places_of, sweep

__all__ = ["Eraser", "places_before", "places_of", "prune_users", "remove_users", "sweep"]
