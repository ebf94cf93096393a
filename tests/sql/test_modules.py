"""The modules on slices, the scheduler, CPUs, memory and stacks, on small traces."""
import runpy

from support.case import ROOT, Case
from support.protobuf import bundle, packets
from support.systrace import IDLE, MS, Systrace, Thread

APP, WORKER = Thread("app", 7, 7), Thread("worker", 8, 7)
GHZ = 10**6


def scheduled():
    """app runs 1-5 and 8-10 on CPU 0, which doubles its speed at 3; worker runs 2-7 on CPU 1."""
    trace = Systrace().run(1, 4, APP, "D").waking(6, WORKER, APP, cpu=1).run(8, 2, APP)
    trace.run(2, 5, WORKER, cpu=1)
    for ms, cpu, khz in (0, 0, GHZ), (0, 1, GHZ), (3, 0, 2 * GHZ), (12, 1, GHZ):
        trace.event(ms, IDLE, "cpu_frequency", f"state={khz} cpu_id={cpu}", cpu)
    return trace.slice(2, 7, APP, "outer").slice(2.5, 1.5, APP, "inner")


class Modules(Case):
    def check(self, module, sql, expected, trace=None):
        """Times are compared in milliseconds where the query divides them by `ms`."""
        self.assertEqual(self.rows(trace or scheduled(), f"INCLUDE PERFETTO MODULE {module}; "
                                   + sql.replace("/ ms", "/ 1e6")), expected)

    def test_the_manual_lists_them_all(self):
        page = (ROOT / "docs/sql.md").read_text()
        script = runpy.run_path(str(ROOT / "scripts/list-modules"))
        row = "| `linux.cpu.idle` | Each CPU's idle state over time | `cpu_idle_counters` |"
        self.assertIn(row, script["table"]())
        self.assertTrue(script["table"]() in page, "run scripts/list-modules")

    def test_what_is_missing_is_named(self):
        for sql, advice in {
            "INCLUDE PERFETTO MODULE chrome.scroll_jank": "leaves out Chrome's modules",
            "INCLUDE PERFETTO MODULE android.winscope.*": "leaves out Winscope's tables",
            "SELECT * FROM heap_graph_object": "leaves out heap graphs",
            "SELECT RUN_METRIC('android/cpu.sql')": "leaves out Perfetto's metrics",
            "SELECT * FROM _interval_create!(a, b)": "needs .* intervals.create_intervals",
            "INCLUDE PERFETTO MODULE sched.wakeups": r"nearest are( sched\.\w+(,| and)?){3}",
        }.items():
            done = self.lagmap("query", self.write("t", scheduled()), sql, status=2)
            self.assertRegex(done.stderr, advice + "\n")

    def test_slice_times(self):
        self.check("slices.self_dur", "SELECT self_dur / ms FROM slice_self_dur",
                   [(5.5,), (1.5,), (0.5,), (0.25,), (-1e-6,)],
                   scheduled().begin(9.125, APP, "unfinished").slice(9.25, 0.25, APP, "child")
                   .begin(9.875, APP, "unfinished child"))
        self.check("slices.cpu_time", "SELECT name, cpu_time / ms FROM thread_slice_cpu_time",
                   [("outer", 4), ("inner", 1.5)])
        self.check("slices.cpu_time", "SELECT name, millicycles FROM thread_slice_cpu_cycles",
                   [("outer", None), ("inner", 2.5e9)])
        self.check("slices.time_in_state",
                   "SELECT name, state, dur / ms "
                   "FROM thread_slice_time_in_state ORDER BY id, state",
                   [("outer", "D", 1), ("outer", "R", 2), ("outer", "Running", 4),
                    ("inner", "Running", 1.5)])
        self.check("slices.flat_slices",
                   "SELECT name, dur / ms, root_id FROM _slice_flattened ORDER BY ts",
                   [("outer", 0.5, 0), ("inner", 1.5, 0), ("outer", 5, 0)])

    def test_slice_trees(self):
        trace = Systrace()
        for ms, names in (1, "abc"), (11, "abc"), (21, "bac"):
            for depth, name in enumerate(names):
                trace.slice(ms + depth, 8 - 2 * depth, APP, name)
        self.check("slices.stack", "SELECT group_concat(id, '') FROM slice_with_stack_id "
                   "GROUP BY stack_id ORDER BY 1",
                   [("03",), ("14",), ("25",), ("6",), ("7",), ("8",)], trace)
        for function, ids in ("ancestor", "0134"), ("descendant", "1245"):
            self.check("slices.stack",
                       f"""SELECT group_concat(id, '') FROM {function}_slice_by_stack(
                (SELECT parent_stack_id FROM slice_with_stack_id WHERE id = 2))""", [(ids,)], trace)
        self.check("slices.hierarchy", """SELECT * FROM _slice_remove_nulls_and_reparent!(
            (SELECT id, parent_id, depth, nullif(name, 'b') AS n FROM slice WHERE id > 2), n)""",
                   [(3, None, 0, "a"), (5, 3, 0, "c"), (7, None, 0, "a"), (8, 7, 1, "c")], trace)

    def test_waits_for_a_cpu(self):
        self.check("sched.latency", """SELECT ts / ms, latency_dur / ms
            FROM sched_latency_for_running_interval JOIN sched ON id = sched_id""", [(8, 2)])
        self.check("sched.runnable", """SELECT r.ts / ms, w.ts / ms
            FROM sched_previous_runnable_on_thread p
            JOIN thread_state r USING (id)
            LEFT JOIN thread_state w ON w.id = prev_wakeup_runnable_id
            ORDER BY 1""", [(1, None), (2, None), (8, 6)])
        for counted, expected in {
            "runnable_thread": [(6, 1), (8, 0)], "uninterruptible_sleep_thread": [(5, 1), (6, 0)],
            "active_cpu": [(1, 1), (2, 2), (5, 1), (7, 0), (8, 1), (10, 0)],
        }.items():
            self.check("sched.thread_level_parallelism",
                       f"SELECT ts / ms, {counted}_count FROM sched_{counted}_count", expected)

    def test_time_in_state(self):
        app = "(SELECT utid FROM thread WHERE tid = 7)"
        self.check("sched.time_in_state", "SELECT running, runnable, uninterruptible_sleep, other "
                   f"FROM sched_percentage_of_time_in_state WHERE utid = {app}",
                   [(66, 22, 11, None)])
        self.check("sched.time_in_state", "SELECT state, dur / ms FROM "
                   f"sched_time_in_state_for_thread_in_interval(3e6, 4.5e6, {app})",
                   [("Running", 2), ("R", 1.5), ("D", 1)])
        self.check("sched.time_in_state", "SELECT state, cpu, dur / ms FROM "
                   f"sched_time_in_state_and_cpu_for_thread_in_interval(3e6, 1e6, {app})",
                   [("Running", 0, 1)])
        self.check("sched.time_in_state", "SELECT end_state, dur / ms FROM "
                   "sched_time_in_state_for_cpu_in_interval(0, 4e6, 2e6)", [("D", 1), ("R", 1)])
        self.check("sched.states", "SELECT sched_state_io_to_human_readable_string('D', 1), "
                   "sched_state_to_human_readable_string('Running')",
                   [("Uninterruptible Sleep (IO)", "Running")])

    def test_the_mean_frequency_is_of_the_time_at_a_known_one(self):
        trace = Systrace().run(0, 10, APP).event(8, APP, "cpu_frequency", f"state={GHZ} cpu_id=0")
        self.check("linux.cpu.utilization.system", "SELECT runtime / ms, avg_freq FROM cpu_cycles",
                   [(10, GHZ)], trace.run(11, 0, APP))

    def test_the_mean_frequency_of_a_short_run_is_one_that_the_cpu_had(self):
        trace = packets(bundle((10, 0, 11, {1: 500000, 2: 0}), (100, 0, 4, {2: 0, 5: "a", 6: 7}),
                               (1999, 7, 4, {2: 7, 4: 1, 6: 0})))
        self.check("linux.cpu.utilization.thread",
                   "SELECT runtime, avg_freq FROM cpu_cycles_per_thread", [(1899, 500000)], trace)

    def test_cycles(self):
        self.check("linux.cpu.frequency",
                   "SELECT ts / ms, dur / ms, freq FROM cpu_frequency_counters "
                   "WHERE cpu = 0", [(0, 3, GHZ), (3, 9, 2 * GHZ)])
        app, worker = (10, 6, GHZ, 2 * GHZ, 1666666), (5, 5, GHZ, GHZ, GHZ)
        both = 15, 11, GHZ, 2 * GHZ, 1363636
        columns = "megacycles, runtime / ms, min_freq, max_freq, avg_freq"
        for table, expected in {"": [both], "_per_process": [both], "_per_cpu": [app, worker],
                                "_per_thread": [app, worker],
                                "_per_thread_per_cpu": [app, worker]}.items():
            self.check("linux.cpu.utilization.*", f"SELECT {columns} FROM cpu_cycles{table}",
                       expected)
            self.check("linux.cpu.utilization.*", "SELECT sum(megacycles), sum(runtime) / ms FROM "
                       f"cpu_cycles{table}_in_interval({2 * MS}, {2 * MS})", [(5, 4)])
        self.check("linux.cpu.utilization.slice",
                   "SELECT name, megacycles FROM "
                   f"cpu_cycles_per_thread_slice_in_interval({3 * MS}, {2 * MS})",
                   [("outer", 4), ("inner", 2)])

    def test_utilization_keeps_the_time_of_a_run_that_spans_periods(self):
        self.check("linux.cpu.utilization.system",
                   "SELECT ts / ms, utilization, unnormalized_utilization "
                   f"FROM cpu_utilization_per_period({2 * MS})",
                   [(0, 0.25, 0.5), (2, 1, 2), (4, 0.75, 1.5), (6, 0.25, 0.5), (8, 0.5, 1)])
        self.check("linux.cpu.utilization.system", "SELECT * FROM cpu_utilization_per_second",
                   [(0, 0.5, 0.5), (1e9, 1, 1), (2e9, 1, 1), (9e9, 0.25, 0.25)],
                   Systrace().run(500, 2500, APP).run(9000, 250, APP))
        for kind, owner, busy in ("thread", "utid", 0.006), ("process", "upid", 0.011):
            self.check(f"linux.cpu.utilization.{kind}",
                       "SELECT unnormalized_utilization FROM thread, "
                       f"cpu_{kind}_utilization_per_second({owner}) WHERE tid = 7", [(busy,)])
        for kind, expected in {"": [(3, 75, 150)], "_process": [(3, 75, 150)],
                               "_thread": [(1, 25, 50), (2, 50, 100)]}.items():
            self.check("linux.cpu.utilization.*", "SELECT awake_dur / ms, awake_utilization, "
                       f"awake_unnormalized_utilization FROM cpu{kind}_utilization_in_interval("
                       f"{4 * MS}, {2 * MS})", expected)

    def test_idle_states(self):
        trace = Systrace()
        for ms, state in (0, 0), (1, 2**32 - 1), (4, 0), (7, 1), (10, 2**32 - 1):
            trace.event(ms, IDLE, "cpu_idle", f"state={state} cpu_id=0")
        self.check("linux.cpu.idle", "SELECT idle, dur / ms FROM cpu_idle_counters",
                   [(0, 1), (-1, 3), (0, 3), (1, 3), (-1, 0)], trace)
        self.check("linux.cpu.idle_stats", "SELECT state, count, avg_dur / ms, idle_percent "
                   "FROM cpu_idle_stats", [(1, 2, 2, 40), (2, 1, 3, 30)], trace)

    def test_idle_residency(self):
        """Each CPU has a running total of microseconds in C8."""
        trace = packets(*({8: ms * MS, 7: {16: [{1: cpu, 2: {1: "C8", 2: total}}
                                                for cpu, total in enumerate(totals)]}}
                          for ms, totals in [(1, (5, 5)), (2, (105, 505))]))
        columns = "state, idle_percentage, total_residency, time_slice"
        self.check("linux.cpu.idle_time_in_state", f"SELECT {columns} FROM "
                   "linux_per_cpu_idle_time_in_state_counters WHERE cpu = 0 ORDER BY state",
                   [("C0", 90, 900, 1000), ("C8", 10, 100, 1000)], trace)
        self.check("linux.cpu.idle_time_in_state",
                   f"SELECT {columns} FROM linux_cpu_idle_time_in_state_counters",
                   [("C0", 70, 1400, 2000), ("C8", 30, 600, 2000)], trace)

    def test_block_devices(self):
        trace = Systrace()
        for ms, event, sector in (1, "start", 8), (2, "start", 64), (3, "done", 8), (5, "done", 64):
            trace.event(ms, APP, f"block_io_{event}", f"259,300 R 4096 () {sector} + 8 [app]")
        self.check("linux.block_io", """SELECT ts / ms, ops_in_queue_or_device,
            linux_device_major_id(dev), linux_device_minor_id(dev)
            FROM linux_active_block_io_operations_by_device""",
                   [(ms, count, 259, 300) for ms, count in [(1, 1), (2, 2), (3, 1), (5, 0)]], trace)
        as_stat_has_it = packets(bundle((1, 7, 546, {1: 179 << 8 | 3, 2: 8, 3: 8, 6: "R"})))
        self.check("linux.block_io", "SELECT dev, name FROM track, "
                   "linux_active_block_io_operations_by_device WHERE type = 'block_io'",
                   [(179 << 8 | 3, "block 179,3")], as_stat_has_it)

    def test_interrupts(self):
        trace = (Systrace().event(1, IDLE, "irq_handler_entry", "irq=9 name=mmc0")
                 .event(2, IDLE, "irq_handler_exit", "irq=9 ret=handled")
                 .event(3, IDLE, "softirq_entry", "vec=4 [action=BLOCK]")
                 .event(5, IDLE, "softirq_exit", "vec=4 [action=BLOCK]"))
        self.check("linux.irqs", "SELECT name, dur / ms FROM linux_hard_irqs UNION ALL "
                   "SELECT name, dur / ms FROM linux_soft_irqs",
                   [("IRQ (mmc0)", 1), ("BLOCK", 2)], trace)

    def test_names_of_interrupts(self):
        names = {8: 1, 130: {1: [{1: 9, 2: "vgic"}, {1: 700, 2: "mmc0"}]}}
        self.check("linux.irqs", "SELECT irq_id, name FROM linux_interrupt_mapping",
                   [(9, "vgic"), (700, "mmc0")], packets(names, names))

    def test_device_frequencies(self):
        trace = Systrace()
        for ms, device, khz in (1, "dsu", 400), (2, "mif", 9), (4, "dsu", 800):
            trace.event(ms, APP, "devfreq_frequency",
                        f"dev_name=devfreq_{device} freq={khz} prev_freq=1 polling_ms=0 load=0")
        self.check("linux.devfreq", "SELECT dur / ms, dsu_freq FROM linux_devfreq_dsu_counter",
                   [(3, 400), (0, 800)], trace)

    def test_kernel_threads(self):
        processes = [{1: 2, 2: 0, 3: "kthreadd"}, {1: 30, 2: 2, 3: "kswapd0"},
                     {1: 40, 2: 1, 3: "sh"}]
        self.check("linux.threads", "SELECT tid, process_name FROM linux_kernel_threads ORDER BY 1",
                   [(2, "kthreadd"), (30, "kswapd0")], packets({8: 1, 2: {1: processes}}))

    def test_pid_2_of_a_container_is_not_kthreadd(self):
        processes = [{1: 2, 2: 1, 3: "bash"}, {1: 30, 2: 2, 3: "make"}]
        self.check("linux.threads", "SELECT count(*) FROM linux_kernel_threads", [(0,)],
                   packets({8: 1, 2: {1: processes}}))

    def test_memory(self):
        """The fields are anon, file, shmem and swap, in kB."""
        trace = packets(*({8: ts, 9: {1: {1: 7, **sizes}}} for ts, sizes in [
            (10, {4: 4, 5: 2, 6: 1, 7: 8}), (20, {4: 1}), (30, {5: 9}), (50, {7: 0})]))
        self.check("linux.memory.process", "SELECT ts, dur, rss / 1024, anon_rss_and_swap / 1024, "
                   "rss_and_swap / 1024 FROM memory_rss_and_swap_per_process",
                   [(10, 10, 7, 12, 15), (20, 10, 4, 9, 12), (30, 20, 11, 9, 19),
                    (50, 1, 11, 1, 11)], trace)
        self.check("linux.memory.high_watermark", "SELECT min(ts), rss_high_watermark / 1024 "
                   "FROM memory_rss_high_watermark_per_process WHERE dur GROUP BY 2",
                   [(10, 7), (30, 11)], trace)

    def test_sampled_stacks(self):
        """main has `inner` inlined where it calls save. Process 9 has the same addresses as 7."""
        interned = {5: [{1: 1, 2: "main"}, {1: 2, 2: "_Z4savev"}], 16: {1: 1, 2: b"\xab"},
                    17: {1: 1, 2: "x.so"}, 19: {1: 1, 2: 1, 4: 4096, 5: 8192, 7: 1},
                    6: [{1: 1, 2: 1, 3: 1, 4: 16}, {1: 2, 2: 2, 3: 1, 4: 32}, {1: 3, 3: 1, 4: 48}],
                    7: [{1: 1, 2: [1, 2]}, {1: 2, 2: 1}, {1: 3, 2: 3}]}
        lines = [{1: "inner", 2: "x.c", 3: 4}, {1: "main", 2: "x.c", 3: 9}]
        trace = packets({10: 1, 13: 1, 12: interned, 59: {12: {1: {4: 10}}}}, *(
            {8: 5 + n, 10: 1, 66: {1: 0, 2: pid, 3: pid, 4: stack, 6: 100 * n}}
            for n, (pid, stack) in enumerate([(7, 1), (7, 1), (7, 2), (7, 3), (9, 3), (9, 0)])),
            {61: {1: "/x.so", 2: b"\xab", 3: {1: 16, 2: lines}}})
        expected = [(0, None, "main", 9, 0, 3), (1, 0, "inner", 4, 1, 3),
                    (2, 1, "save()", None, 2, 2),
                    (3, None, "unknown", None, 1, 1), (4, None, "unknown", None, 1, 1)]
        columns = "id, parent_id, name, line_number, self_count, cumulative_count"
        self.check("linux.perf.samples", f"SELECT {columns} FROM linux_perf_samples_summary_tree",
                   expected, trace)
        self.check("stacks.cpu_profiling", f"SELECT {columns} FROM cpu_profiling_summary_tree",
                   expected, trace)
        self.check("stacks.cpu_profiling",
                   "SELECT tid, count(*) FROM cpu_profiling_samples GROUP BY 1",
                   [(7, 4), (9, 1)], trace)
        self.check("linux.perf.counters", "SELECT linux_perf_counter_for_sample(2, 'cpu-cycles'), "
                   "linux_perf_counter_for_sample(2, 'instructions')", [(200, None)], trace)
