"""Consumers that parse each JSON message and do nothing with it. Prints messages per second.

usage: python live_peers.py {faust,quix} HOST:PORT TOPIC COUNT SCRATCH_FOLDER

Each runs with its default settings, and is timed from its first message to its COUNTth.
"""

import os
import sys
import time


def counter(count):
    seen, began = 0, 0.0

    def on_message(_):
        nonlocal seen, began
        seen += 1
        if seen == 1:
            began = time.perf_counter()
        elif seen == count:
            print(count / (time.perf_counter() - began), file=sys.__stdout__, flush=True)
            os._exit(0)

    return on_message


def run_faust(address, topic, on_message):
    import faust

    app = faust.App(f"faust-{time.time_ns()}", broker=f"kafka://{address}", web_enabled=False)

    @app.agent(app.topic(topic, key_serializer="raw"))
    async def nothing(messages):
        async for message in messages:
            on_message(message)

    sys.argv[1:] = ["worker"]
    app.main()


def run_quix(address, topic, on_message):
    from quixstreams import Application

    app = Application(address, consumer_group=f"quix-{time.time_ns()}", auto_offset_reset="earliest")
    app.dataframe(app.topic(topic, value_deserializer="json")).update(on_message)
    app.run()


if __name__ == "__main__":
    peer, address, topic, count, scratch = sys.argv[1:]
    os.chdir(scratch)
    {"faust": run_faust, "quix": run_quix}[peer](address, topic, counter(int(count)))
