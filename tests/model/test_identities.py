"""Whose an event is and how long its owner lived: PID namespaces, renames and exits."""
from pathlib import Path

from support.case import Case
from support.protobuf import bundle, packed, packets
from support.systrace import IDLE, MS, Systrace, Thread

WEB, WEB_WORKER, DB = Thread("web", 5000, 5000), Thread("job", 5001, 5000), Thread("db", 6000, 6000)
OWNERS = """SELECT s.name, s.dur, tid, pid FROM slice s
            LEFT JOIN thread_track t ON t.id = s.track_id LEFT JOIN thread USING (utid)
            LEFT JOIN process_track k ON k.id = s.track_id
            JOIN process p ON p.upid = coalesce(thread.upid, k.upid) ORDER BY s.ts"""
COPIES = [*(["convert", "--to", to] for to in ("perfetto", "systrace", "json")),
          ["cut", "--from", "0s"]]


class Copied(Case):
    def check(self, trace, sql, expected):
        """The trace gives these rows, and so does each copy of it."""
        self.assertEqual(self.rows(trace, sql), expected)
        for command in COPIES:
            with self.subTest(command=command):
                self.lagmap(*command, "trace", "-o", "out")
                self.assertEqual(self.rows(Path("out"), sql), expected)


class Containers(Copied):
    TREE = {1: [{1: 5000, 2: 1, 3: "web", 6: packed([40, 1])}, {1: 6000, 2: 1, 3: "db", 6: 1}],
            2: {1: 5001, 3: 5000, 4: 2}}

    def test_markers_belong_to_the_process_that_the_kernel_names(self):
        trace = Systrace().marker(1, WEB, "S|1|request|4")
        trace.marker(2, WEB_WORKER, "B|1|serve").marker(3, DB, "B|4711|query")
        trace.marker(4, WEB_WORKER, "E|1").marker(5, DB, "E|4711").marker(6, WEB, "F|1|request|4")
        trace.marker(7, WEB, "C|1|load|3").marker(8, DB, "C|4711|load|5")
        self.check(trace, OWNERS, [("request", 5 * MS, None, 5000), ("serve", 2 * MS, 5001, 5000),
                                   ("query", 2 * MS, 6000, 6000)])
        self.check(trace, """SELECT pid, value FROM counter JOIN process_counter_track t
                             ON t.id = track_id JOIN process USING (upid) ORDER BY ts""",
                   [(5000, 3), (6000, 5)])

    def test_a_drivers_counter_keeps_the_pid_that_it_gives(self):
        self.assertEqual(self.rows(Systrace().marker(1, WEB, "C|1|bus|3"),
                                   "SELECT pid FROM process_counter_track JOIN process USING "
                                   "(upid)"), [(1,)])

    def test_a_process_tree_translates_markers_that_came_before_it(self):
        trace = packets(bundle((MS, 5001, 3, {2: "B|1|serve\n"}), (5 * MS, 5001, 3, {2: "E|1"})),
                        {8: 3 * MS, 2: self.TREE})
        self.check(trace, OWNERS, [("serve", 4 * MS, 5001, 5000)])

    def test_a_late_process_tree_without_namespace_ids_moves_the_threads(self):
        tree = {1: {1: 5000, 2: 1, 3: "web"}, 2: {1: 5001, 3: 5000}}
        markers = [(1, 5000, "B|1|accept"), (2, 5001, "B|1|serve"), (5, 5000, "E|1"),
                   (6, 5001, "E|1")]
        trace = packets(bundle(*((ms * MS, tid, 3, {2: text}) for ms, tid, text in markers)),
                        {8: 3 * MS, 2: tree})
        self.check(trace, OWNERS, [("accept", 4 * MS, 5000, 5000), ("serve", 4 * MS, 5001, 5000)])

    def test_track_events_go_by_the_pid_that_the_service_saw(self):
        def writer(number, pid, tid, name):
            sequence = {10: number, 79: pid}
            return [{60: {1: number, 4: {1: 1, 2: tid}}} | sequence,
                    {8: number * MS, 11: {9: 1, 11: number, 23: name}} | sequence,
                    {8: 9 * MS, 11: {9: 2, 11: number}} | sequence]
        trace = packets(*writer(1, 5000, 2, "serve"), *writer(2, 6000, 1, "query"),
                        {8: 3 * MS, 2: self.TREE})
        self.check(trace, OWNERS, [("serve", 8 * MS, 5001, 5000), ("query", 7 * MS, 6000, 6000)])


class RenamesWithoutAPid(Copied):
    NAMES = """SELECT t.name, coalesce(p.name, t.name) FROM thread t JOIN process p USING (upid)
               WHERE tid = 5000"""

    def test_naming_a_sibling_leaves_the_process_its_name(self):
        trace = Systrace().event(1, WEB, "task_rename", "oldcomm=web newcomm=job oom_score_adj=0")
        self.assertEqual(self.rows(trace.slice(2, 1, WEB, "go"), self.NAMES), [("web", "web")])
        self.check(trace.switch(4, WEB, "S", IDLE), self.NAMES, [("web", "web")])

    def test_an_exec_names_the_process_though_a_sibling_is_named_after_it(self):
        switch = {1: "web", 2: 5000, 3: 120, 4: 1, 5: "swapper", 6: 0, 7: 120}
        trace = packets({8: 1, 2: {1: {1: 5000, 2: 1, 3: "sh"}}},
                        bundle((1 * MS, 5000, 236, {2: "sh", 3: "web"}),
                               (2 * MS, 5000, 236, {2: "web", 3: "job"}),
                               (3 * MS, 5000, 4, switch)))
        self.check(trace, self.NAMES, [("web", "web")])


class Exits(Copied):
    LENGTHS = "SELECT name, dur FROM slice ORDER BY name"

    def open_slices(self):
        trace = Systrace().begin(1, WEB, "main").begin(1, WEB_WORKER, "job").begin(1, DB, "other")
        return trace.marker(1, WEB, "S|5000|async|1").counter(100, DB, "end", 1)

    def check_ends(self, trace, **ends):
        self.check(trace, self.LENGTHS, [(name, (ends[name] - 1) * MS if name in ends else -1)
                                         for name in ("async", "job", "main", "other")])

    def test_a_thread_ends_only_its_own_slices(self):
        for state in "XZx":
            self.check_ends(self.open_slices().switch(5, WEB_WORKER, state, IDLE), job=5)
        self.check_ends(self.open_slices().switch(5, WEB, "Z", IDLE), main=5)

    def test_a_process_ends_with_its_last_thread(self):
        trace = self.open_slices().switch(5, WEB, "Z", IDLE)
        trace.event(7, WEB_WORKER, "sched_process_exit", "comm=job pid=5001 prio=120")
        self.check_ends(trace, main=5, job=7, **{"async": 7})

    def test_freeing_a_process_ends_all_its_slices(self):
        trace = self.open_slices().event(9, DB, "sched_process_free", "comm=web pid=5000 prio=120")
        self.check_ends(trace, main=9, job=9, **{"async": 9})

    def test_a_cut_of_what_came_later_does_not_have_them(self):
        trace = self.open_slices().switch(5, WEB, "Z", IDLE).switch(6, WEB_WORKER, "X", IDLE, cpu=1)
        self.lagmap("cut", self.write("in", trace), "--from", "50ms", "-o", "out")
        self.assertEqual(self.rows(Path("out"), self.LENGTHS), [("other", -1)])

    def test_a_slice_of_the_next_thread_with_that_tid_stays_open(self):
        trace = Systrace().switch(1, WEB_WORKER, "X", IDLE).begin(5, WEB_WORKER, "heir")
        self.assertEqual(self.rows(trace, self.LENGTHS), [("heir", -1)])
