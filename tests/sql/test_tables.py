"""The tables and functions that need no INCLUDE."""
import json
import re

from support.case import ROOT, Case
from support.systrace import MS, Systrace, Thread

APP = Thread("app", 7, 7)
TRACE = (Systrace().run(1, 9, APP).slice(2, 7, APP, "a").slice(3, 3, APP, "b").slice(4, 1, APP, "c")
         .slice(7, 1, APP, "d").async_slice(8.5, 1, APP, "load").counter(5, APP, "queue", 3))
WITH_ARGS = json.dumps([{"ph": "X", "name": "a", "ts": 1, "dur": 1, "pid": 1, "tid": 1, "args": {
    "count": -3, "ratio": 2.0625, "label": "x", "ok": True, "list": [{"n": 5}]}}])


class Tables(Case):
    def test_every_table_of_every_module_can_be_read(self):
        include = "INCLUDE PERFETTO MODULE *;"
        calls = self.rows(TRACE, include + """
            SELECT t.name || coalesce('(' || (
              SELECT group_concat(1000000) FROM pragma_table_xinfo(t.name)
              WHERE hidden AND name != '(no argument)') || ')', '')
            FROM (SELECT name FROM sqlite_schema UNION SELECT name FROM pragma_module_list) AS t
            WHERE t.name NOT REGEXP '^(fts|rtree|pragma|json|dbstat|sqlite|_operator)'""")
        self.assertGreater(len(calls), 150)
        self.rows(TRACE, include + "".join(f"SELECT * FROM {call};" for call, in calls))

    def test_the_manuals_examples_run(self):
        examples = re.findall(r"(?s)```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text())
        self.assertEqual([self.rows(TRACE, example) for example in examples],
                         [[], [(10.0, 0)], [("a", "Running", 7 * MS)]])

    def test_computed_columns(self):
        self.assertEqual(self.rows(TRACE, "SELECT ts_end, ucpu FROM sched ORDER BY ts"),
                         [(10 * MS, 0), (10 * MS - 1, 0)])
        self.assertEqual(self.rows(TRACE, "SELECT slice_id, cat, thread_ts FROM slices LIMIT 2"),
                         [(0, None, None), (1, None, None)])
        self.assertEqual(self.rows(TRACE, "SELECT *, trace_dur() FROM trace_bounds"),
                         [(MS, 10 * MS, 9 * MS)])

    def test_tracks_by_owner(self):
        self.assertEqual(self.rows(TRACE, """
            SELECT type, name FROM thread_track UNION ALL SELECT type, name FROM process_track
            UNION ALL SELECT type, name FROM process_counter_track
            UNION ALL SELECT value, name FROM counters"""), [
            ("thread_execution", None), ("atrace_async_slice", "load"),
            ("atrace_counter", "queue"), (3.0, "queue")])

    def test_ancestors_and_descendants(self):
        sql = ("SELECT s.name, group_concat(r.name, '') FROM slice s, {}(s.id) r "
               "GROUP BY s.id")
        self.assertEqual(self.rows(TRACE, sql.format("ancestor_slice")),
                         [("b", "a"), ("c", "ab"), ("d", "a")])
        self.assertEqual(self.rows(TRACE, sql.format("descendant_slice")),
                         [("a", "bcd"), ("b", "c")])
        self.assertEqual(self.rows(TRACE, "SELECT name FROM descendant_slice(0) WHERE depth = 1 "
                                   "UNION ALL SELECT name FROM ancestor_slice(NULL) "
                                   "UNION ALL SELECT name FROM ancestor_slice(99)"),
                         [("b",), ("d",)])

    def test_stats_hold_zeros_and_indexed_counts(self):
        lossy = bytes(TRACE) + b"CPU:2 [LOST 12 EVENTS]\n"
        self.assertEqual(self.rows(lossy, """
            SELECT name, idx, severity, value FROM stats
            WHERE name IN ('trace_truncated', 'ftrace_cpu_lost_events')"""), [
            ("ftrace_cpu_lost_events", 2, "data_loss", 12),
            ("trace_truncated", None, "data_loss", 0)])

    def test_unhex(self):
        self.assertEqual(self.rows(TRACE, "SELECT unhex(' 0X1f '), unhex('ff'), unhex('x')"),
                         [(31, 255, None)])

    def test_str_split(self):
        self.assertEqual(self.rows(TRACE, """
            SELECT str_split('a::b::', '::', column1) FROM (VALUES (0), (1), (2), (3))
            UNION ALL SELECT str_split(NULL, ',', 0)"""), [("a",), ("b",), ("",), (None,), (None,)])


class Arguments(Case):
    def test_columns_by_type(self):
        self.assertCountEqual(self.rows(WITH_ARGS, """
            SELECT flat_key, key, int_value, string_value, real_value, value_type, display_value
            FROM slice JOIN args USING (arg_set_id)"""), [
            ("args.count", "args.count", -3, None, None, "int", "-3"),
            ("args.ratio", "args.ratio", None, None, 2.0625, "real", "2.0625"),
            ("args.label", "args.label", None, "x", None, "string", "x"),
            ("args.ok", "args.ok", 1, None, None, "bool", "true"),
            ("args.list.n", "args.list[0].n", 5, None, None, "int", "5")])

    def test_extract_arg(self):
        self.assertEqual(self.rows(WITH_ARGS, """
            SELECT EXTRACT_ARG(arg_set_id, 'args.ratio'), extract_arg(arg_set_id, 'args.label'),
              extract_arg(arg_set_id, 'nope'), extract_arg(NULL, 'args.ok'),
              extract_arg(12345, 'args.ok') FROM slice"""), [(2.0625, "x", None, None, None)])

    def test_kernel_events_by_either_way_in(self):
        self.assertEqual(self.rows(TRACE, """
            SELECT extract_arg(arg_set_id, 'next_pid') FROM ftrace_event
            WHERE name = 'sched_switch'"""), [(7,), (0,)])
        self.assertEqual(self.rows(TRACE, "SELECT int_value FROM args WHERE key = 'next_pid'"),
                         [(7,), (0,)])

    def test_a_join_looks_sets_up_and_does_not_list_them(self):
        plan = self.rows(TRACE, "EXPLAIN QUERY PLAN SELECT * FROM args JOIN slice "
                         "USING (arg_set_id) WHERE key = 'x'")
        self.assertEqual([row[3].split()[1] for row in plan], ["slice", "args"])


class SmallModules(Case):
    def test_slices_and_scheduling_with_context(self):
        self.assertEqual(self.rows(TRACE, """
            INCLUDE PERFETTO MODULE slices.with_context; INCLUDE PERFETTO MODULE sched.with_context;
            SELECT name, tid, pid FROM thread_or_process_slice WHERE depth = 0
            UNION ALL SELECT name, NULL, pid FROM process_slice
            UNION ALL SELECT thread_name, cpu, dur FROM sched_with_thread_process
            WHERE dur > 0"""), [
            ("a", 7, 7), ("load", None, 7), ("load", None, 7), ("app", 0, 9 * MS)])

    def test_time_units(self):
        self.assertEqual(self.rows(TRACE, """INCLUDE PERFETTO MODULE time.conversion;
            SELECT time_to_ms(time_from_us(2999)), time_to_min(time_from_days(1))"""), [(2, 1440)])
