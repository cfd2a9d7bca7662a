import asyncio
import threading
import time

import pytest

from fraudhouse.load.keys import KEY_FILE
from fraudhouse.load.requests import RequestReader
from fraudhouse.serve.batches import Batches
from fraudhouse.serve.calls import Call, Reply
from fraudhouse.serve.now import Now
from fraudhouse.serve.openapi import describe
from fraudhouse.settings import parse_settings
from fraudhouse.settings.sources import DAY
from tests.load.reading import KEY, ROLES


@pytest.mark.parametrize(
    "form",
    [
        {"time_format": "day_first", "transactions": {"decimal_mark": ","}},
        {"time_format": "month_first", "time": ["day", "clock"]},
        {"time_format": "%d%m%Y %H.%M"},
        {"time_format": "%Y%m%d %H%M%S", "time": ["day", "clock"]},
        *({"time_unit": x} for x in ("seconds", "milliseconds", "hours", "days", "order", "excel")),
    ],
)
def test_the_example_payment_is_readable_however_times_are_written(tmp_path, form):
    (tmp_path / KEY_FILE).write_text(KEY)
    settings = parse_settings(ROLES | form)
    reader = RequestReader(settings, tmp_path, None)
    operation = describe(settings, reader.columns)["paths"]["/v1/decisions"]["post"]
    fields = operation["requestBody"]["content"]["application/json"]["schema"]["properties"]
    [payment] = reader.read([{name: field["examples"][0] for name, field in fields.items()}])
    assert time.gmtime(payment["occurred_second"])[:3] == (2026, 3, 1)
    assert payment["amount"] == 12.5


def test_now_follows_the_payments_but_no_wild_time():
    now = Now(1000)
    for second in (2000, 1500, 400 * DAY, 2100, *[500 * DAY] * 5, 2200, 600 * DAY):
        now.note(second)
    assert now.second == 2200

    for second in range(30 * DAY, 30 * DAY + 5):
        now.note(second)
    assert now.second == 30 * DAY + 4


def test_now_is_never_ahead_of_the_clock():
    now = Now(int(time.time()) - 60)
    now.note(int(time.time()) + 3600)
    assert time.time() - 60 < now.second <= time.time()


class Echo:
    def __init__(self):
        self.sizes, self.entered, self.gate = [], threading.Event(), threading.Event()

    def answer(self, calls):
        self.sizes.append(len(calls))
        self.entered.set()
        self.gate.wait()
        return [Reply(200, b"%d" % int(call.body)) for call in calls]

    def tend(self):
        pass


def test_waiting_calls_share_a_batch_and_one_that_breaks_fails_alone():
    echo = Echo()

    async def run():
        batches = Batches(echo, max_waiting=4)
        batches.start()

        def call(body):
            return asyncio.ensure_future(batches.answer(Call("decisions", body, "test")))

        first = call(b"0")
        await asyncio.to_thread(echo.entered.wait)
        waiting = [call(body) for body in (b"1", b"2", b"broken", b"4")]
        assert (await call(b"5")).status == 503
        echo.gate.set()
        replies = await asyncio.gather(first, *waiting)
        await batches.stop()
        return replies

    replies = asyncio.run(run())
    assert echo.sizes[:2] == [1, 4]
    assert [r.body if r.status == 200 else r.status for r in replies] == [
        b"0",
        b"1",
        b"2",
        500,
        b"4",
    ]
