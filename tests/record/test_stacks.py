"""The stacks that record takes of this test's own children, and the triggers, without tracefs."""
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

from record.planted import PLANTED
from record.test_record import RecordCase
from record.unmarked import STACKS, build_unmarked, line_of
from support.case import LAGMAP, require

PLACES = """
    SELECT DISTINCT s.name, line_number, inlined FROM stack_profile_frame f
    JOIN stack_profile_symbol s USING (symbol_set_id) WHERE f.name = '{}'"""
# Runs a copy of spin() in memory of the kind that its argument names.
JIT = """#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
static void spin(void) { for (volatile int i = 0; i < 150000000; i++); }
int main(int argc, char **argv) {
    int fd = *argv[1] == 'm' ? memfd_create("jit", 0) : -1;
    int flags = (*argv[1] == 'p' ? MAP_PRIVATE : MAP_SHARED) | (fd < 0 ? MAP_ANONYMOUS : 0);
    if (fd >= 0 && ftruncate(fd, 4096)) return 1;
    char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0);
    memcpy(code, spin, 128);
    __builtin___clear_cache(code, code + 128);
    ((void (*)(void))code)();
}
"""


class Stacks(RecordCase):
    def sample(self, *words, trace="a.pftrace"):
        done = self.lagmap("record", "-o", trace, *words, status=(0, 2))
        if "no stacks are sampled" in done.stderr:
            self.skipTest("perf_event_open is refused here; test_kernel.py has it in a guest")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def stacks(self, *flags, event="cpu-clock", trace="a.pftrace"):
        return [row[1:] for row in self.rows(self.folder / trace, STACKS, *flags)
                if row[0] == event]

    def assert_mostly(self, pattern, stacks):
        matching = [stack for _, stack, _ in stacks if re.search(pattern, stack)]
        self.assertGreater(len(matching), 0.8 * len(stacks), stacks[-5:])

    def needs_stacks(self):
        build_unmarked(self.folder)
        self.sample("--sample-rate", "1", "--", PLANTED, "flood", "1")

    def needs_kernel(self, said):
        if "not in the kernel" in said:
            self.skipTest("only root may sample waits here; test_kernel.py does in a guest")

    def test_names_lines_and_inlined_calls_outlast_the_program(self):
        build_unmarked(self.folder)
        self.sample("--", "sh", "-c", "./unmarked; rm unmarked")
        stacks = self.stacks()
        self.assert_mostly(r"^_start;.*;main;answer;checksum",
                           [row for row in stacks if row[0] == "unmarked"])
        self.assert_mostly(r";rebuild;rebuild_table",
                           [row for row in stacks if row[0] == "rebuilder"])
        places = self.rows(self.folder / "a.pftrace", PLACES.format("checksum"))
        self.assertIn(("checksum", line_of("computes"), 0), places)
        self.assertIn(("churn", 1), [(name, inlined) for name, _, inlined in places])
        self.assertEqual(self.rows(self.folder / "a.pftrace", "SELECT DISTINCT event, weight "
                                   "FROM perf_sample WHERE on_cpu"), [("cpu-clock", 10**6)])

    def test_a_wait_has_the_functions_that_tail_calls_dropped(self):
        for version in "-gdwarf-4", "-gdwarf-5":
            build_unmarked(self.folder, version)
            self.needs_kernel(self.sample("--", "./unmarked"))
            waits = "\n".join(stack for _, stack, _ in self.stacks(event="context-switches"))
            self.assertRegex(waits, ";main;answer;back_off;usleep;.*do_nanosleep")
            self.assertRegex(waits, ";main;answer;find_entry;pthread_mutex_lock;")
            self.assertEqual(self.rows(self.folder / "a.pftrace", PLACES.format("back_off")),
                             [("back_off", line_of("sleeps"), 0)])

    def test_a_user_without_privileges_gets_the_stacks_on_the_cpu(self):
        if os.geteuid() or Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
            self.skipTest("the other tests have all that this user gets")
        self.needs_stacks()
        self.folder.chmod(0o777)
        shutil.copy(LAGMAP, self.folder / "lagmap")
        subprocess.run(["./lagmap", "record", "-o", "b.pftrace", "--", "./unmarked", "deep", "1"],
                       cwd=self.folder, user=65534, capture_output=True, check=True)
        self.assert_mostly("^_start;.*;descend;checksum", self.stacks(trace="b.pftrace"))

    def test_a_stack_goes_on_past_a_signal(self):
        self.sample("--", build_unmarked(self.folder), "signal")
        self.assert_mostly(r"^_start;.*;main;.*;handle;checksum", self.stacks())

    def test_nearly_all_stacks_of_debians_python_reach_their_start(self):
        require("/usr/bin/python3")
        self.sample("--", "/usr/bin/python3", "-c", """if True:
            import json, threading, zlib
            def work():
                for _ in range(30):
                    zlib.compress(json.dumps(sorted(map(str, range(20000)))).encode())
            threading.Thread(target=work).start()
            work()""")
        stacks = self.stacks()
        self.assertGreater(sum(not error for *_, error in stacks), 0.95 * len(stacks))
        self.assertLess(len({stack.split(";")[0] for _, stack, error in stacks if not error}), 6)

    def test_a_stack_deeper_than_its_copy_is_marked_unless_frame_pointers_lead_on(self):
        self.assertIn("deeper than --stack-kb",
                      self.sample("--", build_unmarked(self.folder), "deep", "40"))
        self.assertEqual({error for _, stack, error in self.stacks() if "checksum" in stack},
                         {"memory_invalid"})
        self.sample("--stack-kb", "60", "--", "./unmarked", "deep", "40")
        self.assert_mostly(r"^_start;.*;main(;descend){41};checksum", self.stacks())
        build_unmarked(self.folder, "-fno-omit-frame-pointer")
        for kb in "0", "8":
            self.sample("--stack-kb", kb, "--", "./unmarked", "deep", "40")
            self.assert_mostly(r";main(;descend){41};checksum", self.stacks())

    def test_nothing_but_code_addresses_leaves_the_stack(self):
        secret = 0x5ec2e75ec2e7
        build_unmarked(self.folder, "-fno-asynchronous-unwind-tables", "-g0")
        for kb in "0", "32":
            self.sample("--stack-kb", kb, "--", "./unmarked", "deep", "4")
            trace = self.folder / "a.pftrace"
            self.assertNotIn(struct.pack("<Q", secret), trace.read_bytes())
            self.assertEqual(self.rows(trace, "SELECT count(*) FROM stack_profile_frame "
                                       "WHERE rel_pc NOT BETWEEN 0 AND 1e8"), [(0,)])

    def test_symbols_name_a_stripped_program_but_not_from_another_build(self):
        build_unmarked(self.folder, name="unmarked.debug")
        self.run_tool("strip", "unmarked.debug", "-o", "unmarked")
        (self.folder / "kept").mkdir()
        (self.folder / "unmarked.debug").rename(self.folder / "kept/unmarked")
        self.sample("--", "./unmarked", "deep", "1")
        self.assertNotIn("checksum", str(self.stacks()))
        self.assert_mostly(";main;descend;descend;checksum", self.stacks("--symbols", "kept"))
        self.assertIn(("checksum", line_of("computes"), 0), self.rows(
            self.folder / "a.pftrace", PLACES.format("checksum"), "--symbols", "kept"))
        build_unmarked(self.folder, "-O1")
        done = self.lagmap("query", "a.pftrace", STACKS, "--symbols", "unmarked")
        self.assertIn("is not the build that was profiled", done.stderr)
        self.assertNotIn("checksum", done.stdout)

    def test_a_program_that_is_overwritten_is_not_named_from_what_replaced_it(self):
        for flag in "-Wl,--build-id", "-Wl,--build-id=none":
            build_unmarked(self.folder, flag)
            build_unmarked(self.folder, flag, "-Dchecksum=impostor", name="other")
            self.assertIn("unmarked was replaced", self.sample(
                "--", "sh", "-c", "./unmarked deep 1; cat other >unmarked"))
            self.assertNotIn("impostor", str(self.stacks()))

    def test_without_a_build_id_a_debug_link_names_nothing(self):
        other = build_unmarked(self.folder, "-Wl,--build-id=none", "-Dchecksum=impostor", name="x")
        build_unmarked(self.folder, "-Wl,--build-id=none", "-g0")
        link = f"../../..{other}".encode()
        (self.folder / "link").write_bytes(link + bytes(8 - len(link) % 4))
        self.run_tool("objcopy", "--add-section", ".gnu_debuglink=link", "unmarked")
        self.sample("--", "./unmarked", "deep", "1")
        self.assert_mostly(";descend;checksum", self.stacks())

    def test_compiled_code_is_named_by_the_map_of_its_own_process(self):
        self.write("jit.c", JIT)
        self.run_tool("cc", "-D_GNU_SOURCE", "-O1", "-fno-stack-protector", "jit.c", "-o", "jit")
        for memory, date in ("private", "now"), ("shared", "now"), ("memfd", "now"), \
                            ("private", "1 minute ago"):
            try:
                said = self.sample("--", "sh", "-c", "map=/tmp/perf-$$.map; echo $map >path; "
                                   "echo 1 7fffffffffffffff compiled >$map; "
                                   f"touch -d '{date}' $map; exec ./jit {memory}")
            finally:
                Path((self.folder / "path").read_text().strip()).unlink()
            self.assertEqual("compiled" in str(self.stacks()), date == "now", memory)
            self.assertEqual("older than its process" in said, date != "now")
        if os.geteuid() == 0:  # only root can give a file away
            try:
                said = self.sample("--", "sh", "-c", "map=/tmp/perf-$$.map; echo $map >path; "
                                   "echo 1 7fffffffffffffff compiled >$map; chown 1 $map; "
                                   "exec ./jit private")
            finally:
                Path((self.folder / "path").read_text().strip()).unlink()
            self.assertNotIn("compiled", str(self.stacks()))
            self.assertIn("another user's", said)

    def test_a_running_process_that_gives_nothing_is_no_trace(self):
        self.needs_stacks()
        with self.running("sleep", "60") as program:
            said = self.lagmap("record", "--pid", program.pid, "-t", "0.05", "-o", "b.pftrace",
                               status=2).stderr
            program.kill()
        self.assertRegex(said, "(?s)LAGMAP_CONTROL=1.*nothing was recorded")
        self.assertFalse((self.folder / "b.pftrace").exists())

    def test_a_program_called_kernel_is_not_the_kernel(self):
        self.sample("--", build_unmarked(self.folder, name="kernel"))
        self.assertIn("checksum", self.lagmap("why", "a.pftrace", "--process", "kernel").stdout)

    def test_a_running_process_is_sampled_in_all_its_threads_until_it_exits(self):
        self.needs_stacks()
        with self.running("./unmarked", "serve") as program:
            program.stdout.readline()
            with self.running(LAGMAP, "record", "--pid", program.pid, "-o", "a.pftrace") as run:
                self.wait_for(run, "recording")
                program.stdin.close()
                self.assertEqual(run.wait(), 0)
        self.assert_mostly(";keep_busy;checksum",
                           [row for row in self.stacks() if row[0] == "busy"])

    def test_lost_samples_are_counted(self):
        build_unmarked(self.folder)
        said = self.sample("--", "sh", "-c", "kill -STOP $PPID; ./unmarked deep 1; "
                           "./unmarked deep 1; kill -CONT $PPID; sleep 0.2; ./unmarked deep 1")
        lost = int(re.search(r"(\d+) samples were lost", said)[1])
        self.assertAlmostEqual(lost + len(self.stacks()), 450, delta=120)
        self.assertGreaterEqual(self.losses(self.folder / "a.pftrace")["perf_cpu_lost_records"],
                                lost)
        self.assert_mostly("main;descend;descend;checksum", self.stacks()[-100:])

    def test_a_storm_of_waits_is_rationed_and_counted(self):
        said = self.sample("--sample-rate", "100", "--", "taskset", "1",
                           build_unmarked(self.folder), "chatter", "50000")
        self.needs_kernel(said)
        missing = int(re.search(r"(\d+) waits and wakeups have no stack", said)[1])
        taken = len(self.stacks(event="context-switches"))
        self.assertLess(taken, missing)
        self.assertGreater(taken + missing, 0.9 * 100000)

    def test_a_flight_recording_saves_the_stacks_since_its_last_file(self):
        self.needs_stacks()
        with self.running(LAGMAP, "record", "--flight", "-o", "f.pftrace", "--", "./unmarked",
                          "serve") as run:
            run.stdout.readline()
            time.sleep(0.2)
            run.send_signal(signal.SIGUSR1)
            self.wait_for(run, "wrote")
            run.stdin.close()
            self.assertEqual(run.wait(), 0)
        first, = self.rows(self.folder / "f.1.pftrace", "SELECT max(ts) FROM perf_sample")
        self.assertEqual(self.rows(self.folder / "f.pftrace", "SELECT count(*) FROM perf_sample "
                                   f"WHERE ts < {first[0] - 10**7}"), [(0,)])

    def test_converting_and_cutting_keep_every_kind_of_stack(self):
        self.sample("--", build_unmarked(self.folder))
        everything = STACKS.replace("SELECT event,", "SELECT event, weight, on_cpu, ts,")
        for words in ["convert"], ["cut", "--from", "0", "--to", "100s"]:
            self.assertNotIn("sample", self.lagmap(*words, "a.pftrace", "-o", "b.pftrace").stderr)
            for query in everything, PLACES.format("find_entry"):
                self.assertCountEqual(self.rows(self.folder / "b.pftrace", query),
                                      self.rows(self.folder / "a.pftrace", query))

    def test_what_gives_no_stacks_says_so(self):
        self.assertIn("text has no place for stacks",
                      self.lagmap("record", "-o", "a.txt", "--", PLANTED).stderr)
        self.assertNotIn("stacks",
                         self.lagmap("record", "--sample-rate", "0", "--", PLANTED).stderr)
        self.assertIn("add --pid or a command",
                      self.lagmap("record", "--sample-rate", "99", "-t", "1", status=2).stderr)


class Triggers(RecordCase):
    def late(self, trace):
        return self.rows(self.folder / trace, "SELECT count(*) FROM slice WHERE dur > 4e8")[0][0]

    def test_each_late_section_gets_a_file_up_to_the_count(self):
        said = self.lagmap("record", "--when", "process > 0.4s", "--saves", "2", "-o", "a.pftrace",
                           "--", PLANTED, "cycles", "10000", "100", "5000", "9999").stderr
        self.assertIn("over 400 ms: 3\n", said)
        self.assertIn("1 more had no file saved", said)
        self.assertEqual({path.name: self.late(path.name) for path in self.folder.glob("a.*")},
                         {"a.1.pftrace": 1, "a.2.pftrace": 1, "a.pftrace": 3})

    def test_one_that_comes_just_before_the_exit_of_a_child_is_saved(self):
        self.lagmap("record", "--when", "proc*>400ms", "-o", "a.txt", "--", "sh", "-c",
                    f"{PLANTED} cycles 3 2; true")
        self.assertEqual(self.late("a.1.txt"), 1)

    def test_a_running_process_is_watched(self):
        self.env["LAGMAP_CONTROL"] = "1"
        with self.running(PLANTED, "serve") as program:
            self.serve(program, "early")
            with self.running(LAGMAP, "record", "--pid", program.pid, "--when", "wanted>0",
                              "-o", "a.pftrace") as run:
                self.wait_for(run, "recording")
                self.serve(program, "wanted")
                self.wait_for(run, "wrote a.1.pftrace")
        self.assertIn("wanted", self.names("a.1.pftrace"))

    def test_lagmap_dump_saves_a_file(self):
        done = self.lagmap("record", "--flight", "-o", "a.pftrace", "--", PLANTED, "dump")
        self.assertIn("called lagmap_dump()", done.stderr)
        self.assertIn("before", self.names("a.1.pftrace"))
        self.assertEqual(self.names("a.pftrace"), ["before", "after"])

    def test_a_hunt_keeps_the_numbered_files_too(self):
        self.lagmap("hunt", "why?")
        self.lagmap("record", "--flight", "-o", "a.pftrace", "--", PLANTED, "dump")
        self.assertIn("before", self.names(".lagmap/hunts/1/round-1/traces/a.1.pftrace"))
        self.assertIn("Next: lagmap record", self.lagmap("status").stdout)

    def test_the_kernels_markers_are_followed_across_cpus(self):
        kernel, begin = self.kernel, "B|7|process"
        kernel.fill(0, kernel.page(10**9, kernel.marker(0, 7, begin), kernel.marker(0, 8, begin),
                                   kernel.marker(9000, 8, "E"), kernel.marker(20000, 7, "E|7")))
        kernel.fill(3, kernel.page(10**9 + 1000, kernel.marker(0, 7, "B|7|inner"),
                                   kernel.marker(1000, 7, "E")))
        said = self.record("--when", "process>10us", "-t", "0.05", "-o", "a.txt").stderr
        self.assertRegex(said, "(?s)on thread 7.*over 0.01 ms: 1\n")
        self.assertEqual(sorted(self.names("a.1.txt")), ["inner", "process", "process"])

    def test_a_name_that_never_comes_is_no_clean_result(self):
        self.assertIn("no section called 'proces' ended", self.lagmap(
            "record", "--when", "proces>1ms", "--", PLANTED, "cycles", "3").stderr)
        self.assertIn("over 1000 ms: 0", self.lagmap(
            "record", "--when", "process>1s", "--", PLANTED, "cycles", "3").stderr)

    def test_a_rule_that_is_none_is_refused(self):
        for rule in "process", ">1ms", "process>10", "process>fast", "x" * 300 + ">1s":
            self.assertIn("put it in quotes",
                          self.lagmap("record", "--when", rule, "--", "true", status=2).stderr)
        self.assertIn("--flight", self.lagmap("record", "--saves", "1", "-t", "1", status=2).stderr)
        self.assertIn("not its text", self.record("--when", "a>1s", "--text", status=2).stderr)
