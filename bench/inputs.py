"""Writes the workload in each trace format, at any size.

A period is encoded once, with placeholders for the high digits of its times, and each repeat
only replaces those. That writes gigabytes in seconds.
"""
from __future__ import annotations

import gzip
import json
import struct
from pathlib import Path
from typing import BinaryIO, Callable

from tests.support.protobuf import packed, packets, varint

from .workload import (CPUS, PROCESSES, REPEAT, SERVER, THREADS, Burst, Event, bursts,
                       kernel_events)

RECORDING = Path(__file__).resolve().parents[1] / "tests/recordings/pipeline-v6.dat.gz"
BURSTS_PER_READ = 400

# A time is eight varint bytes: four for the place in the period, then four for the repeat.
PERIOD_BITS = 28
FIRST_REPEAT, ANY_REPEAT = 2**21, 2**28 - 1
EPOCH = ANY_REPEAT << PERIOD_BITS

# The field of each event in FtraceEvent, and the first of its own fields.
EVENT_NUMBERS = {"print": (3, 2), "cpu_idle": (13, 1), "sched_wakeup": (17, 1),
                 "binder_transaction": (50, 1), "binder_transaction_received": (51, 1)}


def repeat(out: BinaryIO, period: bytes, size: int) -> None:
    for n in range(max(1, round(size / len(period)))):
        out.write(period.replace(varint(ANY_REPEAT), varint(FIRST_REPEAT + n))
                  .replace(REPEAT.encode(), b"%d" % (100000 + n)))


def compact_sched(events: list[Event]) -> dict[int, object]:
    switches = [event for event in events if event.name == "sched_switch"]
    wakings = [event for event in events if event.name == "sched_waking"]
    names = sorted({str(event.fields["next_comm"]) for event in switches})

    def deltas(group: list[Event]) -> bytes:
        times = [EPOCH + event.ns for event in group]
        return packed(time - before for time, before in zip(times, [0, *times]))

    def column(group: list[Event], key: str) -> bytes:
        values = (event.fields[key] for event in group)
        return packed(names.index(value) if isinstance(value, str) else value for value in values)

    return {5: names, 1: deltas(switches), 2: column(switches, "prev_state"),
            3: column(switches, "next_pid"), 4: column(switches, "next_prio"),
            6: column(switches, "next_comm"), 7: deltas(wakings), 8: column(wakings, "pid"),
            9: column(wakings, "target_cpu"), 10: column(wakings, "prio"),
            11: column(wakings, "comm")}


def bundle(cpu: int, work: list[Burst]) -> dict[int, object]:
    def encoded(event: Event) -> dict[int, object]:
        number, first = EVENT_NUMBERS[event.name]
        return {1: EPOCH + event.ns, 2: event.thread.tid,
                number: dict(enumerate(event.fields.values(), first))}

    events = [event for burst in work if burst.cpu == cpu for event in kernel_events(burst)]
    return {1: {1: cpu, 2: [encoded(event) for event in events if event.name in EVENT_NUMBERS],
                4: compact_sched(events)}, 10: 1}


def write_protobuf(out: BinaryIO, size: int, distinct_names: bool = False) -> None:
    out.write(packets({8: FIRST_REPEAT << PERIOD_BITS, 2: {
        1: [{1: pid, 2: 1, 3: name} for pid, name in PROCESSES.items()],
        2: [{1: thread.tid, 2: thread.name, 3: thread.pid} for thread in (*THREADS, SERVER)]}}))
    work = bursts(distinct_names)
    repeat(out, packets(*(bundle(cpu, work[at:at + BURSTS_PER_READ])
                          for at in range(0, len(work), BURSTS_PER_READ)
                          for cpu in range(CPUS))), size)


def write_distinct_names(out: BinaryIO, size: int) -> None:
    write_protobuf(out, size, distinct_names=True)


def write_track_events(out: BinaryIO, size: int) -> None:
    """A sequence for each thread, flushed in turn, with interned names and an argument."""
    work = bursts()
    names = sorted({name for burst in work for name in (burst.outer, burst.inner)})
    iids = {name: iid for iid, name in enumerate(names, 1)}
    period: list[dict[int, object]] = []
    for thread in THREADS:
        own = [burst for burst in work if burst.thread == thread]
        used = sorted({name for burst in own for name in (burst.outer, burst.inner)})
        out.write(packets({
            10: thread.tid, 13: 1, 59: {11: {11: thread.tid}},
            60: {1: thread.tid, 4: {1: thread.pid, 2: thread.tid, 5: thread.name}},
            12: {1: {1: 1, 2: "app"}, 2: [{1: iids[name], 2: name} for name in used],
                 3: {1: 1, 2: "size"}}}))
        for burst in own:
            events = {3: {9: 1, 3: 1, 10: iids[burst.outer], 4: {1: 1, 4: burst.length_ns}},
                      4: {9: 1, 3: 1, 10: iids[burst.inner]}, 7: {9: 2}, 8: {9: 2}}
            period += [{8: EPOCH + burst.at(tenths), 10: thread.tid, 13: 2, 11: event}
                       for tenths, event in events.items()]
    repeat(out, packets(*period), size)


def text_line(cpu: int, event: Event) -> str:
    body = " ".join(f"{key}={value}" for key, value in event.fields.items())
    if event.name == "sched_switch":
        body = body.replace("state=0", "state=R ==>").replace("state=1", "state=S ==>")
    elif event.name == "binder_transaction":
        body = body.replace("code=1 flags=16", "flags=0x10 code=0x1")
    what = f"{event.name}: {body}\n"
    if event.name == "print":
        what = f"tracing_mark_write: {event.fields['buf']}"
    thread = event.thread
    return (f"{thread.name if thread.tid else '<idle>':>16}-{thread.tid:<7} "
            f"({thread.pid or '-------':>7}) [{cpu:03}] d..2. "
            f"{REPEAT}.{event.ns // 1000:06}: {what}")


def write_text(out: BinaryIO, size: int) -> None:
    out.write(b"# tracer: nop\n#\n")
    lines = (text_line(burst.cpu, event) for burst in bursts() for event in kernel_events(burst))
    repeat(out, "".join(lines).encode(), size)


def write_json(out: BinaryIO, size: int) -> None:
    def complete(burst: Burst, name: str, begin: int, end: int, args: str) -> str:
        length = (burst.at(end) - burst.at(begin)) // 1000
        return (f',\n{{"pid":{burst.thread.pid},"tid":{burst.thread.tid},'
                f'"ts":{REPEAT}{burst.at(begin) // 1000:06},"ph":"X","cat":"toplevel",'
                f'"name":"{name}","args":{{{args}}},"dur":{length},"tdur":{length},'
                f'"tts":{burst.ns // 1000}}}')

    names = [{"pid": thread.pid, "tid": thread.tid, "ph": "M", "name": "thread_name",
              "args": {"name": thread.name}} for thread in THREADS]
    out.write(b'{"traceEvents":' + json.dumps(names).encode()[:-1])
    repeat(out, "".join(complete(burst, burst.inner, 4, 7, "") +
                        complete(burst, burst.outer, 3, 8, f'"size":{burst.length_ns}')
                        for burst in bursts()).encode(), size)
    out.write(b"]}\n")


def write_trace_dat(out: BinaryIO, size: int) -> None:
    """Repeats the ring-buffer pages of a real recording, each of which begins with its time."""
    page_size, period_ns, cpus = 4096, 2 * 10**9, 2
    recording = gzip.decompress(RECORDING.read_bytes())
    table = recording.index(b"flyrecord\0") + len(b"flyrecord\0")
    extents = list(struct.iter_unpack("<QQ", recording[table:table + 16 * cpus]))
    repeats = max(1, size // sum(length for _, length in extents))

    header = bytearray(recording[:extents[0][0]])
    offset = len(header)
    for cpu, (_, length) in enumerate(extents):
        struct.pack_into("<QQ", header, table + 16 * cpu, offset, length * repeats)
        offset += length * repeats
    out.write(header)
    for start, length in extents:
        for n in range(repeats):
            for page in range(start, start + length, page_size):
                time, = struct.unpack_from("<Q", recording, page)
                out.write(struct.pack("<Q", time + n * period_ns) +
                          recording[page + 8:page + page_size])


WRITERS: dict[str, Callable[[BinaryIO, int], None]] = {
    "protobuf": write_protobuf, "track-events": write_track_events,
    "distinct-names": write_distinct_names, "text": write_text, "json": write_json,
    "trace-dat": write_trace_dat}


def generate(folder: Path, kind: str, megabytes: float) -> Path:
    path = folder / f"{kind}-{megabytes:g}MB"
    if not path.exists():
        partial = path.with_name(path.name + ".partial")
        with partial.open("wb") as out:
            WRITERS[kind](out, int(megabytes * 1e6))
        partial.rename(path)
    return path
