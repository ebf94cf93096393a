"""Recording on a real kernel: Debian's, booted once in QEMU to run guest.sh."""
import collections
import json
import re
import subprocess
import tempfile
from pathlib import Path

from record.planted import PLANTED, PlantedCase
from record.unmarked import STACKS, build_unmarked, line_of
from support.case import BUILD, ROOT, require

KERNEL = BUILD / "kernel"
LIBDW = "/usr/lib/x86_64-linux-gnu/libdw.so.1"

DRIVER = """
#include <linux/module.h>
#define CREATE_TRACE_POINTS
#include "ddr_events.h"

static noinline void tracing_mark_write(u64 busy)
{
    trace_printk("C|1|busy|%llu\\n", busy);
}

static int set_sample(const char *text, const struct kernel_param *unused)
{
    u64 busy, total;
    if (sscanf(text, "%llu %llu", &busy, &total) != 2)
        return -EINVAL;
    trace_ddr_load(busy, total);
    trace_ddr_frequency(933000000 * total);
    trace_printk("%c \\"%s\\" %hd %llu %pI4 %*d %ps\\n", 'x', "of", (short)-2, total,
                 "\\1\\2\\3\\4", 3, 7, set_sample);
    trace_printk("plain\\n");
    tracing_mark_write(busy);
    return 0;
}

module_param_call(sample, set_sample, NULL, NULL, 0200);
MODULE_LICENSE("GPL");
"""

LINE = re.compile(r" *.+-\d+ +\( *(?:\d+|-----)\) \[(\d{3})\] [dX.][N.][Hhs.][0-9a-f.] "
                  r"(\d+\.\d{6}(?:\d{3})?): (\S+): (.*)")


def run(*words):
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout


def build_module(folder):
    """From the manual's own code."""
    events, header = re.findall(r"```c\n(.*?)```", (ROOT / "docs/boards.md").read_text(), re.DOTALL)
    (folder / "ddr_events.h").write_text(header.replace("/* The two events go here. */", events))
    (folder / "ddr.c").write_text(DRIVER)
    (folder / "Kbuild").write_text("obj-m := ddr.o\nccflags-y := -I$(src)\n")
    run("env", "-i", "PATH=/usr/bin:/bin", "make", "-C", (KERNEL / "source").resolve(),
        f"O={(KERNEL / 'headers').resolve()}", f"M={folder}", "modules")
    return folder / "ddr.ko"


class Kernel(PlantedCase):
    @classmethod
    def setUpClass(cls):
        require("qemu-system-x86_64", "/bin/busybox", "cpio", KERNEL / "vmlinuz")
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.out = Path(folder.name, "out")
        run(ROOT / "scripts/in-guest", KERNEL / "vmlinuz", cls.out, ROOT / "tests/record/guest.sh",
            BUILD / "lagmap", PLANTED, f"{PLANTED}-marker", build_module(Path(folder.name)),
            build_unmarked(Path(folder.name)), LIBDW)

    def text(self, name):
        return (self.out / name).read_text()

    def said(self, name, status=0):
        """What a run printed on standard error. It must have left the settings as they were."""
        message = self.text(f"{name}.err")
        self.assertEqual(int(self.text(f"{name}.status")), status, message)
        self.assertEqual(self.text(f"{name}.before"), self.text(f"{name}.after"))
        return message

    def events(self, name):
        lines = [line for line in self.text(name).splitlines()
                 if not line.startswith(("#", "CPU:"))]
        self.assertEqual([line for line in lines if not LINE.fullmatch(line)], [])
        return [LINE.fullmatch(line).groups() for line in lines]

    def counter(self, name, counter):
        return [value for value, in self.rows(
            self.out / name, "SELECT value FROM counter JOIN track ON track.id = track_id "
            f"WHERE name = '{counter}' ORDER BY ts")]

    def test_every_mode_and_format_gives_the_planted_events(self):
        for run_name, trace in [("binary", "binary.txt"), ("text", "text.txt"),
                                ("converted", "text.pftrace"), ("rings", "rings.pftrace"),
                                ("rings-text", "rings.txt"), (None, "binary.pftrace")]:
            with self.subTest(trace):
                self.assertNotIn("warning", self.said(run_name) if run_name else "")
                self.assert_planted(self.out / trace)
                self.assertEqual(self.losses(self.out / trace), {})

    def test_analyze_names_the_planted_wait(self):
        for trace in "binary.pftrace", "binary.txt", "text.txt", "rings.pftrace", "rings.txt":
            with self.subTest(trace):
                report = json.loads(self.lagmap("analyze", self.out / trace, "--json",
                                                "--process", "planted*").stdout)
                waits, = (detector for detector in report["detectors"]
                          if detector["name"] == "main_thread_waits")
                self.assertEqual(waits["status"], "fired")
                self.assertIn(("decoder", "blocked in wait_for_decoder"),
                              [(row["location"], row["detail"]) for row in waits["rows"]])

    def test_the_default_events_tell_whether_a_wait_was_for_the_disk(self):
        self.assertRegex(self.lagmap("probe", self.out / "binary.pftrace").stdout,
                         "Recorded: .*io_flag")

    def test_the_further_presets_record_what_they_are_for(self):
        self.assertNotIn("warning", self.said("presets"))
        names = {name for name, in self.rows(self.out / "presets.pftrace", "SELECT name FROM "
                                             "ftrace_event UNION SELECT name FROM slice")}
        self.assertEqual({"page_fault_user", "mm_compaction_begin", "cgroup_mkdir", "sys_mkdir",
                          "signal_generate"} - names, set())

    def test_a_timers_wakeup_is_flagged_as_an_interrupts(self):
        for trace in "binary.pftrace", "binary.txt", "text.txt":
            self.assertEqual(self.rows(self.out / trace, """
                SELECT irq_context FROM thread_state JOIN thread USING (utid)
                WHERE name = 'decoder' AND waker_utid IS NOT NULL AND ts > (
                    SELECT ts + 19e7 FROM slice WHERE name = 'decode') ORDER BY ts LIMIT 1
                """), [(1,)], trace)

    def test_a_programs_rings_are_on_the_kernels_clock(self):
        """The decoder's sleep lies inside its section, with little to spare on either side."""
        for trace in "rings.pftrace", "rings.txt":
            self.assertEqual(self.rows(self.out / trace, """
                SELECT count(*) FROM thread_state AS t JOIN thread_track AS k USING (utid)
                JOIN slice AS s ON s.track_id = k.id
                WHERE s.name = 'decode' AND state = 'S' AND t.dur > 1e8
                  AND t.ts > s.ts AND t.ts + t.dur < s.ts + s.dur"""), [(1,)])

    def test_text_is_in_the_form_that_catapult_takes(self):
        for trace in "binary.txt", "text.txt", "rings.txt":
            self.assertRegex(self.text(trace), r"\A# tracer: nop\n(#.*\n)*#.*TASK-PID")
            times = [float(time) for _, time, _, _ in self.events(trace)]
            self.assertEqual(times, sorted(times))

    def test_events_are_worded_as_the_kernel_words_them(self):
        self.assertNotIn("warning", self.said("wording"))
        # The kernel hashes the pointers that it prints, and gives offsets into functions.
        addresses = re.compile(r"\b[0-9a-f]{16}\b|\(_+ptrval_+\)|\+0x\w+/0x\w+")
        ours, theirs = (collections.Counter(
            (cpu, name, addresses.sub("", body).rstrip())
            for cpu, name, body in re.findall(r"\[(\d+)\] \S+ +[\d.]+: (\w+): (.*)",
                                              self.text(trace)))
            for trace in ("our-words.txt", "kernel-words.txt"))
        self.assertEqual(list(theirs - ours), [])
        self.assertGreater(len({name for _, name, _ in theirs}), 10)

    def test_only_the_first_recording_changes_what_the_buffer_size_reads(self):
        before, after = (self.text(f"first.{when}").splitlines() for when in ("before", "after"))
        changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
        self.assertTrue(changed)
        for old, new in changed:
            self.assertRegex(old, r"buffer_size_kb:7( \(expanded: 1408\))?$")
            self.assertRegex(new, "buffer_size_kb:14(08|10)")

    def test_a_signal_ends_the_recording_with_a_file_and_the_settings_restored(self):
        self.assertIn("wrote", self.said("sigint"))
        self.assertEqual(self.rows(self.out / "sigint.txt", "SELECT name FROM slice"),
                         [("before the signal",)])

    def test_a_full_disk_restores_the_settings_and_keeps_the_earlier_file(self):
        self.assertIn("No space left on device", self.said("full", status=2))
        self.assertEqual(self.text("full.left"), "/full/trace.txt:earlier\n")

    def test_a_tiny_buffer_accounts_for_every_event(self):
        for name, emitted in ("tiny", 4000), ("tiny-text", 2000):
            message = self.said(name)
            lost = sum(map(int, re.findall(r"warning: CPU \d lost (\d+) events", message)))
            self.assertGreater(lost, 0)
            self.assertIn("try -b 4096", message)
            self.assertEqual(len(self.events(f"{name}.txt")) + lost, emitted)
            self.assertEqual(self.losses(self.out / f"{name}.txt"),
                             {"ftrace_cpu_lost_events": lost})

    def test_a_flight_keeps_the_latest_and_goes_on_after_a_snapshot(self):
        for name in "flight", "flight-text":
            self.assertRegex(self.said(name), r"all CPUs cover the last \d+\.\d+ s")
            first, last = ([body for _, _, event, body in self.events(trace)
                            if event == "tracing_mark_write"]
                           for trace in (f"{name}.1.txt", f"{name}.txt"))
            self.assertEqual(first[-1], "I|1|first")
            self.assertTrue(100 < len(first) < 3000, len(first))
            self.assertEqual(last, ["I|1|second"])
            self.assertIn("ftrace_cpu_lost_events", self.losses(self.out / f"{name}.1.txt"))
            self.assertEqual(self.losses(self.out / f"{name}.txt"), {})

    def test_a_busy_buffer_is_refused_unless_forced(self):
        self.assertIn("kprobes/theirs is enabled", self.said("busy", status=2))
        self.said("kprobe")
        self.assertIn("buffer_size_kb:X", self.text("kprobe.before"))
        self.assertEqual(self.rows(self.out / "kprobe.pftrace",
                                   "SELECT count(*) FROM ftrace_event WHERE name = 'theirs'"),
                         [(0,)])

    def test_a_kprobe_becomes_a_counter(self):
        self.assertEqual(self.counter("kprobe.pftrace", "nice"), [7, -2])
        self.assertEqual(self.counter("ddr-text.txt", "nice"), [7])

    def test_a_refused_kprobe_shows_the_kernels_reason(self):
        self.assertIn("Invalid probed address or symbol", self.said("refused", status=2))

    def test_the_documented_ddr_events_arrive_as_counters(self):
        for name, trace in ("ddr", "ddr.pftrace"), ("ddr-binary", "ddr.txt"), \
                ("ddr-text", "ddr-text.txt"):
            self.said(name)
            self.assertEqual(self.counter(trace, "ddr_load"), [33, 0, 100])
            self.assertEqual(self.counter(trace, "ddr_frequency"), [2799e6, 0, 3732e6])
        self.assertEqual(re.findall(r": C\|\d+\|ddr_load\|(\d+)", self.text("ddr.txt")),
                         ["33", "0", "100"])

    def test_a_drivers_printk_has_its_arguments(self):
        expected = [line for total in (3, 0, 4)
                    for line in (f'x "of" -2 {total} 1.2.3.4   7 set_sample', "plain")]
        self.assertEqual(re.findall("set_sample: (.*)", self.text("ddr.txt")), expected)
        self.assertEqual(self.rows(self.out / "ddr.pftrace", """
            SELECT extract_arg(arg_set_id, 'buf') FROM ftrace_event
            WHERE extract_arg(arg_set_id, 'ip') = 'set_sample' ORDER BY ts
            """), [(line,) for line in expected])
        for trace in "ddr.pftrace", "ddr.txt", "ddr-text.txt":
            self.assertEqual(self.counter(trace, "busy"), [1, 0, 5])

    def test_filters_hide_nothing_and_are_put_back(self):
        self.assertEqual(self.said("filtered").count("is lifted"), 4)
        self.assertEqual({cpu for cpu, _, event, _ in self.events("filtered.txt")
                          if event == "sched_switch"}, {"000", "001"})
        self.assertIn("tracing_cpumask:1", self.text("filtered.before"))

    def test_what_killed_runs_left_is_cleared(self):
        self.assertEqual(self.said("killed").count("cleared what a killed recording"), 2)
        self.assertIn("sched:sched_switch", self.text("killed.out"))
        self.assertIn("lagmap-", self.text("killed.out"))

    def test_the_last_of_two_recordings_puts_back_what_they_share(self):
        self.assertNotIn("killed", self.said("overlap"))
        self.assertIn("sched_schedstats:0", self.text("overlap.before"))
        self.assertEqual(self.text("overlap.out"), "1\n")

    def test_text_says_which_machine_it_is_from(self):
        self.assertRegex(self.text("binary.txt"), r"(?m)^# uname: Linux - 6\.\S+ x86_64$")

    def test_under_sudo_a_command_is_the_callers_and_reaches_only_the_marker(self):
        self.said("sudo")
        self.assertEqual(self.text("sudo.out").splitlines(), [
            "uid=1000(user) gid=1000 groups=29(audio),1000", "/home/user user unset",
            "trace_marker"])
        self.assert_planted(self.out / "sudo.pftrace")
        self.assertEqual(self.rows(self.out / "sudo.pftrace", """
            SELECT name, count(*) FROM slice WHERE name IN ('by path', 'flood') GROUP BY 1
            """), [("by path", 1), ("flood", 3)])
        self.said("sudo-instance")
        self.assertEqual(self.text("sudo-instance.txt").count("|by path"), 1)
        self.assertEqual(self.text("as-root.out"), "0\n")

    def test_a_user_is_told_why_and_gets_the_programs_own_events(self):
        self.assertIn("the kernel's events are not recorded", self.said("user"))
        self.assertRegex(self.text("user.out"), "FAIL.*/sys/kernel/tracing.*owner root.*mode 0")
        self.assert_planted(self.out / "user.pftrace")

    def test_doctor_changes_nothing_and_tells_the_causes_apart(self):
        self.said("doctor")
        for check in ("mount", "permissions", "marker", "clocks", "tgid", "instances", "kprobes",
                      "sched", "irq", "storage", "power", "memory", "cgroup", "syscalls"):
            self.assertRegex(self.text("doctor.out"), f"(?m)^ok +{check} ")
        self.assertIn("no sched_blocked_reason (others stand in)", self.text("doctor.out"))
        self.assertRegex(self.text("moved.out"), "ok +mount +/else where")
        self.assertIn("mount -t tracefs nodev /sys/kernel/tracing", self.text("unmounted.out"))
        self.assertRegex(self.text("absent.out"), "rebuilt with CONFIG_FTRACE, "
                         "CONFIG_ENABLE_DEFAULT_TRACERS and CONFIG_DEBUG_FS")

    def test_events_lists_what_the_kernel_has(self):
        self.said("events")
        self.assertEqual(self.text("events.out").split(),
                         sorted(self.text("available_events").replace(":", "/").split()))

    def test_one_record_and_one_why_name_the_lines_of_a_program_without_markers(self):
        self.assertNotIn("warning", self.said("stacks"))
        told = self.lagmap("why", self.out / "stacks.pftrace", "--process", "unmarked").stdout
        for place in (f"checksum › churn (unmarked.c:{line_of('spins')})",
                      f"rebuild_table › churn (unmarked.c:{line_of('spins')})",
                      f"find_entry (unmarked.c:{line_of('waits')})",
                      f"back_off (unmarked.c:{line_of('sleeps')})"):
            self.assertIn(place, told)
        self.assertRegex(told, r"rebuilder ran.*rebuild_table(.*\n)+?"
                               r".*find_entry.*for (its child )?rebuilder")

    def test_stacks_are_taken_where_threads_block_and_wake_each_other(self):
        trace = self.out / "stacks.pftrace"
        self.assertLessEqual({("do_nanosleep",), ("futex_wait_queue",)}, set(self.rows(
            trace, "SELECT blocked_function FROM thread_state JOIN thread USING (utid) "
            "WHERE name = 'unmarked' AND state = 'S' AND dur > 2e8")))
        unlocks = [stack for event, thread, stack, _ in self.rows(trace, STACKS)
                   if (event, thread) == ("sched:sched_waking", "rebuilder")
                   and ";rebuild_table;" in stack and "try_to_wake_up" in stack
                   and "sem_post" not in stack]
        self.assertEqual(len(unlocks), 1)

    def test_a_user_gets_the_stacks_that_the_kernel_allows_and_is_told_of_the_rest(self):
        self.assertRegex(self.said("user"), "no stacks are sampled: .*perf_event_paranoid")
        self.assertIn("not in the kernel or where threads wait", self.said("user-stacks"))
        stacks = self.rows(self.out / "user-stacks.pftrace", STACKS)
        self.assertEqual({event for event, *_ in stacks}, {"cpu-clock"})
        self.assertTrue(any(stack.endswith("descend;checksum") for _, _, stack, _ in stacks))

    def test_the_one_late_cycle_is_saved_and_explained(self):
        for name in "when", "when-rings":
            self.assertIn("over 400 ms: 1\n", self.said(name))
            trace = self.out / f"{name}.1.pftrace"
            told = self.lagmap("why", trace, "--slice", "process").stdout
            self.assertRegex(told, r"^process on .*\n\n.*hog ran.* hog \(planted.c:\d+\)")
        (before, after), = self.rows(self.out / "when.1.pftrace", """
            SELECT ts - trace_start(), trace_end() - ts - dur FROM slice WHERE dur > 4e8""")
        self.assertAlmostEqual(before / 1e9, 1, delta=0.1)
        self.assertGreater(after, 2e8)
        # At this rate, only some of so many waits have stacks.
        self.assertLessEqual(set(self.losses(self.out / "when.1.pftrace")),
                             {"perf_cpu_lost_records"})
