"""What convert writes, as other parsers see it, and what it tells the user."""
import itertools
import json
import re
import struct

from support.case import Case
from support.decoders import at, decode_raw
from support.protobuf import bundle, packed, packets
from support.random_traces import chrome_json, kernel_protobuf, kernel_text
from support.snapshot import assert_is_conversion, snapshot
from support.systrace import IDLE, Systrace, Thread

MAIN, WORKER = Thread("com.shop", 400, 400), Thread("xml worker", 412, 400)
FORMATS = ("perfetto", "systrace", "json")
# The lines that both Perfetto and Catapult accept.
LINE = re.compile(r" +\S.*-\d+ +\((?: *\d+|-----)\) \[\d{3}\] [dX.][N.][Hhs.][0-9a-f.] "
                  r"\d+\.\d{6}: \w+:.*")


def small_trace():
    trace = Systrace().waking(1, MAIN, WORKER).run(2, 3, WORKER, "D", cpu=1)
    trace.event(6, MAIN, "sched_blocked_reason", "pid=412 iowait=1 caller=wait_on_page")
    return trace.slice(3, 1, WORKER, "load").counter(4, MAIN, "heap", 12)


def long_trace():
    """Several runs of slices for the workers, and several buffers for the thread that writes."""
    return json.dumps([{"ph": "X", "ts": 10 * n, "dur": 5, "pid": 1, "tid": 1 + n % 3,
                        "name": f"step {n}", "args": {"n": n}} for n in range(13000)]).encode()


class Converting(Case):
    def convert(self, trace, to, *flags):
        self.done = self.lagmap("convert", self.write("in", trace), "-o", "out", "--to", to, *flags)
        return self.folder / "out"

    def assert_survives(self, trace, *formats):
        original = snapshot(self, self.write("in", trace))
        for to in formats:
            with self.subTest(to=to):
                assert_is_conversion(self, original, snapshot(self, self.convert(trace, to)), to)
        return original


def clocks(*readings, primary=None):
    return {6: {1: [{1: clock, 2: ns} for clock, ns in readings],
                **({2: primary} if primary else {})}}


class Machine(Converting):
    TRACKS = """SELECT k.type, k.name, unit, description, cpu, pid,
            (SELECT group_concat(key || display_value) FROM args
             WHERE arg_set_id IN (k.dimension_arg_set_id, k.source_arg_set_id)),
            c.ts, value, extract_arg(c.arg_set_id, 'packet_ts')
        FROM _track k LEFT JOIN process USING (upid) LEFT JOIN counter c ON track_id = k.id
        WHERE is_counter ORDER BY 1, 2, 7, c.ts"""
    CLOCKS = "SELECT ts, clock_id, clock_value, snapshot_id FROM clock_snapshot"

    def assert_keeps(self, trace, *queries):
        output = self.convert(trace, "perfetto")
        self.assertNotIn("not carried over", self.done.stderr)
        for query in queries:
            self.assertGreater(len(self.rows(trace, query)), 2)
            self.assertEqual(self.rows(output, query), self.rows(trace, query))
        return decode_raw(output)

    def test_rails_and_gpu_counters_keep_their_packets(self):
        trace = self.assert_keeps(packets(
            {40: {1: [{1: 7, 2: "S2S_VDD_G3D", 3: "GPU"}, {1: 8, 2: "unread"}], 3: 1}},
            {40: {1: {1: 7, 2: "X"}, 3: 2}},
            {8: 1500000, 40: {2: {1: 7, 2: 1, 3: 100}, 3: 1}},
            {8: 2000001, 40: {2: {1: 7, 3: 9}, 3: 2}},
            {52: {1: {1: [{1: 4, 2: "Fill", 3: "drawn", 7: 26, 8: 22}, {1: 5, 2: "On", 11: 2}]},
                  3: 1}},
            *({8: ts, 52: {2: [{1: id, 2: ts * id} for id in (4, 5, 6)], 3: 1}} for ts in (1, 2, 3))
        ), self.TRACKS)
        self.assertEqual(at(trace, 40, 1, 2), [b"S2S_VDD_G3D", b"unread", b"X"])
        self.assertEqual(at(trace, 40, 2, 3), [100, 9])
        self.assertEqual(at(trace, 52, 1, 1, 2), [b"Fill", b"On"])

    def test_other_polled_counters_keep_their_types(self):
        trace = packets({8: 1, 71: {2: 7, 3: 10}}, bundle((2, 0, 340, {2: 7, 3: 20})),
                        {8: 3, 38: {3: -500000, 7: 4000000}},
                        {8: 4, 7: {4: 99, 14: {1: 3, 2: 9}, 16: {1: 2, 2: {1: "C1", 2: 70}}}})
        self.assert_keeps(trace, self.TRACKS)
        self.convert(trace, "json")
        self.assertIn("types of counters", self.done.stderr)

    def test_snapshots_and_the_lines_that_they_date(self):
        def line(wall):
            return {39: {1: {2: 7, 3: 7, 5: wall, 8: "text"}}}

        trace = packets(clocks((6, 100), (1, 5100), (3, 50)), line(5090), line(5110),
                        clocks((6, 200), (1, 9200), (3, 60)), line(9210),
                        clocks((6, 300), (1, 1000)), line(9400), clocks((6, 900), (1, 9950)))
        self.assert_keeps(trace, self.CLOCKS, "SELECT ts FROM android_logs")
        self.convert(trace, "systrace")
        self.assertIn("readings of clocks in snapshots: 10", self.done.stderr)

    def test_a_trace_on_another_clock(self):
        start = [clocks((3, 100), (6, 700), (1, 5000), primary=3), {8: 120, 70: {1: 2}}]
        self.assert_keeps(packets(*start), self.CLOCKS)
        output = self.convert(packets(*start, bundle((750, 7, 3, {2: "I|7|x"}))), "perfetto")
        self.assertIn("readings of clocks in snapshots: 1", self.done.stderr)
        self.assertEqual(self.rows(output, "SELECT ts, to_monotonic(ts), to_realtime(ts) "
                                           "FROM slice"), [(150, 150, 5050)])


class Perfetto(Converting):
    def test_kernel_events_have_their_field_numbers(self):
        trace = decode_raw(self.convert(small_trace(), "perfetto"))
        events = at(trace, 1, 2)
        self.assertEqual(at(trace, 1, 1), [0, 1])
        self.assertEqual(at(events, 20), [{1: [b"xml worker"], 2: [412], 3: [120], 5: [0]}])
        self.assertEqual([event for event in events if 4 in event][1], {
            1: [5000000], 2: [412], 5: [0],
            4: [{1: [b"xml worker"], 2: [412], 3: [120], 4: [2], 5: [b"swapper"], 6: [0],
                 7: [120]}]})
        self.assertEqual(at(events, 3, 2)[::2], [b"B|400|load", b"C|400|heap|12"])
        self.assertEqual(at(events, 18), [{1: [412], 2: at(trace, 12, 26, 1), 3: [1]}])
        self.assertEqual(at(trace, 12, 26, 2), [b"wait_on_page"])
        self.assertIn({1: [412], 2: [b"xml worker"], 3: [400]}, at(trace, 2, 2))

    def test_track_events_have_their_field_numbers(self):
        task = {"pid": 5, "tid": 6}
        trace = decode_raw(self.convert(json.dumps([
            {"ph": "X", "ts": 1.5, "dur": 2, "name": "work", "cat": "gfx", **task,
             "args": {"size": [3, {"w": "wide"}]}},
            {"ph": "C", "ts": 2, "name": "queue", "args": {"length": 0.5}, **task}]), "perfetto"))
        self.assertEqual(trace[0], {10: [2], 13: [1]})
        self.assertTrue(all(packet[10] == [2] for packet in trace))
        thread, process, counter = at(trace, 60)
        self.assertEqual(thread[4], [{1: [5], 2: [6]}])
        self.assertEqual((counter[2], counter[5], process[3]),
                         ([b"queue length"], process[1], [{1: [5]}]))
        self.assertIn(8, counter)
        self.assertEqual([packet[8] for packet in trace if 11 in packet], [[1500], [2000], [3500]])
        self.assertEqual(at(trace, 11), [
            {9: [1], 11: thread[1], 10: at(trace, 12, 2, 1), 3: at(trace, 12, 1, 1),
             4: [{10: [b"size"], 12: [{4: [3]}, {11: [{10: [b"w"], 6: [b"wide"]}]}]}]},
            {9: [4], 11: counter[1], 44: list(struct.unpack("<Q", struct.pack("<d", 0.5)))},
            {9: [2], 11: thread[1]}])
        self.assertEqual((at(trace, 12, 2, 2), at(trace, 12, 1, 2)), ([b"work"], [b"gfx"]))

    def test_states_follow_the_kernel_that_the_output_names(self):
        trace = decode_raw(self.convert(kernel_protobuf(0), "perfetto"))
        self.assertEqual(at(trace, 45, 1, 3), [b"5.10.43-android12"])
        self.assertEqual(set(at(trace, 1, 2, 4, 4)), {0, 1, 2, 0x80, 0x100})
        trace = decode_raw(self.convert(kernel_text(0), "perfetto"))
        self.assertEqual(at(trace, 45), [])
        self.assertEqual(set(at(trace, 1, 2, 4, 4)), {0, 1, 2, 0x402, 0x800})

    def test_a_wakeup_that_stood_in_becomes_a_waking(self):
        trace = bytes(small_trace()).replace(b"sched_waking", b"sched_wakeup")
        events = at(decode_raw(self.convert(trace, "perfetto")), 1, 2)
        self.assertEqual((at(events, 20, 2), at(events, 17)), ([412], []))

    def test_compact_scheduling_and_early_events_keep_their_rows(self):
        compact = {5: ["app", "swapper"], 1: packed([100, 100, 100]), 2: packed([0, 1, 0]),
                   3: packed([7, 0, 7]), 4: packed([120] * 3), 6: packed([0, 1, 0]),
                   7: packed([250]), 8: packed([7]), 9: packed([0]), 10: packed([120]),
                   11: packed([0]), 12: packed([8])}
        early = bundle((50, 7, 3, {2: "B|7|early"}), (260, 7, 3, {2: "B|7|late"}), cpu=1)
        trace = packets({1: {1: 0, 4: compact, 10: 60}}, early)
        original = self.assert_survives(trace, *FORMATS)
        self.assertIn("before every CPU had data: 1", self.done.stderr)
        self.assertEqual([row.name for row in original["slices"]], ["late"])
        woken = "SELECT irq_context FROM thread_state WHERE state = 'R'"
        self.assertEqual(self.rows(self.convert(trace, "perfetto"), woken), [(1,)])

    def test_frames_samples_and_polled_counters_are_kept(self):
        interned = {5: {1: 1, 2: "a.b"}, 17: {1: 1, 2: "lib.so"}, 16: {1: 1, 2: b"\x01\xfe"},
                    19: {1: 1, 2: 1, 7: 1}, 6: {1: 1, 2: 1, 3: 1, 4: 16}, 7: {1: 1, 2: [1, 1]}}
        trace = packets(
            {10: 3, 13: 1, 12: interned, 59: {12: {1: {10: "cycles"}}}},
            {8: 10, 10: 3, 66: {1: 2, 2: 7, 3: 8, 4: 1, 5: 2, 6: 900}},
            {8: 20, 76: {4: {1: 1, 2: 44, 3: 45, 4: 7, 5: "layer", 6: 2, 9: 64}}},
            {8: 30, 76: {5: {1: 1}}}, {8: 40, 9: {1: {1: 7, 3: 12, 10: -900}}},
            {8: 50, 7: {1: {1: 2, 2: 5}, 3: {1: 1, 2: 77}, 11: [300, 600]}},
            {61: {1: "/lib.so", 2: b"\x01\xfe", 3: {1: 16, 2: {1: "f", 2: "f.c", 3: 9}}}},
            {64: {3: {1: "a", 2: "Cart", 4: {1: "b", 2: "add"}}}})
        original = self.assert_survives(trace, "perfetto")
        self.assertEqual(original["samples"][0].deobfuscated_name, "Cart.add")
        self.assertEqual((len(original["frames"]), len(original["counters"])), (1, 7))
        self.assertEqual(self.rows(self.folder / "out", "SELECT source_file, line_number "
                                   "FROM stack_profile_symbol"), [("f.c", 9)])

    def test_cpu_times_of_slices_are_kept_and_their_counter_is_not_doubled(self):
        events = [{8: ts, 10: 1, 11: {9: kind, 11: 1, 23: "work", 17: cpu_time}}
                  for ts, kind, cpu_time in ((10, 1, 3), (90, 2, 5))]
        self.assert_survives(packets({10: 1, 13: 1, 60: {1: 1, 4: {1: 7, 2: 8}}}, *events),
                             "perfetto")
        self.assertEqual(self.rows(self.folder / "out", "SELECT thread_ts, thread_dur FROM slice"),
                         [(3000, 2000)])

    def test_a_switch_that_must_follow_one_on_another_cpu_moves_by_a_nanosecond(self):
        trace = Systrace().run(1, 1, WORKER, "R", cpu=1).run(2, 1, WORKER, cpu=0)
        states = self.rows(self.convert(trace, "perfetto"), "SELECT dur, state FROM thread_state")
        self.assertEqual(states, [(1000000, "Running"), (1, "R"), (999999, "Running"), (-1, "S")])
        self.assertIn("simultaneous", self.done.stderr)


class Text(Converting):
    def test_every_line_has_the_shape_that_viewers_accept(self):
        for trace in (kernel_protobuf(1), chrome_json(1)):
            header, lines = re.fullmatch(r"((?:#.*\n)+)((?:.*\n)+)",
                                         self.convert(trace, "systrace").read_text()).groups()
            self.assertRegex(header, r"\A# tracer: nop\n(?s:.*)TASK-PID")
            self.assertEqual([line for line in lines.splitlines() if not LINE.fullmatch(line)], [])
            times = [float(time) for time in re.findall(r" (\d+\.\d{6}): ", lines)]
            self.assertEqual(times, sorted(times))

    def test_events_are_worded_as_the_kernel_words_them(self):
        lines = [("irq_handler_entry", "irq=3 name=arch_timer"),
                 ("irq_handler_exit", "irq=3 ret=handled"),
                 ("softirq_entry", "vec=1 [action=TIMER]"),
                 ("softirq_exit", "vec=1 [action=TIMER]"),
                 ("workqueue_execute_start", "work struct 0: function flush_to_ldisc"),
                 ("workqueue_execute_end", "work struct 0"),
                 ("workqueue_execute_end", "work struct 0: function flush_to_ldisc"),
                 ("sys_exit", "NR 63 = -11"), ("i2c_result", "i2c-3 n=1 ret=1"),
                 ("binder_transaction_alloc_buf", "transaction=7 data_size=8 offsets_size=0"),
                 ("clock_set_rate", "gpu_clk state=300 cpu_id=0"),
                 ("cpu_frequency_limits", "min=300 max=900 cpu_id=1"),
                 ("task_newtask", "pid=413 comm=new one clone_flags=3d0f00 oom_score_adj=0"),
                 ("rss_stat", "mm_id=9 curr=1 member=1 size=4096"),
                 ("binder_command", "cmd=0x40406300"), ("ddr_frequency", "state=1600"),
                 ("vendor_event", "mode=fast lane depth=-2"), ("vendor_note", "just some words")]
        trace = Systrace()
        for ms, line in enumerate(lines):
            trace.event(ms + 1, MAIN, *line)
        text = self.convert(self.convert(trace, "perfetto").read_bytes(), "systrace").read_text()
        self.assertEqual(re.findall(r"\d: (\w+): (.*)", text), lines)

    def test_fields_get_back_the_names_and_numbers_that_the_kernel_gave_them(self):
        trace = Systrace().event(1, MAIN, "rss_stat", "mm_id=9 curr=1 type=MM_ANONPAGES size=40B")
        trace.event(2, MAIN, "binder_return", "cmd=0x7206 BR_TRANSACTION_COMPLETE")
        trace.event(3, MAIN, "cpu_frequency_limits", "min=300 max=900 cpu_id=1")
        events = at(decode_raw(self.convert(trace, "perfetto")), 1, 2)
        self.assertEqual((at(events, 313), at(events, 486, 1), at(events, 12)),
                         ([{1: [1], 2: [40], 3: [1], 4: [9]}], [0x7206],
                          [{1: [300], 2: [900], 3: [1]}]))

    def test_other_viewers_get_markers_for_reclaim_and_system_calls(self):
        events = [("mm_vmscan_direct_reclaim_end", "nr_reclaimed=1"), ("sys_enter_write", "fd=3"),
                  ("mm_vmscan_direct_reclaim_begin", "order=0"),
                  ("mm_vmscan_direct_reclaim_end", "nr_reclaimed=32"), ("sys_exit_write", "ret=1"),
                  ("sys_enter_read", "fd=3"), ("sys_exit_read", "ret=1")]
        trace = Systrace()
        for ms, event in enumerate(events):
            trace.event(ms + 1, MAIN, *event)
        self.assertEqual(len(self.assert_survives(trace, "systrace")["slices"]), 3)
        once = self.convert(trace, "systrace").read_text()
        self.assertEqual(re.findall(r"(\d)000: 0: (.*)", once),
                         [("3", "B|400|mm_vmscan_direct_reclaim"), ("4", "E|400"),
                          ("6", "B|400|sys_read"), ("7", "E|400")])
        self.assertEqual(self.convert(once, "systrace").read_text(), once)

    def test_what_text_cannot_hold_is_counted(self):
        task = {"pid": 5, "tid": 5, "cat": "ui"}
        self.convert(json.dumps([
            {"ph": "X", "ts": 1, "dur": 2, "name": "two\nlines", "args": {"a": 1, "b": 2}, **task},
            {"ph": "M", "name": "process_name", "args": {"name": "shop"}, **task}]), "systrace")
        counts = re.findall(r"not carried over: (\w+ \w+ \w+).*: (\d+)", self.done.stderr)
        self.assertEqual(counts, [("arguments of slices", "2"), ("categories of slices", "1"),
                                  ("names as they", "1"), ("names of processes", "1")])
        self.assertEqual(self.rows(self.folder / "out", "SELECT name FROM slice"), [("two lines",)])


class Json(Converting):
    def test_a_standard_parser_finds_slices_names_and_scheduling(self):
        trace = json.loads(self.convert(small_trace(), "json").read_text())
        task = {"pid": 400, "tid": 412}
        self.assertEqual([event for event in trace["traceEvents"] if event["tid"] == 412], [
            {"ph": "M", "ts": 1000, "name": "thread_name", "args": {"name": "xml worker"}, **task},
            {"ph": "B", "ts": 3000, "name": "load", **task}, {"ph": "E", "ts": 4000, **task}])
        lines = [line for line in trace["systemTraceEvents"].splitlines() if line[0] != "#"]
        self.assertEqual([bool(LINE.fullmatch(line)) for line in lines], [True] * 5)

    def test_any_name_and_value_stays_valid_json(self):
        annotations = [{10: "nan", 5: float("nan")}, {10: "bytes", 6: b"\xff\x00\"\\"}]
        trace = packets({10: 1, 13: 1, 60: {1: 1, 4: {1: 7, 2: 8, 5: b"bad\xc3"}}},
                        {8: 5, 10: 1, 11: {9: 3, 11: 1, 23: "</script>\u2028", 4: annotations}})
        written = json.loads(self.convert(trace, "json").read_bytes().decode(),
                             parse_constant=self.fail)
        self.assertNotIn("systemTraceEvents", written)
        self.assertEqual(written["traceEvents"][-1]["name"], "</script>\u2028")
        self.assertEqual(written["traceEvents"][-1]["args"],
                         {"nan": "NaN", "bytes": "\ufffd\0\"\\"})

    def test_slices_that_overlap_or_stay_open_in_a_finished_one_are_kept(self):
        task = {"pid": 1, "tid": 2}
        self.assert_survives(json.dumps(
            [{"ph": "X", "ts": ts, "dur": 10, "name": "wait", **task} for ts in (1, 5)]
            + [{"ph": phase, "ts": ts, "name": name, "cat": "net", "id": 1, **task}
               for phase, ts, name in (("b", 1, "load"), ("b", 2, "open"), ("e", 3, "load"))]),
            "json", "perfetto")

    def test_thread_states_are_kept_only_in_json(self):
        trace = json.dumps([{"ph": "T", "ts": 1, "dur": 2, "name": "D", "pid": 1, "tid": 2,
                             "args": {"io_wait": 1}}])
        self.assertEqual(len(self.assert_survives(trace, "json")["states"]), 1)
        self.convert(trace, "perfetto")
        self.assertIn("thread states that come from no kernel event: 1", self.done.stderr)


class EveryFormat(Converting):
    def test_losses_stay_visible(self):
        kernel = bundle((5, 7, 3, {2: "B|7|work"}))
        kernel[1][3] = 1
        stats = [{34: {1: phase, 2: {1: 1, 3: overrun}}} for phase, overrun in ((1, 2), (2, 9))]
        damaged = packets(kernel, *stats, {35: {1: [{12: 1}, {3: 4}]}}, kernel)[:-3]
        self.assertEqual(len(self.assert_survives(damaged, *FORMATS)["losses"]), 4)
        self.assertIn("cut short", self.lagmap("query", "out", "SELECT 1").stderr)

        text = bytes(small_trace()) + b"CPU:1 [LOST 12 EVENTS]\n"
        for to in FORMATS:
            self.assertIn(("ftrace_cpu_lost_events", 1, 12),
                          snapshot(self, self.convert(text, to))["losses"])

    def test_each_gap_keeps_its_own_range(self):
        trace = Systrace()
        for ms in range(0, 100, 10):
            trace.run(ms + 1, 5, MAIN)
        for notice in (b"CPU:0 [LOST 3 EVENTS]\n", b"CPU:0 [LOST EVENTS]\n"):
            lines = bytes(trace).splitlines(keepends=True)
            for back in (3, 18):
                lines.insert(len(lines) - back, notice)
            question = ("--thread", 400, "--from", "1ms", "--to", "90ms", "--json")

            def causes(path):
                answer = json.loads(self.lagmap("why", path, *question).stdout)["answers"][0]
                return [(cause["kind"], round(cause["ms"])) for cause in answer["causes"]]
            original = causes(self.write("original", b"".join(lines)))
            self.assertNotEqual(original, causes(self.write("whole", trace)))
            for to in FORMATS:
                self.assertEqual(causes(self.convert(b"".join(lines), to)), original)

    def test_reused_tids_and_renamed_processes_keep_their_names(self):
        def at_ms(ms, *event):
            return (ms * 10**6, *event)

        def tree(ms, name):
            return {8: ms * 10**6, 2: {1: {1: 9, 2: 1, 3: name}}}
        fork, free = (235, {1: 9, 2: "zygote", 3: 0}), (240, {1: "old", 2: 9})
        trace = packets(bundle(at_ms(1, 1, *fork), at_ms(2, 9, 236, {1: 9, 3: "old"}),
                               at_ms(4, 9, 3, {2: "I|9|first"}), at_ms(5, 1, *free),
                               at_ms(6, 1, *fork), at_ms(8, 9, 3, {2: "I|9|second"})),
                        tree(3, "com.example.old"), tree(7, "com.example.new"))
        for to in ("perfetto", "json"):
            self.assertEqual(self.rows(self.convert(trace, to),
                                       "INCLUDE PERFETTO MODULE slices.with_context; "
                                       "SELECT name, process_name FROM thread_slice"),
                             [("first", "com.example.old"), ("second", "com.example.new")])

    def test_picked_counters_need_no_flag_afterwards(self):
        trace = Systrace().event(1, IDLE, "ddr_load", "busy=3 total=9")
        trace.event(2, IDLE, "ddr_frequency", "state=1600")
        for to in FORMATS:
            self.assertEqual(self.rows(self.convert(trace, to, "--counter", "power/ddr_load:busy"),
                                       "SELECT name, value FROM counters ORDER BY ts"),
                             [("ddr_load.busy", 3), ("ddr_frequency", 1600)])

    def test_the_kernels_own_slices_and_counters_keep_their_rows(self):
        trace = packets({2: {2: {1: 7, 3: 7}}},
                        bundle((1000, 7, 46, {1: 2}), (2000, 7, 326, {1: "app", 2: 900, 3: 7}),
                               (5000, 7, 47, {1: 32})))
        original = self.assert_survives(trace, *FORMATS)
        self.assertEqual((len(original["slices"]), len(original["counters"])), (1, 1))
        text = Systrace().event(1, MAIN, "oom_score_adj_update", "pid=400 comm=a oom_score_adj=9")
        self.assertEqual(len(self.assert_survives(text, *FORMATS)["counters"]), 1)

    def test_a_slice_after_one_with_an_open_child_keeps_its_length(self):
        trace = json.dumps([event | {"pid": 1, "tid": 1} for event in (
            {"ph": "X", "ts": 0, "dur": 10, "name": "outer"}, {"ph": "B", "ts": 1, "name": "open"},
            {"ph": "X", "ts": 10, "dur": 20, "name": "next"}, {"ph": "i", "ts": 40, "name": "z"})])
        query = "SELECT dur, depth FROM slice WHERE name = 'next'"
        self.assertEqual(self.rows(trace, query), [(20000, 0)])
        for to in FORMATS:
            self.assertEqual(self.rows(self.convert(trace, to), query), [(20000, 0)])

    def test_equal_input_gives_equal_bytes_from_a_file_or_a_pipe(self):
        for to in FORMATS:
            first = self.convert(kernel_text(2), to).read_bytes()
            self.lagmap("convert", "-", "-o", "again", "--to", to, stdin=kernel_text(2))
            self.assertEqual((self.folder / "again").read_bytes(), first)

    def test_a_long_trace_keeps_each_name_with_its_arguments(self):
        for to, prefix in (("perfetto", "debug"), ("json", "args")):
            self.assertEqual(self.rows(self.convert(long_trace(), to), f"""
                SELECT count(*) FROM slice WHERE name = 'step ' || (ts / 10000)
                AND extract_arg(arg_set_id, '{prefix}.n') = ts / 10000"""), [(13000,)])
        names = re.findall(r"B\|1\|step (\d+)", self.convert(long_trace(), "systrace").read_text())
        self.assertEqual(names, [str(n) for n in range(13000)])
        self.assertIn("arguments of slices: 13000\n", self.done.stderr)

    def test_text_out_of_order_is_written_in_order(self):
        lines = [f"app-5 (5) [000] .... {ts}.0: tracing_mark_write: C|5|n|{ts}\n"
                 for ts in (*range(2, 9000), 1)]
        for to in FORMATS:
            self.assertEqual(self.rows(self.convert("".join(lines), to),
                                       "SELECT count(*) FROM counter WHERE ts = value * 1e9"),
                             [(8999,)])


class Flags(Converting):
    def setUp(self):
        super().setUp()
        self.write("in.txt", small_trace())

    def test_the_extension_chooses_the_format_unless_to_does(self):
        for name, flags, start in (("a.pftrace", [], b"\n"), ("a.JSON", [], b"{"),
                                   ("a.txt", [], b"#"), ("b.txt", ["--to", "json"], b"{")):
            self.lagmap("convert", "in.txt", "-o", name, *flags)
            self.assertEqual((self.folder / name).read_bytes()[:1], start)
        self.assertIn("B|400|load", self.lagmap("convert", "in.txt", "-o", "-", "--to",
                                                "systrace").stdout)

    def test_mistakes_are_explained_and_change_nothing(self):
        (self.folder / "link.txt").symlink_to("in.txt")
        self.write("old.json", "old")
        for words, status, message in ((["in.txt"], 2, "needs -o FILE"),
                                       (["in.txt", "-o", "a.html"], 2, "--to perfetto"),
                                       (["in.txt", "-o", "a", "--to", "jsn"], 2, "json"),
                                       (["in.txt", "-o", "link.txt"], 2, "this is the input"),
                                       (["missing", "-o", "old.json"], 3, "missing")):
            self.assertIn(message, self.lagmap("convert", *words, status=status).stderr)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()),
                         ["in.txt", "link.txt", "old.json"])
        self.assertEqual((self.folder / "old.json").read_text(), "old")
        self.assertEqual((self.folder / "in.txt").read_bytes(), bytes(small_trace()))

    def test_a_full_disk_is_an_error(self):
        for to, trace in itertools.product(FORMATS, (kernel_text(0), long_trace())):
            done = self.lagmap("convert", "-", "-o", "/dev/full", "--to", to, stdin=trace, status=2)
            self.assertIn("/dev/full: cannot write: No space left", done.stderr)
