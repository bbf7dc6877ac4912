"""Events: the doublets and co-occurrences that each commit adds or retracts, for other programs.

A `Recorder` puts them into an outbox as part of the commit, and a `Relay` takes them out again:

    destinations = {"cooccurrences": "met", "doublets": "followed"}  # either or both; topics or paths
    writer = Writer(store, observer=Recorder(store, destinations))
    relay = Relay(store, destinations)

    def publish(events: Events) -> None:
        publisher.send(destinations[events.kind], events.keys, events.values)
        publisher.flush()  # Returning says that they are safe. After an exception they come again.

    writer.write(batch)
    relay.drain(publish)  # On any thread; also when idle, to take over from a relay that died.

Each kind and destination has its own outbox in every shard, which all its writers and relays share.
Both objects outlive failures of the store: keep them when making a new `Writer`.
"""

from tieflow_stream.events.messages import Events
from tieflow_stream.events.outbox import KINDS
from tieflow_stream.events.recorder import CROWD_SIZE, Recorder
from tieflow_stream.events.relay import Relay

__all__ = ["CROWD_SIZE", "KINDS", "Events", "Recorder", "Relay"]
