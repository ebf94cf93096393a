"""The hooks of -finstrument-functions: a slice for each call, however it ends."""
import re

from support.case import BUILD, ROOT, require
from support.instrumented import PLACES, SLICES, Instrumented, libraries

CALLS = ROOT / "tests/functions/calls.c"
BRANCH = [("branch", 1), ("leaf", 2), ("leaf", 2)]
COUNTS = "SELECT name, count(*) FROM slice GROUP BY name"
REPAIRED = ("SELECT name, count(*) FROM slice WHERE extract_arg(arg_set_id, 'debug.repaired') "
            "GROUP BY name")
UNFINISHED = "SELECT name FROM slice WHERE dur < 0"

THROWING = """namespace shop {
struct Cart {
    template <class T> T add(T item) { if (item) throw item; return item; }
    void fill() { add(1); }
};
}
static void pay() { try { shop::Cart().fill(); } catch (int) {} }
int main() { pay(); }
"""
LOCKING_WRITE = """#include <pthread.h>
#include <unistd.h>
ssize_t __write(int, const void *, size_t);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void leaf(void) {}
ssize_t write(int file, const void *bytes, size_t size)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return __write(file, bytes, size);
}
int main(void)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < 100000; i++)
        leaf();
    return pthread_mutex_unlock(&lock);
}
"""
# The walk that names a function in the library is held up until the child has been forked.
FORK_IN_A_WALK = """#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define UNTRACED __attribute__((no_instrument_function))
void early(void), during(void), late(void);
static sem_t walking, forked;
static _Thread_local int lingers;
typedef int visitor(struct dl_phdr_info *, size_t, void *);
UNTRACED static int linger(struct dl_phdr_info *info, size_t size, void *context)
{
    return sem_post(&walking) + sem_wait(&forked) + 1;
}
UNTRACED int dl_iterate_phdr(visitor *visit, void *context)
{
    int (*walk)(visitor *, void *) = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    if (lingers)
        walk(linger, 0);
    return walk(visit, context);
}
UNTRACED static void *work(void *unused) { lingers = 1; during(); return unused; }
static void own(void) { late(); }
int main(void)
{
    pthread_t thread;
    int status;
    early();
    sem_init(&walking, 0, 0), sem_init(&forked, 0, 0);
    pthread_create(&thread, 0, work, 0);
    sem_wait(&walking);
    if (!fork())
        alarm(60), own(), exit(0);
    sem_post(&forked);
    return pthread_join(thread, 0) || wait(&status) < 0 || status;
}
"""


class Calls(Instrumented):
    def traced(self, *words, **env):
        self.build(CALLS, "-g")
        self.record("./app", *words, **env)
        trace = self.symbolize()
        self.assertEqual(self.rows(trace, UNFINISHED), [])
        return trace

    def test_each_call_is_a_slice_with_its_file_and_line(self):
        lines = CALLS.read_text().splitlines()
        places = [(name, str(CALLS), 1 + next(i for i, line in enumerate(lines)
                                              if re.match(rf"\w.* {name}\(", line)))
                  for name in ("branch", "leaf", "main")]
        for compiler, flags, link in [("cc", ["-O2"], libraries()),
                                      ("cc", ["-no-pie", "-gdwarf-4"], libraries(static=True)),
                                      ("clang", ["-O2", "-fuse-ld=lld"], libraries())]:
            with self.subTest(compiler=compiler, flags=flags):
                self.build(CALLS, "-g", *flags, compiler=compiler, link=link)
                self.record()
                trace = self.symbolize()
                self.assertEqual(self.rows(trace, SLICES), [("main", 0), *BRANCH])
                self.assertEqual(self.rows(trace, PLACES), places)

    def test_a_static_program_links_without_warnings(self):
        self.build(ROOT / "examples/fib.c", "-g", "-static", "-Wl,--fatal-warnings",
                   link=libraries(static=True))
        self.record()
        self.assertEqual(self.rows(self.symbolize(), COUNTS), [("fib", 21891), ("main", 1)])

    def test_a_boards_trace_is_symbolized_here(self):
        for arch, system in ("aarch64", "aarch64-linux-gnu"), ("arm", "arm-linux-gnueabihf"):
            require(f"qemu-{arch}")
            self.build(CALLS, "-g", compiler=f"{system}-gcc", output="board/app",
                       link=libraries(BUILD / arch, static=True))
            self.record(f"qemu-{arch}", "-L", f"/usr/{system}", "board/app")
            (self.folder / "board").rename(self.folder / arch)
            trace = self.symbolize("--symbols", ".")
            self.assertEqual(self.rows(trace, SLICES), [("main", 0), *BRANCH])
            self.assertEqual({file for _, file, _ in self.rows(trace, PLACES)}, {str(CALLS)})

    def test_longjmp_ends_the_calls_that_it_passes_over(self):
        trace = self.traced("longjmp", 1)
        self.assertEqual(self.rows(trace, SLICES),
                         [("main", 0), ("land", 1), ("passed_over", 2), ("jump", 3), *BRANCH])
        self.assertEqual(self.rows(trace, REPAIRED), [("jump", 1), ("passed_over", 1)])

    def test_a_loop_of_longjmps_does_not_pile_up(self):
        trace = self.traced("longjmp", 1000)
        self.assertEqual(self.rows(trace, REPAIRED), [("jump", 1000), ("passed_over", 1000)])
        self.assertEqual(self.rows(trace, "SELECT max(depth) FROM slice"), [(3,)])

    def test_exit_ends_the_open_calls(self):
        self.assertEqual(self.rows(self.traced("exit"), REPAIRED), [("main", 1), ("quit", 1)])

    def test_exceptions_under_both_compilers(self):
        for compiler in "g++", "clang++":
            self.build(self.write("cart.cpp", THROWING), "-g", compiler=compiler)
            self.record()
            trace = self.symbolize()
            self.assertEqual(self.rows(trace, SLICES), [
                ("main", 0), ("pay", 1), ("shop::Cart::fill", 2), ("shop::Cart::add<int>", 3)])
            self.assertEqual(self.rows(trace, UNFINISHED), [])
            self.assertEqual(self.rows(trace, "SELECT extract_arg(arg_set_id, "
                                       "'source.function_name'), extract_arg(arg_set_id, "
                                       "'source.line_number') FROM slice WHERE depth = 3"),
                             [("shop::Cart::add<int>(int)", 3)])

    def test_threads_lose_nothing_to_a_small_ring(self):
        trace = self.traced("threads", LAGMAP_RING_KB="64")
        self.assertEqual(dict(self.rows(trace, COUNTS)), {
            "main": 1, "run_threads": 1, "work": 4, "quit_thread": 4, "branch": 40001,
            "leaf": 80002})
        self.assertEqual(self.losses(trace), {})

    def test_calls_past_the_deepest_slice_are_a_stated_loss(self):
        trace = self.traced("deep")
        self.assertEqual(self.rows(trace, SLICES)[-4:], [("descend", 511), *BRANCH])
        self.assertNotEqual(self.losses(trace), {})

    def test_sections_by_hand_nest_among_the_calls(self):
        self.assertEqual(self.rows(self.traced("marked"), SLICES),
                         [("main", 0), ("marked", 1), ("by hand", 2), ("scope", 3), ("leaf", 4),
                          *BRANCH])

    def test_a_library_that_takes_an_unloaded_ones_address_has_its_own_names(self):
        for name in "one", "two":
            source = f"static void {name}(void) {{}}\nvoid entry(void) {{ {name}(); }}\n"
            self.build(self.write(f"{name}.c", source), "-g", "-shared", "-fPIC",
                       output=f"{name}.so", link=[])
        self.build(CALLS, "-g")
        addresses = self.record("./app", "plugins", "./one.so", "./two.so", "./one.so").stdout
        self.assertEqual(len(set(addresses.split())), 1)
        self.assertEqual(self.rows(self.symbolize(), "SELECT name FROM slice WHERE depth = 3 "
                                   "ORDER BY ts"), [("one",), ("two",), ("one",)])

    def test_a_forked_child_and_a_second_capture_start_afresh(self):
        self.build(CALLS, "-g")
        self.record("./app", "fork", output="%p.pftrace")
        fresh = [(name, depth - 1) for name, depth in BRANCH]
        self.assertCountEqual([self.rows(self.symbolize(trace=path), SLICES)
                               for path in list(self.folder.glob("*.pftrace"))],
                              [[("main", 0)], fresh])
        self.execute("./app", "twice")
        self.assertEqual(self.rows(self.symbolize(trace="first.pftrace"), SLICES), fresh)
        self.assertEqual(self.rows(self.symbolize(trace="second.pftrace"), SLICES), fresh * 2)

    def test_an_instrumented_malloc_does_not_recurse(self):
        source = ("#include <stddef.h>\nvoid *__libc_malloc(size_t);\n"
                  "void *malloc(size_t size) { return __libc_malloc(size); }\n"
                  "int main(void) { return !malloc(1); }\n")
        self.build(self.write("heap.c", source), "-g")
        self.record()
        self.assertEqual(self.rows(self.symbolize(), SLICES), [("main", 0), ("malloc", 1)])

    def test_a_thread_stops_waiting_for_a_writer_that_waits_for_it(self):
        self.build(self.write("write.c", LOCKING_WRITE), "-g")
        self.record(LAGMAP_RING_KB="32")
        trace = self.folder / "raw.pftrace"
        (written,), = self.rows(trace, "SELECT count(*) FROM slice")
        dropped, = self.losses(trace).values()
        self.assertEqual(2 * written + dropped, 2 * 100_001)

    def test_a_child_forked_while_the_loader_is_locked_still_names_its_calls(self):
        source = "void early(void) {}\nvoid during(void) {}\nvoid late(void) {}\n"
        self.build(self.write("lib.c", source), "-g", "-shared", "-fPIC", output="lib.so", link=[])
        self.build(self.write("fork.c", FORK_IN_A_WALK), "-g", "./lib.so")
        self.record()
        child, = self.folder.glob("raw.*.pftrace")
        self.assertEqual(self.rows(self.symbolize(trace=child), SLICES), [("own", 0), ("late", 1)])

    def test_the_depth_filter(self):
        self.assertEqual(self.rows(self.traced("longjmp", 1, LAGMAP_FUNCTION_DEPTH="2"), SLICES),
                         [("main", 0), ("land", 1), ("branch", 1)])

    def test_the_duration_filter_keeps_long_calls_whole(self):
        trace = self.traced("slow", LAGMAP_FUNCTION_MIN_NS="250000000")
        self.assertEqual(self.rows(trace, "SELECT name, dur >= 299e6 FROM slice ORDER BY depth"),
                         [("main", 1), ("slow", 1)])

    def test_the_duration_filter_keeps_the_callers_of_a_section(self):
        trace = self.traced("marked", LAGMAP_FUNCTION_MIN_NS="100000000000")
        self.assertEqual(self.rows(trace, SLICES),
                         [("main", 0), ("marked", 1), ("by hand", 2), ("scope", 3)])

    def test_a_filter_that_is_no_number_is_told_of(self):
        self.build(CALLS, "-g")
        self.assertIn("LAGMAP_FUNCTION_MIN_NS", self.record(LAGMAP_FUNCTION_MIN_NS="5ms").stderr)
        self.assertEqual(self.rows(self.symbolize(), SLICES), [("main", 0), *BRANCH])

    def test_record_gives_names_and_lines_that_outlast_the_program(self):
        self.build(CALLS, "-g")
        self.lagmap("record", "-o", "app.pftrace", "--", "./app")
        (self.folder / "app").unlink()
        self.assertEqual([(name, file) for name, file, _ in
                          self.rows(self.folder / "app.pftrace", PLACES)],
                         [(name, str(CALLS)) for name in ("branch", "leaf", "main")])

    def test_call_counts_equal_uftraces_in_one_run_of_a_real_library(self):
        require("uftrace", "/usr/include/stb/stb_image.h")
        self.build(ROOT / "tests/functions/images.c", "-g", "-DSTBI_NO_SIMD",
                   "-Wl,--wrap=__cyg_profile_func_enter,--wrap=__cyg_profile_func_exit",
                   link=[*libraries(static=True), "-lm"])
        self.record("uftrace", "record", "--no-libcall", "--no-event", "./app")
        report = self.execute("uftrace", "report", "-f", "call", "--no-pager").stdout
        theirs = {name: int(calls) for calls, name in re.findall(r"(\d+) +(\w+)$", report, re.M)}
        self.assertGreater(len(theirs), 100)
        self.assertEqual(dict(self.rows(self.symbolize(), COUNTS)), theirs)
