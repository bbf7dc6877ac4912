"""Where a question is worked on, so that long work neither fills memory nor holds up the quick questions."""

import time
from asyncio import CancelledError
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from anyio import CapacityLimiter, to_thread

from tieflow.client import Client
from tieflow.server.answers import Answer, refusal
from tieflow.server.changes import stamp_of
from tieflow.server.requests import Asked, Cost

Question = Callable[..., object]
"""A function of the library, which takes a client and then a request's fields."""

_WORTH_A_THREAD_S = 0.005


class Queues:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._limiters = {Cost.SOMETIMES_LONG: CapacityLimiter(8), Cost.WHOLE_STORE: CapacityLimiter(1)}
        self._remembered = lru_cache(32)(self._ask)
        self._last_was_instant = False

    async def answer(self, question: Question, asked: Asked) -> Answer:
        cost = asked.cost
        # Handing over to a thread and back costs as much as a pair, unless the store has become slow.
        if cost is Cost.INSTANT and self._last_was_instant:
            return Answer(self._ask_timed(question, asked))
        ask = {Cost.INSTANT: self._ask_timed, Cost.WHOLE_STORE: self._ask_once_per_state}.get(cost, self._ask)
        limiter = self._limiters.get(cost)
        try:
            return Answer(
                await to_thread.run_sync(ask, question, asked, limiter=limiter, abandon_on_cancel=True)
            )
        except CancelledError:
            return refusal("stopping", "the server stopped before it had the answer")

    def _ask(self, question: Question, asked: Asked, *_as_of: Any) -> object:
        return question(self._client, **asked.model_dump(exclude_none=True))

    def _ask_timed(self, question: Question, asked: Asked) -> object:
        # Only an answer shows that the store is quick: a refusal may never have reached it.
        began, self._last_was_instant = time.monotonic(), False
        answer = self._ask(question, asked)
        self._last_was_instant = time.monotonic() - began < _WORTH_A_THREAD_S
        return answer

    def _ask_once_per_state(self, question: Question, asked: Asked) -> object:
        model = self._client.models.chosen(getattr(asked, "model", None))
        return self._remembered(question, asked, stamp_of(self._client.store), model.to_json())
