"""What a trace says of its machine: CPUs, clocks, logs, power, the GPU and drivers' events."""
import gzip
import json

from support.case import Case
from support.protobuf import bundle, message, packed, packets
from support.systrace import MS, Systrace, Thread

APP = Thread("app", 500, 500)
SLICES = "SELECT k.name AS track, s.name, ts, dur FROM slice s JOIN track k ON k.id = track_id"
COUNTERS = "SELECT name, ts, value FROM counters"


def snapshot(boot, **clocks):
    ids = {"real": 1, "mono": 3}
    return {6: {1: [{1: 6, 2: boot}, *({1: ids[name], 2: ns} for name, ns in clocks.items())]}}


class Machine(Case):
    def test_a_cpu_that_only_logged_markers_is_listed(self):
        trace = packets(bundle((10, 7, 3, {2: "I|7|x"}), cpu=3))
        self.assertEqual(self.rows(trace, "SELECT cpu FROM cpu"), [(3,)])

    def test_cpus_are_clustered_by_capacity_or_else_frequency(self):
        sql = "SELECT cpu, cluster_id, capacity, extract_arg(arg_set_id, 'arm_cpu_part') FROM cpu"
        cpus = [{2: [300, 900], 3: 1024, 4: {4: 7}}, {2: [300, 950], 3: 200}]
        self.assertEqual(self.rows(packets({67: {1: cpus}}), sql),
                         [(0, 1, 1024, 7), (1, 0, 200, None)])
        trace = packets({67: {1: [*cpus, {2: 900}]}})
        self.assertEqual([row[1] for row in self.rows(trace, sql)], [0, 1, 0])
        self.assertEqual(self.rows(trace, "SELECT cpu FROM cpu_available_frequencies "
                                          "WHERE freq = 900"), [(0,), (2,)])
        self.assertEqual(self.rows(Systrace().run(1, 1, APP, cpu=3), sql), [(3, 0, None, None)])

    def test_the_monotonic_clock_stands_still_in_suspend(self):
        trace = packets(snapshot(100, mono=50, real=86400 * 10**9), snapshot(1000, mono=150))
        self.assertEqual(
            self.rows(trace, """SELECT to_monotonic(90), to_monotonic(120), to_monotonic(900),
                to_monotonic(1001), to_monotonic(NULL), abs_time_str(105),
                to_timecode(61000002003), (SELECT count(*) FROM clock_snapshot)"""),
            [(40, 70, 150, 151, None, "1970-01-02T00:00:00.000000005", "00:01:01 000 002 003", 5)])

    def test_the_wall_clock_is_exact_at_each_snapshot_though_it_is_set_back(self):
        trace = packets(snapshot(100, real=5000), snapshot(1000, real=2000))
        self.assertEqual(self.rows(trace, "SELECT to_realtime(100), to_realtime(1001)"),
                         [(5000, 2001)])

    def test_logs(self):
        lines = [{2: 7, 3: 8, 5: 1020, 6: "Zygote", 7: 6, 8: "died"},
                 {2: 7, 3: 7, 5: 1010, 6: "am_kill", 9: [{1: "pid", 2: 9}, {1: "why", 4: "old"}]}]
        trace = packets(snapshot(0, real=1000), {39: {1: lines}},
                        {10: 1, 13: 1, 60: {1: 1, 4: {1: 7, 2: 9}}},
                        {10: 1, 8: 30, 11: {9: 3, 11: 1, 21: {1: 1, 2: 1, 3: 5}},
                         12: {4: {1: 1, 2: "a.cc", 4: 12}, 20: {1: 1, 2: "hello"}}})
        self.assertEqual(
            self.rows(trace, "SELECT ts, tid, prio, tag, msg FROM android_logs "
                             "JOIN thread USING (utid) ORDER BY ts"),
            [(10, 7, 4, "am_kill", 'pid=9 why="old"'), (20, 8, 6, "Zygote", "died"),
             (30, 9, 5, "a.cc:12", "hello")])

    def test_the_config_as_text(self):
        config = {1: {1: 64, 4: 2}, 2: {1: {1: "linux.ftrace", 100: {1: 'a"b', 13: 1}}}, 999: 5}
        self.assertEqual(
            self.rows(packets({33: config}, {126: {1: {1: "run", 2: 3}}}), """
                SELECT coalesce(str_value, int_value) FROM metadata
                WHERE name IN ('trace_config_pbtxt', 'trace_attribute.run')"""),
            [('buffers {\n  size_kb: 64\n  fill_policy: DISCARD\n}\ndata_sources {\n  config {\n'
              '    name: "linux.ftrace"\n    ftrace_config {\n      ftrace_events: "a\\"b"\n'
              '      symbolize_ksyms: true\n    }\n  }\n}\n999: 5',), (3,)])

    def test_rails_of_two_sessions(self):
        trace = packets({40: {1: {1: 0, 2: "S2S_VDD_G3D"}, 3: 1}}, {40: {1: {1: 0, 2: "X"}, 3: 2}},
                        *({40: {2: {1: 0, 2: ms, 3: energy}, 3: session}}
                          for ms, energy, session in ((1, 100, 1), (2, 7, 2), (3, 500, 1))))
        self.assertEqual(
            self.rows(trace, """INCLUDE PERFETTO MODULE android.power_rails;
                SELECT power_rail_name, value, average_power FROM android_power_rails_counters"""),
            [("power.rails.gpu", 100, 200), ("power.X_uws", 7, None),
             ("power.rails.gpu", 500, None)])

    def test_two_rails_of_one_part_keep_their_own_totals(self):
        rails = [{1: 0, 2: "S1S_VDD2L"}, {1: 1, 2: "S2S_VDD2L_MEM"}]
        trace = packets({40: {1: rails}}, {40: {1: rails}}, *(
            {40: {2: [{1: 0, 2: ms, 3: 10 * ms}, {1: 1, 2: ms, 3: 900 * ms}]}} for ms in (1, 2)))
        self.lagmap("convert", self.write("a", trace), "-o", "b.pftrace")
        for name in "a", "b.pftrace":
            self.assertEqual(
                self.rows(self.folder / name, """SELECT name, max(value) - min(value) FROM counters
                                                 GROUP BY track_id ORDER BY 2"""),
                [("power.rails.ddr.b", 10), ("power.rails.ddr.b", 900)], name)

    def test_a_gpu_counter_has_the_name_that_its_id_had_then(self):
        trace = packets(*({8: ts, 52: {1: {1: {1: 4, 2: name, 11: 2}}, 2: {1: 4, 2: ts}}}
                          for ts, name in enumerate(("Fill", "Load", "Fill", "Wait"), 1)))
        self.assertEqual(self.rows(trace, COUNTERS + " ORDER BY ts"),
                         [("Fill", 1, 1), ("Load", 2, 2), ("Fill", 3, 3), ("Wait", 4, 4)])

    def test_a_gpu_counter_tells_of_the_time_before_it(self):
        trace = packets({52: {1: {1: {1: 4, 2: "Fill", 7: 26, 8: 22}}, 3: 1}},
                        *({8: ts, 52: {2: {1: 4, 2: ts * 10}}} for ts in (1, 2, 3)))
        self.assertEqual(
            self.rows(trace, "SELECT gpu_id, unit, ts, value FROM counter "
                             "JOIN gpu_counter_track AS k ON k.id = track_id"),
            [(1, "pixel/s", 1, 20), (1, "pixel/s", 2, 30), (1, "pixel/s", 3, 0)])

    def test_gpu_memory_goes_on_from_its_first_totals(self):
        trace = packets({8: 1, 71: {2: 7, 3: 10}}, bundle((2, 0, 340, {2: 7, 3: 20}),
                                                          (3, 0, 340, {2: 9, 3: 0})))
        self.assertEqual(
            self.rows(trace, """SELECT pid, group_concat(value) FROM process_counter_track AS k
                JOIN process USING (upid) JOIN counter ON track_id = k.id GROUP BY k.id"""),
            [(7, "10.0,20.0")])

    def test_polled_disks_pressure_and_power(self):
        trace = packets({8: 1, 7: {13: {1: "sda", 2: 0, 3: 10}, 14: {1: 3, 2: 9}}},
                        {8: 2, 7: {13: {1: "sda", 2: 4096, 3: 510}}},
                        {8: 3, 38: {3: -500000, 7: 4000000}}, {8: 4, 70: {1: 2}})
        self.assertEqual(
            self.rows(trace, COUNTERS + " WHERE value > 0 ORDER BY ts, name"),
            [("psi.io.some", 1, 9), ("diskstat.[sda].read_amount", 2, 2),
             ("diskstat.[sda].read_throughput", 2, 4), ("batt.power_mw", 3, 2000),
             ("batt.voltage_uv", 3, 4000000), ("ScreenState", 4, 2)])

    def test_polled_paging_free_blocks_and_slabs(self):
        trace = packets({45: {6: 16384}}, {8: 1, 7: {
            2: {1: 50, 2: 3}, 12: {1: "0", 2: "DMA", 3: [5, 6]}, 18: {1: "dentry", 2: 2, 3: 4}}})
        self.lagmap("convert", self.write("a", trace), "-o", "b.pftrace")
        for name in "a", "b.pftrace":
            self.assertEqual(self.rows(self.folder / name, COUNTERS + " ORDER BY value"), [
                ("pgmajfault", 1, 3), ("mem.buddyinfo[0][DMA][16 kB]", 1, 5),
                ("mem.buddyinfo[0][DMA][32 kB]", 1, 6), ("mem.slab.dentry", 1, 131072)])

    def test_a_fence_is_a_slice_while_it_is_the_oldest(self):
        trace = Systrace()
        for ms, step, context, seqno in (
                (1, "init", 3, 8), (2, "init", 3, 9), (3, "signaled", 3, 7), (4, "signaled", 3, 8),
                (6, "signaled", 3, 9), (7, "emit", 4, 1), (8, "init", 4, 2), (9, "signaled", 4, 1),
                (10, "emit", 4, 2), (12, "signaled", 4, 2)):
            trace.event(ms, APP, f"dma_fence_{step}",
                        f"driver=gpu timeline=gfx context={context} seqno={seqno}")
        self.lagmap("convert", self.write("a.txt", trace), "-o", "b.pftrace")
        self.lagmap("convert", "b.pftrace", "-o", "c.txt")
        for name in "a.txt", "b.pftrace", "c.txt":
            self.assertEqual(self.rows(self.folder / name, SLICES), [
                (f"fence-gfx-{context}", "fence", ms * MS, dur * MS)
                for context, ms, dur in ((3, 1, 3), (3, 4, 2), (4, 7, 2), (4, 10, 2))], name)

    def test_drivers_events_in_text_and_converted(self):
        trace = Systrace()
        for ms, name, body in ((1, "suspend_resume", "suspend_enter[3] begin"),
                               (2, "suspend_resume", "thaw_processes[0] begin"),
                               (3, "suspend_resume", "thaw_processes[0] end"),
                               (4, "wakeup_source_activate", "event0 state=0x10"),
                               (6, "wakeup_source_deactivate", "event0 state=0x11"),
                               (7, "dma_heap_stat", "inode=5 len=2048B total_allocated=4096B"),
                               (8, "dma_heap_stat", "inode=5 len=-2048B total_allocated=2048B")):
            trace.event(ms, APP, name, body)
        self.lagmap("convert", self.write("a.txt", trace), "-o", "b.pftrace")
        self.lagmap("convert", "b.pftrace", "-o", "c.txt")
        for name in "a.txt", "b.pftrace", "c.txt":
            self.assertEqual(self.rows(self.folder / name, SLICES), [
                ("Suspend/Resume Latency", "suspend_enter(3)", MS, 2 * MS),
                ("Suspend/Resume Latency", "thaw_processes(0)", 2 * MS, MS),
                ("Wakelock(event0)", "Wakelock(event0)", 4 * MS, 2 * MS),
                ("mem.dma_buffer", "2 kB", 7 * MS, MS)], name)
            self.assertEqual(
                self.rows(self.folder / name, COUNTERS + " WHERE name = 'mem.dma_heap'"),
                [("mem.dma_heap", 7 * MS, 4096), ("mem.dma_heap", 8 * MS, 2048)])

    def test_a_buffers_way_to_the_display(self):
        trace = packets(*({8: ts, 57: {1: {1: frame, 2: kind, 3: "L", 5: 2}}} for ts, kind, frame
                          in ((1, 1, 0), (3, 2, 9), (6, 4, 9), (7, 5, 9), (11, 8, 9))))
        self.assertEqual(
            self.rows(trace, """SELECT k.name, frame_number, layer_name, dur FROM frame_slice
                                JOIN gpu_track AS k ON k.id = track_id WHERE dur != 0"""),
            [("APP_2 L", 9, "L", 2), ("GPU_2 L", 9, "L", 3), ("SF_2 L", 9, "L", 4),
             ("Display_L", 9, "L", -1)])

    def test_a_buffer_that_was_never_queued_is_no_parent_of_later_frames(self):
        trace = packets(*({8: ts, 57: {1: {1: frame, 2: kind, 3: "L", 5: 2}}}
                          for ts, kind, frame in ((1, 1, 0), (3, 1, 0), (6, 2, 9))))
        self.assertEqual(self.rows(trace, """SELECT dur, depth FROM slice
            JOIN track AS k ON k.id = track_id WHERE k.name = 'APP_2 L'"""), [(-1, 0), (3, 0)])

    def test_a_track_says_whether_its_writers_first_packet_is_there(self):
        trace = packets({10: 1, 87: 1, 60: {1: 1, 2: "whole", 14: "described"}},
                        {10: 2, 60: {1: 2, 2: "late"}},
                        *({10: each, 8: 5, 11: {9: 3, 11: each}} for each in (1, 2)))
        self.assertEqual(self.rows(trace, """
            SELECT name, extract_arg(source_arg_set_id, 'has_first_packet_on_sequence')
            FROM track ORDER BY name"""), [("late", None), ("whole", 1)])

    def test_samples_of_another_profiler(self):
        interned = {5: {1: 1, 2: "loop"}, 6: {1: 1, 2: 1, 7: 4}, 7: {1: 1, 2: 1},
                    48: {1: 1, 2: 7, 3: 8}}
        trace = packets({10: 1, 13: 1, 12: interned, 59: {100: {1: "py"}}},
                        {10: 1, 8: 1, 135: {2: 1, 3: {2: 3, 3: 1}, 6: 1}},
                        {10: 1, 8: 2, 135: {1: {2: 7}, 5: {1: [{1: "main"}, {1: "idle"}]}}})
        self.assertEqual(
            self.rows(trace, """INCLUDE PERFETTO MODULE stacks.cpu_profiling;
                SELECT source, tid, s.cpu, cpu_mode, depth, f.name, f.type
                FROM cpu_profiling_samples AS s JOIN perf_sample USING (id)
                JOIN stack_profile_callsite AS c ON c.id = s.callsite_id
                JOIN stack_profile_frame AS f ON f.id = frame_id ORDER BY s.ts"""),
            [("py", 8, 3, "user", 0, "loop", "jit"), ("py", -1, None, "unknown", 1, "idle", None)])

    def test_states_last_until_the_next(self):
        trace = packets({60: {1: 1, 2: "radio", 18: {}}},
                        *({8: ts, 11: {9: 5, 11: 1} | name}
                          for ts, name in ((1, {23: "on"}), (4, {23: "off"}), (6, {}))))
        self.assertEqual(self.rows(trace, "SELECT ts, dur, value FROM state"),
                         [(1, 3, "on"), (4, 2, "off")])


def field(name, number, kind, **more):
    keys = {"extends": 2, "label": 4, "type": 6}
    return {1: name, 3: number, 5: kind} | {keys[key]: value for key, value in more.items()}


class TypedArguments(Case):
    DESCRIPTORS = {1: {
        2: "game",
        4: {1: "Move", 2: [field("steps", 1, 17, label=3), field("gait", 2, 14, type="Gait"),
                           field("next", 3, 11, type=".game.Move"), field("who", 4, 9)],
            4: {1: "Gait", 2: {1: "RUN", 2: 2}}},
        7: field("move", 9900, 11, type="Move", extends=".perfetto.protos.TrackEvent")}}
    EVENT = {8: 1, 11: {9: 3, 23: "go", 9900: {1: packed([3, 4]), 2: 2, 3: {4: "cat", 2: 7}}}}

    def test_they_are_read_by_the_traces_descriptors(self):
        for descriptors in {1: self.DESCRIPTORS}, {2: gzip.compress(message(self.DESCRIPTORS))}:
            trace = packets(self.EVENT, {72: descriptors})
            self.assertEqual(
                self.rows(trace, "SELECT key, display_value FROM slice "
                                 "JOIN args USING (arg_set_id)"),
                [("move.steps[0]", "-2"), ("move.steps[1]", "2"), ("move.gait", "RUN"),
                 ("move.next.who", "cat"), ("move.next.gait", "7")])
            self.assertEqual(self.rows(trace, "SELECT extract_arg(arg_set_id, 'move.gait') "
                                              "FROM slice"), [("RUN",)])

    def test_a_field_with_an_endless_name_is_not_read(self):
        """Each value would have a copy of it."""
        long = field("n" * 513, 9900, 5, label=3, extends=".perfetto.protos.TrackEvent")
        trace = packets({72: {1: {1: {7: long}}}}, {8: 1, 11: {9: 3, 9900: packed([1, 2])}})
        self.assertEqual(self.rows(trace, "SELECT key FROM slice JOIN args USING (arg_set_id)"), [])
        self.assertEqual(
            self.rows(trace, "SELECT idx FROM stats WHERE name = 'typed_args_not_read'"), [(9900,)])

    def test_what_is_not_read_is_counted_and_is_no_loss(self):
        trace = packets(self.EVENT, {37: {}}, {37: {}}, {8: 2, 7: {2: {1: 999, 2: 5}}},
                        {36: b"sync"})
        self.assertEqual(
            self.rows(trace, "SELECT name, idx, value FROM stats WHERE name GLOB '*_not_read'"),
            [("packets_not_read", 37, 2), ("polled_values_not_read", None, 1),
             ("typed_args_not_read", 9900, 1)])
        self.assertEqual(self.losses(trace), {})
        probe = json.loads(self.lagmap("probe", "trace", "--json").stdout)
        self.assertEqual(len(probe["not_read"]), 3)
        self.assertRegex(self.lagmap("probe", "trace").stdout, "Not read.*2 in field 37")
