"""Admitting work by its cost. Jobs of like length share a lane, so a long one never holds up a short one."""

import collections
import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from harsanyi.errors import DeadlineError, LimitError, OverloadedError
from harsanyi_server.engine.costs import Cost
from harsanyi_server.engine.workers import cores

MAX_WAITING, MAX_STREAMS = 256, 64
MAX_ROWS_IN_FLIGHT = 1 << 32
# For each lane: its longest job in seconds, and its queue as a multiple of the first lane's.
_LANES = ((0.05, 1), (2.0, 15), (math.inf, 1800))
# Estimates are rough, so only a deadline that is clearly too near is refused.
_DOUBT = 0.6
_POLL_SECONDS = 0.05


@dataclass(eq=False)
class _Ticket:
    cost: Cost
    called: threading.Event | None = None


@dataclass
class _Lane:
    longest: float
    most_seconds: float
    free: int
    waiting: collections.deque[_Ticket] = field(default_factory=collections.deque)
    seconds: float = 0.0  # of the waiting jobs


class Admission:
    def __init__(self, queue_seconds: float, memory: int) -> None:
        slots = (cores(), max(cores() // 2, 2), 2)
        self._lanes = [
            _Lane(longest, share * queue_seconds, n)
            for (longest, share), n in zip(_LANES, slots, strict=True)
        ]
        self._memory, self._lock = memory, threading.Lock()
        self._streams = threading.Semaphore(MAX_STREAMS)
        self.running = self.waiting = self.rows = self.bytes = 0

    @contextlib.contextmanager
    def stream(self) -> Iterator[None]:
        """A stream holds a thread even while it is idle."""
        if not self._streams.acquire(blocking=False):
            raise OverloadedError(f"The server has {MAX_STREAMS} open streams, its limit. Retry shortly.")
        try:
            yield
        finally:
            self._streams.release()

    @contextlib.contextmanager
    def turn(
        self, cost: Cost, seconds_left: float, check: Callable[[], None], patient: bool = False
    ) -> Iterator[None]:
        """Wait until the job may run. `check` raises if its caller has gone.

        The row of a stream is `patient`: it waits however long the queue is, which slows its sender.
        """
        if cost.bytes > self._memory:
            raise LimitError(
                f"The request needs about {cost.bytes >> 20:,} MB, "
                f"past the server's --memory of {self._memory >> 20:,} MB."
            )
        lane, ticket = next(lane for lane in self._lanes if cost.seconds <= lane.longest), _Ticket(cost)
        with self._lock:
            self._enter(lane, ticket, seconds_left, patient)
        try:
            while ticket.called and not ticket.called.wait(_POLL_SECONDS):
                check()
            yield
        finally:
            with self._lock:
                self._leave(lane, ticket)

    def _enter(self, lane: _Lane, ticket: _Ticket, seconds_left: float, patient: bool) -> None:
        cost, at_once = ticket.cost, not lane.waiting and self._fits(lane, ticket)
        if _DOUBT * cost.least_seconds > seconds_left:
            raise DeadlineError(
                f"The work would take about {cost.least_seconds:.3g} s, and the deadline is in {seconds_left:.3g} s. "
                "Allow more time, or fewer evaluations."
            )
        full = lane.seconds >= lane.most_seconds or self.waiting >= MAX_WAITING * (
            1 if lane is self._lanes[0] else 0.5
        )
        late = _DOUBT * (lane.seconds + cost.least_seconds) > seconds_left
        crowded = self.rows > 0 and self.rows + cost.rows > MAX_ROWS_IN_FLIGHT and lane is not self._lanes[0]
        if not patient and (crowded or (not at_once and (full or late))):
            error = OverloadedError(
                f"The server is overloaded: {len(lane.waiting)} calls of this size wait, "
                f"for about {lane.seconds:.2g} s, "
                f"and {self.rows:,} of at most {MAX_ROWS_IN_FLIGHT:,} rows are in flight. Retry later."
            )
            error.retry_after = min(max(lane.seconds / 2, 0.05), 30)
            raise error
        self.rows += cost.rows
        if at_once:
            self._start(lane, ticket)
        else:
            ticket.called = threading.Event()
            lane.waiting.append(ticket)
            self._count_waiting(lane, ticket, 1)

    def _leave(self, lane: _Lane, ticket: _Ticket) -> None:
        self.rows -= ticket.cost.rows
        if ticket.called and not ticket.called.is_set():
            lane.waiting.remove(ticket)
            self._count_waiting(lane, ticket, -1)
        else:
            lane.free += 1
            self.running -= 1
            self.bytes -= ticket.cost.bytes
        for other in self._lanes:
            while other.waiting and self._fits(other, other.waiting[0]):
                called = other.waiting.popleft()
                self._count_waiting(other, called, -1)
                self._start(other, called)

    def _fits(self, lane: _Lane, ticket: _Ticket) -> bool:
        # Short jobs are small, and must not wait for a long one's memory.
        return lane.free > 0 and (lane is self._lanes[0] or self.bytes + ticket.cost.bytes <= self._memory)

    def _start(self, lane: _Lane, ticket: _Ticket) -> None:
        lane.free, self.running, self.bytes = lane.free - 1, self.running + 1, self.bytes + ticket.cost.bytes
        if ticket.called:
            ticket.called.set()

    def _count_waiting(self, lane: _Lane, ticket: _Ticket, sign: int) -> None:
        self.waiting += sign
        lane.seconds = lane.seconds + sign * ticket.cost.seconds if lane.waiting else 0.0
