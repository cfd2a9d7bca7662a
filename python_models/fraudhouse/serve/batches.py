"""Hands the calls that are waiting to one thread together, so they share a score and a commit."""

import asyncio
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from fraudhouse.serve import metrics
from fraudhouse.serve.calls import Call, Reply, Responder
from fraudhouse.web.logs import log

LARGEST_BATCH = 128
_IDLE_SECONDS = 0.2
_BUSY = Reply.refusal(503, "Too many requests are waiting. This one was not recorded.")
FAILED = Reply.refusal(500, "The request failed and was not recorded. The server's log says why.")

_Waiting = tuple[Call, asyncio.Future[Reply]]


class Batches:
    """A call never waits for company: a batch is whatever came while the last one was answered.

    The event loop does none of the work, so it can still refuse calls when the disk stalls.
    """

    def __init__(self, responder: Responder, max_waiting: int) -> None:
        self._responder, self._max_waiting = responder, max_waiting
        self._waiting: SimpleQueue[_Waiting] = SimpleQueue()
        self._is_open = True
        self._worker = threading.Thread(target=self._work, name="decisions", daemon=True)
        metrics.WAITING.set_function(self._waiting.qsize)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._worker.start()

    async def stop(self) -> None:
        self._is_open = False
        await asyncio.to_thread(self._worker.join)

    async def answer(self, call: Call) -> Reply:
        if self._waiting.qsize() >= self._max_waiting:
            return _BUSY
        reply = self._loop.create_future()
        self._waiting.put((call, reply))
        return await reply

    def _work(self) -> None:
        tended = time.monotonic()
        while self._is_open:
            if batch := self._take():
                metrics.BATCH_SIZE.observe(len(batch))
                replies = self._replies([call for call, _ in batch])
                self._loop.call_soon_threadsafe(_deliver, batch, replies)
            if time.monotonic() - tended < _IDLE_SECONDS / 2:
                continue
            tended = time.monotonic()
            try:
                self._responder.tend()
            except Exception:
                log.exception("Could not follow the build and the stores.")

    def _take(self) -> list[_Waiting]:
        batch = []
        with suppress(Empty):
            batch.append(self._waiting.get(timeout=_IDLE_SECONDS))
            while len(batch) < LARGEST_BATCH:
                batch.append(self._waiting.get_nowait())
        return batch

    def _replies(self, calls: list[Call]) -> list[Reply]:
        try:
            return self._responder.answer(calls)
        except Exception:
            if len(calls) == 1:
                log.exception(f"A request to /v1/{calls[0].kind} failed.")
                return [FAILED]
        # One call that nobody foresaw must not fail those that happened to come with it.
        half = len(calls) // 2
        return self._replies(calls[:half]) + self._replies(calls[half:])


def _deliver(batch: list[_Waiting], replies: list[Reply]) -> None:
    for (_, waiting), reply in zip(batch, replies, strict=True):
        if not waiting.cancelled():
            waiting.set_result(reply)
