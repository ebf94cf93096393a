"""Ftrace text in the shapes that kernels, atrace, trace-cmd and editors leave it in."""
import random

from support.case import Case
from support.systrace import IDLE, Systrace, Thread

SECOND = 10**9
APP = Thread("app", 7, 7)
SLICES = "SELECT name, ts, dur FROM slice ORDER BY ts"
OWNER = """SELECT t.tid, t.name, p.pid FROM slice s JOIN thread_track k ON k.id = s.track_id
           JOIN thread t USING (utid) LEFT JOIN process p USING (upid)"""
RUNS = """SELECT t.tid, t.name, s.dur, s.end_state, s.priority
          FROM sched s JOIN thread t USING (utid) WHERE s.dur > 0 ORDER BY s.ts"""
ARGS = "SELECT key, display_value, value_type FROM ftrace_event JOIN args USING (arg_set_id)"
COUNTERS = """SELECT k.name, c.value FROM counter c JOIN counter_track k ON k.id = c.track_id
              ORDER BY c.id"""
LOAD = [("load", SECOND, SECOND)]


def line(second, body, head="app-7 (7) [000] ...."):
    return f"  {head} {second:.6f}: {body}\n"


def section(head="app-7 (7) [000] ....", event="tracing_mark_write:", name="load", end="E|7"):
    return line(1, f"{event} B|7|{name}", head) + line(2, f"{event} {end}", head)


HEADER = "# tracer: nop\n#\n"
PLAIN = HEADER + section()


class Lines(Case):
    def quiet_rows(self, text, sql=SLICES):
        self.assertEqual(self.lagmap("query", self.write("t", text), sql).stderr, "")
        return self.rows(text, sql)

    def test_a_task_may_hold_anything(self):
        for name in ("Jit thread pool", "jbd2/dm-1-8", "io [2]", "(sd-pam)", "a-1 [2] b", "x: y"):
            with self.subTest(name):
                self.assertEqual(self.quiet_rows(section(f"{name}-8 (7) [001] ...."), OWNER),
                                 [(8, name, 7)])

    def test_an_unknown_task_keeps_its_name(self):
        text = section() + line(3, "tracing_mark_write: C|7|n|1", "<...>-7 (7) [000] ....")
        self.assertEqual(self.rows(text, OWNER), [(7, "app", 7)])

    def test_tgid_and_flags_are_optional(self):
        for head in ("w-8 (-------) [000] ....", "w-8 (    7) [000] d..2.", "w-8 [000] d...2..",
                     "w-8 [000]", "w-8\t[000]\t....", "flight:                w-8 [000]"):
            with self.subTest(head):
                self.assertEqual(self.quiet_rows(section(head), OWNER), [(8, "w", 7)])

    def test_files_as_they_are_saved_read_like_clean_ones(self):
        shapes = {
            "crlf": PLAIN.replace("\n", "\r\n"),
            "adb's cr cr lf": PLAIN.replace("\n", "\r\r\n"),
            "a serial terminal's cr": PLAIN.replace("\n", "\r"),
            "byte order mark": "\ufeff" + PLAIN,
            "utf-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
            "no header": section().lstrip(),
            "no final line end": PLAIN.rstrip(),
            "atrace's preamble": "capturing trace... done\nTRACE:\n" + PLAIN,
            "a shell's prompt": "board:/ # cat trace\n\n" + PLAIN,
            "blank lines": PLAIN.replace("\n", "  \n\n"),
            "stack traces": PLAIN + line(3, "<stack trace>") + " => schedule\n => do_idle\n",
        }
        for shape, text in shapes.items():
            with self.subTest(shape):
                self.assertEqual(self.quiet_rows(text), LOAD)

    def test_markers_under_every_name(self):
        for event in ("0:", "print:", "tracing_mark_write.llvm.5512:", "sde_tracing_mark_write:",
                      "print:    tracing_mark_write:", "print: 0xffff00000819ff24s:"):
            with self.subTest(event):
                self.assertEqual(self.quiet_rows(section(event=event)), LOAD)

    def test_flags_may_touch_the_time(self):
        self.assertEqual(self.quiet_rows(section().replace(".... ", "d...")), LOAD)

    def test_times_are_exact(self):
        text = "a-1 [000] 683201.354908123: 0: I|1|x\na-1 [000] 1.000001: 0: I|1|y\n"
        self.assertEqual(self.rows(text, "SELECT ts FROM slice"), [(1000001000,),
                                                                   (683201354908123,)])

    def test_lines_are_sorted_stably(self):
        text = (line(2, "0: E|7") + line(1, "0: B|7|outer") + line(1, "0: B|7|inner") +
                line(2, "0: E|7"))
        self.assertEqual(self.rows(text, "SELECT name, depth, dur FROM slice"),
                         [("outer", 0, SECOND), ("inner", 1, SECOND)])

    def test_pieces_of_a_large_file_join_up(self):
        trace, pick = Systrace(), random.Random(5)
        lengths = [pick.randrange(1, 9) for _ in range(30000)]
        for i, length in enumerate(lengths):
            trace.slice(10 * i, length, APP, f"step {i}")
        self.assertEqual(
            self.rows(trace, "SELECT count(DISTINCT name), sum(dur), max(depth) FROM slice"),
            [(len(lengths), sum(lengths) * 10**6, 0)])


class Fields(Case):
    def test_comms_stay_whole(self):
        for name in ("Jit pool", "a prio=1", "x ==> y"):
            with self.subTest(name):
                trace = Systrace().run(1, 1, Thread("first", 5, 5)).run(3, 2, Thread(name, 8, 8))
                self.assertIn((8, name, 2 * 10**6, "S", 120), self.rows(trace, RUNS))

    def test_states(self):
        for printed, state in (("R+", "R+"), ("D|K", "DK"), ("I", "I"), ("2", "D"), ("64", "x"),
                               ("?", None)):
            with self.subTest(printed):
                self.assertEqual(self.rows(Systrace().run(1, 1, APP, printed), RUNS)[0][3], state)

    def test_trace_cmd_prints_switches_and_wakeups_its_own_way(self):
        text = (
            "cpus=2\n" +
            line(1, "sched_wakeup:  kworker/0:1:8 [100] success=1 CPU:001", "sh-3 [001]") +
            line(2, "sched_switch: swapper/0:0 [120] R ==> kworker/0:1:8 [100]", "<idle>-0 [000]") +
            line(3, "sched_switch: kworker/0:1:8 [100] D ==> swapper/0:0 [120]",
                 "kworker/0:1-8 [000]"))
        self.assertEqual(self.rows(text, RUNS), [(8, "kworker/0:1", SECOND, "D", 100)])
        self.assertEqual(self.rows(text, "SELECT state FROM thread_state"), [("R",), ("Running",),
                                                                             ("D",)])

    def test_wakeup_stands_in_only_where_there_is_no_waking(self):
        sql = "SELECT ts / 1000000 FROM thread_state WHERE state = 'R'"
        trace = Systrace().run(1, 1, APP).event(4, IDLE, "sched_wakeup", "comm=app pid=7 prio=120")
        self.assertEqual(self.rows(trace, sql), [(4,)])
        self.assertEqual(self.rows(trace.waking(9, IDLE, Thread("other", 9, 9)), sql), [(9,)])

    def test_every_style_of_fields_becomes_args(self):
        bodies = {
            "a=1 comm=x y b=0x10": [("a", "1", "int"), ("comm", "x y", "string"),
                                    ("b", "16", "uint")],
            "dev = (7,0), ino = 121": [("dev", "(7,0)", "string"), ("ino", "121", "int")],
            "dev 8,13 ino 5 ret -2": [("dev", "8,13", "string"), ("ino", "5", "int"),
                                      ("ret", "-2", "int")],
            "vec=1 [action=TIMER]": [("vec", "1", "int"), ("action", "TIMER", "string")],
            "pll0 rate=5": [("name", "pll0", "string"), ("rate", "5", "int")],
            "doing iow boost": [("text", "doing iow boost", "string")], }
        for body, args in bodies.items():
            with self.subTest(body):
                self.assertEqual(self.rows(line(1, f"vendor_event: {body}"), ARGS), args)

    def test_a_lone_state_field_is_a_counter_once(self):
        text = (line(1, "ddr_frequency: state=856000000") +
                line(1, "0: C|7|ddr_frequency|856000000") + line(2, "ddr_load: state=37") +
                line(3, "bus: state=4 port=1") + line(4, "led: state=on"))
        self.assertEqual(self.rows(text, COUNTERS), [("ddr_frequency", 856000000),
                                                     ("ddr_load", 37)])
        self.assertEqual(
            self.rows(text, COUNTERS, "--counter", "soc/bus:port")[2:], [("bus.port", 1)])


class Damage(Case):
    def warnings(self, text):
        return self.lagmap("query", self.write("t", text), "SELECT 1").stderr

    def test_lost_events_are_told(self):
        self.assertIn("lost: 12 on CPU 1",
                      self.warnings(HEADER + "CPU:1 [LOST 12 EVENTS]\n" + section()))
        self.assertIn("lost: 5 on CPU 0", self.warnings(PLAIN + "CPU:0 [5 EVENTS DROPPED]\n"))
        self.assertIn("gaps", self.warnings(PLAIN + "CPU:0 [LOST EVENTS]\n"))
        self.assertIn("start: 60", self.warnings(
            HEADER + "# entries-in-buffer/entries-written: 40/100   #P:4\n" + section()))

    def test_unreadable_lines_are_counted_and_placed(self):
        text = PLAIN + "oops\n" + line(3, "sched_switch: prev_comm=a prev_pid=1")
        self.assertIn("2 (the first is line 5)", self.warnings(text))
        self.assertEqual(self.rows(text, SLICES), LOAD)

    def test_a_header_with_no_readable_event_is_refused(self):
        self.write("graph", "# tracer: nop\n app-7 [000] 1234: kfree\n")
        self.assertIn("graph:2:", self.lagmap("query", "graph", "SELECT 1", status=3).stderr)

    def test_a_cut_name_invents_no_slice(self):
        text = PLAIN + line(3, "0: B|7|render")[:-3]
        self.assertEqual(self.rows(text, SLICES), LOAD)
        self.assertIn("cut short", self.warnings(text))


class Pages(Case):
    BLOCK = '  <script class="trace-data" type="application/text">\n{}  </script>\n'
    DUMP = ("PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\n"
            "u0 7 1 9 9 ep 0 S com.ex.app app_process\nUSER PID TID CMD\nu0 7 8 Render Thread\n")

    def page(self, *blocks):
        return "<!DOCTYPE html>\n<html>\n" + "".join(map(self.BLOCK.format, blocks)) + "</html>\n"

    def test_text_and_process_dump(self):
        page = self.page(self.DUMP, '{"traceEvents": []}', HEADER + section(name="a</script>b"))
        self.assertEqual(self.rows(page, SLICES), [("a</script>b", SECOND, SECOND)])
        self.assertEqual(self.rows(page, """SELECT p.name, t.name FROM thread t
                                            JOIN process p USING (upid) WHERE tid = 8"""),
                         [("com.ex.app", "Render Thread")])

    def test_the_javascript_string_of_old_pages(self):
        page = '<html><script>var linuxPerfData = "\\\n' + PLAIN.replace("\n", "\\n\\\n") + '\\n";'
        self.assertEqual(self.rows(page, SLICES), LOAD)

    def test_a_page_that_is_cut(self):
        done = self.lagmap("query", self.write("t", self.page(PLAIN)[:-25]), SLICES)
        self.assertIn("cut short", done.stderr)
        self.assertIn("load", done.stdout)

    def test_a_page_without_a_trace(self):
        self.write("page.html", self.page())
        self.assertIn("page.html", self.lagmap("query", "page.html", "SELECT 1", status=3).stderr)
