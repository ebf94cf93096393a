"""Chrome JSON: what each phase means, and the shapes that writers leave."""
import itertools
import json
import random

from support.case import Case
from support.systrace import MS, Systrace, Thread

SLICES = "SELECT name, ts, dur, depth FROM slice ORDER BY ts, depth"
OWNERS = """SELECT s.name, t.name AS thread, p.name AS process FROM slice s
    JOIN thread_track k ON k.id = s.track_id JOIN thread t USING (utid)
    JOIN process p USING (upid) ORDER BY s.ts"""
TRACKS = """SELECT s.name, s.ts, s.dur, s.depth, k.type, k.name AS track FROM slice s
    JOIN track k ON k.id = s.track_id ORDER BY s.ts, s.depth"""
FLOWS = """SELECT a.name AS source, b.name AS target FROM flow
    JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in ORDER BY a.ts"""
ARGS = """SELECT key, value_type, coalesce(int_value, real_value, string_value) AS value
    FROM slice JOIN args USING (arg_set_id) ORDER BY key"""


def event(ph="X", name="load", ts=1, **more):
    """A member given as None is left out."""
    members = {"ph": ph, "name": name, "ts": ts, "pid": 7, "tid": 7}
    members |= ({"dur": 2} if ph == "X" else {}) | more
    return {key: value for key, value in members.items() if value is not None}


def trace(*events):
    return json.dumps(events)


X = json.dumps(event())
LOAD = [("load", 1000, 2000, 0)]


class Shapes(Case):
    def test_every_shape_of_one_event_reads_alike_and_without_a_warning(self):
        shapes = {
            "array": f"[{X}]",
            "byte order mark": f"\ufeff[{X}]",
            "UTF-16": f"[{X}]".encode("utf-16"),
            "unclosed array": f"[{X},\n",
            "leading comma": f"[\n,{X}",
            "trailing comma": f'{{"traceEvents":[{X},],}}',
            "empty last event": f"[{X},{{}}]",
            "indented, CRLF": json.dumps({"traceEvents": [event()]}, indent="\t")
            .replace("\n", "\r\n").replace('":', '" :'),
            "other members first": f'{{"a":{{"traceEvents":1}},"b":[[]],"traceEvents":[{X}]}}',
            "leading line feed": f"\n[{X}]",
            "zeros after a crash": f"[{X}," + "\0" * 100,
            "time unit": f'{{"displayTimeUnit":"ns","traceEvents":[{X}]}}',
            "times as strings": trace(event(ts="1", dur="2.0")),
            "exponents": f"[{X}]".replace(": 1,", ": 0.1e1,").replace(": 2}", ": 20E-1}"),
        }
        for shape, content in shapes.items():
            with self.subTest(shape):
                done = self.lagmap("query", self.write("trace", content), SLICES, "--format", "csv")
                self.assertEqual((done.stdout.split()[1:], done.stderr), (["load,1000,2000,0"], ""))

    def test_joined_files_and_lines_of_events(self):
        late = json.dumps(event(name="late", ts=5))
        for content in (f"{late}\n{X}\n", f"[{late}]\n[{X}]", f"[{late}{X}]",
                        f'{{"traceEvents":[{late}]}}{{"traceEvents":[{X}]}}'):
            with self.subTest(content):
                self.assertEqual(self.rows(content, SLICES), LOAD + [("late", 5000, 2000, 0)])

    def test_a_cut_keeps_the_events_before_it(self):
        content = f'{{"traceEvents":[{X},{X[:20]}'
        self.assertEqual(self.rows(content, SLICES), LOAD)
        self.assertEqual(self.losses(content), {"trace_truncated": 1})

    def test_text_after_the_trace_is_reported(self):
        self.assertEqual(self.losses(f"[{X}]\nKilled"), {"trace_damaged_bytes": 6})

    def test_an_invalid_event_costs_only_itself(self):
        late = json.dumps(event(name="late", ts=5))
        for bad in ('{"ph":"X","name":"f("a", "b")","ts":3}', '{"ph":"X","ts":oops}',
                    '{"ph":"X","name":"unclosed,"ts":3}', '{"ph":"X","args":{"a":1}',
                    '{"ph":"X","na', "Segmentation fault"):
            for content in (f"[{X},\n{bad},\n{late}]", f"{X}\n{bad}\n{late}\n"):
                with self.subTest(content):
                    self.assertEqual(self.rows(content, SLICES), LOAD + [("late", 5000, 2000, 0)])
                    self.assertEqual(self.losses(content), {"json_invalid_events": 1})
        done = self.lagmap("query", "trace", "SELECT 1")
        self.assertIn("(the first is line 2)", done.stderr)

    def test_members_after_an_invalid_last_event_are_read(self):
        content = f'{{"traceEvents":[{X},{{"ph":"X","name":"a"b"}}\n],"metadata":{{"os":"Linux"}}}}'
        self.assertEqual(self.losses(content), {"json_invalid_events": 1})
        self.assertEqual(self.rows(content, "SELECT str_value FROM metadata "
                                   "WHERE name GLOB '*.os'"), [("Linux",)])

    def test_broken_syntax_with_no_sound_event_is_located(self):
        self.assertEqual(self.refusal('[\n {"ph":"X","ts":oops}]'),
                         "line 2, column 17: invalid JSON: expected a value, found 'o'")
        self.assertIn("line 1, column 27: invalid JSON: expected ':'",
                      self.refusal('[{"ph":"i","args":{"a":{""2}}}]'))
        self.assertEqual(self.refusal('{"traceEvents":{}}'), '"traceEvents" is not an array')

    def test_events_that_lack_something_are_counted(self):
        content = trace(event(), event(ts=None), event(ph=None), None, event(dur="long"),
                        event("b"), event("s"), event("C", args={"a": "b"}), event(ts=-1e300),
                        event(dur=-5), event(ts=1e300), event("O", id=1), event("x"))
        self.assertEqual(self.rows(content, SLICES), LOAD)
        self.assertEqual(self.losses(content), {
            "json_tokenizer_failure": 4, "json_parser_failure": 4,
            "trace_sorter_negative_timestamp_dropped": 3})

    def test_async_events_need_no_pid(self):
        content = trace(event("b", "load", 1, id=1, pid=None),
                        event("e", "load", 3, id=1, pid=None))
        self.assertEqual(self.rows(content, "SELECT name, dur FROM slice"), [("load", 2000)])

    def test_system_text_is_merged_in(self):
        text = bytes(Systrace().slice(1, 1, Thread("app", 7, 7), 'say "é"')).decode()
        content = json.dumps({"traceEvents": [event()], "systemTraceEvents": text})
        self.assertEqual(self.rows(content, SLICES), LOAD + [('say "é"', MS, MS, 0)])
        self.assertEqual(self.rows(content, "SELECT count(*) FROM ftrace_event"), [(2,)])
        self.assertEqual(self.rows(content[:-8], SLICES), LOAD + [('say "é"', MS, -1, 0)])

    def test_a_process_dump_names_processes(self):
        dump = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu 7 1 9 9 0 0 S app a\n"
        content = json.dumps({"traceEvents": [event()], "androidProcessDump": dump})
        self.assertEqual(self.rows(content, OWNERS), [("load", None, "app")])

    def test_metadata(self):
        content = json.dumps({"traceEvents": [], "metadata": {"os": "Linux", "cpus": 8, "x": None}})
        self.assertEqual(
            self.rows(content, "SELECT name, coalesce(int_value, str_value) FROM metadata "
                      "WHERE name GLOB 'json_*' ORDER BY name"),
            [("json_metadata.cpus", 8), ("json_metadata.os", "Linux")])


class Values(Case):
    def test_negative_times_move_the_whole_trace(self):
        content = trace(event(name="early", ts=-20), event())
        self.assertEqual(self.rows(content, SLICES),
                         [("early", 0, 2000, 0), ("load", 21000, 2000, 0)])
        self.assertEqual(
            self.rows(content, "SELECT value FROM stats WHERE name = 'trace_time_shift'"),
            [(20000,)])
        self.assertEqual(self.losses(content), {})

    def test_lost_times_do_not_stretch_the_trace(self):
        content = trace(event(ts=10**12), event(ts=0, dur=0), event("i", ts=-1))
        self.assertEqual(self.rows(content, "SELECT trace_dur()"), [(2000,)])
        self.assertEqual(self.losses(content), {"json_events_dated_zero": 2})
        self.assertEqual(self.losses(trace(event(ts=10**6), event(ts=0, dur=0))), {})

    def test_samples_have_their_stacks(self):
        frames = {"1": {"name": "main", "category": "js"}, "2": {"name": "draw", "parent": 1},
                  "a": {"name": "loop", "parent": "a"}}
        samples = [{"ts": "3", "pid": 7, "tid": "8", "sf": 2, "cpu": "-1"},
                   {"ts": 4, "tid": 8, "sf": "1", "cpu": 2}, {"ts": 5, "tid": 8, "sf": "a"}]
        content = json.dumps({"stackFrames": frames, "samples": samples, "traceEvents": []})
        self.assertEqual(self.rows(content, """SELECT ts, pid, tid, cpu, f.name, depth
            FROM perf_sample JOIN thread USING (utid) JOIN process USING (upid)
            JOIN stack_profile_callsite c ON c.id = callsite_id
            JOIN stack_profile_frame f ON f.id = frame_id ORDER BY ts"""), [
            (3000, 7, 8, None, "draw", 1), (4000, 7, 8, 2, "main", 0),
            (5000, 7, 8, None, "loop", 0)])

    def test_times_round_to_the_nanosecond(self):
        written = ["0.0004", "0.25", "1.001", "2.0006", "1700000000000000.123", "1.8e15"]
        content = ",".join(f'{{"ph":"i","ts":{time}}}' for time in written)
        self.assertEqual(self.rows(f"[{content}]", "SELECT ts FROM slice"),
                         [(0,), (250,), (1001,), (2001,), (1700000000000000123,), (18 * 10**17,)])

    def test_names(self):
        written = [r'"a\"b\\c\/\u00e9\ud83d\ude00\n"', r'"C:\dir \ud800"', '"加载"', '""', "12"]
        content = ",".join(f'{{"ph":"i","ts":1,"name":{name}}}' for name in written)
        self.assertEqual([name for name, in self.rows(f"[{content}]", "SELECT name FROM slice")],
                         ['a"b\\c/é😀\n', "C:\\dir \ufffd", "加载", "[No name]", "12"])

    def test_args_are_flattened(self):
        args = {"n": -3, "big": 2**63, "r": 1.5, "on": True, "no": None, "nan": float("nan"),
                "a": {"b": [None, "x\ty", {"c": 1}], "e": {}}}
        self.assertEqual(self.rows(trace(event(args=args)), ARGS), [
            ("args.a.b[1]", "string", "x\ty"), ("args.a.b[2].c", "int", 1),
            ("args.big", "uint", -2**63), ("args.n", "int", -3), ("args.nan", "string", "NaN"),
            ("args.on", "bool", 1), ("args.r", "real", 1.5)])

    def test_an_end_adds_its_args(self):
        content = trace(event("B", args={"a": 1}), event("E", ts=2, args={"b": 2}))
        self.assertEqual(self.rows(content, ARGS), [("args.a", "int", 1), ("args.b", "int", 2)])

    def test_thread_time(self):
        content = trace(event(tts=10, tdur=1), event("B", ts=5, tts=20), event("E", ts=9, tts=23))
        self.assertEqual(self.rows(content, "SELECT thread_ts, thread_dur FROM slice"),
                         [(10000, 1000), (20000, 3000)])


class Threads(Case):
    def test_metadata_names_them_wherever_it_stands(self):
        content = trace(event(tid=8), event("M", "thread_name", None, tid=8, args={"name": "io"}),
                        event("M", "process_name", None, tid=None, args={"name": "app"}))
        self.assertEqual(self.rows(content, OWNERS), [("load", "io", "app")])

    def test_a_string_is_a_name_unless_metadata_gives_another(self):
        content = trace(event(name="a", pid="gpu", tid="queue 0"),
                        event(name="b", ts=2, pid="gpu", tid="41"),
                        event("M", "thread_name", pid="gpu", tid=41, args={"name": "copy"}))
        self.assertEqual(self.rows(content, OWNERS),
                         [("a", "queue 0", "gpu"), ("b", "copy", "gpu")])

    def test_ids_past_32_bits_stay_apart(self):
        content = trace(event(name="a", tid=2**47), event(name="b", ts=2, tid=2**47 + 4096))
        self.assertEqual(self.rows(content, OWNERS),
                         [("a", str(2**47), None), ("b", str(2**47 + 4096), None)])

    def test_zero_is_an_ordinary_id(self):
        content = trace(event(pid=0, tid=0), event("M", "thread_name", pid=0, tid=0,
                                                   args={"name": "main"}))
        self.assertEqual(self.rows(content, OWNERS), [("load", "main", None)])

    def test_negative_ids_stay_apart(self):
        content = trace(event(), event(name="a", ts=2, tid=-5), event(name="b", ts=3, tid=-6))
        self.assertEqual(self.rows(content, OWNERS),
                         [("load", None, None), ("a", "-5", None), ("b", "-6", None)])

    def test_thread_zero_is_the_main_one_unless_another_is(self):
        mains = """SELECT s.name, is_main_thread FROM slice s JOIN thread_track k
            ON k.id = track_id JOIN thread USING (utid) ORDER BY s.name"""
        content = trace(event(name="a", tid=0), event(name="b"), event(name="c", pid=9, tid=0),
                        event("M", "process_name", pid=9, tid=9, args={"name": "other"}))
        self.assertEqual(self.rows(content, mains), [("a", 0), ("b", 1), ("c", 1)])

    def test_thread_states(self):
        content = trace(event("T", "Running", dur=2, args={"cpu": 3}),
                        event("T", "D", 3, dur=4, args={"io_wait": 1, "blocked_function": "read"}))
        self.assertEqual(
            self.rows(content, "SELECT state, dur, io_wait, blocked_function FROM thread_state"),
            [("Running", 2000, None, None), ("D", 4000, 1, "read")])
        self.assertEqual(self.rows(content, "SELECT ts, dur, cpu FROM sched"), [(1000, 2000, 3)])


class Phases(Case):
    def test_a_parent_may_come_after_its_child(self):
        self.assertEqual(self.rows(trace(event(), event(name="outer", dur=3)), SLICES),
                         [("outer", 1000, 3000, 0), ("load", 1000, 2000, 1)])

    def test_an_end_goes_before_a_slice_that_starts_then(self):
        content = trace(event("B", "first", 0), event(), event("E", "first", 1))
        self.assertEqual(self.rows(content, SLICES), [("first", 0, 1000, 0)] + LOAD)

    def test_an_end_never_precedes_its_begin(self):
        content = trace(event("B", "outer", 0), event("B", "empty", 1), event("E", None, 1),
                        event("E", None, 1), event())
        self.assertEqual(self.rows(content, "SELECT name, dur, depth FROM slice ORDER BY name"),
                         [("empty", 0, 1), ("load", 2000, 0), ("outer", 1000, 0)])

    def test_a_begin_and_a_complete_event_of_one_time_nest_by_length(self):
        for order in itertools.permutations(range(3)):
            first = [event(name="long", dur=30), event("B", "middle"), event()]
            content = trace(*(first[i] for i in order), event("E", None, 11))
            self.assertEqual(self.rows(content, SLICES), [
                ("long", 1000, 30000, 0), ("middle", 1000, 10000, 1), ("load", 1000, 2000, 2)])

    def test_an_end_of_an_unknown_name_closes_only_a_synchronous_slice(self):
        content = trace(event("B", "a", cat="x"), event("B", "b", 2), event("E", "b done", 3),
                        event("E", "a", 4, cat="y"), event("b", "get", 5, id=1),
                        event("e", "other", 6, id=1), event("e", "get", 8, id=1))
        self.assertEqual(self.rows(content, SLICES),
                         [("a", 1000, 3000, 0), ("b", 2000, 1000, 1), ("get", 5000, 3000, 0)])

    def test_slices_that_cross_keep_their_own_ends_in_every_format(self):
        for begin, end in ("BE", "be"):
            content = trace(*(event(phase, name, ts, id=1) for phase, name, ts in (
                (begin, "a", 1), (begin, "b", 2), (end, "a", 4), (begin, "c", 5), (end, "c", 6),
                (end, "b", 9))))
            wanted = [("a", 1000, 3000, 0), ("b", 2000, 7000, 0), ("c", 5000, 1000, 1)]
            self.assertEqual(self.rows(content, SLICES), wanted)
            for to in ("perfetto", "json", "systrace"):
                self.lagmap("convert", "trace", "--to", to, "-o", to)
                self.assertEqual(self.rows(self.folder / to, SLICES), wanted, to)

    def test_random_slices_keep_their_times_and_nest(self):
        chance, events, wanted = random.Random(5), [], set()
        for number in range(1500):
            name, tid = f"s{number}", number // 25
            ts, dur = 10 * chance.randrange(30), 10 * chance.randrange(12)
            wanted.add((name, ts * 1000, dur * 1000))
            phases = chance.choice(("X", "BE", "be")[tid % 3 == 0:])
            events += [event(phase, name, at, tid=tid + 1, id=tid, dur=dur)
                       for phase, at in zip(phases, (ts, ts + dur))]
        self.write("whole", trace(*sorted(events, key=lambda each: each["ts"])))
        for to in ("perfetto", "json"):
            self.lagmap("convert", "whole", "--to", to, "-o", to)
        for path in (self.folder / name for name in ("whole", "perfetto", "json")):
            self.assertEqual(set(self.rows(path, "SELECT name, ts, dur FROM slice")), wanted, path)
            self.assertEqual(self.rows(path, """SELECT s.name FROM slice s JOIN slice p
                ON p.id = s.parent_id WHERE s.ts + s.dur > p.ts + p.dur"""), [], path)

    def test_a_cut_pairs_ends_alike(self):
        content = trace(event("B", "a", 1), event("B", "b", 2), event("E", "a", 4),
                        event("E", "b", 9), event("B", "c", 10), event("E", "c done", 12),
                        event(ts=13), event("B", "d", 14), event("E", None, 18), event(ts=30))
        self.lagmap("cut", self.write("whole", content), "--from", "5us", "--to", "20us", "-o", "c")
        self.assertEqual(self.rows(self.folder / "c", SLICES), [
            ("b", 6000, 3000, 0), ("c", 10000, 2000, 0), ("load", 13000, 2000, 0),
            ("d", 14000, 4000, 0)])

    def test_a_begin_may_outlast_the_complete_event_around_it(self):
        content = trace(event(), event("B", "b", 2), event("i", "i", 5), event("E", None, 9))
        self.assertEqual(self.rows(content, SLICES),
                         LOAD + [("b", 2000, 7000, 0), ("i", 5000, 0, 1)])

    def test_a_child_whose_end_is_lost_ends_with_its_parent(self):
        content = trace(event("B", "a"), event("B", "b", 2), event("E", "a", 4), event(ts=6))
        self.assertEqual(self.rows(content, SLICES),
                         [("a", 1000, 3000, 0), ("b", 2000, 2000, 1), ("load", 6000, 2000, 0)])

    def test_a_child_that_rounding_made_late_still_nests(self):
        content = trace(event(name="outer", dur=100), event(ts=3, dur=99))
        self.assertEqual(self.rows(content, SLICES),
                         [("outer", 1000, 100000, 0), ("load", 3000, 98000, 1)])

    def test_no_number_of_overlaps_loses_a_slice(self):
        crossing = """SELECT count(*), count(CASE WHEN s.ts + s.dur > p.ts + p.dur THEN 1 END)
            FROM slice s LEFT JOIN slice p ON p.id = s.parent_id"""
        for step, dur in ((5, 90000), (0, 0), (0, 10)):
            content = trace(*(event(ts=1 + i * step, dur=dur) for i in range(3000)))
            self.assertEqual(self.rows(content, crossing), [(3000, 0)])

    def test_overlapping_slices_are_both_kept(self):
        self.assertEqual(self.rows(trace(event(), event(name="late", ts=2)), TRACKS), [
            ("load", 1000, 2000, 0, "thread_execution", None),
            ("late", 2000, 2000, 0, "thread_overlapping_slice", None)])

    def test_a_duration_that_is_missing_or_minus_one_never_ends(self):
        for dur in (-1, None):
            self.assertEqual(self.rows(trace(event(dur=dur)), SLICES), [("load", 1000, -1, 0)])

    def test_instants_have_a_scope(self):
        content = trace(event("i"), event("I", ts=2, s="p"), event("R", ts=3, s="g"))
        self.assertEqual([row[4] for row in self.rows(content, TRACKS)],
                         ["thread_execution", "chrome_process_instant",
                          "legacy_chrome_global_instants"])

    def test_each_number_of_a_counter_event_is_a_counter(self):
        content = trace(event("C", "heap", args={"used": 1.5, "free": "2", "note": "x"}),
                        event("C", "heap", 2, id="0x1", args={"used": 3}))
        self.assertEqual(
            self.rows(content, "SELECT k.name, value, pid FROM counter JOIN process_counter_track "
                      "k ON k.id = track_id JOIN process USING (upid) ORDER BY counter.id"),
            [("heap used", 1.5, 7), ("heap free", 2, 7), ("heap id: 0x1 used", 3, 7)])

    def test_async_slices_nest_by_category_and_id(self):
        content = trace(event("b", "get", 1, id="0x1"), event("b", "dns", 2, id="0x1"),
                        event("b", "other", 3, id="0x1", cat="c"), event("e", "dns", 4, id="0x1"),
                        event("n", "sent", 5, id="0x1"),
                        event("e", "get", 6, id2={"global": "0x1"}, pid=9),
                        event("b", "mine", 7, id2={"local": 1}),
                        event("e", "mine", 8, id2={"local": 1}, pid=9))
        everywhere = "legacy_async_global_slice"
        self.assertEqual(self.rows(content, TRACKS), [
            ("get", 1000, 5000, 0, everywhere, "get"), ("dns", 2000, 2000, 1, everywhere, "get"),
            ("other", 3000, -1, 0, everywhere, "other"), ("sent", 5000, 0, 1, everywhere, "get"),
            ("mine", 7000, -1, 0, "legacy_async_process_slice", "mine")])

    def test_pairs_of_one_start_that_are_written_innermost_first(self):
        spans = (1, 2, "inner"), (3, 4, "sibling"), (1, 5, "middle"), (1, 9, "outer")
        for begin, end, more in ("b", "e", {"id": 1, "cat": "c"}), ("B", "E", {}):
            events = [edge for start, stop, tag in spans
                      for edge in (event(begin, ts=start, args={"tag": tag}, **more),
                                   event(end, ts=stop, **more))]
            self.assertEqual(
                self.rows(trace(*events), "SELECT extract_arg(arg_set_id, 'args.tag'), dur, depth "
                                          "FROM slice ORDER BY ts, depth"),
                [("outer", 8000, 0), ("middle", 4000, 1), ("inner", 1000, 2), ("sibling", 1000, 2)])

    def test_legacy_async_slices_match_by_name_too(self):
        content = trace(event("S", "get", 1, id=1, args={"url": "/"}), event("S", "put", 2, id=1),
                        event("T", "get", 3, id=1, args={"step": "dns"}),
                        event("p", "get", 4, id=1), event("F", "get", 5, id=1, pid=9),
                        event("F", "put", 7, id=1))
        kind = "json_async_slice"
        self.assertEqual(self.rows(content, TRACKS), [
            ("get", 1000, 4000, 0, kind, "get"), ("put", 2000, 5000, 0, kind, "put"),
            ("get:dns", 3000, 0, 1, kind, "get"), ("get", 4000, 0, 1, kind, "get")])
        self.assertEqual(self.rows(content, ARGS),
                         [("async.step", "string", "dns"), ("async.url", "string", "/")])

    def test_flow_events_bind_to_the_enclosing_or_the_next_slice(self):
        content = trace(event(name="a"), event("s", "f", 2, id="0xA"),
                        event(name="b", ts=5), event("t", "f", 6, id=10),
                        event("f", "f", 8, id="a"), event(name="c", ts=9),
                        event("s", "g", 10, id="no hex"), event(name="d", ts=15),
                        event("f", "g", 16, id="no hex", bp="e"))
        self.assertEqual(self.rows(content, FLOWS), [("a", "b"), ("b", "c"), ("c", "d")])

    def test_a_flow_stays_with_its_slice_when_ties_are_ordered(self):
        content = trace(event(name="inner", dur=1), event(name="a", bind_id=1, flow_out=True),
                        event(name="b", ts=5, bind_id="1", flow_in=True, flow_out=True),
                        event("B", "c", 9, bind_id=1, flow_in=True))
        self.assertEqual(self.rows(content, FLOWS), [("a", "b"), ("b", "c")])

    def test_a_flow_may_start_after_its_other_events_of_that_time(self):
        ends = [(event(name=name, tid=tid), event(phase, "f", tid=tid, id=1, bp="e"))
                for name, tid, phase in (("a", 1, "s"), ("b", 2, "t"), ("c", 3, "f"))]
        for order in itertools.permutations(range(3)):
            self.assertEqual(sorted(self.rows(trace(*sum((ends[i] for i in order), ())), FLOWS)),
                             [("a", "b"), ("b", "c")])

    def test_a_flow_binds_to_a_slice_that_is_under_way(self):
        start = [event(name="a", tid=1), event("s", "f", tid=1, id=1)]
        end, target = event("f", "f", 10, id=1, bp="e"), event(name="b", ts=10, dur=9)
        empty = event(name="empty", ts=10, dur=0)
        for others in ([event(ts=5, dur=9), target, end], [empty, target, end],
                       [end, empty, target], [event(name="b", ts=4, dur=9), event(ts=5), end],
                       [target, event("f", "f", 10, id=1)]):
            self.assertEqual(self.rows(trace(*start, *others), FLOWS), [("a", "b")], others)

    def test_the_id_of_a_flow_may_be_used_again(self):
        content = trace(*(each for ts, name, phase in ((1, "a", "s"), (4, "b", "f"), (7, "c", "s"),
                                                       (10, "d", "f"))
                          for each in (event(name=name, ts=ts),
                                       event(phase, "f", ts, id=1, bp="e"))))
        self.assertEqual(self.rows(content, FLOWS), [("a", "b"), ("c", "d")])
