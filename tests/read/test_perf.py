"""perf.data and the text of perf script."""
import random
import re
import struct
import subprocess

from support.case import Case, require
from support.perf_data import KERNEL, USER, PerfData, record
from support.protobuf import message
from support.tracedat import TraceDat

LEAVES = """SELECT f.name, count(*) FROM perf_sample JOIN stack_profile_callsite c
            ON c.id = callsite_id JOIN stack_profile_frame f ON f.id = frame_id
            GROUP BY 1 ORDER BY 1"""
PROGRAM = """volatile unsigned sink;
__attribute__((noinline)) void spin(void) { for (int i = 0; i < 60000000; i++) sink += i; }
int main(void) { spin(); return sink == 1; }
"""
INLINING = """volatile unsigned sink;
static inline void bump(void) { sink++; }
__attribute__((noinline)) void spin(void) { bump(); }
int main(void) { spin(); return sink; }
"""
# Saves its registers and its stack, as the kernel does at a sample.
SNAPSHOT = r"""#include <stdio.h>
#include <string.h>
#define FN __attribute__((noinline)) static void
unsigned long saved[33 + 128];
FN take(void) {
    __asm__ volatile("stp x29, x30, [%0, 232]; mov x9, sp; adr x10, .; stp x9, x10, [%0, 248]"
                     :: "r"(saved) : "x9", "x10", "memory");
    for (int i = 0; i < 128; i++) saved[33 + i] = ((volatile unsigned long *)saved[31])[i];
}
FN inner(void) { take(); __asm__ volatile(""); }
FN outer(void) { volatile char room[40]; room[0] = 0; inner(); room[1] = 0; }
int main(void) { outer(); return !fwrite(saved, sizeof saved, 1, fopen("snapshot", "w")); }
"""
SYMBOLS = "SELECT name, line_number, inlined FROM stack_profile_symbol ORDER BY id"
BUILD = "ab" * 16
TEXT = 0xffffffff81000000
KALLSYMS = "".join(f"{TEXT + 256 * i:x} T {name}\n" for i, name in enumerate(
    ["_text", "__schedule", "schedule", "io_schedule", "folio_wait_bit", "_etext"]))


class Binaries(Case):
    def build(self, build_id, program=PROGRAM):
        require("cc", "nm")
        self.write("app.c", program)
        self.run_tool("cc", "-O2", "-g", "-fPIE", "-pie", f"-Wl,--build-id=0x{build_id}", "app.c",
                      "-o", "app")
        return {name: 0x10000 + int(address, 16) for address, name in re.findall(
            r"(\w+) T (\w+)", self.run_tool("nm", "app").stdout)}

    def profile(self, at):
        return (PerfData().comm(7, 7, "app").mmap(7, 0x10000, 1 << 20, 0, "/opt/app")
                .build_id("/opt/app", BUILD).sample(1000, 7, USER, at["spin"], at["main"] + 5))

    def test_names_and_lines_come_from_the_recorded_build(self):
        profile = self.profile(self.build(BUILD))
        for content in bytes(profile), profile.piped():
            self.assertEqual(self.rows(content, "SELECT name, line_number FROM stack_profile_symbol"
                                       " ORDER BY 2", "--symbols", "."), [("spin", 2), ("main", 3)])

    def test_another_build_names_nothing(self):
        self.write("data", self.profile(self.build("ef" * 16)))
        done = self.lagmap("convert", "data", "--to", "folded", "-o", "-", "--symbols", ".")
        self.assertEqual(done.stdout, "app;[app] 1000000\n")
        self.assertIn("is not the build that was profiled", done.stderr)

    def test_without_a_build_id_a_name_is_not_enough(self):
        profile = self.profile(self.build(BUILD))
        del profile.features[2]
        for place in ".", "app":
            done = self.lagmap("convert", self.write("data", profile), "--to", "folded", "-o", "-",
                               "--symbols", place)
            self.assertEqual(done.stdout, "app;[app] 1000000\n")
            self.assertIn("has no build id for /opt/app", done.stderr)

    def test_inlined_functions_are_symbols_of_their_frame(self):
        at = self.build(BUILD, INLINING)
        profile = self.profile(at)
        profile.records[-1:] = PerfData().sample(1, 7, USER, at["spin"]).records
        self.assertEqual(self.rows(profile, SYMBOLS, "--symbols", "."),
                         [("bump", 2, 1), ("spin", 3, 0)])
        self.assertEqual(self.rows(profile, LEAVES, "--symbols", "."), [("spin", 1)])

    def test_a_vmlinux_of_the_same_build_names_the_kernel_wherever_it_lay(self):
        require("cc", "nm")
        self.write("k.c", "void _text(void) {}\nvoid schedule(void) {}\n")
        self.run_tool("cc", "-g", "-nostdlib", "-static", f"-Wl,--build-id=0x{BUILD},-e,_text",
                      f"-Wl,-Ttext={TEXT:#x}", "k.c", "-o", "vmlinux")
        moved = 0x3200000
        address = int(re.search(r"(\w+) T schedule", self.run_tool("nm", "vmlinux").stdout)[1], 16)
        for build, name in (BUILD, "schedule"), ("ef" * 16, None):
            profile = (PerfData().mmap(-1, TEXT + moved, 4096, TEXT + moved,
                                       "[kernel.kallsyms]_text")
                       .build_id("[kernel.kallsyms]", build).sample(1, 7, KERNEL, address + moved))
            self.assertEqual(self.rows(profile, LEAVES, "--symbols", "."), [(name, 1)])

    def test_an_arm64_stack_is_unwound(self):
        require("aarch64-linux-gnu-gcc", "qemu-aarch64", "nm")
        self.write("app.c", SNAPSHOT)
        self.run_tool("aarch64-linux-gnu-gcc", "-O2", "-g", "-static", "-fomit-frame-pointer",
                      f"-Wl,--build-id=0x{BUILD}", "app.c", "-o", "app")
        self.run_tool("qemu-aarch64", "app")
        taken = (self.folder / "snapshot").read_bytes()
        registers, stack = taken[:33 * 8], taken[33 * 8:]

        class Copied(PerfData):
            def attr(self, name):
                attr = bytearray(super().attr(name))
                attr[25] |= 3 << 4  # REGS_USER and STACK_USER
                attr[80:88] = struct.pack("<Q", 2**33 - 1)
                return bytes(attr)
        profile = Copied().comm(7, 7, "app").mmap(7, 0x400000, 1 << 20, 0, "/opt/app")
        profile.features[6] = struct.pack("<I8s", 8, b"aarch64")
        profile.build_id("/opt/app", BUILD).sample(1, 7)
        size = struct.pack("<Q", len(stack))
        profile.records[-1] = record(9, profile.records[-1][8:] + struct.pack("<Q", 2) + registers +
                                     size + stack + size, 2)
        self.assertRegex(self.lagmap("convert", self.write("data", profile), "--to", "folded", "-o",
                                     "-", "--symbols", "app").stdout,
                         "^app;_start;.*;main;outer;inner;take 1000000\n$")

    def test_a_child_has_its_parents_maps_until_it_runs_a_program(self):
        at = self.build(BUILD)
        profile = (self.profile(at).sample(5000, 8, USER, at["main"]).fork(2000, 7, 8)
                   .sample(3000, 8, USER, at["main"]).comm(8, 8, "sh", 4000, is_exec=True))
        self.assertEqual(self.rows(profile, LEAVES, "--symbols", "app"),
                         [(None, 1), ("main", 1), ("spin", 1)])

    def test_what_perf_records(self):
        require("perf")
        self.build(BUILD)
        for flags in ["--call-graph", "dwarf"], ["--call-graph", "dwarf", "-z"]:
            if subprocess.run(["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
                               "-F500", "-o", "perf.data", *flags, "./app"], cwd=self.folder,
                              capture_output=True).returncode:
                self.skipTest("this kernel lets perf record nothing")
            report = self.run_tool("perf", "report", "-n", "--no-children", "-g", "none", "--stdio")
            count = int(re.search(r"% +(\d+) .* spin", report.stdout)[1])
            self.assertIn(("spin", count),
                          self.rows(self.folder / "perf.data", LEAVES, "--symbols", "app"))
            self.assertIn(";main;spin ", self.lagmap("convert", "perf.data", "--to", "folded",
                                                     "-o", "-", "--symbols", "app").stdout)


class Records(Case):
    def test_samples_keep_their_event_and_weight(self):
        profile = (PerfData("page-faults", "cycles").sample(1, 7, USER, 5, period=3)
                   .sample(2, 7, USER, 5, event=1, period=900))
        self.assertEqual(self.rows(profile, "SELECT event, weight, on_cpu FROM perf_sample"),
                         [("page-faults", 3, 0), ("cycles", 900, 1)])

    def test_switches_and_migrations_are_no_cpu_time(self):
        for event in "cs", "cs/period=1/", "cpu-migrations":
            self.assertEqual(self.rows(PerfData(event).sample(1, 7, USER, 5),
                                       "SELECT on_cpu FROM perf_sample"), [(0,)])

    def test_a_tracepoint_with_only_a_copied_stack_is_a_sample(self):
        class Copied(PerfData):
            def attr(self, name):
                attr = bytearray(super().attr(name))
                attr[25] |= 1 << 5  # STACK_USER
                return bytes(attr)
        profile = Copied("probe_app:spin").sample(1, 7, raw=bytes(12))
        profile.records = [record(9, profile.records[0][8:] + struct.pack("<3Q", 8, 0, 8), 2)]
        self.assertEqual(self.rows(profile, "SELECT event FROM perf_sample"), [("probe_app:spin",)])

    def test_stacks_that_share_their_callers(self):
        chains = [(1, 2, 3, 4), (9, 8, 2, 3, 4), (3, 4), (7, 3, 4), (7, 3, 4), (4,)]
        profile = PerfData()
        for ts, chain in enumerate(chains):
            profile.sample(ts, 7, USER, *chain)
        self.assertEqual(self.rows(profile, """
            WITH RECURSIVE up(ts, id) AS (SELECT ts, callsite_id FROM perf_sample UNION ALL
              SELECT ts, parent_id FROM up JOIN stack_profile_callsite USING (id))
            SELECT rel_pc FROM up JOIN stack_profile_callsite c USING (id)
            JOIN stack_profile_frame f ON f.id = frame_id ORDER BY ts, depth DESC"""),
                         [(address,) for chain in chains for address in chain])

    def test_lost_samples_are_counted_once(self):
        profile = PerfData().told(2, struct.pack("<QQ", 1, 12)).told(13, struct.pack("<Q", 12))
        self.assertEqual(self.losses(profile), {"perf_samples_lost": 12})

    def test_a_cut_file_gives_what_came_before(self):
        profile = PerfData().sample(1, 7, USER, 5).sample(2, 7, USER, 5)
        whole = bytes(profile)
        second = whole.index(profile.records[1])
        for size in range(second, len(whole), 23):
            self.assertEqual(self.losses(whole[:size]), {"trace_truncated": 1})
        self.assertEqual(self.rows(whole[:second + 9], "SELECT ts FROM perf_sample"), [(1,)])

    def test_a_switchs_stack_names_the_wait(self):
        formats = TraceDat()
        profile = PerfData("sched:sched_switch").mmap(-1, TEXT, 4096, TEXT,
                                                      "[kernel.kallsyms]_text")
        profile.features[1] = formats.start("0.6") + b"".join(formats.parts())
        for ts, prev, state, to in (1000, 7, 1, 0), (5000, 0, 0, 7):
            raw = struct.pack("<HBBi16siiq16sii", 1, 0, 0, prev, b"a", prev, 120, state, b"a", to,
                              120)
            profile.sample(ts, prev, KERNEL, *[TEXT + 256 * i + 9 for i in (1, 2, 3, 4)], raw=raw)
        query = "SELECT dur, blocked_function, io_wait FROM thread_state WHERE state = 'D'"
        self.write("kallsyms", KALLSYMS)
        self.assertEqual(self.rows(profile, query, "--symbols", "."), [(4000, "folio_wait_bit", 1)])
        self.assertEqual(self.lagmap("convert", "trace", "--off-cpu", "--to", "folded", "-o", "-",
                                     "--symbols", ".").stdout,
                         "a;folio_wait_bit;io_schedule;schedule;__schedule;[uninterruptible] "
                         "4000\n")
        self.write("kallsyms", KALLSYMS.replace("81000000", "80000000"))
        self.assertEqual(self.rows(profile, query, "--symbols", "."), [(4000, None, None)])

    def test_of_a_kernel_functions_names_the_last_is_shown_as_in_perf(self):
        self.write("kallsyms", KALLSYMS.replace("T schedule\n", "T schedule\n"
                                                f"{TEXT + 512:x} t __last\n"))
        profile = (PerfData().mmap(-1, TEXT, 4096, TEXT, "[kernel.kallsyms]_text")
                   .sample(1, 7, KERNEL, TEXT + 520))
        self.assertEqual(self.rows(profile, LEAVES, "--symbols", "."), [("__last", 1)])

    def test_a_threads_own_switches(self):
        profile = PerfData()
        for ts, misc in (10, 0), (30, 3 << 13), (35, 0), (40, 1 << 13), (90, 0):
            profile.told(14, b"", ts, 7, misc)
        self.assertEqual(self.rows(profile, "SELECT state, dur FROM thread_state WHERE dur > 0"),
                         [("Running", 20), ("R", 5), ("Running", 5), ("S", 50)])

    def test_the_switches_of_all_cpus(self):
        profile = PerfData("cs").comm(7, 7, "app").mmap(-1, TEXT, 4096, TEXT,
                                                        "[kernel.kallsyms]_text")
        out, preempted = 1 << 13, 3 << 13
        for ts, tid, other, misc in [(10, 7, 0, 0), (30, 7, 8, preempted), (31, 8, 7, 0),
                                     (35, 8, 7, out), (36, 7, 8, 0), (40, 7, 0, out),
                                     (90, 0, 7, out), (91, 7, 0, 0), (95, 7, 0, out)]:
            profile.told(15, struct.pack("<ii", other, other), ts, tid, misc)
        profile.sample(39, 7, KERNEL, *[TEXT + 256 * i + 9 for i in (1, 2, 3, 4)])
        profile.told(4, bytes(24), 93, 7)
        self.write("kallsyms", KALLSYMS)
        self.assertEqual(self.rows(profile, "SELECT state, dur, blocked_function FROM thread_state "
                                   "JOIN thread USING (utid) WHERE tid = 7", "--symbols", "."),
                         [("Running", 20, None), ("R", 5, None), ("Running", 5, None),
                          ("D", 50, "folio_wait_bit"), ("Running", 5, None), ("X", -1, None)])

    def test_a_jits_map_names_its_code_and_later_code_wins(self):
        self.write("perf-7.map", "5000 100 JS:*old\n5100 80 JS:*draw a.js:3\n5000 40 JS:*new\n")
        profile = (PerfData().mmap(7, 0x5000, 4096, 0x5000, "//anon").sample(1, 7, USER, 0x5010)
                   .sample(2, 7, USER, 0x5120).sample(3, 7, USER, 0x5800))
        self.assertEqual(self.rows(profile, LEAVES, "--symbols", "."),
                         [(None, 1), ("JS:*draw a.js:3", 1), ("JS:*new", 1)])

    def test_a_jits_map_with_a_hole_names_code_in_shared_memory(self):
        self.write("perf-7.map", "5000 100 draw\0@GLIBC_2.2\n5100 80 memcpy@GLIBC_2.14\n")
        profile = (PerfData().mmap(7, 0x5000, 4096, 0, "/dev/zero (deleted)")
                   .sample(1, 7, USER, 0x5010).sample(2, 7, USER, 0x5120))
        self.assertEqual([name.rstrip("\0") for name, _ in
                          self.rows(profile, LEAVES, "--symbols", ".")], ["draw", "memcpy"])

    def test_an_address_is_in_the_latest_map_that_held_it(self):
        choose, profile, maps, expected = random.Random(1), PerfData(), {7: [], 8: []}, []
        for ts in range(1, 600):
            pid, start, size = choose.choice([7, 8]), choose.randrange(1, 99), choose.randrange(30)
            if ts % 4 == 0:
                profile.mmap(pid, start, size, 0, f"[{ts}]", ts)
                maps[pid] = [(range(start, start + size), f"[{ts}]")] + maps[pid]
            elif ts % 101 == 0:
                profile.fork(ts, 7, 8)
                maps[8] = maps[7]
            else:
                profile.sample(ts, pid, USER, 1, start % 8 * 9 + 1)
                expected.append((next((name for held, name in maps[pid]
                                       if start % 8 * 9 + 1 in held), "[unknown]"),))
        self.assertEqual(self.rows(profile, """SELECT m.name FROM perf_sample
            JOIN stack_profile_callsite c ON c.id = callsite_id
            JOIN stack_profile_callsite p ON p.id = c.parent_id
            JOIN stack_profile_frame f ON f.id = p.frame_id
            JOIN stack_profile_mapping m ON m.id = mapping ORDER BY ts"""), expected)

    def test_simpleperf_brings_its_symbols(self):
        plain = (b"/lib/a.so\0" + struct.pack("<IQIQI", 2, 0x5000, 1, 0x5100, 16) + b"draw\0" +
                 struct.pack("<Q", 0x4000))
        packed = message({1: "/lib/a.so", 2: 2, 3: 0x5000, 4: {1: 0x5100, 2: 16, 3: "draw"},
                          6: {1: 0x4000}})
        for number, table in (128, plain), (132, packed):
            profile = (PerfData().mmap(7, 0x70000, 4096, 0x4000, "/lib/a.so")
                       .mmap(-1, TEXT, 4096, 0, "[kernel.kallsyms]")
                       .sample(1, 7, USER, 0x70104).sample(2, 7, KERNEL, TEXT + 520))
            profile.records.append(record(32769, struct.pack("<I", len(KALLSYMS)) +
                                          KALLSYMS.encode()))
            profile.features[number] = struct.pack("<I", len(table)) + table
            self.assertEqual(self.rows(profile, LEAVES), [("draw", 1), ("schedule", 1)])


class Script(Case):
    def test_the_columns_that_may_be_missing(self):
        text = ("# captured on: today\n"
                "Web Content 2 40/41 [001] 1.000001: 250 cycles:ppp: \n"
                "\t10 draw(int) const+0x1f (/lib/a.so (deleted))\n  a.cc:3\n"
                "\t20 [unknown] ([unknown])\n\n"
                "       app 42 1.000002500: cycles:ppp:  4010 main+0x4 (/bin/app)\n")
        self.assertEqual(self.rows(text, LEAVES), [("draw(int) const", 1), ("main", 1)])
        self.assertEqual(self.rows(text, "SELECT ts, tid, name, cpu, weight FROM perf_sample JOIN "
                                   "thread USING (utid)"),
                         [(1000001000, 41, "Web Content 2", 1, 250),
                          (1000002500, 42, "app", None, 1)])
        self.assertEqual(self.losses(text), {})
        self.assertEqual(self.losses(text[:-9]), {"trace_truncated": 1})
        self.assertEqual(self.losses(text + "app 42 1.1: cycles: \n\t"), {"trace_truncated": 1})

    def test_source_lines_and_inlined_functions(self):
        for inlined in "\t10 bump+0x1\n  a.h:2 (inlined)\n", "\t10 bump+0x1 (inlined)\n  a.h:2\n":
            text = f"app 7 1.0: 5 cycles:\n{inlined}\t10 spin+0x1 (/bin/app)\n  a.c:3\n\n"
            self.assertEqual(self.rows(text, SYMBOLS), [("bump", 2, 1), ("spin", 3, 0)])
            self.assertEqual(self.rows(text, LEAVES), [("spin", 1)])
        flat = "app 7 1.0: 5 cycles: 10 spin+0x1 (/bin/app)\n  a.c:3\n"
        self.assertEqual((self.rows(flat, SYMBOLS), self.losses(flat)), ([("spin", 3, 0)], {}))

    def test_tracepoints_with_stacks(self):
        text = ("mix 9 [000] 2.000: sched:sched_switch: mix:9 [120] S ==> swapper/0:0 [120]\n"
                "\tf1 __schedule+0x1 ([kernel.kallsyms])\n\tf2 pipe_read ([kernel.kallsyms])\n\n"
                "swapper 0 [000] 2.003: sched:sched_waking: comm=mix pid=9 prio=120 target_cpu=0\n"
                "mix 9 [000] 2.004: PERF_RECORD_LOST lost 5\n")
        self.assertEqual(self.rows(text, "SELECT dur, blocked_function FROM thread_state WHERE "
                                   "state = 'S'"), [(3000000, "pipe_read")])
        self.assertEqual(self.losses(text), {"perf_samples_lost": 5})
