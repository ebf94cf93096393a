"""A trace's rows as plain tuples, without ids, for comparing one file with another."""
import json
from collections import Counter, namedtuple

OWNERS = """
CREATE PERFETTO TABLE owners AS
SELECT k.id, t.tid, p.pid, coalesce(a.cpu, b.cpu) AS cpu
FROM track k
LEFT JOIN thread_track tt ON tt.id = k.id LEFT JOIN thread_counter_track tc ON tc.id = k.id
LEFT JOIN process_track pt ON pt.id = k.id LEFT JOIN process_counter_track pc ON pc.id = k.id
LEFT JOIN cpu_track a ON a.id = k.id LEFT JOIN cpu_counter_track b ON b.id = k.id
LEFT JOIN thread t ON t.utid = coalesce(tt.utid, tc.utid)
LEFT JOIN process p ON p.upid = coalesce(pt.upid, pc.upid);
"""

# For each table: its columns, and where they come from.
TABLES = {
    "slices": ("s.ts, s.dur, o.tid, o.pid, o.cpu, s.name, s.depth, s.category",
               "slice s JOIN owners o ON o.id = s.track_id"),
    "args": ("s.ts, s.name, a.key, a.display_value", "slice s JOIN args a USING (arg_set_id)"),
    "flows": ("a.ts, a.name, b.ts AS to_ts, b.name AS to_name",
              "flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in"),
    "sched": ("ts, dur, cpu, tid, end_state, priority", "sched JOIN thread USING (utid)"),
    "states": ("ts, dur, t.tid, state, cpu, io_wait, blocked_function, w.tid AS waker",
               "thread_state JOIN thread t USING (utid) "
               "LEFT JOIN thread w ON w.utid = waker_utid"),
    "counters": ("ts, o.tid, o.pid, o.cpu, k.name, value",
                 "counter c JOIN owners o ON o.id = c.track_id JOIN track k ON k.id = o.id"),
    "frames": ("ts, dur, name, layer_name, jank_type, present_type, on_time_finish",
               "actual_frame_timeline_slice"),
    "samples": ("ts, tid, cpu, cpu_mode, depth, f.name, m.name AS mapping, build_id, "
                "deobfuscated_name",
                "perf_sample JOIN thread USING (utid) "
                "LEFT JOIN stack_profile_callsite c ON c.id = callsite_id "
                "LEFT JOIN stack_profile_frame f ON f.id = frame_id "
                "LEFT JOIN stack_profile_mapping m ON m.id = f.mapping"),
    "threads": ("tid, t.name, pid", "thread t LEFT JOIN process USING (upid) "
                "WHERE tid != 0 AND t.name IS NOT NULL"),
    "processes": ("pid, name, uid", "process WHERE name IS NOT NULL"),
    "packages": ("package_name, uid, debuggable, version_code", "package_list"),
    "system": ("name, int_value, str_value",
               "metadata WHERE name GLOB 'android_*' OR name GLOB 'system_*'"),
    "losses": ("name, idx, value", "stats WHERE severity = 'data_loss' AND value > 0"),
    "bounds": ("start_ts, end_ts", "trace_bounds"),
}
ROWS = {name: namedtuple(name, [column.split()[-1].split(".")[-1] for column in columns.split(",")])
        for name, (columns, _) in TABLES.items()}
WIDTH = max(len(row._fields) for row in ROWS.values())
QUERY = OWNERS + " UNION ALL ".join(
    f"SELECT '{name}', {columns}{', NULL' * (WIDTH - len(ROWS[name]._fields))} FROM {source}"
    for name, (columns, source) in TABLES.items())


def snapshot(case, path, *flags):
    """Each table's rows, by the table's name. `case` is the test that runs the program."""
    tables = {name: [] for name in TABLES}
    output = case.lagmap("query", path, QUERY, "--format", "json", *flags).stdout
    for row in json.loads(output, object_pairs_hook=list):
        name, *values = (value for _, value in row)
        tables[name].append(ROWS[name](*values[:len(ROWS[name]._fields)]))
    return tables


def assert_same(case, expected, actual, what=""):
    """The same rows in any order; a failure shows only the first few that differ."""
    expected, actual = Counter(expected), Counter(actual)
    missing, extra = list(expected - actual), list(actual - expected)
    lines = [f"- {row}" for row in missing[:3]] + [f"+ {row}" for row in extra[:3]]
    if lines:
        case.fail("\n".join([f"{what}: {len(missing)} missing, {len(extra)} extra", *lines]))
