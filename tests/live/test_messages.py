"""What a message may look like, and where it goes when it cannot be read."""

import base64
import json

import pytest

from events.listener import validator
from live.rig import START_S, checkins, message
from tieflow_state.errors import BadInput
from tieflow_stream.live.fields import Fields
from tieflow_stream.live.messages import Decoder, encode
from tieflow_stream.reading import ReadOptions

GOOD = b'{"user":"ann","place":"cafe","time":1700000000}'
BAD = {
    b'{"user": "ann", "place"': "truncated",
    b"not json": "malformed",
    b"": "empty",
    b"[1, 2, 3]": "Expected `object`",
    b"null": "Expected `object`",
    b"\x00\x00\x00\x00\x01avro": "binary",
    b'{"user":"\xff\xfe","place":"cafe","time":1700000000}': "UTF-8",
    b'{"user":["ann"],"place":"cafe","time":1700000000}': "$.user",
    b'{"user":true,"place":"cafe","time":1700000000}': "$.user",
    b'{"user":"ann","place":{"id":1},"time":1700000000}': "$.place",
    b'{"user":" ","place":"cafe","time":1700000000}': "user is missing",
    b'{"user":"ann","time":1700000000}': "place is missing",
    b'{"user":"ann","place":"cafe"}': "time is missing",
    b'{"user":"ann","place":"cafe","time":"soon"}': "soon",
    b'{"user":"ann","place":"cafe","time":1e999}': "range",
    b'{"user":"ann","place":"cafe","time":%d}' % 10**30: "",
    b'{"user":"%s","place":"cafe","time":1700000000}' % (b"x" * 2000): "longer than",
    GOOD[:-1] + b',"extra":' + b"[" * 200_000 + b"]" * 200_000 + b"}": "nested too deeply",
    GOOD[:-1] + b',"extra":"' + b"x" * 3_000_000 + b'"}': "the limit is",
}


def decoded(values, *fields, **options):
    table, causes = Decoder(Fields(fields), ReadOptions(**options)).checkins(values)
    return [
        {name: cell for name, cell in row.items() if cell is not None} for row in table.to_pylist()
    ], causes


def test_bad_messages_between_good_ones_become_dead_letters_and_the_worker_carries_on(rig):
    worker, rows = rig.worker(), checkins(50 * len(BAD), seed=1)
    sent = []
    for number, bad in enumerate(BAD):
        sent += [bad, *map(message, rows[50 * number : 50 * number + 50])]
    rig.send_raw([(None, value) for value in sent], partition=2)
    rig.expected += rows
    rig.assert_exact()

    letters = {letter["offset"]: letter for letter in rig.read(f"{rig.topic}.dead-letters")}
    assert sorted(letters) == list(range(0, len(sent), 51))
    for offset, letter in letters.items():
        validator("dead-letter", 1).validate(letter)
        kept = letter["value"].encode() if "value" in letter else base64.b64decode(letter["value_base64"])
        assert (letter["topic"], letter["partition"], letter["size"]) == (rig.topic, 2, len(sent[offset]))
        assert kept == sent[offset][:65536]
        assert BAD[sent[offset]] in letter["cause"]
    worker.wait_for(lambda: worker.metric("tieflow_dead_letters_total") >= len(BAD), "them to be counted")
    worker.stop()


@pytest.mark.parametrize(
    "value",
    [
        b'{"user":"7","place":"cafe","time":"2023-11-14T22:13:20Z"}',
        b'{"user":7,"place":" cafe ","time":"2023-11-14T23:13:20+01:00"}',
        b'{"user":7.0,"place":"cafe","time":1700000000,"extra":{"a":[1]}}',
        b'{"user":"7","place":"cafe","time":1700000000000,"lat":null,"category":null}',
        b'{"user":"7","place":"cafe","time":1700000000.0}',
        b'\xef\xbb\xbf{"time":"1700000000", "place":"cafe", "user":"7"}\n',
    ],
)
def test_every_spelling_gives_the_same_checkin_alone_and_among_others(value):
    expected, _ = decoded([message(("7", "cafe", START_S))])
    validator("checkin", 1).validate(json.loads(value))
    assert decoded([value]) == (expected, {})
    others = [b'{"user":1.5,"place":2,"time":"2024-01-31 10:00","lat":"1.5","lon":2}', None, b"{"]
    rows, causes = decoded([*others, value])
    assert (rows[1:], list(causes)) == (expected, [2])


@pytest.mark.parametrize(
    "value", [value for value, cause in BAD.items() if "missing" in cause or "$" in cause]
)
def test_the_schema_refuses_what_the_worker_refuses(value):
    assert not validator("checkin", 1).is_valid(json.loads(value))
    assert decoded([value])[0] == []


def test_what_feed_writes_follows_the_schema_and_reads_back_the_same():
    given = [
        b'{"user":"Zo\\u00eb \\"Z\\"","place":"caf\xc3\xa9","time":1700000000.123,"category":"Caf\xc3\xa9"}',
        b'{"user":"007","time":"1969-07-20T20:17:40Z","lat":-33.865143,"lon":151.2099}',
    ]
    written = encode(Decoder(Fields(), ReadOptions()).checkins(given)[0])
    for value in written:
        validator("checkin", 1).validate(json.loads(value))
    assert len(written) == 2
    assert decoded(written) == decoded(given)


def test_fields_are_found_inside_objects_and_arrays():
    value = b'{"payload":{"uid":7,"a.b":"cafe"},"point":[-74.0,40.7],"at":"14/11/2023 23:13"}'
    fields = "user=payload.uid", r"place=payload.a\.b", "lon=point.0", "lat=point.1", "time=at"
    rows, causes = decoded(
        [value, b'{"payload":null}'], *fields, time_format="%d/%m/%Y %H:%M", timezone="CET"
    )
    assert rows == decoded([b'{"user":7,"place":"cafe","time":1699999980,"lat":40.7,"lon":-74}'])[0]
    assert causes == {1: "user is missing"}


@pytest.mark.parametrize("fields", [["who=uid"], ["user"], ["user=a..b"], ["user=a", "place=a.b"]])
def test_a_field_that_makes_no_sense_is_refused(fields):
    with pytest.raises(BadInput, match="--field"):
        Fields(fields)
