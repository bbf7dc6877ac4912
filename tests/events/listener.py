"""A consumer of events, which checks each against its schema."""

import json
from datetime import datetime
from functools import cache
from importlib.resources import files

from jsonschema import Draft202012Validator

from tieflow_stream.events import Recorder

BOTH = {"cooccurrences": "met", "doublets": "followed"}


def emitting(client, destinations=BOTH, **options):
    return client.writer(observer=Recorder(client.store, destinations, **options))


@cache
def validator(name, version):
    schema = json.loads((files("tieflow_stream") / "schemas" / f"{name}.v{version}.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def ms(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


class Listener:
    def __init__(self):
        self.keys, self.values = [], []
        self.crowds = {kind: set() for kind in BOTH}
        self._seen = {(kind, change): set() for kind in BOTH for change in ("added", "retracted")}

    def __call__(self, events):
        self.keys += events.keys
        self.hear(events.values)

    def hear(self, values):
        self.values += values
        for event in map(json.loads, values):
            validator(event["type"], event["version"]).validate(event)
            if event["type"] == "crowd":
                self.crowds[event["of"]].add((event["user"], event["place"], ms(event["time"])))
                continue
            u, v = ("leader", "follower") if event["type"] == "doublet" else ("a", "b")
            ends = event[u], event[v], event["place"], ms(event[f"{u}_time"]), ms(event[f"{v}_time"])
            self._seen[event["type"] + "s", event["change"]].add(ends)

    def net(self, kind):
        return self._seen[kind, "added"] - self._seen[kind, "retracted"]

    def assert_adds_up_to(self, reference):
        assert self.net("doublets") == reference.doublets
        assert self.net("cooccurrences") == reference.cooccurrences
