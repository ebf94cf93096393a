"""The rules by which events become rows."""
import random

from support.case import Case
from support.systrace import IDLE, MS, Systrace, Thread

APP, WORKER, SERVER = Thread("app", 7, 7), Thread("worker", 8, 7), Thread("server", 20, 20)
SLICES = f"SELECT name, ts / {MS}, iif(dur < 0, dur, dur / {MS}), depth FROM slice ORDER BY id"
STATES = f"""SELECT state, ts / {MS}, iif(dur < 0, dur, dur / {MS}) FROM thread_state
             JOIN thread USING (utid) WHERE tid = 7 ORDER BY ts"""
THREADS = f"""SELECT tid, t.name, pid, t.start_ts / {MS}, t.end_ts / {MS} FROM thread t
              LEFT JOIN process USING (upid) WHERE tid > 0 ORDER BY utid"""


def unattached(thread):
    return thread._replace(pid=0)


class Threads(Case):
    @staticmethod
    def born(trace, ms, parent, tid, name, flags):
        return trace.event(ms, parent, "task_newtask",
                           f"pid={tid} comm={name} clone_flags={flags} oom_score_adj=0")

    def test_a_reused_tid_is_a_new_thread(self):
        trace = self.born(Systrace(), 1, APP, 8, "first", "3d0f00")
        trace.event(2, IDLE, "sched_process_free", "comm=first pid=8 prio=120")
        self.born(trace, 3, APP, 8, "second", "1200000")
        self.assertEqual(self.rows(trace,
                                   THREADS), [(7, "app", 7, None, None), (8, "first", 7, 1, 2),
                                              (8, "second", 8, 3, None)])

    def test_kinship_is_settled_when_the_process_becomes_known(self):
        trace = self.born(Systrace(), 1, unattached(WORKER), 9, "thread", "10000")
        self.born(trace, 2, Thread("thread", 9, 0), 30, "child", "0")
        trace.begin(3, WORKER, "x")
        self.assertIn((9, "thread", 7, 1, None), self.rows(trace, THREADS))
        sql = """SELECT parent.pid FROM process p JOIN process parent
                 ON parent.upid = p.parent_upid WHERE p.pid = 30"""
        self.assertEqual(self.rows(trace, sql),
                         [(7,)])

    def test_threads_end_with_their_process(self):
        trace = Systrace().slice(1, 1, WORKER, "a")
        trace.event(3, IDLE, "sched_process_free",
                    "comm=app pid=7 prio=120").slice(4, 1, WORKER, "b")
        self.assertEqual(self.rows(trace, "SELECT count(*) FROM thread WHERE tid = 8"), [(2,)])
        self.assertEqual(self.rows(trace, """SELECT count(DISTINCT utid) FROM ftrace_event
                                             WHERE name = 'print'"""), [(2,)])

    def test_a_tid_under_many_pids_is_a_thread_of_each(self):
        pick, trace = random.Random(4), Systrace()
        pids = [pick.randrange(100, 140) for _ in range(500)]
        for ms, pid in enumerate(pids):
            trace.begin(2 * ms, Thread("t", 1, pid), "x").marker(2 * ms + 1, Thread("t", 1, 0), "E")
        sql = """SELECT pid, dur FROM slice s JOIN thread_track k ON k.id = s.track_id
                 JOIN thread USING (utid) JOIN process USING (upid) ORDER BY ts"""
        self.assertEqual(self.rows(trace, sql), [(pid, MS) for pid in pids])
        self.assertEqual(self.rows(trace, "SELECT count(*) FROM thread WHERE tid = 1"),
                         [(len(set(pids)),)])

    def test_renaming_the_main_thread_names_the_process(self):
        trace = Systrace().event(1, APP, "task_rename",
                                 "oldcomm=app newcomm=my app oom_score_adj=0")
        self.assertEqual(self.rows(trace, "SELECT name FROM process WHERE pid = 7"), [("my app",)])


class Scheduling(Case):
    def test_states_wakers_and_blocked_reasons(self):
        trace = Systrace().run(1, 2, APP, "D").run(2, 9, WORKER, cpu=1).waking(5,
                                                                               WORKER,
                                                                               APP,
                                                                               cpu=1)
        trace.event(5, WORKER, "sched_blocked_reason", "pid=7 iowait=1 caller=read_page+0x8", cpu=1)
        trace.waking(6, WORKER, APP, cpu=1).run(7, 1, APP, "R+")
        self.assertEqual(self.rows(trace, STATES), [("Running", 1, 2), ("D", 3, 2), ("R", 5, 2),
                                                    ("Running", 7, 1), ("R+", 8, -1)])
        self.assertEqual(self.rows(trace, """SELECT io_wait, blocked_function FROM thread_state
                                             WHERE state = 'D'"""), [(1, "read_page+0x8")])
        sql = """SELECT tid, waker.state FROM thread_state s
                 JOIN thread_state waker ON waker.id = s.waker_id
                 JOIN thread t ON t.utid = s.waker_utid"""
        self.assertEqual(self.rows(trace, sql),
                         [(8, "Running")])
        self.assertEqual(self.rows(trace, "SELECT ts FROM spurious_sched_wakeup"), [(6 * MS,)])

    def test_mainline_says_io_wait_with_a_statistic(self):
        trace = Systrace().run(1, 1, APP, "D").waking(4, IDLE, APP)
        trace.event(4, IDLE, "sched_stat_iowait", "comm=app pid=7 delay=2000000 [ns]")
        self.assertEqual(self.rows(trace, "SELECT state FROM thread_state WHERE io_wait"), [("D",)])

    def test_a_lost_switch_leaves_rows_unfinished(self):
        trace = Systrace().run(1, 1, APP).switch(5, APP, "D", IDLE)
        self.assertEqual(self.rows(trace, STATES), [("Running", 1, 1), ("S", 2, -1), ("D", 5, -1)])
        sql = """SELECT value FROM stats
                 WHERE name = 'mismatched_sched_switch_tids'"""
        self.assertEqual(self.rows(trace, sql),
                         [(1,)])


class Markers(Case):
    def test_ends_whose_begins_precede_the_recording_are_counted(self):
        trace = Systrace().end(1, APP).marker(2, APP, "F|7|load|1").marker(3, APP, "H|7|track|1")
        self.assertEqual(
            self.rows(trace.slice(4, 1, APP, "whole"),
                      "SELECT value FROM stats WHERE name = 'slice_end_without_begin'"), [(3,)])

    def test_random_nesting_matches_a_stack(self):
        pick, trace = random.Random(11), Systrace()
        stacks, expected = {APP: [], WORKER: []}, []
        for ms in range(2000):
            thread = pick.choice(list(stacks))
            stack = stacks[thread]
            if pick.random() < 0.5:
                trace.begin(ms, thread, f"a|{ms}")
                stack.append([f"a|{ms}", ms, -1, len(stack)])
                expected.append(stack[-1])
                continue
            trace.marker(ms, thread, pick.choice(["E", "E|7", "E|7|other"]))
            if stack:
                ended = stack.pop()
                ended[2] = ms - ended[1]
        self.assertEqual(self.rows(trace, SLICES), list(map(tuple, expected)))

    def test_ends_past_the_depth_limit_close_nothing(self):
        trace = Systrace()
        for depth in range(520):
            trace.slice(depth, 2 * (600 - depth), APP, "x")
        self.assertEqual(self.rows(trace, SLICES), [("x", d, 2 * (600 - d), d) for d in range(512)])

    def test_async_sections_pair_by_cookie(self):
        trace = Systrace().async_slice(1, 5, APP, "get", 1).async_slice(2, 2, WORKER, "get", 2)
        trace.marker(3, APP, "S|7|get|1").async_slice(5, 4, APP, "get", 3)
        self.assertEqual(self.rows(trace, SLICES), [("get", 1, 5, 0), ("get", 2, 2, 0),
                                                    ("get", 5, 4, 0)])
        self.assertEqual(self.rows(trace, "SELECT count(*) FROM process_track"), [(2,)])

    def test_sections_on_a_named_track_nest_by_cookie(self):
        trace = Systrace()
        for ms, text in enumerate([
                "G|7|net|a|1", "G|7|net|b|1", "N|7|net|ping", "H|7|net|b|1", "H|7|net|1"]):
            trace.marker(ms, APP, text)
        self.assertEqual(self.rows(trace, SLICES), [("a", 0, 4, 0), ("b", 1, 2, 1),
                                                    ("ping", 2, 0, 0)])

    def test_names(self):
        text = bytes(Systrace().begin(1, APP, "").begin(2, APP, "加载").begin(3, APP, "cut@"))
        self.assertEqual([row[0] for row in self.rows(text.replace(b"@", b"\xe5\x8a"), SLICES)],
                         ["[empty slice name]", "加载", "cut"])

    def test_counters_and_kills(self):
        trace = Systrace().counter(1, APP, "depth", 1.5).counter(2, APP, "ScreenState", 2)
        trace.begin(3, APP, "lmk,20,1,900").marker(4, APP, "C|7|bad|x")
        sql = """SELECT k.type, pid, value FROM counter c
                 JOIN counter_track k ON k.id = c.track_id
                 LEFT JOIN process_counter_track p ON p.id = k.id
                 LEFT JOIN process USING (upid) ORDER BY ts"""
        self.assertEqual(self.rows(trace, sql),
                         [("atrace_counter", 7, 1.5), ("screen_state", None, 2),
                          ("oom_score_adj", 20, 900)])
        self.assertIn(("mem.lmk", 3, 0, 0), self.rows(trace, SLICES))


class Kernel(Case):
    def test_interrupts_and_work(self):
        trace = Systrace()
        events = {"irq_handler_entry": "irq=31 name=mmc0", "irq_handler_exit": "irq=31 ret=handled",
                  "softirq_entry": "vec=3 [action=NET_RX]", "softirq_exit": "vec=3 [action=NET_RX]",
                  "workqueue_execute_start": "work struct 00ab: function flush_fn",
                  "workqueue_execute_end": "work struct 00ab"}
        for ms, (name, body) in enumerate(events.items()):
            trace.event(ms, WORKER, name, body, cpu=2)
        sql = """SELECT s.name, category, dur, k.name AS track FROM slice s
                 JOIN track k ON k.id = s.track_id"""
        self.assertEqual(self.rows(trace, sql),
                         [("IRQ (mmc0)", "irq", MS, "Irq Cpu 2"),
                          ("NET_RX", "irq", MS, "SoftIrq Cpu 2"),
                          ("flush_fn", "workqueue", MS, None)])

    def test_memory_goes_to_the_process_that_owns_it(self):
        trace = Systrace().event(1, unattached(WORKER), "rss_stat",
                                 "mm_id=5 curr=1 member=1 size=4096B")
        trace.event(2, SERVER, "rss_stat", "mm_id=5 curr=0 type=MM_FILEPAGES size=8192B")
        trace.event(3, SERVER, "rss_stat", "mm_id=6 curr=0 member=1 size=1B").begin(4, WORKER, "x")
        self.assertEqual(self.rows(trace, """SELECT pid, k.name, value FROM counter c
                                             JOIN process_counter_track k ON k.id = c.track_id
                                             JOIN process USING (upid) ORDER BY ts"""),
                         [(7, "mem.rss.anon", 4096), (7, "mem.rss.file", 8192)])


class Binder(Case):
    @staticmethod
    def send(trace, ms, thread, number, reply=0, flags=0x10):
        return trace.event(ms, thread, "binder_transaction",
                           f"transaction={number} dest_node=3 dest_proc=20 dest_thread={7 * reply} "
                           f"reply={reply} flags={flags:#x} code=0x2")

    @staticmethod
    def receive(trace, ms, thread, number):
        return trace.event(ms, thread, "binder_transaction_received", f"transaction={number}")

    def test_a_call_and_a_one_way_call(self):
        trace = Systrace()
        self.receive(self.send(trace, 0, APP, 1), 1, SERVER, 1)
        self.receive(self.send(trace, 5, SERVER, 2, reply=1), 6, APP, 2)
        self.receive(self.send(trace, 7, APP, 3, flags=0x11), 8, SERVER, 3)
        self.receive(trace, 9, SERVER, 99)
        self.assertEqual(self.rows(trace, SLICES),
                         [("binder transaction", 0, 6, 0), ("binder reply", 1, 4, 0),
                          ("binder transaction async", 7, 0, 0), ("binder async rcv", 8, 0, 0)])
        self.assertEqual(self.rows(trace, "SELECT slice_out, slice_in FROM flow"), [(0, 1), (2, 3)])
        sql = """SELECT EXTRACT_ARG(arg_set_id, 'destination name'), EXTRACT_ARG(arg_set_id, 'code')
                 FROM slice WHERE id = 0"""
        self.assertEqual(self.rows(trace, sql), [("server", "0x02 Java Layer Dependent")])

    def test_a_failed_call_ends_at_the_error(self):
        trace = Systrace().begin(0, APP, "outer")
        self.send(trace.event(1, APP, "binder_command", "cmd=0x40406300 BC_TRANSACTION"), 2, APP, 1)
        for ms, command in ((3, "0x7206 BR_TRANSACTION_COMPLETE"), (4, "0x7205 BR_DEAD_REPLY"),
                            (5, "0x7205 BR_DEAD_REPLY")):
            trace.event(ms, APP, "binder_return", f"cmd={command}")
        self.assertEqual(self.rows(trace, SLICES), [("outer", 0, -1, 0),
                                                    ("binder transaction", 2, 2, 1)])
