"""lagmap record, events and doctor --record on a stand-in for tracefs, and with none at all."""
import contextlib
import ctypes
import os
import re
import signal
import struct
import subprocess

from record.planted import PLANTED, PlantedCase
from record.tracefs import ABSOLUTE, APP, EXTENSION, PADDING, WORKER, Tracefs, header, time_record
from support.case import BUILD, LAGMAP, SANITIZERS, require

QEMU = "/usr/bin/qemu-aarch64"
SECOND = 10**9
SLICES = "SELECT name, ts, dur FROM slice ORDER BY ts, depth"
COUNTERS = "SELECT name, value FROM counter JOIN track ON track.id = track_id ORDER BY name, ts"


class RecordCase(PlantedCase):
    def setUp(self):
        super().setUp()
        self.kernel = Tracefs(self.folder / "tracefs")
        (self.folder / "tmp").mkdir()
        self.env = {"TMPDIR": str(self.folder / "tmp")}

    def record(self, *words, status=0):
        """Also checks that the settings are as they were, and that nothing is left lying about."""
        before = self.kernel.snapshot()
        done = self.lagmap("record", "--tracefs", self.kernel.path, *words, status=status,
                           env=self.env)
        trace = self.kernel.path / "trace"
        self.assertEqual(self.kernel.snapshot() | {trace: b""}, before | {trace: b""})
        self.assertEqual([*(self.folder / "tmp").iterdir(), *self.folder.glob(".lagmap-*")], [])
        return done

    @contextlib.contextmanager
    def running(self, *words):
        with subprocess.Popen(list(map(str, words)), cwd=self.folder, text=True,
                              env=os.environ | SANITIZERS | self.env, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.kill()

    def serve(self, process, name):
        print(name, file=process.stdin, flush=True)
        self.assertEqual(process.stdout.readline(), name + "\n")

    def wait_for(self, process, word):
        self.assertTrue(any(word in line for line in process.stderr), word)

    def names(self, trace):
        return [name for name, _, _ in self.rows(self.folder / trace, SLICES)]

    def fill(self, kernel):
        """Every kind of record that a page can hold."""
        kernel.fill(0, kernel.page(
            SECOND, kernel.marker(0, APP, f"B|{APP}|outer"),
            header(PADDING, 1000) + struct.pack("=I", 8) + bytes(4),
            kernel.marker(1000, APP, f"B|{APP}|{'long ' * 40}name"),
            time_record(EXTENSION, SECOND), kernel.marker(0, APP, "E"),
            time_record(ABSOLUTE, 3 * SECOND),
            kernel.record(0, APP, "sched_switch", b"app", APP, 120, 2, b"my worker", WORKER, 120),
            kernel.record(5000, WORKER, "sched_switch", b"my worker", WORKER, 120, 256, b"app", APP,
                          120),
            header(PADDING, 0), b"junk"))
        kernel.fill(3, kernel.page(2 * SECOND + 5000, kernel.interrupt(0, b"eth0"),
                                   kernel.record(1000, 0, "irq_handler_exit", 5)),
                    kernel.page(4 * SECOND, kernel.marker(0, APP, "E")))

    def assert_filled(self, trace):
        self.assertEqual(self.rows(self.folder / trace, SLICES), [
            ("outer", SECOND, 3 * SECOND), ("long " * 40 + "name", SECOND + 2000, SECOND),
            ("IRQ (eth0)", 2 * SECOND + 5000, 1000)])
        self.assertEqual(self.rows(self.folder / trace, """
            SELECT thread.name, pid, end_state FROM sched JOIN thread USING (utid)
            JOIN process USING (upid) WHERE dur = 5000"""), [("my worker", APP, "R+")])


class Pages(RecordCase):
    def test_any_word_size_page_size_and_common_header(self):
        for shape in {}, {"word": 4}, {"page_size": 16384, "vendor_bytes": 8}:
            self.kernel = Tracefs(self.folder / f"tracefs{len(shape)}", **shape)
            self.fill(self.kernel)
            for trace in "a.txt", "a.pftrace":
                with self.subTest(shape=shape, trace=trace):
                    self.assertNotIn("warning", self.record("-o", trace, "-t", 0.001).stderr)
                    self.assert_filled(trace)

    def test_the_lines_are_the_kernels(self):
        self.fill(self.kernel)
        lines = self.record("-o", "-", "--", "echo", "not in the trace").stdout.splitlines()
        self.assertEqual(lines[0], "# tracer: nop")
        self.assertIn(f"# uname: Linux - {os.uname().release} {os.uname().machine}", lines)
        self.assertIn("          <idle>-0     (-----) [003] d.h. 2.000005: irq_handler_entry: "
                      "irq=5 name=eth0", lines)
        self.assertIn(f"             app-{APP} ({APP}) [000] .... 3.000000: sched_switch: "
                      f"prev_comm=app prev_pid={APP} prev_prio=120 prev_state=D ==> "
                      f"next_comm=my worker next_pid={WORKER} next_prio=120", lines)

    def test_a_wakeups_interrupt_flag_is_kept_in_every_format(self):
        kernel = self.kernel
        kernel.add("sched/sched_waking",
                   {"char comm[16]": "16s", "pid_t pid": "i", "int prio": "i",
                    "int target_cpu": "i"},
                   '"comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, '
                   'REC->target_cpu')
        kernel.fill(0, kernel.page(SECOND, *(record for flags in (1, 9, 0x10, 0x19) for record in (
            kernel.record(1000, APP, "sched_switch", b"app", APP, 120, 1, b"w", WORKER, 120),
            kernel.record(1000, WORKER, "sched_waking", b"app", APP, 120, 0, flags=flags),
            kernel.record(1000, WORKER, "sched_switch", b"w", WORKER, 120, 0, b"app", APP, 120)))))
        self.record("-o", "a.txt", "--", "true")
        self.record("-o", "a.pftrace", "--", "true")
        for trace in "text.txt", "text.pftrace":
            self.record("-o", trace, "--text", "--", "cp", "a.txt", "tracefs/trace")
        for trace in "a.txt", "a.pftrace", "text.txt", "text.pftrace":
            self.assertEqual(self.rows(self.folder / trace, "SELECT irq_context FROM thread_state "
                                       "WHERE waker_utid IS NOT NULL ORDER BY ts"),
                             [(0,), (1,), (1,), (1,)], trace)

    def test_a_field_that_perfettos_schema_lacks_is_kept(self):
        kernel = self.kernel
        kernel.add("irq/irq_handler_exit", {"int irq": "i", "int spins": "i", "char why[8]": "8s"},
                   '"irq=%d spins=%d why=%s", REC->irq, REC->spins, REC->why')
        kernel.fill(0, kernel.page(SECOND, kernel.interrupt(0, b"eth0"),
                                   kernel.record(1000, 0, "irq_handler_exit", 5, -3, b"late")))
        self.record("-o", "a.txt", "--", "true")
        self.record("-o", "a.pftrace", "--", "true")
        self.record("-o", "text.pftrace", "--text", "--", "cp", "a.txt", "tracefs/trace")
        self.lagmap("convert", "a.pftrace", "-o", "again.pftrace")
        for trace in "a.txt", "a.pftrace", "text.pftrace", "again.pftrace":
            self.assertEqual(self.rows(self.folder / trace, """
                SELECT key, display_value FROM ftrace_event JOIN args USING (arg_set_id)
                WHERE name = 'irq_handler_exit' ORDER BY key
                """), [("irq", "5"), ("spins", "-3"), ("why", "late")], trace)
            self.assertEqual(self.names(trace), ["IRQ (eth0)"])

    def test_the_timer_of_x86_is_an_interrupt_like_any_other(self):
        kernel = self.kernel
        for edge in "entry", "exit":
            kernel.add(f"irq_vectors/local_timer_{edge}", {"int vector": "i"},
                       '"vector=%d", REC->vector')
        kernel.fill(0, kernel.page(SECOND, kernel.record(0, APP, "local_timer_entry", 236),
                                   kernel.record(3000, APP, "local_timer_exit", 236)))
        for trace in "a.txt", "a.pftrace":
            self.record("-o", trace, "--", "true")
            self.assertEqual(self.rows(self.folder / trace, SLICES),
                             [("IRQ (LocalTimer)", SECOND, 3000)])

    def test_losses_are_counted_once_for_each_cpu(self):
        kernel = self.kernel
        marker = kernel.marker(0, APP, "I|1|x")
        kernel.fill(0, kernel.page(SECOND, marker), dropped=7)
        kernel.fill(1, kernel.page(SECOND, marker), kernel.page(2 * SECOND, marker, missed=3),
                    kernel.page(3 * SECOND, marker, missed=0), overrun=8)
        done = self.record("-o", "-", "-t", 0.05)
        self.assertEqual([line for line in done.stdout.splitlines() if "LOST" in line],
                         ["CPU:1 [LOST 3 EVENTS]", "CPU:1 [LOST 5 EVENTS]",
                          "CPU:0 [LOST 7 EVENTS]"])
        self.assertRegex(done.stderr, "CPU 0 lost 7 events\n.*CPU 1 lost 8 events\n.*-b 16384")
        self.record("-o", "a.pftrace", "--", "true")
        self.assertEqual(self.losses(self.folder / "a.pftrace"),
                         {"ftrace_cpu_dropped_events_delta": 15, "ftrace_cpu_has_data_loss": 3})

    def test_what_cannot_be_decoded_is_a_loss(self):
        kernel = self.kernel
        kernel.fill(1, kernel.page(SECOND, header(2, 0), b"\x99" * 8,
                                   kernel.marker(0, APP, "I|1|kept"), header(9, 0)))
        for trace in "a.txt", "a.pftrace":
            self.assertIn("2 of the kernel's", self.record("-o", trace, "--", "true").stderr)
            self.assertEqual(self.names(trace), ["kept"])
            self.assertEqual(self.losses(self.folder / trace), {"ftrace_cpu_has_data_loss": 1})

    def test_counters_are_read_once_and_other_viewers_get_markers(self):
        kernel = self.kernel
        kernel.fill(0, kernel.page(SECOND, kernel.record(0, APP, "ddr_frequency", 933),
                                   kernel.record(1000, APP, "devfreq_monitor", -1, 3)))
        flags = ["--counter", "devfreq/devfreq_monitor:busy",
                 "--counter", "devfreq/devfreq_monitor:total"]
        expected = [("ddr_frequency", 933), ("devfreq_monitor.busy", -1),
                    ("devfreq_monitor.total", 3)]
        for trace in "a.txt", "a.pftrace":
            self.record("-o", trace, "-e", "power", *flags, "--", "true")
            self.assertEqual(self.rows(self.folder / trace, COUNTERS), expected)
            self.assertEqual(self.rows(self.folder / trace, COUNTERS, *flags), expected)
            self.assertRegex((self.folder / trace).read_bytes(), rb"C\|\d+\|ddr_frequency\|933\n")

    def test_text_stands_in_for_pages_and_gets_four_flags(self):
        self.write("lines", "# tracer: nop\n#\n"
                   f"  <...>-{WORKER} [001] dNh2.1 12.000345: tracing_mark_write: B|{APP}|load\n"
                   "  a-7 (-------) [001] 12.5: ddr_load: state=33\n")
        for cpu in 0, 1, 3:
            (self.kernel.path / f"per_cpu/cpu{cpu}/trace_pipe_raw").unlink()
        command = "--", "cp", "lines", "tracefs/trace"
        done = self.record("-o", "-", *command)
        self.assertIn("reading the kernel's text", done.stderr)
        self.assertRegex(done.stdout, rf"my worker-{WORKER} \({APP}\) \[001\] d.h. 12.000345: "
                         r"tracing_mark_write: B\|\d+\|load\n.*state=33\n.*C\|\d+\|ddr_load\|33\n")
        self.record("-o", "a.pftrace", *command)
        self.assertEqual(self.names("a.pftrace"), ["load"])
        self.record("-o", "a.pftrace", "--", "true")
        self.assertEqual(self.names("a.pftrace"), [])

    def test_text_gives_counters_without_formats_and_says_which_it_cannot(self):
        self.kernel.add("lagmap/rate", {}, '""')
        for path in self.kernel.path.glob("events/*/*/format"):
            path.unlink()
        self.write("lines", "  a-7 [001] 1.5: devfreq_monitor: busy=3 of 4\n"
                   "  a-7 [001] 2.5: rate: (clk_set_rate+0x0/0x88) state=933\n"
                   "  a-7 [001] 3.5: tracing_mark_write: (0x1) kept whole\n")
        done = self.record("-o", "a.txt", "-e", "lagmap",
                           *(f"--counter=devfreq/devfreq_monitor:{field}"
                             for field in ("busy", "total", "busy")),
                           "--", "cp", "lines", "tracefs/trace")
        self.assertEqual(self.rows(self.folder / "a.txt", COUNTERS),
                         [("devfreq_monitor.busy", 3), ("rate", 933)])
        self.assertIn("warning: the counter devfreq_monitor.total lacks values", done.stderr)
        self.assertIn(": (0x1) kept whole", (self.folder / "a.txt").read_text())

    def test_a_page_is_written_and_its_trace_is_kept_only_if_that_fails(self):
        self.fill(self.kernel)
        self.record("-o", "a.html", "--", "true")
        self.assertEqual([path.name for path in self.folder.glob("a.*")], ["a.html"])
        self.assertIn("<html", (self.folder / "a.html").read_text())
        self.write("lagmap.yml", "nonsense: 1")
        self.assertIn("is kept as b.html.", self.record("-o", "b.html", "-t", .01, status=2).stderr)
        (self.folder / "lagmap.yml").unlink()
        self.assert_filled(*self.folder.glob("b.*"))


class Settings(RecordCase):
    def during(self, *words):
        files = "tracing_on buffer_size_kb trace_clock options/* saved_cmdlines_size events/*/*/e*"
        script = f"cd tracefs; grep -vx 0 {files}; echo $LAGMAP_MARKER"
        return self.record(*words, "--", "sh", "-c", script).stdout.split()

    def test_the_defaults(self):
        self.assertEqual(self.during(), [
            "tracing_on:1", "buffer_size_kb:4096", "trace_clock:global", "options/record-tgid:1",
            "saved_cmdlines_size:8192", "events/irq/irq_handler_entry/enable:1",
            "events/irq/irq_handler_exit/enable:1", "events/sched/sched_switch/enable:1",
            f"{self.kernel.path.resolve()}/trace_marker"])
        self.assertTrue((self.folder / "trace.pftrace").exists())

    def test_the_presets(self):
        cheap = ["block/block_rq_complete", "block/block_rq_insert", "block/block_rq_issue",
                 "compaction/mm_compaction_begin", "sched/sched_stat_iowait",
                 "signal/signal_generate", "vmscan/mm_vmscan_direct_reclaim_begin",
                 "vmscan/mm_vmscan_memcg_reclaim_end"]
        costly = {"memory": "exceptions/page_fault_user", "cgroup": "cgroup/cgroup_freeze",
                  "syscalls": "raw_syscalls/sys_enter"}
        for event in *cheap, *costly.values():
            self.kernel.add(event, {}, '""')

        def enabled(*flags):
            during = self.during(*flags)
            return [event for event in (*cheap, *costly.values())
                    if f"events/{event}/enable:1" in during]

        self.assertEqual(enabled(), cheap)
        for preset, event in costly.items():
            self.assertEqual(enabled("-e", f"sched,{preset}"), [*cheap, event])
        self.assertNotIn("local_timer", self.record("--", "true").stderr)

    def test_the_clock_is_the_one_that_counts_a_suspend_if_the_kernel_has_it(self):
        for offered, chosen in ("[local] global mono boot", "boot"), ("[local] global", "global"):
            self.kernel.put("trace_clock", offered + "\n")
            self.assertEqual(self.lagmap("record", "--tracefs", "tracefs", "--", "cat",
                                         "tracefs/trace_clock").stdout, chosen + "\n")

    def test_filters_are_lifted_and_put_back_whole(self):
        filters = {"set_event_pid": ("".join(f"{pid}\n" for pid in range(1000, 1200)), ""),
                   "set_event_notrace_pid": ("7\n8\n", ""),
                   "tracing_cpumask": ("0,00000002\n", "2,0000000f\n"),
                   "events/sched/sched_switch/filter": ('(prev_comm ~ "[a-c]*")\n', "0\n")}
        self.kernel.fill(33)
        for name, (value, _) in filters.items():
            self.kernel.put(name, value)
        for name, (value, lifted) in filters.items():
            command = "--", "cat", f"tracefs/{name}"
            self.assertEqual(self.record(*command).stdout, lifted)
            kept = self.record("--keep-filters", *command)
            self.assertEqual(kept.stdout, value)
            self.assertRegex(kept.stderr, f"warning: .*{name} is set")

    def test_flags_and_every_way_to_name_events(self):
        self.assertEqual(self.during("-b", 64, "--clock", "boot", "--flight", "-e", "devfreq")[1:4],
                         ["buffer_size_kb:64", "trace_clock:boot", "options/overwrite:1"])
        for flags, expected in [(["-e", "devfreq"], ["devfreq_monitor"]),
                                (["-e", "*_exit, power:ddr_*"],
                                 ["irq_handler_exit", "ddr_frequency"]),
                                (["-e", "storage", "-e", "sched/sched_switch"], ["sched_switch"])]:
            self.assertEqual([word.split("/")[2] for word in self.during(*flags)
                              if word.startswith("events/")], expected)

    def test_settings_are_written_back_as_the_kernel_takes_them(self):
        self.kernel.put("trace_clock", "local global [mono] boot\n")
        self.kernel.put("buffer_size_kb", "7 (expanded: 1408)\n")
        self.lagmap("record", "-t", 0.001, env={"LAGMAP_TRACEFS": "tracefs"})
        self.assertEqual([(self.kernel.path / name).read_text()
                          for name in ("trace_clock", "buffer_size_kb")], ["mono\n", "1408\n"])

    def test_a_probe_is_appended_and_taken_back(self):
        self.kernel.add("lagmap/rate", {}, '""')
        self.lagmap("record", "--tracefs", "tracefs", "--kprobe", "rate f state=$arg2", "-t", 0.001)
        self.assertEqual((self.kernel.path / "kprobe_events").read_text(),
                         "p:theirs/a b\np:lagmap/rate f state=$arg2\n-:lagmap/rate\n")

    def test_what_only_a_kernel_would_make_is_missed_aloud(self):
        (self.kernel.path / "instances").mkdir()
        self.assertIn("no kernel filled it", self.record("--instance", status=2).stderr)
        self.kernel.put("options/copy_trace_marker", "0\n")
        self.assertIn("using the top-level buffer", self.record("--", "true").stderr)
        self.assertEqual(list((self.kernel.path / "instances").iterdir()), [])
        self.assertRegex(self.lagmap("record", "--tracefs", "tracefs", "--kprobe", "rate f",
                                     "-t", 0.001).stderr, "warning: .*lagmap/rate did not appear")

    def test_a_busy_buffer_is_refused_unless_forced(self):
        self.kernel.put("events/enable", "1\n")
        self.assertIn("is busy", self.record("-t", 1, status=2).stderr)
        for name in "events/enable", "events/power/enable":
            self.kernel.put(name, "0\n")
        for name, value, reason in [("events/power/ddr_frequency/enable", "1\n", "ddr_frequency"),
                                    ("current_tracer", "function\n", "tracer function")]:
            self.kernel.put(name, value)
            self.assertRegex(self.record("-t", 1, status=2).stderr, f"{reason}.*--force")
            self.assertEqual(self.record("--force", "--", "cat", f"tracefs/{name}").stdout,
                             "nop\n" if "tracer" in name else "0\n")

    def test_mistakes_are_refused_before_anything_is_recorded(self):
        for words, message in [
            (["-e", "sched/sched_swich"], "near it are sched/sched_switch;"),
            (["-e", "storag"], "near it are storage"),
            (["-e", "handler"], "irq/irq_handler_exit, irq/irq_handler_entry"),
            (["--counter", "devfreq/devfreq_monitor:idle"], "it has busy, total"),
            (["--counter", "busy"], "GROUP/EVENT:FIELD"),
            (["--kprobe", "a b\n-:theirs/a"], "on one line"),
            (["--kprobe", "clk_set_rate"], "a name, a function"),
            (["--clock", "counter"], "takes boot, global"),
            (["--instance"], "has no instances"),
            (["--counter", "devfreq/*:busy"], "name one event"),
            (["-t", "0"], "at least"),
            (["-o", "nowhere/a.txt"], "nowhere/a.txt: cannot write"),
            (["out.txt"], "a command goes after --"),
            (["--categories", "gpu"], "go after -e"),
            (["--", "./absent"], "./absent: cannot run: No such file"),
        ]:
            self.assertIn(message, self.record("-t", 5, *words, status=2).stderr)
            self.assertEqual(list(self.folder.glob("trace.*")), [])
        self.assertIn("nowhere: not a tracefs folder",
                      self.lagmap("record", "--tracefs", "nowhere", status=2).stderr)

    def test_a_failed_write_restores_the_settings(self):
        self.assertIn("No space", self.record("-o", "/dev/full", "--", "true", status=2).stderr)

    def test_a_commands_status_is_passed_on_unless_the_time_limit_ended_it(self):
        self.record("--", "sh", "-c", "exit 7", status=7)
        self.record("--", "sh", "-c", "kill -KILL $$", status=137)
        self.record("-t", 0.05, "--", "sleep", 600)

    def test_each_signal_ends_it_with_a_file(self):
        self.fill(self.kernel)
        before = self.kernel.snapshot()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.running("env", "--default-signal=HUP", LAGMAP, "record", "--tracefs",
                              "tracefs", "-o", f"{number}.txt") as run:
                self.wait_for(run, "recording")
                run.send_signal(number)
                self.assertEqual(run.wait(), 0)
            self.assertEqual(self.kernel.snapshot(), before)
            self.assert_filled(f"{number}.txt")

    def test_events_and_doctor(self):
        def listed(*words):
            return self.lagmap("events", "--tracefs", "tracefs", *words).stdout

        self.assertEqual(listed().split(), [
            "devfreq/devfreq_monitor", "irq/irq_handler_entry", "irq/irq_handler_exit",
            "power/ddr_frequency", "sched/sched_switch"])
        self.assertEqual(listed("freq").split(), ["devfreq/devfreq_monitor", "power/ddr_frequency"])
        self.assertEqual(listed("*_exit"), "irq/irq_handler_exit\n")
        self.assertRegex(listed("--presets"), r"(?s)^sched\n  sched_switch +present\n"
                         r".*irq/\* +present, 2.*ext4/\* +absent")
        before = self.kernel.snapshot()
        said = self.lagmap("doctor", "--record", "--tracefs", "tracefs").stdout
        self.assertRegex(said, r"info +storage +0 events; no ext4/\*")
        self.assertEqual(self.kernel.snapshot(), before)
        self.assertRegex(self.lagmap("doctor", "--record", status=1).stdout, "FAIL +mount")


class Leftovers(RecordCase):
    def kill_one(self):
        self.lagmap("record", "--tracefs", "tracefs", "--", "sh", "-c", "kill -KILL $PPID",
                    status=-signal.SIGKILL, env=self.env)

    def switch(self):
        return (self.kernel.path / "events/sched/sched_switch/enable").read_text()

    def test_the_next_run_clears_what_a_killed_one_left(self):
        before = self.kernel.snapshot()
        self.kill_one()
        left = self.kernel.snapshot()
        self.assertEqual(self.switch(), "1\n")
        self.lagmap("doctor", "--record", "--tracefs", "tracefs")
        self.assertEqual(self.kernel.snapshot(), left)
        done = self.lagmap("record", "--tracefs", "tracefs", "--", "true", env=self.env)
        self.assertIn("killed recording", done.stderr)
        self.assertEqual(self.kernel.snapshot(), before)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_a_live_run_is_left_alone(self):
        with self.running(LAGMAP, "record", "--tracefs", "tracefs", "-o", "a.txt", "--", PLANTED,
                          "serve") as run:
            self.serve(run, "one")
            during = self.kernel.snapshot()
            self.assertIn("is busy",
                          self.lagmap("record", "--tracefs", "tracefs", "-t", 1, status=2).stderr)
            self.lagmap("record", "--", PLANTED, env=self.env)
            self.assertEqual(self.kernel.snapshot(), during)
            run.stdin.close()
            self.assertEqual(run.wait(), 0)
        self.assertEqual(self.names("a.txt"), ["one", "drawn", "played"])

    def test_a_buffer_that_someone_has_taken_since_is_left_alone(self):
        self.kill_one()
        self.kernel.put("current_tracer", "function\n")
        self.lagmap("doctor", "--record", "--tracefs", "tracefs", status=1)
        self.lagmap("record", "--tracefs", "tracefs", "-t", 1, status=2)
        self.assertEqual(self.switch(), "1\n")

    def test_a_journal_that_others_could_have_written_is_not_followed(self):
        self.kill_one()
        for journal in self.kernel.path.glob("lagmap-undo-*"):
            journal.chmod(0o666)
        self.assertIn("is busy", self.lagmap("record", "--tracefs", "tracefs", "-t", 1,
                                             status=2).stderr)


class Instances(RecordCase):
    """Kernels that copy markers to an instance. A preloaded library does their mkdir and rmdir."""
    KERNEL = r"""
        #include <fcntl.h>
        #include <stdio.h>
        #include <string.h>
        #include <sys/stat.h>
        #include <unistd.h>
        int mkdir(const char *path, mode_t mode)
        {
            return strstr(path, "/instances/") ? rename("spare", path)
                                               : mkdirat(AT_FDCWD, path, mode);
        }
        int rmdir(const char *path)
        {
            return strstr(path, "/instances/") ? rename(path, "spare")
                                               : unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
        }"""

    def setUp(self):
        super().setUp()
        self.run_tool("cc", "-shared", "-fPIC", self.write("kernel.c", self.KERNEL), "-o", "k.so")
        self.env |= {"LD_PRELOAD": str(self.folder / "k.so"),
                     "ASAN_OPTIONS": SANITIZERS["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        (self.kernel.path / "instances").mkdir()
        spare = Tracefs(self.folder / "spare")
        for option in "copy_trace_marker", "trace_printk_dest":
            self.kernel.put(f"options/{option}", "1\n")
            spare.put(f"options/{option}", "0\n")

    def option(self, name):
        return self.record("--", "sh", "-c", f"cat tracefs/instances/*/options/{name}")

    def test_it_takes_markers_only_while_it_runs(self):
        libc, opened, written = ctypes.CDLL(None), 0x20, 0x8  # alone, two writes would merge
        with open(libc.inotify_init1(os.O_NONBLOCK), "rb") as log:
            for folder in "spare", "spare/options":
                libc.inotify_add_watch(log.fileno(), bytes(self.folder / folder), opened | written)
            self.assertEqual(self.option("copy_trace_marker").stdout, "1\n")
            order = re.findall(struct.pack("=II", written, 0) + b"....(tracing_on|copy)",
                               log.read(), re.DOTALL)
        off = on = b"tracing_on"
        self.assertEqual(order, [off, on, b"copy", b"copy", off, on])

    def test_it_never_refuses_a_marker_for_being_full(self):
        (self.folder / "spare/options/overwrite").write_text("0\n")
        self.assertEqual(self.option("overwrite").stdout, "1\n")

    def test_it_takes_trace_printk_unless_that_is_in_use(self):
        self.assertEqual(self.option("trace_printk_dest").stdout, "1\n")
        self.kernel.put("current_tracer", "function\n")
        done = self.option("trace_printk_dest")
        self.assertEqual(done.stdout, "0\n")
        self.assertIn("trace_printk() goes to another", done.stderr)

    def test_that_of_a_killed_run_is_removed(self):
        self.lagmap("record", "--tracefs", "tracefs", "--", "sh", "-c", "kill -KILL $PPID",
                    status=-signal.SIGKILL, env=self.env)
        self.assertEqual(len(list(self.kernel.path.glob("instances/*"))), 1)
        self.lagmap("record", "--tracefs", "tracefs", "--", "true", env=self.env)
        self.assertEqual(list(self.kernel.path.glob("instances/*")), [])


class Programs(RecordCase):
    def test_without_tracefs_a_programs_own_events_are_recorded(self):
        for trace in "a.pftrace", "a.txt":
            done = self.lagmap("record", "-o", trace, "--", PLANTED)
            self.assertIn("the kernel's events are not recorded", done.stderr)
            self.assert_planted(self.folder / trace)
        self.assertIn("nothing was recorded", self.lagmap("record", "--", "true", status=2).stderr)
        self.lagmap("record", "--", "false", status=1)
        self.assertFalse((self.folder / "trace.pftrace").exists())

    def test_each_of_a_programs_events_is_counted(self):
        done = self.lagmap("record", "-o", "a.pftrace", "--", PLANTED, "flood", "1000")
        self.assertIn(" 2000 events from 1 process", done.stderr)

    def test_every_process_and_the_kernel_share_one_file(self):
        self.fill(self.kernel)
        for trace in "a.pftrace", "a.txt":
            self.record("-o", trace, "--", "sh", "-c",
                        f"{PLANTED} flood 2 & {PLANTED} flood 3; wait")
            by_thread = self.rows(self.folder / trace, """
                SELECT count(*) FROM slice JOIN thread_track ON thread_track.id = track_id
                WHERE slice.name IN ('flood', 'outer') GROUP BY utid ORDER BY 1""")
            self.assertEqual(by_thread, [(1,), (2,), (3,)])
            self.assertEqual(self.losses(self.folder / trace), {})

    def test_a_command_that_is_interrupted_loses_nothing_and_one_that_is_killed_says_so(self):
        for trace in "a.pftrace", "a.txt":
            with self.running(LAGMAP, "record", "-o", trace, "--categories", "audio", "--", PLANTED,
                              "serve") as run:
                self.serve(run, "one")
                run.send_signal(signal.SIGTERM)
                self.assertEqual(run.wait(), 0)
            self.assertEqual(self.names(trace), ["one", "played"])
            self.assertEqual(self.losses(self.folder / trace), {})

            with self.running(LAGMAP, "record", "-o", trace, "--", "sh", "-c",
                              f"echo $$; exec {PLANTED} serve") as run:
                pid = int(run.stdout.readline())
                self.serve(run, "one")
                os.kill(pid, signal.SIGKILL)
                self.wait_for(run, f"process {pid} ended without completing")
                self.assertEqual(run.wait(), 137)
            self.assertNotEqual(self.losses(self.folder / trace), {})

    def test_a_flight_of_a_command_is_saved_on_request(self):
        with self.running(LAGMAP, "record", "-o", "a.pftrace", "--flight", "--categories", "none",
                          "--", PLANTED, "serve") as run:
            self.serve(run, "one")
            run.send_signal(signal.SIGUSR1)
            self.wait_for(run, "wrote a.1.pftrace")
            self.serve(run, "two")
            run.stdin.close()
            self.assertEqual(run.wait(), 0)
        self.assertEqual(self.names("a.1.pftrace"), ["one"])
        self.assertEqual(self.names("a.pftrace"), ["one", "two"])

    def test_a_running_process_is_captured_again_and_again(self):
        self.env["LAGMAP_CONTROL"] = "1"
        with self.running(PLANTED, "serve") as program:
            for trace, category, instant in ("a.pftrace", "render", "drawn"), \
                    ("a.txt", "audio", "played"):
                self.serve(program, "outside")
                with self.running(LAGMAP, "record", "-o", trace, "--pid", program.pid,
                                  "--categories", category) as run:
                    self.wait_for(run, f"recording process {program.pid}")
                    self.assertIn("did not start a capture",
                                  self.lagmap("record", "--pid", program.pid, status=2).stderr)
                    self.serve(program, "inside")
                    if category == "render":
                        run.send_signal(signal.SIGINT)
                    else:
                        program.stdin.close()
                    self.assertEqual(run.wait(), 0)
                self.assertEqual(self.names(trace), ["inside", instant])

    def test_a_process_that_does_not_listen(self):
        with self.running(PLANTED, "serve") as program:
            self.assertIn("LAGMAP_CONTROL=1", self.record("--pid", program.pid, status=2).stderr)
            self.assertIn("not both",
                          self.record("--pid", program.pid, "--", "true", status=2).stderr)
        self.assertIn("no process", self.record("--pid", program.pid, status=2).stderr)

    def test_a_command_with_no_sections_is_told_the_usual_cause(self):
        self.assertIn("-DTRACE_ON", self.record("--", "true").stderr)
        self.assertNotIn("-DTRACE_ON", self.record("--", PLANTED, "flood", 1).stderr)
        self.fill(self.kernel)
        self.assertNotIn("-DTRACE_ON", self.record("--", "true").stderr)


class Board(RecordCase):
    def board(self, *words):
        """With no loader to be found, only a static program starts."""
        return subprocess.run([QEMU, "-L", "/nonexistent", BUILD / "board/lagmap", *words],
                              cwd=self.folder, env={"LAGMAP_TRACEFS": "tracefs"},
                              capture_output=True, text=True)

    def test_the_static_build_records_with_nothing_beside_it(self):
        require(QEMU, BUILD / "board/lagmap")
        self.fill(self.kernel)
        before = self.kernel.snapshot()
        for trace in "a.pftrace", "a.txt":
            self.assertEqual(self.board("record", "-o", trace, "-t", "0.01").returncode, 0)
            self.assert_filled(trace)
        self.assertIn("sched/sched_switch", self.board("events").stdout)
        self.assertEqual(self.board("doctor", "--record").returncode, 0)
        self.assertIn("'lagmap view' on a PC", self.board("record", "-o", "a.html").stderr)
        self.assertIn(".txt", self.board("record", "--text", "-o", "a.pftrace").stderr)
        self.assertEqual(self.kernel.snapshot(), before)
