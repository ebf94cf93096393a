"""What a cut carries over its edges, and how its range is chosen."""
import json

from support.case import Case
from support.decoders import at, decode_raw
from support.protobuf import bundle, packets
from support.random_traces import kernel_protobuf
from support.systrace import IDLE, MS, Systrace, Thread

MAIN, SLEEPER, OTHER = Thread("com.shop", 10, 10), Thread("nap", 11, 10), Thread("other", 20, 20)
SLICES = "SELECT ts / 1e6, iif(dur < 0, NULL, dur / 1e6), name FROM slice"


def timeline():
    """Starts at 1000 ms, so that a range of 100ms is at 1100."""
    trace = Systrace().run(1000, 1, SLEEPER, "D", cpu=1).run(1002, 900, MAIN)
    trace.waking(1800, IDLE, SLEEPER, cpu=1)
    trace.event(1800, IDLE, "sched_blocked_reason", "pid=11 iowait=1 caller=read_page", cpu=1)
    trace.begin(1010, MAIN, "forever").slice(1020, 500, MAIN, "outer")
    trace.slice(1030, 70, MAIN, "before").slice(1150, 20, MAIN, "draw 1")
    trace.slice(1200, 40, MAIN, "draw 2").slice(1300, 100, OTHER, "draw 3")
    return trace.counter(1005, MAIN, "heap", 1).counter(1050, MAIN, "heap", 2)


class Cutting(Case):
    def cut(self, trace, *flags, status=0):
        self.done = self.lagmap("cut", self.write("in", trace), "-o", "out", *flags, status=status)
        return self.folder / "out"

    def test_no_text_of_other_processes_is_kept(self):
        trace = Systrace().slice(1000, 100, MAIN, "load").slice(1010, 10, OTHER, "SECRET")
        trace.event(1001, MAIN, "do_sys_open", "filename=/own")
        trace.event(1002, MAIN, "net_rx", "host=SECRET", flags="..s1")
        trace.marker(1030, OTHER, "token=SECRET").counter(1031, OTHER, "SECRET", 1)
        trace.async_slice(1032, 1, OTHER, "SECRET").event(1034, OTHER, "ddr_frequency", "state=8")
        trace.event(1035, OTHER, "sched_process_exec", "filename=/SECRET pid=20 old_pid=20")
        trace.event(1036, OTHER, "funcgraph_entry", "func=SECRET depth=0")
        cut = self.cut(trace, "--process", "com.shop")
        self.assertNotIn(b"SECRET", cut.read_bytes())
        self.assertIn(b"/own", cut.read_bytes())
        self.assertEqual(self.rows(cut, "SELECT name, value FROM counters"), [("ddr_frequency", 8)])

    def test_no_command_line_package_or_global_slice_of_another_process_is_kept(self):
        def global_slice(uuid, name, writer):
            sequence = {10: uuid} | ({79: writer} if writer else {})
            return [{60: {1: uuid, 2: name}} | sequence,
                    {8: 20, 11: {9: 3, 11: uuid, 23: name}} | sequence]
        tree = {1: [{1: 10, 2: 1, 3: ["com.shop", "--mine"], 5: 10001},
                    {1: 20, 2: 1, 3: ["bank", "--token=SECRET"], 5: 10002}]}
        packages = {1: [{1: "com.shop", 2: 10001}, {1: "com.SECRET", 2: 10002}]}
        trace = packets({8: 1, 2: tree}, {47: packages}, bundle((10, 10, 3, {2: "I|10|load"})),
                        *global_slice(1, "ours", 10), *global_slice(2, "SECRET", 20),
                        *global_slice(3, "SECRET too", 0))
        cut = self.cut(trace, "--process", "com.shop")
        self.assertNotIn(b"SECRET", cut.read_bytes())
        self.assertEqual(self.rows(cut, "SELECT name FROM slice"), [("load",), ("ours",)])
        self.assertEqual(self.rows(cut, "SELECT package_name FROM package_list"), [("com.shop",)])
        self.assertEqual(self.rows(cut, "SELECT cmdline FROM process WHERE pid > 1 ORDER BY pid"),
                         [("com.shop --mine",), ("bank",)])

    def test_what_is_open_at_the_edges_is_clipped(self):
        cut = self.cut(timeline(), "--from", "100ms", "--to", "0.2s")
        self.assertIn("kept 0.100000s to 0.200000s", self.done.stderr)
        self.assertEqual(self.rows(cut, SLICES),
                         [(1100, None, "forever"), (1100, 100, "outer"), (1150, 20, "draw 1")])
        self.assertEqual(self.rows(cut, "SELECT ts, value FROM counter"), [(1100 * MS, 2)])
        self.assertEqual(
            self.rows(cut, "SELECT name, dur, state, io_wait, blocked_function FROM thread_state "
                           "JOIN thread USING (utid) WHERE dur > 0 ORDER BY tid"),
            [("com.shop", 100 * MS, "Running", None, None), ("nap", 100 * MS, "D", 1, "read_page")])
        self.assertEqual(self.rows(cut, "SELECT * FROM trace_bounds"), [(1100 * MS, 1200 * MS)])
        problems = "SELECT name FROM stats WHERE value AND severity != 'info'"
        self.assertEqual(self.rows(cut, problems), [])

    def test_either_end_may_be_left_out(self):
        self.assertEqual(self.rows(self.cut(timeline(), "--from", "350000us"), SLICES),
                         [(1350, None, "forever"), (1350, 170, "outer"), (1350, 50, "draw 3")])
        self.assertEqual(self.rows(self.cut(timeline(), "--to", "25ms"), SLICES),
                         [(1010, None, "forever"), (1020, 5, "outer")])

    def test_a_bare_integer_is_a_ts(self):
        cut = self.cut(timeline(), "--from", 1100 * MS, "--to", "0.2s")
        self.assertEqual(self.rows(cut, "SELECT * FROM trace_bounds"), [(1100 * MS, 1200 * MS)])

    def test_a_clock_sync_line_dated_zero_is_not_the_start(self):
        trace = timeline().marker(0, MAIN, "trace_event_clock_sync: parent_ts=0")
        cut = self.cut(trace, "--from", "100ms", "--to", "0.2s")
        self.assertEqual(self.rows(cut, "SELECT * FROM trace_bounds"), [(1100 * MS, 1200 * MS)])

    def test_what_is_open_outlives_the_rows_that_are_forgotten(self):
        def transaction(ms, thread, number, is_reply):
            trace.event(ms, thread, "binder_transaction",
                        f"transaction={number} dest_node=1 dest_proc=20 dest_thread=0 "
                        f"reply={is_reply} flags=0x0 code=0x1")
        trace = Systrace().slice(1, 1, MAIN, "gone").slice(3, 20000, MAIN, "outer")
        transaction(4, MAIN, 7, 0)
        for ms, edge in (5, ""), (6, ""), (18050, "de"), (18300, "de"):
            trace.event(ms, OTHER, f"wakeup_source_{edge}activate", "radio state=0x1")
        for ms in range(10, 18000, 2):
            trace.slice(ms, 1, SLEEPER, "tick")
        trace.event(9000, OTHER, "binder_transaction_received", "transaction=7")
        transaction(18100, OTHER, 8, 1)
        trace.event(18200, MAIN, "binder_transaction_received", "transaction=8")
        cut = self.cut(trace, "--from", 18000 * MS, "--to", 19000 * MS)
        self.assertEqual(self.rows(cut, SLICES), [
            (18000, 1000, "outer"), (18000, 200, "binder transaction"),
            (18000, 300, "Wakelock(radio)"), (18000, 100, "binder reply")])

    def test_around_takes_the_longest_match_with_a_margin(self):
        for flags, start, end in (([], 1290, 1410), (["--process", "com.*"], 1196, 1244),
                                  (["--to", "180ms"], 1148, 1172),
                                  (["--process", "10"], 1196, 1244)):
            cut = self.cut(timeline(), "--around", "draw*", *flags)
            self.assertEqual(self.rows(cut, "SELECT * FROM trace_bounds"), [(start * MS, end * MS)])
        self.assertIn("2 slices match; the cut is around the longest, draw 2", self.done.stderr)

    def test_processes_keep_their_slices_and_all_keep_their_scheduling(self):
        cut = self.cut(timeline(), "--process", "other")
        self.assertEqual(self.rows(cut, SLICES), [(1300, 100, "draw 3")])
        self.assertEqual(self.rows(cut, "SELECT count(*) FROM sched"), [(4,)])
        cut = self.cut(timeline(), "--process", "other", "--process", "com.shop")
        self.assertEqual(len(self.rows(cut, SLICES)), 6)

    def test_a_cut_from_a_pipe_can_be_analysed_and_decoded(self):
        self.lagmap("cut", "-", "-o", "out", "--from", "500us", "--to", "900us",
                    stdin=kernel_protobuf(0))
        trace = decode_raw(self.folder / "out")
        self.assertEqual((at(trace, 45, 5), at(trace, 47, 1, 1)), ([34], [b"com.shop"]))
        self.assertIn([b"/bin/com.shop", b"-v"], [process[3] for process in at(trace, 2, 1)])
        self.lagmap("analyze", "out", "--process", "*shop", "-o", "report")
        self.assertIn("/bin/com.shop", (self.folder / "report/report.md").read_text())

    def test_a_thread_whose_tid_was_reused_leaves_nothing_behind(self):
        trace = Systrace().begin(1, OTHER, "old work").counter(2, OTHER, "old", 1)
        trace.event(3, MAIN, "task_newtask", "pid=20 comm=new clone_flags=0")
        trace.slice(4, 10, Thread("new", 20, 20), "new work")
        cut = self.cut(trace, "--from", "5ms")
        self.assertEqual(self.rows(cut, SLICES), [(6, 8, "new work")])
        self.assertEqual(self.rows(cut, "SELECT name FROM thread WHERE tid = 20"), [("new",)])
        self.assertEqual(self.rows(cut, "SELECT * FROM counter"), [])

    def test_memory_keeps_its_owner_when_another_thread_changes_it(self):
        def rss(ts, tid, member, size, is_own):
            return ts, tid, 313, {1: member, 2: size, 3: is_own, 4: 77}
        events = bundle(rss(10, 7, 0, 1, 1), rss(20, 8, 1, 2, 0), rss(40, 8, 1, 3, 0))
        cut = self.cut(packets({2: {2: [{1: 7, 3: 7}, {1: 8, 3: 8}]}}, events), "--from", "20ns")
        self.assertEqual(self.rows(cut, "SELECT ts, pid, value FROM counter c "
                                        "JOIN process_counter_track t ON t.id = track_id "
                                        "JOIN process USING (upid) ORDER BY value"),
                         [(30, 7, 1), (30, 7, 2), (40, 7, 3)])

    def test_a_counter_that_is_both_polled_and_traced_starts_with_one_value(self):
        trace = packets({2: {2: {1: 7, 3: 7}}}, {8: 10, 9: {1: {1: 7, 4: 5}}},
                        bundle((20, 7, 313, {1: 1, 2: 9}), (40, 7, 3, {2: "I|7|late"})))
        query = "SELECT ts, value FROM counters WHERE name = 'mem.rss.anon'"
        self.assertEqual(self.rows(trace, query), [(10, 5120), (20, 9)])
        self.assertEqual(self.rows(self.cut(trace, "--from", 30), query), [(30, 9)])

    def test_what_added_to_an_open_slice_is_kept_with_it(self):
        trace = timeline()
        for ms, edge in (1010, ""), (1020, ""), (1150, "de"), (1180, "de"):
            trace.event(ms, MAIN, f"wakeup_source_{edge}activate", "radio state=0x1")
        trace.event(1030, MAIN, "block_rq_insert", "8,0 R 4096 () 108 + 8 [com.shop]")
        trace.event(1031, MAIN, "block_bio_frontmerge", "8,0 R 100 + 8 [com.shop]")
        trace.event(1032, OTHER, "block_rq_issue", "8,0 R 8192 () 100 + 16 [other]")
        trace.event(1140, IDLE, "block_rq_complete", "8,0 R () 100 + 16 [0]")
        for flags in [], ["--process", "com.shop"]:
            cut = self.cut(trace, "--from", "100ms", "--to", "200ms", *flags)
            self.assertIn((1100, 80, "Wakelock(radio)"), self.rows(cut, SLICES))
            self.assertEqual(self.rows(cut, "SELECT dur, bytes, sector FROM io_request"),
                             [(40 * MS, 8192, 100)])

    def test_a_total_that_comes_with_another_event(self):
        trace = timeline()
        for ms, thread, inode, size, total in ((1010, MAIN, 1, 1024, 1024),
                                               (1020, MAIN, 2, 2048, 3072),
                                               (1030, MAIN, 2, -2048, 1025),
                                               (1150, OTHER, 3, 4096, 5120)):
            trace.event(ms, thread, "dma_heap_stat",
                        f"inode={inode} len={size} total_allocated={total}")
        totals = "SELECT ts / 1e6, value FROM counters WHERE name = 'mem.dma_heap' ORDER BY id"
        self.assertEqual(self.rows(self.cut(trace, "--from", "100ms"), totals)[-2:],
                         [(1100, 1025), (1150, 5120)])
        buffers = "SELECT name FROM slice WHERE name GLOB '* kB'"
        self.assertEqual(self.rows(self.cut(trace, "--process", "com.shop"), buffers),
                         [("1 kB",), ("2 kB",)])

    def test_a_sample_that_tells_of_the_time_before_it_gives_the_last_value(self):
        trace = packets(*({8: ts, 52: {2: {1: 1, 2: ts}}} for ts in (10, 20, 30, 40, 50)))
        query = "SELECT ts, value FROM counter WHERE ts < 35"
        self.assertEqual(self.rows(trace, query), [(10, 20), (20, 30), (30, 40)])
        self.assertEqual(self.rows(self.cut(trace, "--from", 25, "--to", 35), query),
                         [(25, 30), (30, 40)])

    def test_slices_too_deep_are_lost_once_and_close_no_others(self):
        trace = Systrace()
        for depth in range(514):
            trace.slice(1 + depth, 2000 - 2 * depth, MAIN, "call")
        for start in 0, 1000:
            cut = self.cut(trace, "--from", f"{start}ms")
            self.assertEqual(self.losses(cut), {"slice_max_depth_exceeded": 2})
            self.assertEqual(self.rows(cut, "SELECT min(ts + dur) FROM slice"), [(1490 * MS,)])

    def test_the_log_is_converted_and_cut(self):
        lines = [{2: pid, 3: pid, 5: 9000 + ts, 6: "tag", 7: 5, 8: text} for ts, pid, text in (
            (10, 7, "early"), (20, 7, "mine"), (21, 8, "SECRET"), (22, 0, "SECRET"),
            (40, 7, "late"))]
        trace = packets({6: {1: [{1: 6, 2: 1}, {1: 1, 2: 9001}]}},
                        bundle((5, 7, 3, {2: "I|7|x"})), {39: {1: lines}})
        query = ("SELECT ts, tid, prio, tag, msg, abs_time_str(ts) FROM android_logs "
                 "LEFT JOIN thread USING (utid)")
        cut = self.cut(trace, "--from", 15, "--to", 30, "--process", 7)
        self.assertNotIn(b"SECRET", cut.read_bytes())
        self.assertEqual(self.rows(cut, query),
                         [(20, 7, 5, "tag", "mine", "1970-01-01T00:00:00.000009020")])
        self.lagmap("convert", "in", "-o", "all.pftrace")
        self.assertEqual(self.rows(self.folder / "all.pftrace", query), self.rows(trace, query))
        self.assertIn("lines of the log: 5", self.lagmap("convert", "in", "-o", "a.txt").stderr)

    def test_meters_keep_their_types_and_their_values_at_the_edges(self):
        trace = packets({40: {1: {1: 0, 2: "X"}}}, {52: {1: {1: {1: 4, 2: "Fill"}}}},
                        *({8: ms * 10**6, 40: {2: {1: 0, 2: ms, 3: ms * 100}}} for ms in (1, 2, 5)),
                        *({8: ms * 10**6, 52: {2: {1: 4, 2: ms}}} for ms in (1, 2, 5)))
        cut = self.cut(trace, "--from", "1500001", "--to", "3000000")
        self.assertEqual(
            self.rows(cut, "SELECT k.type, ts, value FROM counter JOIN track k ON k.id = track_id "
                           "WHERE value > 0 ORDER BY 1, 2"),
            [("gpu_counter", 1500001, 2), ("gpu_counter", 2000000, 5),
             ("power_rails", 1500001, 100), ("power_rails", 2000000, 200)])

    def test_cpus_keep_their_clusters(self):
        cpus = {1: [{1: "small", 2: [300, 900], 3: 200}, {1: "big", 2: [2000], 3: 1024}]}
        cut = self.cut(packets({67: cpus}, bundle((10, 7, 3, {2: "I|7|x"}))), "--from", "0s")
        self.assertEqual(
            self.rows(cut, "SELECT processor, cluster_id, capacity, freq FROM cpu "
                           "JOIN cpu_available_frequencies USING (cpu)"),
            [("small", 0, 200, 300), ("small", 0, 200, 900), ("big", 1, 1024, 2000)])

    def test_complete_slices_are_clipped(self):
        events = [{"ph": "X", "ts": 0, "dur": 9000, "name": "all"},
                  {"ph": "X", "ts": 1000, "dur": 1000, "name": "short"},
                  {"ph": "B", "ts": 1500, "name": "left open in short"},
                  {"ph": "X", "ts": 3000, "dur": 3000, "name": "part"}]
        cut = self.cut(json.dumps([event | {"pid": 1, "tid": 1} for event in events]),
                       "--from", "4ms", "--to", "8ms")
        self.assertEqual(self.rows(cut, SLICES), [(4, 4, "all"), (4, 2, "part")])

    def test_losses_stay_visible(self):
        lines = bytes(timeline()).splitlines(keepends=True)
        lines.insert(4, b"CPU:0 [LOST 3 EVENTS]\n")
        cut = self.cut(b"".join(lines), "--from", "100ms", "--to", "200ms")
        self.assertIn("kernel events lost: 3", self.done.stderr)
        self.assertIn("kernel events lost: 3", self.lagmap("query", cut, "SELECT 1").stderr)

    def test_mistakes_are_explained_and_write_nothing(self):
        for flags, status, message in ((["--to", "12"], 4, "such as 1.5s"),
                                       (["--from", "-1s"], 2, "such as 1.5s"),
                                       (["--from", "2s", "--to", "1s"], 2, "not after"),
                                       (["--from", "5s"], 4, "only 0.902s long"),
                                       (["--around", "nothing*"], 4, "no slice matches"),
                                       (["--process", "nobody"], 4, "no process matches")):
            self.assertFalse(self.cut(timeline(), *flags, status=status).exists())
            self.assertIn(message, self.done.stderr)
        self.assertIn("this is the input", self.lagmap("cut", "in", "-o", "in", status=2).stderr)
