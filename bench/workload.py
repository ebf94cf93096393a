"""A quarter of a second on an imaginary phone, which the inputs play over and over.

The mix of switches, slices, counters and binder calls per byte follows a real trace of an app
starting, so that costs per byte are comparable with those of real traces.
"""
from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Iterator

CPUS = 8
BURSTS = 2000
BURST_NS = 125_000
# Stands for the number of the repeat, in as many digits.
REPEAT = "@@@@@@"


@dataclass(frozen=True)
class Thread:
    name: str
    tid: int
    pid: int


@dataclass(frozen=True)
class Event:
    """A kernel event. Fields are in the order of their protobuf numbers."""
    ns: int
    thread: Thread
    name: str
    fields: dict[str, int | str]


@dataclass(frozen=True)
class Burst:
    """A thread wakes, runs one section inside another, and sleeps."""
    ns: int
    cpu: int
    thread: Thread
    outer: str
    inner: str
    length_ns: int
    calls_server: bool

    def at(self, tenths: int) -> int:
        return self.ns + self.length_ns * tenths // 10


IDLE = Thread("swapper", 0, 0)
SERVER = Thread("binder:900_1", 901, 900)
APPS = {pid: f"com.example.app{pid}" for pid in range(1000, 3000, 100)}
PROCESSES = APPS | {SERVER.pid: "system_server"}
THREADS = [Thread(f"worker-{n}" if n else f"app{pid}", pid + n, pid)
           for pid in APPS for n in range(10)]
SECTIONS = ["Choreographer#doFrame {}", "inflate", "Lcom/example/feed/Item{};", "measure",
            "Lock contention on a monitor lock (owner tid: {})", "dequeueBuffer - {}",
            "ResourcesManager#getResources", "Background concurrent copying GC"]


def bursts(distinct_names: bool = False) -> list[Burst]:
    chance = random.Random(1)

    def section(serial: int) -> str:
        if distinct_names:
            return f"request {REPEAT}/{serial}"
        return chance.choice(SECTIONS).format(chance.randrange(200))

    def thread() -> Thread:
        """The first app's main thread gets a tenth of the work, so there is much to analyse."""
        return THREADS[0] if chance.random() < 0.1 else chance.choice(THREADS)

    return [Burst(n * BURST_NS, n % CPUS, thread(), section(2 * n), section(2 * n + 1),
                  chance.randrange(20_000, BURST_NS), chance.random() < 0.125)
            for n in range(BURSTS)]


def kernel_events(burst: Burst) -> Iterator[Event]:
    thread = burst.thread

    def switch(tenths: int, prev: Thread, to: Thread) -> Event:
        return Event(burst.at(tenths), prev, "sched_switch", {
            "prev_comm": prev.name, "prev_pid": prev.tid, "prev_prio": 120,
            "prev_state": int(prev != IDLE), "next_comm": to.name, "next_pid": to.tid,
            "next_prio": 120})

    def marker(tenths: int, kind: str, *rest: object) -> Event:
        text = "|".join(map(str, (kind, thread.pid, *rest)))
        return Event(burst.at(tenths), thread, "print", {"buf": text + "\n"})

    def transaction(tenths: int, sender: Thread, to: Thread) -> Iterator[Event]:
        serial = burst.at(tenths) // 1000
        yield Event(burst.at(tenths), sender, "binder_transaction", {
            "transaction": serial, "dest_node": 7, "dest_proc": to.pid, "dest_thread": to.tid,
            "reply": int(sender == SERVER), "code": 1, "flags": 16})
        yield Event(burst.at(tenths) + 1000, to, "binder_transaction_received",
                    {"transaction": serial})

    for name in ("sched_waking", "sched_wakeup"):
        yield Event(burst.at(0), IDLE, name, {"comm": thread.name, "pid": thread.tid, "prio": 120,
                                              "success": 1, "target_cpu": burst.cpu})
    yield Event(burst.at(1), IDLE, "cpu_idle", {"state": 2**32 - 1, "cpu_id": burst.cpu})
    yield switch(2, IDLE, thread)
    yield marker(3, "B", burst.outer)
    yield marker(4, "B", burst.inner)
    if burst.calls_server:
        yield from transaction(5, thread, SERVER)
        yield from transaction(6, SERVER, thread)
    yield marker(7, "E")
    yield marker(7, "C", "Heap size (KB)", burst.length_ns)
    yield marker(8, "E")
    yield switch(9, thread, IDLE)
    yield Event(burst.at(10), IDLE, "cpu_idle", {"state": 1, "cpu_id": burst.cpu})
