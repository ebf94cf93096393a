"""Seeded properties: a converted trace reads back the same, and a cut is the original clipped."""
import random

from support.case import Case
from support.random_traces import chrome_json, kernel_protobuf, kernel_text
from support.snapshot import (assert_is_conversion, assert_is_cut, assert_same, clipped, coarse,
                              snapshot)

MAKERS = (kernel_text, kernel_protobuf, chrome_json)
SEEDS = range(3)


class RoundTrips(Case):
    def each_trace(self):
        for make in MAKERS:
            for seed in SEEDS:
                original = snapshot(self, self.write("original", make(seed)))
                self.assertGreater(len(original["slices"]), 10)
                yield make, seed, original

    def read_back(self, make, path):
        """Only the text has ties between CPUs, which a Perfetto trace may part by nanoseconds."""
        tables = snapshot(self, path)
        return coarse(tables) if make is kernel_text else tables

    def test_each_format_reads_back_the_same(self):
        for make, seed, original in self.each_trace():
            for to in ("perfetto", "systrace", "json"):
                with self.subTest(make=make.__name__, seed=seed, to=to):
                    self.lagmap("convert", "original", "-o", "converted", "--to", to)
                    assert_is_conversion(self, original, self.read_back(make, "converted"), to)

    def test_a_cut_is_the_original_clipped(self):
        for make, seed, whole in self.each_trace():
            chance, first = random.Random(seed), whole["bounds"][0].start_ts
            times = sorted({row.ts for row in whole["slices"]} - {first})
            # Edges right on an event, and between two.
            for shift in (0, 0, 1000):
                start, end = (ts + shift for ts in sorted(chance.sample(times, 2)))
                with self.subTest(make=make.__name__, seed=seed, start=start, end=end):
                    self.lagmap("cut", "original", "-o", "cut", "--from", f"{start - first}ns",
                                "--to", f"{end - first}ns")
                    assert_is_cut(self, whole, self.read_back(make, "cut"), start, end)

    def test_a_process_keeps_its_slices_without_those_it_talks_to(self):
        for seed in SEEDS:
            whole = snapshot(self, self.write("original", kernel_protobuf(seed)))
            start = whole["bounds"][0].start_ts + 400000
            for glob, pid in (("*shop", 10), ("/bin/server", 20)):
                with self.subTest(seed=seed, process=glob):
                    self.lagmap("cut", "original", "-o", "cut", "--from", "400us", "--to", "1ms",
                                "--process", glob)
                    cut = snapshot(self, "cut")
                    own = {row.tid for row in whole["threads"] if row.pid == pid}
                    slices = [row for row in whole["slices"] if row.tid in own or row.pid == pid]
                    expected = clipped(slices, start, start + 600000)
                    assert_same(self, (row[:-1] for row in expected),
                                (row[:-1] for row in cut["slices"]), "all but the category")
                    self.assertLessEqual({row.pid for row in cut["counters"]}, {pid, None})
