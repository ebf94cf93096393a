"""What the macros and the atrace calls become in a capture, in both formats."""
import os
import re

from support.case import BUILD, ROOT, require
from support.decoders import at, decode_raw
from support.sdk import DROPPED, SdkCase

SLICES = """SELECT s.name, depth, dur = 0, thread.name AS thread FROM slice AS s
    LEFT JOIN thread_track AS t ON t.id = track_id LEFT JOIN thread USING (utid) ORDER BY s.ts"""
KINDS = [("kinds", 0, 0, "events"), ("frame 1", 1, 0, "events"), ("draw", 2, 0, "events"),
         ("tick", 3, 1, "events"), ("mix", 1, 0, "events"), ("frame 2", 2, 0, "events"),
         ("download", 0, 0, None), ("unpack", 0, 0, "net worker")]
COUNTERS = """SELECT t.name, value, thread.name AS main FROM counter
    JOIN process_counter_track AS t ON t.id = track_id JOIN process USING (upid)
    JOIN thread ON tid = pid ORDER BY ts"""
LINE = r" *.{1,15}-\d+ +\( *\d+\) \[000\] \.{4} \d+\.\d{6,9}: tracing_mark_write: .+"


class Events(SdkCase):
    def record(self, name, *words, **keywords):
        self.play("events", *words, LAGMAP_OUTPUT=name, **keywords)
        return name

    def test_both_formats_and_modes_hold_the_same(self):
        for name in ("a.pftrace", "a.txt"):
            for flight in "01":
                with self.subTest(name=name, flight=flight):
                    self.record(name, "kinds", LAGMAP_FLIGHT=flight)
                    self.assertEqual(self.query(name, SLICES), KINDS)
                    self.assertEqual(self.query(name, COUNTERS),
                                     [("gain", 0.5, "events"), ("bytes", -2**40, "events")])
                    self.assertEqual(self.query(name, "SELECT * FROM slice WHERE dur < 0"), [])
                    self.assertEqual(self.faults(name), {})

    def test_categories_and_typed_arguments(self):
        trace = self.record("a.perfetto-trace", "kinds")
        self.assertEqual(
            self.query(trace, "SELECT category FROM slice ORDER BY ts"),
            [(category,) for category in (None, "gpu", "gpu.draw", "dsp", "dsp", "render", None,
                                          "net")])
        self.assertEqual(
            self.query(trace, """SELECT key, value_type, coalesce(int_value, real_value,
                string_value) AS value FROM slice JOIN args USING (arg_set_id)
                WHERE name = 'frame 1' AND key GLOB 'debug.*' ORDER BY key"""),
            [("debug.absent", "string", "(null)"), ("debug.bool", "bool", 1),
             ("debug.double", "real", 0.25), ("debug.int", "int", -2**63),
             ("debug.string", "string", "frame 1"), ("debug.uint", "uint", 7)])

    def test_categories_choose_among_the_macros_only(self):
        for chosen, names in (("gpu", ["frame 1"]), ("gpu*", ["frame 1", "draw"]), ("gp", []),
                              (" render , dsp,", ["tick", "mix", "frame 2"])):
            trace = self.record("a.pftrace", "kinds", LAGMAP_CATEGORIES=chosen)
            self.assertEqual(self.names(trace), ["kinds", *names, "download"], chosen)

    def test_text_is_in_the_form_that_every_viewer_reads(self):
        header, *lines = (self.folder / self.record("a.txt", "kinds")).read_text().splitlines()
        self.assertEqual(header, "# tracer: nop")
        self.assertIn("TASK-PID", lines[1])
        self.assertEqual([line for line in lines[3:] if not re.fullmatch(LINE, line)], [])

    def test_packets_as_another_decoder_sees_them(self):
        require("protoc")
        packets = decode_raw(self.folder / self.record("a.pftrace", "kinds"))
        sequences = at(packets, 10)
        self.assertEqual(len(sequences), len(packets))
        self.assertGreater(min(sequences), 1)
        described, interned = set(), {0}
        for packet in packets:
            described.update(at([packet], 60, 1))
            interned.update(at([packet], 12, 2, 1))
            self.assertLessEqual(set(at([packet], 11, 11) + at([packet], 60, 5)), described)
            self.assertLessEqual(set(at([packet], 11, 10)), interned)
        self.assertEqual([len(at(packets, 60, field)) for field in (3, 8)], [1, 2])
        self.assertEqual(at(packets, 11, 23), [], "every name is interned")

    def test_marker_text(self):
        texts = ["E|1", "B|1|a|b\n", "Error: not an end", "I|1|now", "N|1|track|on track",
                 "G|1|track|async|5", "H|1|track|5", "C|1|level|4", "", "E"]
        trace = self.record("a.pftrace", "marker-texts", *texts)
        self.assertEqual(
            self.query(trace, "SELECT s.name, t.name AS track, depth, dur > 0 FROM slice AS s "
                              "JOIN track AS t ON t.id = track_id ORDER BY ts"),
            [("a|b", None, 0, 1), ("Error: not an end", None, 1, 0), ("now", None, 1, 0),
             ("on track", "track", 0, 0), ("async", "track", 0, 1)])
        self.assertEqual(self.query(trace, "SELECT value, pid FROM counter JOIN "
                                           "process_counter_track AS t ON t.id = track_id "
                                           "JOIN process USING (upid)"), [(4, 1)])

    def test_the_fuzzers_cases(self):
        cases = list(ROOT.glob("tests/fuzz/cases/capture/*"))
        self.assertTrue(cases)
        for case in cases:
            texts = os.fsdecode(case.read_bytes().replace(b"\0", b" ")).split("\n")
            self.assertEqual(self.faults(self.record("a.pftrace", "marker-texts", *texts)), {})

    def test_odd_events(self):
        trace = self.record("a.pftrace", "odd")
        self.assertEqual(self.query(trace, "SELECT name, depth, dur >= 0 FROM slice ORDER BY ts"),
                         [("é" * 511, 0, 1), ("(null)", 0, 1), ("two\nlines|x", 0, 1),
                          ("outer", 0, 1), ("inner", 1, 1)])
        self.assertEqual(self.faults(trace), {DROPPED: 2})
        trace = self.record("a.txt", "odd")
        self.assertEqual(self.names(trace), ["é" * 511, "(null)", "two lines_x", "outer", "inner"])
        self.assertEqual(self.faults(trace), {"ftrace_cpu_lost_events": 3}, "and the NaN")

    def test_slices_past_the_deepest_are_counted(self):
        trace = self.record("a.pftrace", "deep", 600)
        self.assertEqual(self.query(trace, "SELECT name, count(*), max(depth), min(dur) >= 0 "
                                           "FROM slice GROUP BY name"),
                         [("after", 1, 0, 1), ("level", 512, 511, 1)])
        self.assertEqual(self.faults(trace), {DROPPED: 2 * 88})

    def test_times_are_those_of_the_boot_clock(self):
        slack = 20_000  # for a cycle counter that the clock is not made from
        for flight in "01":
            rows = self.query(self.record("a.pftrace", "times", LAGMAP_FLIGHT=flight),
                              "SELECT ts, extract_arg(arg_set_id, 'debug.before') FROM slice")
            self.assertEqual(len(rows), 25)
            for (ts, before), (_, after) in zip(rows, rows[1:]):
                self.assertTrue(before - slack <= ts <= after + slack, (before, ts, after))

    def test_each_capture_has_only_its_own_events(self):
        self.play("events", "restarts")
        self.assertEqual(self.query("first.pftrace", "SELECT name, depth, dur < 0 FROM slice"),
                         [("first", 0, 0), ("left open", 0, 1)])
        self.assertEqual(self.names("second.pftrace"), [])
        self.assertEqual(self.names("third.pftrace"), ["third", "after the dump"])
        dump, = self.folder.glob("dump-[0-9]*.txt")
        self.assertEqual(self.names(dump), ["third"])

    def test_failed_calls_say_why_and_leave_no_file(self):
        self.play("events", "failures")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_bad_environment_is_one_line_and_the_program_runs(self):
        for env, words in (({"LAGMAP_OUTPUT": "no/folder/a"}, "no/folder/a: cannot write"),
                           ({"LAGMAP_OUTPUT": "/dev/full"}, "No space left"),
                           ({"LAGMAP_OUTPUT": "a", "LAGMAP_RING_KB": "4M"}, "RING_KB is '4M'")):
            done = self.play("events", "deep", 1, complains=True, **env)
            self.assertRegex(done.stderr, rf"\Alagmap: .*{words}.*\n\Z")

    def test_running_out_of_memory_is_a_failure_or_a_stated_loss(self):
        for name in ("stream.pftrace", "flight.txt"):
            claimed_whole = self.play("starved", name).stdout.split()
            outcomes = {bool(self.faults(path)) or len(self.names(path)) for path in claimed_whole}
            self.assertEqual(outcomes, {True, 3})

    def test_async_sections_pair_across_threads(self):
        self.record("a.pftrace", "relay", 5, LAGMAP_FLIGHT="1")
        self.assertEqual(self.query("a.pftrace", "SELECT name FROM slice WHERE dur > 0"),
                         [("download",)] * 5)

    def emulate(self, processor, *words, **env):
        triplet = {"aarch64": "aarch64-linux-gnu", "arm": "arm-linux-gnueabihf"}[processor]
        require(f"qemu-{processor}", f"{triplet}-gcc")
        self.execute(f"qemu-{processor}", "-L", f"/usr/{triplet}",
                     BUILD / processor / "with-sdk/tests/sdk/events", *words,
                     LAGMAP_OUTPUT="a.pftrace", **env)

    def test_exited_threads_leave_a_32_bit_program_its_addresses(self):
        self.emulate("arm", "relay", 70, LAGMAP_FLIGHT="1")
        self.assertEqual(self.names("a.pftrace").count("download"), 63)
        self.assertEqual(self.faults("a.pftrace"), {"traced_buf_chunks_overwritten": 7})

    def test_other_processors(self):
        for processor in ("aarch64", "arm"):
            self.emulate(processor, "kinds")
            self.assertEqual(self.names("a.pftrace"), [name for name, *_ in KINDS])
            self.assertEqual(self.faults("a.pftrace"), {})
