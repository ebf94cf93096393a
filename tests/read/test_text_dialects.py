"""Text as other tools and tracers print it gives the rows that binary formats give."""
from pathlib import Path

from support.case import Case
from support.protobuf import bundle, packets
from support.systrace import MS, Systrace, Thread

APP = Thread("app", 7, 7)
SLICES = "SELECT name, dur, depth FROM slice ORDER BY ts, depth"
STATES = "SELECT end_state FROM sched WHERE dur > 0 ORDER BY ts"


class Layouts(Case):
    def test_trace_cmds_time_differences(self):
        text = ("cpus=1\n app-7 [000] 2.000000:         print: tracing_mark_write: B|7|mix\n"
                " app-7 [000] 2.000250: (+250) print: tracing_mark_write: E|7\n")
        self.assertEqual(self.rows(text, SLICES), [("mix", 250000, 0)])

    def test_the_latency_format_of_trace_cmd_and_of_the_kernel(self):
        for times in (("  2.000000:", "  2.000100:", "  2.000250:"),
                      ("    0us!:", "  100us+:", "  250us :")):
            text = (f"# tracer: nop\n  <idle>-0      11d.h2. {times[0]} sched_waking: "
                    "comm=AudioOutput_1 pid=7 prio=98 target_cpu=011\n"
                    f"AudioOut-7      11..... {times[1]} tracing_mark_write: B|7|mix [2]\n"
                    f"AudioOut-7      11..... {times[2]} tracing_mark_write: E|7\n")
            self.assertEqual(self.rows(text, SLICES), [("mix [2]", 150000, 0)])
            self.assertEqual(self.rows(text, "SELECT name, irq_context FROM thread_state "
                                             "JOIN thread USING (utid)"), [("AudioOutput_1", 1)])
            self.assertEqual(self.rows(text, "SELECT DISTINCT cpu FROM ftrace_event"), [(11,)])

    def test_the_raw_latency_format_has_its_flags_as_a_number(self):
        text = "".join(f"  <idle>-0   1-{flags}   2.00000{tid}: sched_waking: comm=a pid={tid}\n"
                       for tid, flags in enumerate(("0x1", "0x2d", "0x81"), 1))
        self.assertEqual(self.rows(text, "SELECT irq_context FROM thread_state"),
                         [(0,), (1,), (0,)])

    def test_states_as_trace_cmd_prints_them(self):
        raw = "prev_comm=a prev_pid=7 prev_prio=120 prev_state={} next_comm=a next_pid=7"
        for body, printed, state in ((raw, "0x100", "R+"), (raw, "4096", "R+"), (raw, "128", "I"),
                                     ("a:7 [120] {} ==> a:7 [120]", "W", "I")):
            trace = Systrace().event(1, APP, "sched_switch", body.format(printed))
            trace.event(2, APP, "sched_switch", body.format(printed))
            self.assertEqual(self.rows(trace, STATES), [(state,)])

    def test_hitrace_puts_a_space_before_a_cookie_or_a_value(self):
        trace = Systrace().marker(1, APP, "S|7|H:get page 41").marker(3, APP, "F|7|H:get page 41")
        trace.marker(4, APP, "C|7|H:VSYNC app 1").marker(5, APP, "C|7|H:queue 2|9|M62")
        self.assertEqual(self.rows(trace, SLICES), [("H:get page", 2 * MS, 0)])
        self.assertEqual(self.rows(trace, "SELECT name, value FROM counters ORDER BY ts"),
                         [("H:VSYNC app", 1), ("H:queue 2", 9)])

    def test_many_notices_of_loss_add_up(self):
        notices = b"".join(b"CPU:%d [LOST 3 EVENTS]\n" % (n % 2) for n in range(1000))
        self.assertEqual(sum(self.losses(bytes(Systrace().slice(1, 1, APP, "a")) + notices)
                             .values()), 3000)


class KernelSlices(Case):
    def check(self, trace, expected):
        self.assertEqual(self.rows(trace, SLICES), expected)
        for to in ("perfetto", "systrace", "json"):
            with self.subTest(to=to):
                self.lagmap("convert", "trace", "-o", "out", "--to", to)
                self.assertEqual(self.rows(Path("out"), SLICES), expected)

    def test_each_pair_of_events_in_the_kernels_own_words(self):
        fence = "driver=kgsl timeline=3d context=4 seqno=9"
        pairs = {
            "mm_vmscan_direct_reclaim": ("mm_vmscan_direct_reclaim_begin: order=0 gfp_flags=GFP_IO",
                                         "mm_vmscan_direct_reclaim_end: nr_reclaimed=32"),
            "mm_vmscan_memcg_reclaim": ("mm_vmscan_memcg_reclaim_begin: order=0 gfp_flags=GFP_IO",
                                        "mm_vmscan_memcg_reclaim_end: nr_reclaimed=3"),
            "mm_vmscan_shrink_slab": ("mm_shrink_slab_start: scan+0x0/0x1a0 00a1: nid: 0 delta 1",
                                      "mm_shrink_slab_end: scan+0x0/0x1a0 00a1: nid: 0 unused 1"),
            "dma_fence_wait": (f"dma_fence_wait_start: {fence}", f"dma_fence_wait_end: {fence}"),
            "i2c-3": ("i2c_write: i2c-3 #0 a=050 f=0000 l=1 [00]", "i2c_result: i2c-3 n=1 ret=1"),
            "scm id=0x2000601": ("scm_call_start: func id=0x2000601 (args: 0x1, 0x0)",
                                 "scm_call_end: "),
            "sys_202": ("sys_enter: NR 202 (7f10, 80, 0, 0, 0, 0)", "sys_exit: NR 202 = -11"),
            "sys_fsync": ("sys_enter_fsync: fd: 0x00000003", "sys_exit_fsync: 0x0"),
        }
        trace = Systrace()
        for at, pair in enumerate(pairs.values()):
            for ms, line in enumerate(pair, 1 + 2 * at):
                trace.event(ms, APP, *line.split(": ", 1))
        self.check(trace, [(name, MS, 0) for name in pairs])

    def test_system_calls_that_print_as_calls(self):
        self.check(" app-7 (7) [000] .... 1.000000: sys_read(fd: 3, buf: 7f10, count: 1)\n"
                   " app-7 (7) [000] .... 1.000100: sys_exit_group <-tracesys\n"
                   " app-7 (7) [000] .... 1.002000: sys_read -> 0x1\n", [("sys_read", 2 * MS, 0)])

    def test_the_call_that_writes_a_marker_does_not_cross_its_section(self):
        trace = Systrace()
        for ms, text in ((1, "B|7|mix"), (11, "E|7")):
            trace.event(ms, APP, "sys_enter", "NR 64 (3, 7f10, 7, 0, 0, 0)")
            trace.marker(ms + 1, APP, text).event(ms + 2, APP, "sys_exit", "NR 64 = 7")
        self.assertEqual(self.rows(trace, SLICES),
                         [("sys_64", MS, 0), ("mix", 10 * MS, 0), ("sys_64", MS, 1)])

    def test_converted_text_knows_the_names_of_system_calls(self):
        trace = packets({45: {1: {1: "Linux", 3: "6.1.0", 4: "aarch64"}}},
                        bundle((MS, 7, 329, {1: 98}), (3 * MS, 7, 330, {1: 98, 2: 0})))
        self.check(trace, [("sys_futex", 2 * MS, 0)])

    def test_an_end_without_its_begin_closes_nothing_else(self):
        trace = Systrace().slice(1, 5, APP, "load")
        self.check(trace.event(2, APP, "mm_vmscan_direct_reclaim_end", "nr_reclaimed=1"),
                   [("load", 5 * MS, 0)])

    def test_signals_and_kills_are_instants_on_their_thread(self):
        trace = Systrace().event(1, APP, "signal_generate",
                                 "sig=9 errno=0 code=0 comm=a b pid=30 grp=1 res=0")
        trace.event(2, APP, "mark_victim", "pid=31")
        self.assertEqual(self.rows(trace, """SELECT s.name, tid FROM slice s JOIN thread_track t
                                             ON t.id = track_id JOIN thread USING (utid)"""),
                         [("signal_generate", 30), ("mem.oom_kill", 31)])

    def test_trace_cmds_function_graph(self):
        trace = Systrace().event(1, APP, "funcgraph_entry", "          |  vfs_read() {")
        trace.event(1.002, APP, "funcgraph_entry", "+ 12.700 us |    copy();")
        trace.event(1.014, APP, "funcgraph_entry", "  3.000 us |    touch();")
        trace.event(1.050, APP, "funcgraph_exit", "+ 50.000 us |  }")
        self.check(trace, [("vfs_read", 50000, 0), ("copy", 12000, 1), ("touch", 3000, 1)])
