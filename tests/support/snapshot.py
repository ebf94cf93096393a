"""A trace's rows as plain tuples, without ids, for comparing one file with another."""
import json
import math
import re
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
    "reused": ("pid", "(SELECT pid FROM process GROUP BY pid HAVING count(*) > 1)"),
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
    for name in ("sched", "states"):
        tables[name].sort(key=lambda row: (row.ts, row.dur < 0))
    return tables


def assert_same(case, expected, actual, what=""):
    """The same rows in any order; a failure shows only the first few that differ."""
    expected, actual = Counter(expected), Counter(actual)
    missing, extra = list(expected - actual), list(actual - expected)
    lines = [f"- {row}" for row in missing[:3]] + [f"+ {row}" for row in extra[:3]]
    if lines:
        case.fail("\n".join([f"{what}: {len(missing)} missing, {len(extra)} extra", *lines]))


def in_microseconds(rows):
    """Rows with their times rounded as systrace text rounds them."""
    def rounded(ns):
        return (ns + 500) // 1000 * 1000
    for row in rows:
        if getattr(row, "dur", -1) >= 0:
            row = row._replace(dur=rounded(row.ts + row.dur) - rounded(row.ts))
        yield row._replace(**{key: rounded(value) for key, value in row._asdict().items()
                              if key.endswith("ts")})


def coarse(tables):
    """A snapshot without the nanoseconds that keep simultaneous events in order."""
    return {name: list(in_microseconds(rows)) for name, rows in tables.items()}


def plain_args(rows):
    """Arguments without the prefix that each format's reader adds, and without row ids."""
    return [row._replace(key=re.sub(r"^(debug|args)\.", "", row.key))
            for row in rows if row.key not in ("utid", "end_utid")]


def clipped(rows, start, end):
    """The rows that overlap a range, cut to it. What never ended stays open."""
    for row in rows:
        stop = math.inf if row.dur < 0 else row.ts + row.dur
        if row.ts < end and (stop > start or row.ts >= start):
            ts = max(row.ts, start)
            yield row._replace(ts=ts, dur=-1 if row.dur < 0 else min(stop, end) - ts)


def clipped_counters(rows, start, end):
    """The values in a range, and at its start each counter's last one before it."""
    last = {row[1:-1]: row for row in rows if row.ts <= start and row.name != "kill_one_process"}
    return ([row._replace(ts=start) for row in last.values() if row.ts < start]
            + [row for row in rows if start <= row.ts < end])


def assert_is_cut(case, whole, cut, start, end):
    """`cut` has the rows of `whole` from `start` to `end`, on the trace's clock."""
    def lasting(rows):
        """Setting up and closing states leaves rows of no length at the edges."""
        return [row for row in rows if row.ts < end and (row.dur or row.ts > start)]

    def comparable(values):
        """A reused pid hides whose a value is; and a sample's count loses its CPU at the edge."""
        reused = {row.pid for row in whole["reused"]}
        return [row._replace(cpu=None) if row.name == "cpu-clock" else row
                for row in values if row.pid not in reused or row.ts > start]

    def latest(rows, column):
        """Lost events leave a state open although the thread or CPU has had others since."""
        last = {getattr(row, column): row for row in rows if row.ts <= start}
        return [row for row in rows
                if row.ts > start or row.dur >= 0 or last[getattr(row, column)] is row]

    for table in ("slices", "frames"):
        assert_same(case, clipped(whole[table], start, end), cut[table], table)
    for table, column in (("sched", "cpu"), ("states", "tid")):
        expected = clipped(latest(whole[table], column), start, end)
        assert_same(case, lasting(expected), lasting(cut[table]), table)
    # A GPU counter ends with a row of 0, in a cut as in a whole trace.
    final = {row[1:-1]: row.value for row in whole["counters"]}
    values = [row for row in cut["counters"] if row.ts < end or row.value or final[row[1:-1]]]
    assert_same(case, comparable(clipped_counters(whole["counters"], start, end)),
                comparable(values), "counters")
    assert_same(case, [row for row in whole["samples"] if start <= row.ts < end], cut["samples"])
    for table in ("packages", "system"):
        assert_same(case, whole[table], cut[table], table)
    for table in ("threads", "processes"):
        case.assertLessEqual(set(cut[table]), set(whole[table]), table)
    shown = {row.tid for table in ("slices", "states") for row in cut[table] if row.ts < end}
    case.assertEqual({row.tid for row in cut["threads"]} & shown,
                     {row.tid for row in whole["threads"]} & shown)


def assert_is_conversion(case, original, converted, to):
    """`converted` has the rows of `original`, as far as the format `to` can hold them."""
    def slices(rows):
        """Text and JSON have no categories or tracks of some kinds; pid 0 stands for no owner."""
        for row in rows:
            row = row._replace(pid=row.pid or None)
            # Instants that are rounded to one time nest.
            yield (row._replace(category=None, depth=row.depth * bool(row.dur))
                   if to == "systrace" else row)

    def counters(rows):
        """Text and JSON move a thread's or a CPU's counter to a process, and add to its name."""
        moved = {row.name for row in original["counters"]
                 if row.tid or (row.cpu is not None and row.name.startswith(("cpu-", "cpu.")))}
        for row in rows:
            name = re.sub(r" (tid|cpu)\d+$", "", row.name)
            yield (row._replace(name=name, tid=None, pid=None, cpu=None) if name in moved
                   else row._replace(pid=row.pid or None))

    def threads(rows):
        return [row._replace(name=row.name.strip()) for row in rows if row.tid in shown]

    shown = {row.tid for table in ("slices", "states") for row in original[table]}
    forms = dict.fromkeys(("slices", "sched", "states", "counters", "threads", "losses"), list)
    if to == "perfetto":
        forms = dict.fromkeys(TABLES, list) | {"args": plain_args}
    else:
        forms |= {"slices": slices, "counters": counters, "threads": threads}
    if to == "json":
        forms |= {"args": plain_args, "processes": lambda rows: [row[:2] for row in rows]}
    for table, form in forms.items():
        expected = in_microseconds(original[table]) if to == "systrace" else original[table]
        assert_same(case, form(expected), form(converted[table]), table)
