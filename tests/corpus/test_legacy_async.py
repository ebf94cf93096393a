"""Chrome's global async slices, for which Perfetto's rows are no reference: docs/perfetto.md."""
import gzip
import os
import unittest
from collections import Counter, defaultdict
from pathlib import Path

from support.case import ROOT, Case
from support.decoders import fields

TRACE = Path(os.environ.get("SHARED", ROOT.parent / "shared")) / "corpus/proto/chrome.pftrace"
INCREMENTAL_CLOCK = 64


def entries(data, number):
    return [dict(fields(value)) for found, value in fields(data) if found == number]


def async_events():
    """(microseconds, phase, name, id) of each event with a global id. Chrome writes times as
    deltas on one clock per sequence, or whole on another that reads the same."""
    now, names = {}, defaultdict(dict)
    for packet in entries(gzip.decompress(TRACE.read_bytes()), 1):
        sequence = packet[10]
        for clock in entries(packet.get(6, b""), 1):
            if clock[1] == INCREMENTAL_CLOCK:
                now[sequence] = clock[2]
        names[sequence] |= {name[1]: name[2].decode() for name in entries(packet.get(12, b""), 2)}
        if sequence in now and 8 in packet and 58 not in packet:
            now[sequence] += packet[8]
        event = dict(fields(packet.get(11, b"")))
        legacy = dict(fields(event.get(6, b"")))
        if chr(legacy.get(2, 0)) in "SFTben" and 6 in legacy:
            time = packet[8] if 58 in packet else now[sequence]
            yield time, chr(legacy[2]), names[sequence].get(event.get(10)), legacy[6]


@unittest.skipUnless(TRACE.exists(), "needs the corpus")
class LegacyAsync(Case):
    def test_each_end_closes_the_begin_with_its_id(self):
        begun, expected = defaultdict(list), Counter()
        for time, phase, name, number in sorted(async_events(), key=lambda event: event[0]):
            if phase in "Sb":
                begun[number].append((name, time))
            elif phase in "Tn":
                expected[name, 0] += 1
            elif begun[number]:
                name, start = begun[number].pop()
                expected[name, (time - start) * 1000] += 1
        expected.update((name, -1) for unfinished in begun.values() for name, _ in unfinished)

        sql = """SELECT s.name, s.dur FROM slice s JOIN track k ON k.id = s.track_id
                 WHERE k.type = 'legacy_async_global_slice'"""
        self.assertGreater(expected.total(), 500)
        self.assertEqual(Counter(self.rows(TRACE, sql)), expected)
