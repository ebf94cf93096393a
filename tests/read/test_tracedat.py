"""trace.dat: built by hand, recorded from a real kernel, and damaged."""
import gzip
import random
import subprocess

from support.case import LAGMAP, ROOT, SANITIZERS, Case
from support.systrace import IDLE, Thread
from support.tracedat import PAGE, TASK, TraceDat

APP = Thread("Jit pool", 7, 7)
RECORDINGS = ROOT / "tests/recordings"
SLICES = "SELECT name, ts, dur FROM slice"
ARGS = """SELECT key, coalesce(int_value, string_value) FROM ftrace_event
    JOIN args USING (arg_set_id) ORDER BY key"""
COUNTERS = "SELECT k.name, ts, value FROM counter JOIN counter_track k ON k.id = track_id"


def steps(count, **where):
    trace = TraceDat()
    for step in range(count):
        trace.marker(10 + step, 7, f"I|7|step {step}", **where)
    return trace


class Built(Case):
    def test_either_byte_order_and_word_size(self):
        for order, long_size in (("<", 8), ("<", 4), (">", 8), (">", 4)):
            trace = TraceDat(order, long_size).switch(10, IDLE, "R", APP, cpu=1)
            trace.marker(20, 7, "B|7|load", cpu=1).marker(35, 7, "E|7")
            trace.switch(40, APP, "S", IDLE, cpu=1)
            for content in bytes(trace), trace.version_7(), trace.version_7("zlib"):
                with self.subTest((order, long_size, content[:24])):
                    self.assertEqual(
                        self.rows(content, "SELECT s.name, s.ts, s.dur, t.name AS thread, "
                                  "r.dur AS ran, r.cpu FROM slice s, sched r "
                                  "JOIN thread t USING (utid) WHERE tid = 7"),
                        [("load", 20, 15, "Jit pool", 30, 1)])

    def test_states_are_read_by_the_files_own_format(self):
        trace, states = TraceDat(), ["D", "S", "DK", "R+", "R", "S"]
        for step, state in enumerate(states):
            trace.switch(10 * step, IDLE, "R", APP).switch(10 * step + 5, APP, state, IDLE)
        self.assertEqual(self.rows(trace, "SELECT end_state FROM sched WHERE utid"),
                         [(state,) for state in states])

    def test_every_field_is_an_argument(self):
        trace = TraceDat().describe("odd", [
            ("short below", "h"), ("u32 above", "I"), ("__data_loc char[] path", "*"),
            ("u16 ports[2]", "2H"), ("void * function", "L"), ("unsigned long caller", "L")])
        trace.symbols = {0x1000: "flush", 0x2000: "next"}
        trace.event(1, 7, "odd", -2, 2**32 - 1, "/a b", [80, 443], 0x1010, 0x10)
        self.assertEqual(self.rows(trace, ARGS), [
            ("above", 2**32 - 1), ("below", -2), ("caller", 0x10), ("function", "flush"),
            ("path", "/a b"), ("ports", "{80,443}")])

    def test_the_kernels_own_strings_and_printk_in_either_byte_order(self):
        for order in "<>":
            trace = TraceDat(order).describe("phase", [("const char * action", "L")])
            trace.describe("bprint", [("unsigned long ip", "L"), ("const char * fmt", "L"),
                                      ("u32 buf[]", "")])
            trace.strings = {0x500: "freeze", 0x600: "C|7|busy|%d\\n"}
            trace.event(1, 7, "phase", 0x500).event(2, 7, "bprint", 9, 0x600, trace.pack("i", -3))
            self.assertEqual(self.rows(trace, ARGS),
                             [("action", "freeze"), ("buf", "C|7|busy|-3"), ("ip", 9)])
            self.assertEqual(self.rows(trace, COUNTERS), [("busy", 2, -3)])

    def test_a_stack_is_as_deep_as_its_record(self):
        trace = TraceDat().describe("kernel_stack", [("unsigned long caller[8]", "2L")])
        content = bytes(trace.event(1, 7, "kernel_stack", [5, 6]))
        self.assertEqual(self.rows(content.replace(b"8;\tsize:16", b"8;\tsize:64"), ARGS),
                         [("caller", "{5,6}")])

    def test_a_threads_name_cannot_pass_for_its_state(self):
        trace = TraceDat()
        number, fields, printed = trace.formats["sched_switch"]
        printed = printed.replace("pid=%d", "comm=%s", 1).replace("prev_pid", "prev_comm")
        trace.formats["sched_switch"] = number, fields, printed
        odd = Thread(" prev_state=D ", 7, 7)
        trace.switch(1, IDLE, "R", odd).switch(2, odd, "S", IDLE)
        self.assertEqual(self.rows(trace, "SELECT end_state FROM sched WHERE utid"), [("S",)])

    def test_times_are_moved_and_scaled_as_the_options_say(self):
        trace = TraceDat().marker(1000, 7, "I|7|a")
        guest = trace.pack("QIII6Q", 1, 1, 1, 2, 0, 4000, 100, 500, 1, 1)
        for options, ts in [({1: "0x10", 7: "-6"}, 16994), ({12: guest}, 1200),
                            ({4: "[x86-tsc]", 14: trace.pack("IIQ", 3, 1, 0)}, 1500)]:
            trace.options = options
            self.assertEqual(self.rows(trace, SLICES), [("a", ts, 0)])
            self.assertEqual(self.losses(trace), {})

    def test_a_latency_tracers_text(self):
        head, _ = bytes(steps(1)).split(b"flyrecord")
        text = b"# tracer: wakeup\n  app-7       0d....   25us : tracing_mark_write: I|7|a\n"
        self.assertEqual(self.rows(head + b"latency  \0" + text, SLICES), [("a", 25000, 0)])

    def test_saved_command_lines_name_threads(self):
        trace = TraceDat().marker(1, 7, "I|7|a").marker(2, 8, "I|7|b")
        trace.comms = {7: "app"}
        self.assertEqual(self.rows(trace, "SELECT tid, name FROM thread WHERE tid"),
                         [(7, "app"), (8, None)])

    def test_custom_counters(self):
        trace = TraceDat().describe("ddr_frequency", [("u32 state", "I")])
        trace.describe("ddr_load", [("int busy", "i"), ("int total", "i")])
        trace.event(1, 7, "ddr_frequency", 3 * 10**9).event(2, 7, "ddr_load", -4, 9)
        self.assertEqual(self.rows(trace, COUNTERS, "--counter", "power/ddr_load:busy"),
                         [("ddr_frequency", 1, 3 * 10**9), ("ddr_load.busy", 2, -4)])

    def test_sched_wakeup_stands_in(self):
        trace = TraceDat().describe("sched_wakeup", TASK).switch(1, APP, "S", IDLE)
        trace.event(3, 9, "sched_wakeup", "Jit pool", 7, 120, 0).switch(7, IDLE, "R", APP)
        self.assertEqual(self.rows(trace, "SELECT state, dur FROM thread_state WHERE dur > 0"),
                         [("S", 2), ("R", 4)])

    def test_instances_are_merged_in_both_versions(self):
        trace = TraceDat().marker(1, 7, "B|7|load").marker(5, 7, "E|7", cpu=1, instance="app")
        self.assertEqual(self.rows(trace, SLICES), [("load", 1, 4)])
        for compression in ("none", "zstd"):
            subprocess.run(["trace-cmd", "convert", "-i", "trace", "-o", "v7",
                            "--file-version", "7", "--compression", compression],
                           cwd=self.folder, capture_output=True, check=True)
            self.assertEqual(self.rows(self.folder / "v7", SLICES), [("load", 1, 4)])

    def test_lost_events_are_counted(self):
        trace = steps(2).marker(20, 7, "I|7|a", lost=12).marker(30, 7, "I|7|b", lost=-1, cpu=1)
        self.assertEqual(self.losses(trace),
                         {"ftrace_cpu_lost_events": 12, "ftrace_cpu_has_data_loss": 1})

    def test_what_the_recorder_noted(self):
        trace = steps(1)
        trace.options = {2: "CPU: 0\noverrun: 0\ncommit overrun: 2\ndropped events: 5\n",
                         5: "Linux host 6.1.0 aarch64"}
        self.assertEqual(self.losses(trace), {"ftrace_cpu_commit_overrun_delta": 2,
                                              "ftrace_cpu_dropped_events_delta": 5})
        self.assertEqual(self.rows(trace, "SELECT str_value FROM metadata "
                                   "WHERE name GLOB 'system_*' ORDER BY name"),
                         [("aarch64",), ("Linux",), ("6.1.0",)])

    def test_a_clock_that_counts_ticks_is_warned_of(self):
        content = gzip.decompress((RECORDINGS / "pipeline-v6.dat.gz").read_bytes())
        self.assertEqual(self.losses(content), {})
        self.assertEqual(self.losses(content.replace(b"[global]", b"[uptime]")),
                         {"ftrace_clock_counts_ticks": 1})


class Recorded(Case):
    def test_one_recording_reads_alike_as_text_and_in_both_versions(self):
        queries = ["SELECT name, depth, dur = -1 FROM slice ORDER BY 1, 2, 3",
                   "SELECT cpu, tid, end_state FROM sched JOIN thread USING (utid) ORDER BY 1, ts",
                   "SELECT name, value FROM counter JOIN track k ON k.id = track_id ORDER BY 1, 2"]
        for query in queries:
            text = self.rows(RECORDINGS / "pipeline.txt.gz", query)
            self.assertGreater(len(text), 100)
            for name in ("pipeline-v6.dat.gz", "pipeline-v7.dat"):
                self.assertEqual(self.rows(RECORDINGS / name, query), text)

    def test_a_pipe(self):
        done = self.lagmap("query", "-", "SELECT count(*) AS n FROM ftrace_event",
                           "--format", "csv", stdin=(RECORDINGS / "pipeline-v7.dat").read_bytes())
        self.assertEqual((done.stdout.split(), done.stderr), (["n", "1891"], ""))


class Damaged(Case):
    def test_a_cut_keeps_the_events_before_it(self):
        whole = bytes(steps(3).marker(1, 7, "I|7|gone", cpu=1))
        for end, kept in ((-1, 4), (-PAGE, 3), (-2 * PAGE + 100, 3), (-2 * PAGE + 36, 2)):
            self.assertEqual(len(self.rows(whole[:end], SLICES)), kept)
            self.assertEqual(self.losses(whole[:end]), {"trace_truncated": 1})

    def test_version_7_is_read_without_the_table_at_its_end(self):
        trace = steps(2, cpu=1).marker(5, 7, "I|7|early", cpu=3).marker(50, 7, "I|7|late", cpu=4)
        trace.marker(60, 7, "I|7|beside", cpu=2, instance="app")
        expected = [(5, 3), (10, 1), (11, 1), (50, 4), (60, 2)]
        for codec in "none", "zlib":
            whole = trace.version_7(codec)
            last_page = (len(whole) // PAGE - (codec == "none")) * PAGE
            for end, kept in (-1, 5), (-60, 5), (last_page + 9, 4):
                with self.subTest((codec, end)):
                    self.assertEqual(self.rows(whole[:end], "SELECT ts, cpu FROM ftrace_event"),
                                     expected[:kept])
                    self.assertEqual(self.losses(whole[:end]), {"trace_truncated": 1})

    def test_idle_tasks_tell_the_cpus_where_statistics_are_missing(self):
        trace = TraceDat().marker(30, 7, "I|7|a", cpu=2)
        trace.switch(31, Thread("swapper/2", 0, 0), "R", APP, cpu=2)
        trace.switch(40, Thread("swapper/5", 0, 0), "R", Thread("b", 8, 8), cpu=5)
        trace.switch(20, Thread("swapper/1", 9, 9), "S", Thread("c", 10, 10), cpu=6)
        for codec in "none", "zlib":
            cut = trace.version_7(codec).replace(b"entries:", b"nothing:")[:-1]
            self.assertEqual(self.rows(cut, "SELECT ts, cpu FROM ftrace_event"),
                             [(20, 6), (30, 2), (31, 2), (40, 5)], codec)

    def test_a_real_version_7_that_lacks_its_end(self):
        whole = (RECORDINGS / "pipeline-v7.dat").read_bytes()
        query = "SELECT ts, cpu, name FROM ftrace_event"
        self.assertEqual(self.rows(whole[:-150], query), self.rows(whole, query))
        some = self.rows(whole[:-4000], query)
        self.assertTrue(some and set(some) < set(self.rows(whole, query)))

    def test_a_cut_in_the_header_is_an_error(self):
        for size in (10, 12, 30, 700):
            self.assertIn("damaged, or cut short", self.refusal(bytes(steps(1))[:size]))

    def test_a_bad_page_is_reported(self):
        content = bytearray(bytes(steps(4)))
        content[-2 * PAGE + 10] = 0xff
        self.assertEqual(len(self.rows(content, SLICES)), 3)
        self.assertEqual(self.losses(content),
                         {"trace_damaged_bytes": PAGE, "ftrace_cpu_has_data_loss": 1})

    def test_another_version(self):
        self.assertIn("version 9", self.refusal(bytes(steps(1)).replace(b"tracing6", b"tracing9")))

    def test_random_damage_never_crashes(self):
        chance = random.Random(1)
        small = bytes(steps(2).switch(20, APP, "S", IDLE))
        real = [gzip.decompress((RECORDINGS / "pipeline-v6.dat.gz").read_bytes()),
                (RECORDINGS / "pipeline-v7.dat").read_bytes()]
        for original in [small] * 20 + real * 5:
            content = bytearray(original)
            places = range(10, len(content), 1 + len(content) // 2**15)
            for at in chance.sample([at for at in places if content[at]], 3):
                content[at] = chance.choice([0, 0xff, chance.randrange(256)])
            done = subprocess.run([LAGMAP, "query", self.write("damaged", content), "SELECT 1 AS a",
                                   "--format", "csv"], cwd=self.folder, env=SANITIZERS, text=True,
                                  capture_output=True, timeout=120)
            self.assertIn((done.returncode, done.stdout.split()), [(0, ["a", "1"]), (3, [])])
            self.assertRegex(done.stderr, r"\A(lagmap: (warning|error): damaged: .*\n)*\Z")
