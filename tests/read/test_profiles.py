"""Profiles other than perf's, the text of the kernel's tracers, and what commands make of them."""
import json
import struct
from types import SimpleNamespace

from support.case import ROOT, Case, require
from support.protobuf import message
from support.tracedat import TraceDat

SLICES = "SELECT name, ts, dur, depth FROM slice ORDER BY ts, depth"
CUT = {"trace_truncated": 1}


class ProfileCase(Case):
    def folded(self, content, *flags):
        return sorted(self.lagmap("convert", self.write("profile", content), "--to", "folded",
                                  "-o", "-", *flags).stdout.splitlines())


def simpleperf(*records):
    return b"SIMPLEPERF\1\0" + b"".join(struct.pack("<I", len(each)) + each
                                        for each in map(message, records)) + bytes(4)


class Simpleperf(ProfileCase):
    FACTS = ({3: {1: 0, 2: "/lib/a.so", 3: ["main", "draw", "wait"]}}, {4: {1: 8, 2: 7, 3: "ui"}},
             {5: {1: ["task-clock", "sched:sched_switch"], 2: "com.shop"}})
    DRAW = {1: {1: 100, 2: 8, 3: [{1: 16, 2: 0, 3: 1}, {1: 32, 2: 0, 3: -1}], 4: 250}}

    def test_time_on_and_off_the_cpu(self):
        content = simpleperf({6: {1: 1, 2: 50, 3: 8}}, self.DRAW,
                             {1: {1: 190, 2: 8, 3: {1: 48, 2: 0, 3: 2}, 4: 1, 5: 1}},
                             {6: {1: 0, 2: 200, 3: 8}}, {6: {1: 1, 2: 900, 3: 8}}, *self.FACTS)
        self.assertEqual(self.folded(content), ["ui;[a.so];draw 250"])
        self.assertEqual(self.folded(content, "--off-cpu"), ["ui;wait;[sleeping] 700"])
        self.assertEqual(self.rows(content, "SELECT name FROM process WHERE pid = 7"),
                         [("com.shop",)])

    def test_losses(self):
        self.assertEqual(self.losses(simpleperf({2: {1: 9, 2: 4}})), {"perf_samples_lost": 4})
        cut = simpleperf(self.DRAW, self.DRAW)[:-6]
        self.assertEqual(self.losses(cut), CUT)
        self.assertEqual(self.rows(cut, "SELECT ts FROM perf_sample"), [(100,)])


class Art(ProfileCase):
    METHODS = [b"0\tcom.a.Feed\tload\t()V\tFeed.kt\n", b"0x4\tcom/a/Db\tget\t(I)I\tDb.kt\n"]
    CALLS = [(0, 10), (4, 12), (4 | 2, 15), (1, 20)]  # the second is left by an exception
    EXPECTED = [("com.a.Feed.load", 1010000, 10000, 0), ("com.a.Db.get", 1012000, 3000, 1)]

    def text(self, methods=b"", overflow=b"false"):
        return (b"*version\n3\ndata-file-overflow=" + overflow + b"\npid=70000\n*threads\n"
                b"70000\tmain\n*methods\n" + methods + b"*end\n")

    def header(self, version, size=14):
        return struct.pack("<4sHHQH14x", b"SLOW", version, 32, 1000, size)

    def records(self, is_dual=True):
        return b"".join(struct.pack("<HI", 70000 & 0xffff, word) + bytes(4 * is_dual) +
                        struct.pack("<I", time) for word, time in self.CALLS)

    def test_plain_with_one_clock_and_two(self):
        for rest in self.header(3) + self.records(), self.header(2) + self.records(False):
            content = self.text(b"".join(self.METHODS)) + rest
            self.assertEqual(self.rows(content, SLICES), self.EXPECTED)
        self.assertEqual(self.rows(content, "SELECT tid FROM thread WHERE name = 'main'"),
                         [(70000,)])
        self.assertEqual(self.folded(content), ["main;com.a.Feed.load 7000",
                                                "main;com.a.Feed.load;com.a.Db.get 3000"])
        self.assertEqual(self.losses(content[:-3]), CUT)

    def test_streamed(self):
        methods = b"".join(struct.pack("<HBH", 0, 1, len(line)) + line for line in self.METHODS)
        start = self.header(0xf3) + methods + self.records()
        whole = start + struct.pack("<HBI", 0, 3, len(self.text())) + self.text()
        for content, losses in (whole, {}), (start, CUT):
            self.assertEqual(self.rows(content, SLICES), self.EXPECTED)
            self.assertEqual(self.losses(content), losses)

    def test_the_callers_of_an_idle_looper_are_no_freeze(self):
        names = [b"ZygoteInit\tmain", b"Method\tinvoke", b"android.os.Handler\tdispatchMessage",
                 b"android.os.MessageQueue\tnativePollOnce"]
        methods = b"".join(b"%#x\t%s\t()V\tA.java\n" % (4 * i, name)
                           for i, name in enumerate(names))
        self.CALLS = [(0, 0), (4, 0), (8, 5), (9, 9), (12, 10), (13, 9000000), (5, 9000000),
                      (1, 9000000)]
        self.write("art", self.text(methods) + self.header(3) + self.records())
        self.assertNotIn("freeze:", self.lagmap("why", "art").stdout)

    def test_a_full_buffer_and_a_later_version(self):
        self.assertEqual(self.losses(self.text(overflow=b"true") + self.header(3)),
                         {"art_trace_overflow": 1})
        self.assertIn("version 6", self.refusal(self.header(6)))

    def blocks(self, version, calls, rate=0):
        methods = b"".join(struct.pack("<BQH", 1, number, len(text)) + text for number, text in [
            (0x7f001230, b"com.a.Feed\tload\t()V\tFeed.kt\n"),
            (0x7f001200, b"com.a.Db\tget\t(I)I\tDb.kt\n")])
        return (struct.pack("<4sHQQQ2x", b"SLOW", version, 1000000, 0, rate) +
                struct.pack("<BIH4s", 0, 70000, 4, b"main") + methods +
                struct.pack("<BI3sI", 2, 70000, b"\4", len(calls)) + calls + b"\3" + self.text())

    def test_versions_4_and_5_with_the_method_first(self):
        for version in 4, 5, 0xf5:
            whole = self.blocks(version, b"".join(
                leb128(method) + leb128(time, False) + leb128(7, False) * (version & 1)
                for method, time in [(0x7f001230, 10000), (-0x30, 2000), (2, 3000), (0x2f, 5000)]))
            self.assertEqual(self.rows(whole, SLICES), self.EXPECTED)
            self.assertEqual(self.losses(whole), {})
        self.assertEqual(self.rows(whole, """
            SELECT tid, thread_dur, extract_arg(s.arg_set_id, 'signature') FROM slice s
            JOIN thread_track t ON t.id = track_id JOIN thread USING (utid) WHERE NOT depth"""),
                         [(70000, 21, "()V")])
        cut = whole[:whole.index(b"\3*version") - 1]
        self.assertEqual(self.losses(cut), CUT)
        self.assertEqual(self.rows(cut, SLICES)[1], self.EXPECTED[1])

    def test_versions_4_and_5_with_the_time_first(self):
        for version, rate, tick in (4, 0, 1000), (5, 2000000, 2):
            calls = b"".join(
                leb128(4 * tick * time + action) + leb128(7) * (version & 1) +
                (leb128(method) if method else b"") for time, action, method in
                [(10, 0, 0x7f001230), (2, 0, -0x30), (3, 2, 0), (5, -1, 0)])
            self.assertEqual(self.rows(self.blocks(version, calls, rate), SLICES), self.EXPECTED)


def leb128(value, is_signed=True):
    rest = value >> 7
    is_last = rest == -(value >> 6 & 1) if is_signed else not rest
    return bytes([value & 127]) if is_last else bytes([value & 127 | 128]) + leb128(rest, is_signed)


def node(number, name, **links):
    return {"id": number, "callFrame": {"functionName": name, "url": "a.js", "lineNumber": 4},
            **links}


class V8(ProfileCase):
    def test_alone(self):
        text = json.dumps({"nodes": [node(1, "(root)", children=[2, 4]), node(2, "", children=[3]),
                                     node(3, "sort"), node(4, "(idle)")],
                           "startTime": 50, "samples": [3, 4, 2], "timeDeltas": [10, 20, 30]})
        self.assertEqual(self.folded(text), ["JavaScript;(anonymous) 30000",
                                             "JavaScript;(anonymous);sort 10000"])
        self.assertEqual(self.rows(text[:-3], "SELECT ts FROM perf_sample"), [(60000,), (80000,)])
        self.assertEqual(self.losses(text[:-3])["trace_truncated"], 1)

    def test_hit_counts_alone_are_no_empty_profile(self):
        text = json.dumps({"nodes": [node(1, "a", hitCount=9)], "startTime": 0, "endTime": 9})
        self.assertIn('without "samples"', self.refusal(text))

    def test_samples_out_of_order_count_no_time_twice(self):
        text = json.dumps({"nodes": [node(1, "a")], "startTime": 50, "samples": [1, 1, 1],
                           "timeDeltas": [100, -90, 100]})
        self.assertEqual(self.rows(text, "SELECT weight FROM perf_sample ORDER BY ts"),
                         [(1,), (100000,), (10000,)])

    def test_chunks_belong_to_the_thread_that_began_the_profile(self):
        def event(name, ts, tid, **data):
            return {"ph": "P", "name": name, "id": "0x1", "pid": 5, "tid": tid, "ts": ts,
                    "args": {"data": data}}
        text = json.dumps({"traceEvents": [
            event("ProfileChunk", 90, 9, cpuProfile={"nodes": [node(2, "b", parent=1)],
                                                     "samples": [2]}, timeDeltas=[5]),
            event("Profile", 10, 6, startTime=10),
            event("ProfileChunk", 50, 9, cpuProfile={"nodes": [node(1, "a")], "samples": [1]},
                  timeDeltas=[2])]})
        self.assertEqual(self.folded(text), ["tid 6;a 2000", "tid 6;a;b 5000"])
        self.assertEqual(self.losses(text), {})


class Folded(ProfileCase):
    TEXT = "main;parse all;read_[k] 30\r\nmain;sort 170\r\n"

    def test_counts_become_samples(self):
        self.assertEqual(self.rows(self.TEXT, "SELECT count(*) FROM perf_sample"), [(200,)])
        self.assertEqual(self.folded(self.TEXT), ["all;main;parse all;read 30",
                                                  "all;main;sort 170"])

    def test_large_counts_stay_exact(self):
        self.assertEqual(self.folded("a;b 1000000000007\na 1\n"),
                         ["all;a 1", "all;a;b 1000000000007"])

    def test_fractions_keep_their_shares(self):
        self.assertEqual(self.folded("a;b 0.4\na;c 2\n"), ["all;a;b 400", "all;a;c 2000"])

    def test_samples_without_frames(self):
        self.assertEqual(self.folded(" 5\na;b 3\n"), ["all 5", "all;a;b 3"])

    def test_samples_alone_give_hot_functions(self):
        self.write("profile", self.TEXT)
        self.assertIn("200 stacks: sort 85%, read 15%", self.lagmap("analyze", "profile").stdout)
        self.assertRegex(self.lagmap("why", "profile").stdout,
                         "ran, 85% of it in main › sort\n +15% of it in main › parse all › .kernel")

    def test_pprof(self):
        self.lagmap("convert", self.write("profile", self.TEXT), "-o", "out.pprof")
        data = (self.folder / "out.pprof").read_bytes()
        self.assertTrue(data.startswith(message({6: ""})))
        self.assertIn(message({6: "sort"}), data)
        self.assertIn(message({1: bytes([4, 3]), 2: [170, 170]}), data)

    def test_gos_pprof_opens_it(self):
        require("go")
        self.write("script", "app 7 1.000: 1 cpu-clock:\n\t10 sort (/bin/app)\n  app.c:3\n"
                   "\t20 main (/bin/app)\n  app.c:9\n\n")
        for source, flags, pattern in [
                (self.write("profile", self.TEXT), [], r"170 85.00% .* sort\n +30 15.00% .* read"),
                ("script", [], r"Type: cpu-clock.* sort app.c:3\n.* main app.c:9"),
                (ROOT / "examples/gallery.trace.gz", ["--off-cpu"], r"off-cpu.*s .*\[sleeping]")]:
            self.lagmap("convert", source, "-o", "out.pprof", *flags)
            top = self.run_tool("env", f"HOME={self.folder}", "go", "tool", "pprof", "-top",
                                "-lines", "-symbolize=none", "out.pprof").stdout
            self.assertRegex(top, "(?s)" + pattern)

    def test_a_clock_without_a_period_is_counted(self):
        for period, unit in ("", "count"), ("250000", "nanoseconds"):
            self.write("script", f"app 7 1.000: {period} cpu-clock: 10 sort (/bin/app)\n")
            self.lagmap("convert", "script", "-o", "out.pprof")
            self.assertEqual(b"nanoseconds" in (self.folder / "out.pprof").read_bytes(),
                             unit == "nanoseconds")

    def test_no_time_off_the_cpu_is_invented(self):
        done = self.lagmap("convert", self.write("profile", self.TEXT), "--off-cpu", "-o",
                           "out.folded", status=4)
        self.assertIn("has no scheduler events", done.stderr)


class Tracers(ProfileCase):
    def test_function_graph_lays_durations_end_to_end(self):
        text = ("# tracer: function_graph\n 1)               |  vfs_read() {\n"
                " 1)   0.500 us    |    check [ext4]();\n ------------------------------\n"
                " 1)  cat-7  =>  sh-8 \n 1)   1.000 us    |  kfree();\n 1)  sh-8  =>  cat-7\n"
                " 1)   2.250 us    |    copy();\n 1) + 12.000 us   |  } /* vfs_read */\n")
        self.assertEqual(self.rows(text, "SELECT tid, s.name, ts, dur FROM slice s JOIN "
                                   "thread_track t ON t.id = track_id JOIN thread USING (utid) "
                                   "ORDER BY tid, ts, depth"),
                         [(7, "vfs_read", 0, 12000), (7, "check", 0, 500), (7, "copy", 500, 2250),
                          (8, "kfree", 0, 1000)])
        self.assertEqual(self.losses(text), {})

    def test_function_graph_with_times_and_tasks(self):
        text = ("  5.000010 |   0)  cat-7  |  d..1. |           |  f() {\n"
                "  5.000012 |   0)  cat-7  |  d..1. |  1.5 us   |    g();\n"
                "  5.000015 |   0)  cat-7  |  d..1. |  5.25 us  |  }\n")
        self.assertEqual(self.rows(text, SLICES),
                         [("f", 5000010000, 5250, 0), ("g", 5000012000, 1500, 1)])
        self.assertEqual(self.rows(text.rstrip(), SLICES), self.rows(text, SLICES))
        self.assertEqual(self.losses(text[:-4]), CUT)

    def test_function_graph_finds_its_depth_again_after_a_loss(self):
        text = ("# tracer: function_graph\n 1)           |  f() {\n 1)           |    stale() {\n"
                " 1)  1.0 us   |      g();\nCPU:1 [LOST 5 EVENTS]\n 1)  2.0 us   |    h();\n"
                " 1)  4.0 us   |    } /* unseen */\n 1)  9.0 us   |  }\n 1)  1.0 us   |  next();\n")
        self.assertEqual(self.rows(text, SLICES),
                         [("f", 0, 9000, 0), ("stale", 0, 1000, 1), ("g", 0, 1000, 2),
                          ("h", 1000, 2000, 1), ("next", 9000, 1000, 0)])

    def test_function_graph_counts_losses_as_other_text_does(self):
        for notice, lost in [("[LOST 5 EVENTS]", {"ftrace_cpu_lost_events": 5}),
                             ("[5 EVENTS DROPPED]", {"ftrace_cpu_lost_events": 5}),
                             ("[LOST EVENTS]", {"ftrace_cpu_has_data_loss": 1})]:
            self.assertEqual(self.losses(f"# tracer: function_graph\n 1)  1.0 us   |  f();\n"
                                         f"CPU:1 {notice}\n 1)  2.0 us   |  g();\n"), lost)

    def test_lines_without_an_events_name(self):
        for body, event, key, value in [
                ("kfree <-skb_free", "function", "parent_ip", "skb_free"),
                ("#3 context thread timer_latency 900 ns", "timerlat", "timer_latency", 900),
                ("1000000 190 99.98 9 18 0 1007 18 1", "osnoise", "irq_count", 1007),
                ("thread_noise: kworker/0:1:12 start 5.000000001 duration 70 ns", "thread_noise",
                 "comm", "kworker/0:1"),
                ("nmi_noise: start 5.000000001 duration 70 ns", "nmi_noise", "start", 5000000001)]:
            self.assertEqual(self.rows(f"a-7 [000] .... 5.0: {body}\n", "SELECT name, extract_arg("
                                       f"arg_set_id, '{key}') FROM ftrace_event"), [(event, value)])

    def test_a_stack_after_a_switch_names_the_wait(self):
        query = "SELECT blocked_function FROM thread_state WHERE state != 'Running'"
        for state, caller, expected in ("S", "schedule", "pipe_read"), ("R+", "preempt_schedule",
                                                                        None):
            frames = ["trace_event_raw_event_sched_switch", "__schedule", caller, "pipe_read"]
            text = (f"a-7 [000] .... 1.0: sched_switch: a:7 [120] {state} ==> swapper:0 [120]\n"
                    "a-7 [000] .... 1.1: <stack trace>\n" +
                    "".join(f" => {name}+0x1/0x9\n" for name in frames))
            dat = TraceDat().describe("kernel_stack", [("int size", "i"),
                                                       ("unsigned long caller[4]", "4L")])
            dat.symbols = {256 * i: name for i, name in enumerate([*frames, "end"], 1)}
            dat.switch(10, SimpleNamespace(name="a", tid=7), state,
                       SimpleNamespace(name="swapper", tid=0))
            dat.event(11, 7, "kernel_stack", 4, [256 * i + 1 for i in (1, 2, 3, 4)])
            for content in text, dat:
                self.assertEqual(self.rows(content, query), [(expected,)])
                self.lagmap("convert", "trace", "-o", "copy.pftrace")
                self.assertEqual(self.rows(self.folder / "copy.pftrace", query), [(expected,)])
