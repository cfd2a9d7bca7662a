"""Sends HTTP requests at a fixed rate, whether or not the earlier ones have been answered.

A request's time counts from when it was due, so a server that falls behind is charged for the
queue. This shares two cores with the server, so it does no more than write and read sockets.
"""

import math
import re
import select
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

#: `select` keeps time to the microsecond, where `epoll` rounds up to 1 ms, but ends at 1,024 files.
CONNECTIONS = 512
_LENGTH = re.compile(rb"content-length: (\d+)\r\n(?:.+\r\n)*\r\n")


@dataclass(frozen=True)
class Timings:
    #: For each request, in the order sent. Infinite where the answer was not a 200.
    milliseconds: np.ndarray
    seconds: float

    def percentile(self, share: float) -> float:
        return float(np.percentile(self.milliseconds, share, method="higher"))

    @property
    def failures(self) -> int:
        return int(np.isinf(self.milliseconds).sum())


def send(
    port: int,
    token: str,
    bodies: Iterator[bytes],
    count: int,
    rate: float = math.inf,
    connections: int = CONNECTIONS,
) -> Timings:
    """Without a rate, each connection sends again as soon as it is answered."""
    head = (
        "POST /v1/decisions HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
        f"authorization: Bearer {token}\r\ncontent-length: %d\r\n\r\n%b"
    ).encode()
    idle: list[socket.socket] = []
    busy: dict[socket.socket, tuple[int, float, bytearray]] = {}
    milliseconds = np.full(count, np.inf)
    sent, started = 0, time.perf_counter()

    def until_due(number: int) -> float:
        return started + number / rate - time.perf_counter()

    while sent < count or busy:
        while sent < count and len(busy) < connections and until_due(sent) <= 0:
            connection = _still_open(idle) or socket.create_connection(("127.0.0.1", port))
            body = next(bodies)
            connection.sendall(head % (len(body), body))
            due = time.perf_counter() + (until_due(sent) if rate < math.inf else 0)
            busy[connection] = (sent, due, bytearray())
            sent += 1
        can_send = sent < count and len(busy) < connections
        wait = max(0, until_due(sent)) if can_send else None
        for connection in select.select(busy, [], [], wait)[0]:
            number, due, answer = busy[connection]
            if not (part := connection.recv(65536)):
                raise ConnectionError("The server closed a connection without an answer.")
            answer += part
            if (found := _LENGTH.search(answer)) and len(answer) >= found.end() + int(found[1]):
                if answer.startswith(b"HTTP/1.1 200"):
                    milliseconds[number] = 1000 * (time.perf_counter() - due)
                del busy[connection]
                idle.append(connection)
    seconds = time.perf_counter() - started
    for connection in idle:
        connection.close()
    return Timings(milliseconds, seconds)


def _still_open(idle: list[socket.socket]) -> socket.socket | None:
    """In a long run, the server closes the connections that only a burst needed."""
    while idle:
        connection = idle.pop()
        if not select.select([connection], [], [], 0)[0]:
            return connection
        connection.close()
    return None
