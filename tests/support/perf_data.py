"""Builds a perf.data by perf.data-file-format.txt, with none of lagmap's code."""
import struct

KERNEL, USER = 2**64 - 128, 2**64 - 512  # the marks in a call chain
# IDENTIFIER, IP, TID, TIME, CPU, PERIOD and CALLCHAIN
FIELDS, RAW = 1 << 16 | 1 | 2 | 4 | 128 | 256 | 32, 1024


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class PerfData:
    """An event's id is its position plus one. Those with a group are tracepoints."""

    def __init__(self, *events):
        self.events, self.records, self.features = events or ("cpu-clock",), [], {}

    def told(self, kind, body, ts=0, tid=0, misc=0):
        trailer = struct.pack("<iiQQQ", tid, tid, ts, 0, 1)
        self.records.append(record(kind, padded(body) + trailer, misc))
        return self

    def comm(self, pid, tid, name, ts=0, is_exec=False):
        return self.told(3, struct.pack("<ii", pid, tid) + name.encode() + b"\0", ts,
                         misc=is_exec << 13)

    def fork(self, ts, parent, pid):
        return self.told(7, struct.pack("<iiiiQ", pid, parent, pid, parent, ts), ts)

    def mmap(self, pid, start, size, offset, path, ts=0):
        return self.told(1, struct.pack("<iiQQQ", pid, pid, start, size, offset) +
                         path.encode() + b"\0", ts, misc=1 if pid < 0 else 2)

    def build_id(self, path, digits):
        body = struct.pack("<i24s", -1, bytes.fromhex(digits)) + padded(path.encode() + b"\0")
        self.features[2] = self.features.get(2, b"") + record(0, body)
        return self

    def sample(self, ts, tid, *chain, event=0, period=1000000, raw=None):
        ip = next((address for address in chain if address < USER), 0)
        body = struct.pack(f"<QQiiQQQQ{len(chain)}Q", event + 1, ip, tid, tid, ts, 0, period,
                           len(chain), *chain)
        if raw is not None:
            body += padded(struct.pack("<I", len(raw) + (-4 - len(raw)) % 8) + raw)
        self.records.append(record(9, body, 1 if chain[:1] == (KERNEL,) else 2))
        return self

    def attr(self, name):
        is_tracepoint = ":" in name
        return struct.pack("<IIQQQQQ", 1 + is_tracepoint, 96, 3 * (name == "cs"), 1,
                           FIELDS | RAW * is_tracepoint,
                           0, 1 << 18).ljust(96, b"\0")

    def all_features(self):
        names = struct.pack("<II", len(self.events), 0) + b"".join(
            struct.pack("<II64s", 0, 64, name.encode()) for name in self.events)
        return sorted((self.features | {12: names}).items())

    def piped(self):
        attrs = [record(64, self.attr(name) + struct.pack("<Q", number))
                 for number, name in enumerate(self.events, 1)]
        features = [record(80, struct.pack("<Q", number) + padded(data))
                    for number, data in self.all_features()]
        return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(attrs + features + self.records)

    def __bytes__(self):
        count, data, features = len(self.events), b"".join(self.records), self.all_features()
        ids = struct.pack(f"<{count}Q", *range(1, count + 1))
        attrs = b"".join(self.attr(name) + struct.pack("<QQ", 104 + 8 * i, 8)
                         for i, name in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        at, table = start + len(data) + 16 * len(features), b""
        for _, feature in features:
            table += struct.pack("<QQ", at, len(feature))
            at += len(feature)
        header = b"PERFILE2" + struct.pack("<8Q", 104, 112, 104 + len(ids), len(attrs), start,
                                           len(data), 0, 0)
        flags = sum(1 << number for number, _ in features).to_bytes(32, "little")
        return header + flags + ids + attrs + data + table + b"".join(d for _, d in features)
