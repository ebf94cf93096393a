"""What stack samples add to why, analyze and compare."""
import json
import re

from support.reports import validate
from support.schedules import APP, HELPER, WORKER, Schedule, WhyCase
from support.systrace import Thread

SHELL = Thread("sh", 50, 50)
LIBC, KERNEL = "/usr/lib/libc.so.6", "[kernel.kallsyms]"
MAIN = ("main", "/src/app.c:30"), ("__libc_start_main", None, LIBC)
SWITCH = ("__schedule", None, KERNEL), ("schedule", None, KERNEL), ("futex_wait", None, KERNEL)
LOOKUP = ("__GI___pthread_mutex_lock", None, LIBC), ("lookup", "/src/store.c:16"), *MAIN
RETRY = ("usleep", None, LIBC), ("retry", "/src/app.c:17"), *MAIN
HASH, PARSE = (("hash", "/src/app.c:13"), *MAIN), (("parse", "/src/app.c:14"), *MAIN)
COMPACT = ("compact", "/src/store.c:15"), ("work", "/src/store.c:40")


class Sampled(Schedule):
    """As `perf script -F +pid,+srcline` prints it. Frames are (name, line[, module])."""

    def __init__(self):
        super().__init__()
        self.stacks, self.samples = {}, []

    def at(self, ms, thread, event, stack):
        self.stacks[ms, thread.tid, event] = stack
        return self

    def sample(self, thread, begin, end, stack):
        self.samples += [(ms + 0.5, thread, stack) for ms in range(begin, end)]
        return self

    def ran(self, cpu, thread, begin, end, stack, waits_in=(), then="S"):
        self.on(cpu, thread, begin, end, then).sample(thread, begin, end, stack)
        return self.at(end, thread, "sched_switch", waits_in and SWITCH + waits_in)

    def __bytes__(self):
        def frames(stack):
            return "".join(
                f"\t{address_of(name, line):x} {name}+0x1 ({(module or ['/bin/app'])[0]})\n"
                f"  {line or '??:0'}\n" for name, line, *module in stack) + "\n"

        def address_of(name, line):
            return known.setdefault((name, line), 4096 + len(known))

        known, out = {}, []
        for ms, line in self.lines + self.switches():
            name, tid, pid, cpu, time, event, body = re.match(
                r" *(.*)-(\d+) +\( *(.*?)\) (\[\d+\]) \S+ (\S+): (\w+): (.*)", line).groups()
            out.append((ms, f"{name} {pid.strip('-') or 0}/{tid} {cpu} {time}: sched:{event}: "
                            f"{body}\n" + frames(self.stacks.get((ms, int(tid), event), ()))))
        out += [(ms, f"{thread.name} {thread.pid}/{thread.tid} [000] {ms / 1000:.6f}: 1000000 "
                     f"cpu-clock: \n{frames(stack)}") for ms, thread, stack in self.samples]
        return "".join(text for _, text in sorted(out, key=lambda pair: pair[0])).encode()


def request(parse=10, locked=50, sleep=20):
    """A program's whole life: it works, waits for a lock, sleeps and ends."""
    trace = Sampled().on(2, SHELL, 1, 9).born(5, SHELL, APP, 2)
    blocked = 40 + parse
    woken = blocked + locked
    trace.ran(0, APP, 10, blocked, (), LOOKUP).samples.clear()
    trace.sample(APP, 10, 40, HASH).sample(APP, 40, blocked, PARSE)
    trace.ran(1, WORKER, blocked, woken + 1, COMPACT).waking(woken, WORKER, APP, 1)
    trace.ran(0, APP, woken, woken + 1, HASH, RETRY).timer(woken + 1 + sleep, APP)
    return trace.ran(0, APP, woken + 1 + sleep, woken + 2 + sleep, HASH, then="Z")


def jobs(*lengths):
    """A section each 200 ms. It hashes for 5 ms, and parses for the rest of its length."""
    trace = Sampled()
    for i, length in enumerate(lengths):
        ms = 200 * i
        trace.on(0, APP, ms, ms + length).slice(ms, length, APP, "job").timer(ms + 200, APP)
        trace.sample(APP, ms, ms + 5, HASH).sample(APP, ms + 5, ms + length, PARSE)
    return trace


def brief(function):
    return (function.get("caller"), function["name"], function.get("callee"),
            *[(place["file"], place["line"]) for place in function["places"]])


class Functions(WhyCase):
    def test_both_sides_of_a_wait(self):
        lock, work, sleep = self.causes(request(), 10, 121)
        self.assertEqual([(f["name"], f["ms"]) for f in work["functions"]],
                         [("hash", 31), ("parse", 10)])
        self.assertEqual(brief(lock["functions"][0]),
                         ("work", "compact", None, ("/src/store.c", 15)))
        self.assertEqual(brief(lock["via"][0]["function"]),
                         ("main", "lookup", "pthread_mutex_lock", ("/src/store.c", 16)))
        self.assertEqual(brief(sleep["functions"][0]),
                         ("main", "retry", "usleep", ("/src/app.c", 17)))
        self.assertEqual(sleep["frames"][-1], "usleep")

    def test_a_few_samples_do_not_claim_a_long_run(self):
        trace = Sampled().on(0, APP, 0, 200).slice(0, 200, APP, "job")
        work, = self.causes(trace.sample(APP, 0, 5, HASH), 0, 200)
        self.assertEqual((work["ms"], [(f["name"], f["ms"]) for f in work["functions"]]),
                         (200, [("hash", 5)]))

    def test_a_program_without_markers_needs_no_flags(self):
        self.write("trace", request())
        for text in self.text(), self.lagmap("analyze", "trace").stdout:
            self.assertIn("worker ran, in work › compact (store.c:15)\n", text)
            self.assertIn("app, in main › lookup (store.c:16) › pthread_mutex_lock, waited for "
                          "worker\n", text)
            self.assertRegex(text, r"app ran, 76% of it in main › hash \(app.c:13\)\n +24% of it "
                                   r"in main › parse \(app.c:14\)")
            self.assertIn(", in main › retry (app.c:17) › usleep\n", text)

    def test_a_wait_that_began_before_the_stretch(self):
        (lock,) = self.causes(request(), 60, 70)
        self.assertEqual(lock["via"][0]["function"]["name"], "lookup")
        (sleep,) = self.causes(request(), 110, 115)
        self.assertEqual([(f["name"], f["ms"]) for f in sleep["functions"]], [("retry", 5)])

    def test_waits_count_by_their_length(self):
        trace = Sampled().ran(0, APP, 0, 1, HASH, RETRY).timer(91, APP)
        for ms in range(91, 101, 2):
            trace.ran(0, APP, ms, ms + 1, HASH, LOOKUP).timer(ms + 2, APP)
        sleep = self.causes(trace.on(0, APP, 101, 102), 0, 101)[0]
        self.assertEqual([(f["name"], f["ms"]) for f in sleep["functions"]],
                         [("retry", 90), ("lookup", 5)])
        self.assertEqual(sleep["frames"][-2:], ["retry", "usleep"])

    def test_a_switch_without_a_stack_borrows_no_earlier_one(self):
        trace = (Sampled().ran(0, APP, 0, 1, HASH, RETRY).timer(5, APP).on(0, APP, 5, 6)
                 .timer(50, APP).on(0, APP, 50, 51))
        self.assertNotIn("functions", self.causes(trace, 6, 50)[0])

    def test_each_cause_has_the_wait_that_it_was_behind(self):
        trace = (Sampled().ran(0, APP, 0, 1, HASH, LOOKUP).ran(1, WORKER, 1, 12, COMPACT)
                 .waking(11, WORKER, APP, 1).ran(0, APP, 11, 12, HASH, RETRY).timer(60, WORKER, 1)
                 .on(1, WORKER, 60, 61).waking(60.5, WORKER, APP, 1).on(0, APP, 60.5, 62))
        self.assertEqual([(cause["kind"], cause["via"][0]["function"]["name"])
                          for cause in self.causes(trace, 1, 60) if cause["via"]],
                         [("sleep", "retry"), ("running", "lookup")])

    def test_a_culprit_without_samples_is_named_by_its_wakeup(self):
        trace = (Sampled().ran(0, APP, 0, 1, HASH, LOOKUP).on(1, WORKER, 1, 3)
                 .waking(2, WORKER, APP, 1).at(2, WORKER, "sched_waking", COMPACT).on(0, APP, 2, 3))
        self.causes(trace, 1, 2)
        self.assertIn("waited for worker, which woke it in work › compact (store.c:15)",
                      self.text("--thread", APP.tid, "--from", 10**6, "--to", 2 * 10**6))

    def test_a_sample_in_a_timers_interrupt_is_of_what_that_interrupted(self):
        trace = Sampled().ran(0, APP, 0, 10, HASH)
        for ms in range(10):
            trace.irq(ms + 0.4, 0.2, "arch_timer", APP)
        self.assertEqual([(cause["kind"], [f["ms"] for f in cause.get("functions", [])])
                          for cause in self.causes(trace, 0, 10)],
                         [("running", [8]), ("interrupt", [])])

    def test_the_kernels_function_of_a_sleep_is_no_device(self):
        for function, words in [("do_nanosleep", "slept until a timer expired"),
                                ("do_select", "slept until a timeout or an interrupt (do_select)")]:
            trace = (Sampled().on(0, APP, 0, 1).timer(9, APP).on(0, APP, 9, 10)
                     .at(1, APP, "sched_switch", (*SWITCH[:2], (function, None, KERNEL))))
            self.write("trace", trace)
            self.assertIn(words, self.text())

    def test_a_switchs_stack_may_come_just_after_it(self):
        trace = Sampled().on(0, APP, 0, 1).timer(9, APP).on(0, APP, 9, 10)
        text = bytes(trace).decode() + ("app 100/100 [000] 0.001004: 1 context-switches:\n"
                                        "\t10 retry (/bin/app)\n\n")
        self.assertEqual(self.causes(text, 1, 9)[0]["functions"][0]["name"], "retry")
        self.assertEqual(self.lagmap("convert", "trace", "--off-cpu", "--to", "folded", "-o",
                                     "-").stdout, "app;retry;[sleeping] 8000000\n")

    def test_whose_function_it_is(self):
        zlib, start = "/usr/lib/libz.so.1", ("__libc_start_main", None, LIBC)
        for stack, expected in [
                ((("memcpy", None, LIBC), ("deflate", None, zlib), *HASH), ("hash", "deflate")),
                ((("std::sort", "/usr/include/c++/12/algo.h:9", "inlined"), *HASH),
                 ("hash", "std::sort")),
                ((("memcpy", None, LIBC), ("[unknown]", None, zlib), ("deflate", None, zlib),
                  start), ("deflate", "memcpy")),
                ((("copy_page", None, KERNEL), ("asm_exc_page_fault", None, KERNEL), *HASH),
                 ("hash", "[kernel]")),
                ((("scan.isra.0.cold", None), *MAIN[1:]), ("scan", None)),
                ((("cache.coldStart", None), *MAIN[1:]), ("cache.coldStart", None)),
                ((("[unknown]", None), start), ("[app]", None))]:
            (cause,) = self.causes(Sampled().ran(0, APP, 0, 5, stack), 0, 5)
            self.assertEqual(brief(cause["functions"][0])[1:3], expected)
        self.assertEqual(cause["stacks"]["ran"][0]["name"], "[app]")

    def test_the_totals_of_episodes_have_the_functions_of_them_all(self):
        report = validate(json.loads(self.lagmap(
            "analyze", self.write("trace", jobs(6, 6, 85, 6, 6, 45, 6)), "--json").stdout))
        self.assertEqual([(f["name"], f["ms"]) for f in report["causes"][0]["functions"]],
                         [("parse", 120), ("hash", 10)])

    def test_a_checkout_gives_its_own_path(self):
        self.write("code/lib/store.c", "")
        self.write("trace", request())
        causes = json.loads(self.text("--json", "--root", "code"))["answers"][0]["causes"]
        self.assertEqual(brief(causes[0]["functions"][0])[3], ("lib/store.c", 15))

    def test_samples_alone_give_each_busy_thread(self):
        trace = (Sampled().sample(APP, 0, 1, MAIN).sample(WORKER, 0, 90, COMPACT)
                 .sample(HELPER, 0, 30, HASH).sample(HELPER, 30, 40, PARSE))
        self.assertEqual(
            [(answer["thread"], [f["name"] for cause in answer["causes"]
                                 for f in cause.get("functions", [])])
             for answer in self.why(trace)["answers"]],
            [("worker", ["compact"]), ("helper", ["hash", "parse"])])


class Growth(WhyCase):
    def lines(self, before, after):
        self.write("old", before), self.write("new", after)
        text = self.lagmap("compare", "old", "new", "--out", "out").stdout
        validate(json.loads((self.folder / "out/comparison.json").read_text()))
        return re.findall("^- (.*)", text, re.MULTILINE)

    def test_a_longer_wait(self):
        self.assertIn("run time +100 ms: waits longer in lookup (store.c:16) for worker, in "
                      "compact (store.c:15) (50 → 150 ms)",
                      self.lines(request(), request(locked=150)))

    def test_a_longer_sleep(self):
        self.assertEqual(self.lines(request(), request(sleep=90)),
                         ["run time +70 ms: sleeps longer, in retry (app.c:17) (20 → 90 ms)"])

    def test_the_function_that_grew_and_not_the_largest(self):
        self.assertEqual(self.lines(request(), request(parse=28)),
                         ["run time +18 ms: runs longer, in parse (app.c:14) (10 → 28 ms)"])

    def test_in_a_section(self):
        self.assertEqual(self.lines(jobs(6, 6, 6), jobs(26, 26, 26)),
                         ["job +60 ms: now runs, in parse (app.c:14) (3 → 63 ms)"])

    def test_samples_alone(self):
        self.assertEqual(self.lines("main;a 100\nmain;b 20\n", "main;a 100\nmain;b 70\n"),
                         ["main thread +50 ms: runs longer, in b (20 → 70 ms)"])

    def test_a_side_without_samples_makes_no_function_new(self):
        bare = request()
        bare.samples, bare.stacks = [], {}
        self.assertNotRegex("".join(self.lines(bare, request(parse=40))), "hash|parse")
