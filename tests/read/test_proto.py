"""Perfetto protobuf: packets, clocks, and kernel events in bundles."""
import random
import zlib

from support.case import Case
from support.protobuf import bundle, field, packed, packets

SLICES = "SELECT name, ts, dur FROM slice ORDER BY ts"
STATES = "SELECT tid, ts, dur, state FROM thread_state JOIN thread USING (utid) ORDER BY ts, tid"
PRINT, SWITCH, WAKING, GENERIC = 3, 4, 20, 327
MONOTONIC, BOOTTIME = 3, 6


def mark(ts, text, tid=7):
    return ts, tid, PRINT, {2: text + "\n"}


def section(ts, name="load", length=10):
    return bundle(mark(ts, f"B|7|{name}"), mark(ts + length, "E|7"))


def switch(ts, prev, state, to):
    return ts, prev, SWITCH, {1: f"t{prev}", 2: prev, 3: 120, 4: state, 5: f"t{to}", 6: to, 7: 120}


def snapshot(readings, primary=None):
    clocks = [{1: clock, 2: ts} for clock, ts in readings.items()]
    return {6: {1: clocks, 2: primary or 0}}


def instant(ts, name, clock=None, sequence=1):
    return {8: ts, 10: sequence, 11: {9: 3, 23: name}} | ({58: clock} if clock else {})


class Framing(Case):
    def run_on(self, trace, status=0):
        return self.lagmap("query", self.write("t.pftrace", trace), SLICES, status=status)

    def test_traces_joined_end_to_end(self):
        def recording(start, name):
            return packets({8: start, 69: {2: 1}}, section(start + 1, name))
        self.assertEqual(self.rows(recording(500, "late") + recording(100, "early"), SLICES),
                         [("early", 101, 10), ("late", 501, 10)])

    def test_compressed_packets_among_plain_ones(self):
        inner = packets(section(40, "c"), {50: zlib.compress(packets(section(60, "d")))})
        trace = packets(section(0, "a"), {50: zlib.compress(packets(section(20, "b")))},
                        {50: zlib.compress(inner)}, section(80, "e"))
        self.assertEqual([name for name, _, _ in self.rows(trace, SLICES)], list("abcde"))

    def test_a_corrupt_compressed_packet_costs_only_itself(self):
        trace = packets({50: b"\x78\x9c garbage"}, section(80))
        self.assertEqual(self.rows(trace, SLICES), [("load", 80, 10)])
        self.assertIn("could not be decoded", self.run_on(trace).stderr)

    def test_reading_resumes_after_damage(self):
        later = packets(*(section(100 * i, f"s{i}") | {10: 1} for i in range(1, 6)))
        trace = packets(section(0)) + b"\xff" * 33 + later
        self.assertEqual(len(self.rows(trace, SLICES)), 6)
        self.assertIn("damaged bytes that could not be read: 33", self.run_on(trace).stderr)

    def test_damage_alone_is_no_trace(self):
        self.assertIn("t.pftrace", self.run_on(b"\x0a\x02\xff\xff\x00\x01\x02", status=3).stderr)


class Clocks(Case):
    def times(self, *each):
        return self.rows(packets(*each), "SELECT name, ts FROM slice ORDER BY name")

    def test_log_lines_that_no_snapshot_places_are_counted_as_lost(self):
        trace = packets(section(100), {39: {1: [{2: 7, 3: 7, 5: 10**18, 8: "late"}] * 2}})
        self.assertEqual(self.losses(trace), {"clock_sync_failure": 2})

    def test_the_last_snapshot_not_after_a_time_gives_its_offset(self):
        self.assertEqual(self.times(snapshot({MONOTONIC: 100, BOOTTIME: 1100}),
                                    snapshot({MONOTONIC: 200, BOOTTIME: 5200}),
                                    instant(50, "a", MONOTONIC), instant(199, "b", MONOTONIC),
                                    instant(200, "c", MONOTONIC)),
                         [("a", 1050), ("b", 1199), ("c", 5200)])

    def test_a_private_incremental_clock_two_links_away(self):
        own = {10: 1, 6: {1: [{1: 64, 2: 5, 3: 1, 4: 1000}, {1: MONOTONIC, 2: 100}]}}
        self.assertEqual(self.times(snapshot({MONOTONIC: 0, BOOTTIME: 7}), own,
                                    instant(1, "a", 64), instant(2, "b", 64)),
                         [("a", 1107), ("b", 3107)])

    def test_a_packet_waits_for_its_snapshot(self):
        self.assertEqual(
            self.times(instant(5, "a", MONOTONIC), snapshot({MONOTONIC: 0, BOOTTIME: 7})),
            [("a", 12)])

    def test_a_clock_that_no_snapshot_reaches_is_reported(self):
        trace = packets(snapshot({MONOTONIC: 0, BOOTTIME: 7}), instant(5, "a", 70), instant(5, "b"))
        self.assertIn("cannot be converted",
                      self.lagmap("query", self.write("t", trace), SLICES).stderr)

    def test_kernel_events_follow_the_primary_clock(self):
        self.assertEqual(
            self.times(snapshot({MONOTONIC: 0, BOOTTIME: 1000}, MONOTONIC), section(1500)),
            [("load", 500)])

    def test_a_bundle_on_a_clock_of_its_own(self):
        packet = section(150)
        packet[1] |= {5: 2, 6: 100, 7: 9100}
        self.assertEqual(self.times(packet), [("load", 9150)])

    def test_times_years_apart_still_merge_in_order(self):
        far = [2**61, 5, 2**53, 2**52, 2**60]
        trace = packets(*(bundle(mark(ts, "I|7|x"), cpu=cpu) for cpu, ts in enumerate(far)))
        self.assertEqual(self.rows(trace, "SELECT ts FROM slice ORDER BY id"),
                         [(ts,) for ts in sorted(far)])


class Bundles(Case):
    def test_shuffled_bundles_give_the_same_order(self):
        pick = random.Random(3)
        times = pick.sample(range(1, 10**6), 4000)
        each = [bundle(*(mark(ts, f"I|7|{ts}") for ts in times[at:at + 50]), cpu=pick.randrange(4))
                for at in range(0, len(times), 50)]
        self.assertEqual(self.rows(packets(*each), "SELECT name FROM slice ORDER BY id"),
                         [(str(ts),) for ts in sorted(times)])

    def test_on_a_tie_the_queue_being_drained_goes_on(self):
        sql = "SELECT name FROM slice ORDER BY id"
        ties = [
            bundle(mark(9, "I|7|cpu0"), cpu=0),
            bundle(mark(5, "I|7|x"), mark(9, "I|7|cpu1"), cpu=1)]
        self.assertEqual(self.rows(packets(*ties), sql), [("x",), ("cpu1",), ("cpu0",)])
        self.assertEqual(self.rows(packets(*ties, {8: 7, 900: b""}), sql), [("x",), ("cpu0",),
                                                                            ("cpu1",)])

    def test_compact_sched(self):
        compact = {5: ["idle", "app"],
                   1: packed([10, 10, 10]), 2: packed([0, 0, 1]), 3: packed([0, 7, 0]),
                   4: packed([120, 110, 120]), 6: packed([0, 1, 0]),
                   7: packed([5, 10]), 8: packed([9, 7]), 9: packed([0, 0]), 10: packed([120, 110]),
                   11: packed([1, 1]), 12: packed([0, 8])}
        trace = packets({1: {1: 0, 4: compact}})
        self.assertEqual(self.rows(trace, STATES), [(7, 15, 5, "R"), (7, 20, 10, "Running"),
                                                    (7, 30, -1, "S")])
        self.assertEqual(self.rows(trace, "SELECT irq_context FROM thread_state WHERE state = 'R'"),
                         [(1,)])
        self.assertEqual(self.rows(trace, """SELECT name, EXTRACT_ARG(arg_set_id, 'prev_prio')
                                             FROM ftrace_event"""),
                         [("sched_waking", None), ("sched_switch", 120), ("sched_switch", 110)])

    def test_long_compact_lists_packed_split_or_plain(self):
        for count in (127, 128, 129, 300):
            tids = range(1000, 1000 + count)
            compact = {5: ["app"], 1: packed([10] * count), 2: [1] * count,
                       3: [packed(tids[:50]), packed(tids[50:])], 4: packed([120] * count),
                       6: packed([0] * count)}
            runs = "SELECT ts, tid FROM sched JOIN thread USING (utid) ORDER BY ts"
            whole = [(10 * (number + 1), tid) for number, tid in enumerate(tids)][1:]
            self.assertEqual(self.rows(packets({1: {1: 0, 4: compact}}), runs), whole)
            short = packets({1: {1: 0, 4: compact | {4: packed([120] * (count - 1))}}})
            self.assertEqual(self.rows(short, runs), whole[:-1])
            self.assertEqual(self.rows(short, "SELECT value FROM stats WHERE name = "
                                              "'compact_sched_has_parse_errors'"), [(1,)])

    def test_state_bits_depend_on_the_kernel(self):
        for release, bits, state in (("4.4.1", 0x800, "R+"), ("4.9.0", 0x1000, "R+"),
                                     ("4.9.0", 0x402, "I"), ("5.10.4-android", 0x100, "R+"),
                                     ("6.1", 0x80, "I"), ("4.4", 0x82, "DK"),
                                     ("4.14.0", 0x1000, "R+"), ("5.4", 0x1000, None),
                                     ("3.4.0", 0x200, "R+"), ("3.10.73", 0x200, "P"),
                                     ("3.10.73", 0x400, "R+"), ("4.1.15", 0x400, "R+"),
                                     ("3.10.73", 0x10, "Z"), ("3.18.1", 0x10, "X"),
                                     ("", 0x100, "R+"), ("", 0x1000, "R+"), ("", 0x80, "I")):
            with self.subTest(release=release, bits=bits):
                trace = packets({45: {1: {1: "Linux", 3: release}}},
                                bundle(switch(1, 0, 0, 7), switch(2, 7, bits, 0)))
                self.assertEqual(self.rows(trace, "SELECT end_state FROM sched LIMIT 1"),
                                 [(state,)])

    def test_events_around_the_start(self):
        late_cpu = bundle(mark(60, "I|7|kept"), cpu=1)
        late_cpu[1][10] = 50
        trace = packets({8: 20, 69: {2: 1}}, bundle(mark(10, "I|7|dropped"),
                                                    mark(30, "I|7|listed")), late_cpu)
        self.assertEqual(self.rows(trace, SLICES), [("kept", 60, 0)])
        self.assertEqual(self.rows(trace, "SELECT ts FROM ftrace_event"), [(30,), (60,)])

    def test_fields_have_names_however_they_are_described(self):
        described = bundle((3, 7, 70000, {1: 42}))
        described[1][11] = {1: 70000, 2: {1: "ddr_load", 2: {1: "state", 3: 1, 5: 4}}}
        trace = packets(
            bundle((1, 7, 236, {1: 7, 2: "a", 3: "b", 4: -9}),
                   (2, 7, GENERIC, {1: "ddr_frequency", 2: {1: "state", 5: 800}})), described)
        sql = """SELECT name, key, display_value FROM ftrace_event JOIN args USING (arg_set_id)
                 WHERE key NOT GLOB '*comm'"""
        self.assertEqual(self.rows(trace, sql),
                         [("task_rename", "pid", "7"), ("task_rename", "oom_score_adj", "-9"),
                          ("ddr_frequency", "state", "800"), ("ddr_load", "state", "42")])
        self.assertEqual(self.rows(trace, "SELECT name, value FROM counters"),
                         [("ddr_frequency", 800), ("ddr_load", 42)])

    def test_kernel_symbols(self):
        trace = packets({10: 2, 13: 1, 12: {26: {1: 5, 2: "wait_on_page"}}} |
                        bundle(switch(1, 7, 2, 0), (2, 0, 18, {1: 7, 2: 5, 3: 1})))
        self.assertEqual(self.rows(trace, "SELECT io_wait, blocked_function FROM thread_state"),
                         [(1, "wait_on_page")])

    def test_system_calls_give_way_to_the_marker_they_write(self):
        trace = packets({45: {1: {4: "aarch64"}}},
                        bundle((1, 7, 329, {1: 64}), mark(2, "B|7|load"), (3, 7, 330, {1: 64}),
                               (4, 7, 329, {1: 63}), (5, 7, 330, {1: 63}), mark(6, "E|7")))
        self.assertEqual(self.rows(trace, "SELECT name, dur, depth FROM slice"),
                         [("sys_write", 1, 0), ("load", 4, 0), ("sys_read", 1, 1)])

    def test_every_kind_of_loss_is_told(self):
        gap = section(100)
        gap[1][3] = 1
        losses = {
            "gaps in the kernel's events: 1 on CPU 0": [gap],
            "before they were read: 5 on CPU 2": [{34: {1: 1, 2: {1: 2, 3: 10}}},
                                                  {34: {1: 2, 2: {1: 2, 3: 15}}}],
            "ring buffer: 4 in buffer 1": [{35: {1: [{3: 0}, {3: 4}]}}],
            "gaps in a producer's packets: 1": [{10: 3, 42: 1}, {10: 3, 42: 1}],
            "depend on earlier, lost ones: 1": [instant(5, "a") | {13: 2}],
            "samples lost: 6 on CPU 1": [{8: 5, 66: {1: 1, 17: 6}}], }
        for words, each in losses.items():
            with self.subTest(words):
                done = self.lagmap("query", self.write("t", packets(section(0), *each)), "SELECT 1")
                self.assertIn(words, done.stderr)


class Probes(Case):
    def test_process_tree(self):
        tree = {1: [{1: 7, 2: 1, 3: "com.ex.app --flag", 5: 1010123},
                    {1: 8, 2: 1, 3: ["/bin/my tool", "-v"]},
                    {1: 9, 2: 2, 3: "kworker/0:1-events", 9: 1}, {1: 10, 2: 1}],
                2: {1: 70, 2: "Render", 3: 7}}
        trace = packets({8: 1, 2: tree})
        sql = """SELECT pid, name, cmdline, android_appid, android_user_id
                 FROM process WHERE pid > 2 ORDER BY pid"""
        self.assertEqual(self.rows(trace, sql),
                         [(7, "com.ex.app", "com.ex.app --flag", 10123, 10),
                          (8, "/bin/my tool", "/bin/my tool -v", None, None),
                          (9, "kworker/0:1", "kworker/0:1", None, None)])
        self.assertEqual(
            self.rows(trace, "SELECT name FROM thread WHERE tid IN (9, 70) ORDER BY tid"),
            [("kworker/0:1",), ("Render",)])

    def test_polled_counters(self):
        trace = packets({8: 1, 9: {1: {1: 7, 3: 2, 10: -800}}}, {8: 2, 7: {1: {1: 3, 2: 5}}},
                        {8: 3, 38: {3: -40}},
                        {8: 4, 52: {1: {1: {1: 9, 2: "GPU busy", 11: 2}}, 2: {1: 9, 3: 0.5}}},
                        {8: 5, 40: {1: {1: 0, 2: "cpu"}, 2: {1: 0, 2: 1, 3: 77}}})
        self.assertEqual(self.rows(trace, "SELECT name, value FROM counters ORDER BY ts"),
                         [("mem.rss", 2048), ("oom_score_adj", -800), ("MemAvailable", 5120),
                          ("batt.current_ua", -40), ("GPU busy", 0.5), ("power.cpu_uws", 77)])

    def test_samples_with_symbols_and_real_names(self):
        interned = {5: [{1: 1, 2: "main"}, {1: 2, 2: "a.b"}], 16: {1: 1, 2: b"\xab\x01"},
                    17: [{1: 1, 2: "lib"}, {1: 2, 2: "x.so"}], 19: {1: 1, 2: 1, 7: [1, 2]},
                    6: [{1: 1, 2: 1, 3: 1, 4: 16}, {1: 2, 2: 2, 3: 1, 4: 32}], 7: {1: 1, 2: [1, 2]}}
        trace = packets(
            {8: 5, 10: 1, 13: 1, 12: interned, 66: {1: 0, 2: 7, 3: 8, 4: 1, 5: 2}},
            {8: 6, 10: 1, 66: {1: 0, 2: 7, 3: 8, 18: 1}},
            {64: {3: {1: "a", 2: "com.ex.Repo", 4: {1: "b", 2: "load"}}}}, {
                61: {
                    1: "/lib/x.so", 2: b"\xab\x01", 3: {
                        1: 16, 2: [{1: "inner", 2: "x.c", 3: 4}, {1: "main", 2: "x.c", 3: 9}]}}})
        sql = """SELECT cpu_mode, depth, f.name, deobfuscated_name, m.name AS file, build_id
                 FROM perf_sample s
                 LEFT JOIN stack_profile_callsite c ON c.id = s.callsite_id
                 LEFT JOIN stack_profile_frame f ON f.id = c.frame_id
                 LEFT JOIN stack_profile_mapping m ON m.id = f.mapping"""
        self.assertEqual(self.rows(trace, sql),
                         [("user", 1, "a.b", "com.ex.Repo.load", "/lib/x.so", "ab01"),
                          ("unknown",) + (None,) * 5])
        sql = """SELECT s.name, line_number, inlined FROM stack_profile_frame f
                 JOIN stack_profile_symbol s USING (symbol_set_id)"""
        self.assertEqual(self.rows(trace, sql),
                         [("inner", 4, 1), ("main", 9, 0)])

    def test_frame_timeline(self):
        def surface(kind, cookie, outcome=b""):
            return field(kind, field(1, cookie) + field(2, 55) + field(3, 60) + field(4, 7) +
                         field(5, "Main") + outcome)
        trace = packets({8: 10, 76: surface(3, 1)}, {8: 10, 76: surface(3, 9)},
                        {8: 11, 76: surface(4, 2,
                                            field(6, 2) + field(9, 64 | 8))},
                        {8: 20, 76: {2: {1: 3, 2: 60, 3: 2, 7: 1}}},
                        *({8: ts, 76: {5: {1: cookie}}}
                          for ts, cookie in ((26, 1), (41, 2), (50, 3))))
        self.assertEqual(
            self.rows(trace, "SELECT name, dur, layer_name FROM expected_frame_timeline_slice"),
            [("55", 16, "Main")])
        sql = """SELECT dur, present_type, jank_type, jank_tag, jank_severity_type
                 FROM actual_frame_timeline_slice"""
        self.assertEqual(self.rows(trace, sql),
                         [(30, "Late Present", "Display HAL, App Deadline Missed", "Self Jank",
                           "Unknown"),
                          (30, "Unspecified Present", "None", "No Jank", "None")])
        self.assertEqual(self.rows(trace, "SELECT slice_out, slice_in FROM flow"), [(1, 2)])
