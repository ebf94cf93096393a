"""However a process ends, its events are in its file, and its exit status is its own."""
import re
import signal

from support.case import BUILD, ROOT
from support.sdk import SdkCase

BEFORE, AFTER = ["before"] * 3, ["after"] * 3

# Every call of malloc after the first crash would wait for good.
STUCK_MALLOC = """#include <lagmap/lagmap.h>
#include <stdlib.h>
#include <unistd.h>
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);
static volatile int is_stuck;
static void enter(void) { while (is_stuck) pause(); }
void *malloc(size_t size) { enter(); return __libc_malloc(size); }
void *calloc(size_t count, size_t size) { enter(); return __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { enter(); return __libc_realloc(old, size); }
void free(void *old) { enter(); __libc_free(old); }
int main(void)
{
    is_stuck = 1;
    for (int i = 0; i < 20000; i++) {
        LAGMAP_SCOPE("a", "before", LAGMAP_INT("i", i));
        LAGMAP_COUNTER("a", "level", i / 7.0);
    }
    abort();
}
"""
# Its main thread is done while the fatal signal is being handled.
RACE = """#include <lagmap/lagmap.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
static void *crash(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        LAGMAP_SCOPE("a", "before");
    }
    raise(SIGSEGV);
    return unused;
}
static void *read_all(void *fifo)
{
    while (getc(fifo) != EOF)
        continue;
    return 0;
}
int main(void)
{
    pthread_t thread;
    FILE *fifo = fopen("fifo", "r+");
    lagmap_start(&(struct lagmap_config){ .size = sizeof(struct lagmap_config), .path = "fifo",
                                          .mode = LAGMAP_MODE_FLIGHT });
    pthread_create(&thread, 0, crash, 0);
    getc(fifo);
    return pthread_create(&thread, 0, read_all, fifo);
}
"""
PLUGIN = """#include <lagmap/lagmap.h>
__attribute__((constructor)) static void work(void) { LAGMAP_SCOPE("a", "before"); }
"""
HOST = """#include <dlfcn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
static int descend(int depth) { return depth ? descend(depth + 1) + 1 : 0; }
int main(int count, char **words)
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){ 1 << 20, 1 << 20 });
    dlopen("./plugin.so", RTLD_NOW);
    if (*words[1] == 'a')
        abort();
    _exit(*words[1] == 'o' ? descend(count) : 7);
}
"""

# The plug-in comes before the program's constructors, and its threads still record at exit.
EARLY_LOADER = """#include <dlfcn.h>
#include <pthread.h>
void start(void);
static void *(*work)(void *);
__attribute__((constructor)) static void load(void)
{
    *(void **)&work = dlsym(dlopen("./plugin.so", RTLD_NOW), "work");
}
void start(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); }
"""
OPEN_PLUGIN = """#include <lagmap/lagmap.h>
#include <unistd.h>
void *work(void *unused);
void *work(void *unused) { LAGMAP_SCOPE("a", "open"); close(0); pause(); return unused; }
"""
EARLY_HOST = """#include <fcntl.h>
#include <unistd.h>
void start(void);
int main(void)
{
    dup2(1, 0);
    for (start(); fcntl(0, F_GETFD) >= 0;)
        usleep(1000);
}
"""
# It keeps what it found while the plug-in was loaded, and uses that afterwards.
KEEPING_HOST = """#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>
static void (*found)(int), (*volatile leave)(int);
static void chain(int number) { if (found != SIG_DFL) found(number); }
int main(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    __typeof__(signal) *unseen;
    *(void **)&unseen = dlsym(dlopen(0, RTLD_NOW), "signal");
    found = unseen(SIGHUP, chain);
    leave = _exit;
    dlclose(plugin);
    raise(SIGHUP);
    leave(7);
}
"""
OWN_NAMES = """#include <signal.h>
int daemon = 7;
void (*signal(int number, void (*handler)(int)))(int);
int set_action(int number, void (*handler)(int));
void (*signal(int number, void (*handler)(int)))(int) { set_action(number, handler); return 0; }
"""
USER_OF_NAMES = """#include <lagmap/lagmap.h>
#include <signal.h>
extern int daemon;
int set_action(int number, void (*handler)(int));
int set_action(int number, void (*handler)(int))
{
    return sigaction(number, &(struct sigaction){ .sa_handler = handler }, 0);
}
int main(void)
{
    LAGMAP_SCOPE("a", "before");
    signal(SIGTERM, SIG_IGN);
    raise(SIGTERM);
    return daemon;
}
"""
REPORTER = """#include <execinfo.h>
#include <lagmap/lagmap.h>
#include <signal.h>
#include <stdlib.h>
static void report(int number)
{
    void *frames[32];
    backtrace_symbols_fd(frames, backtrace(frames, 32), 1);
    _Exit(number);
}
int main(void) { LAGMAP_SCOPE("a", "before"); signal(SIGABRT, report); abort(); }
"""
CANCELLED = """#include <lagmap/lagmap.h>
#include <pthread.h>
#include <unistd.h>
int main(void)
{
    LAGMAP_SCOPE("a", "before");
    pthread_cancel(pthread_self());
    _exit(7);
}
"""


class Endings(SdkCase):
    def end(self, *words, variant="", **keywords):
        """The slices of each file, which must state no loss. In its name, a pid is P."""
        self.play("endings", *words, variant=variant, **keywords)
        return self.take_files()

    def take_files(self):
        found = []
        for path in self.folder.glob("a.*"):
            self.assertEqual(self.faults(path), {})
            found.append((re.sub(r"\d\d+", "P", path.stem), self.names(path)))
            path.unlink()
        return sorted(found)

    def in_each_mode(self, expected, *words, name="a.pftrace", **keywords):
        for flight in "01":
            with self.subTest(words=words, flight=flight):
                self.assertEqual(self.end(*words, LAGMAP_OUTPUT=name, LAGMAP_FLIGHT=flight,
                                          **keywords), expected)

    def test_exits_that_run_no_destructor(self):
        for call in ("_exit", "_Exit", "quick_exit"):
            self.in_each_mode([("a", BEFORE)], "exits", call, status=7)
        self.in_each_mode([("a", BEFORE)], "exits", "_exit", status=7, variant="checked")
        self.in_each_mode([("a", BEFORE), ("a.P", AFTER)], "exits", "daemon")

    def test_every_kind_of_exec(self):
        both = [("a", BEFORE), ("a.1", AFTER)]
        for call in ("execl", "execlp", "execle", "execv", "execvp", "execvpe", "fexecve",
                     "execve"):
            self.in_each_mode(both, "execs", call)
        self.in_each_mode(both, "execs", "execl", name="a.txt", variant="checked")

    def test_a_launcher_that_recorded_nothing_leaves_the_name_free(self):
        self.in_each_mode([("a", AFTER)], "execs", "execv", "silently")

    def test_a_later_run_replaces_the_file(self):
        self.play("endings", "returns", "before", variant="", LAGMAP_OUTPUT="a.pftrace")
        self.in_each_mode([("a", AFTER)], "returns", "after")

    def test_an_exec_that_fails_repeats_and_loses_nothing(self):
        for name, variant in (("a.pftrace", "checked"), ("a.txt", ""), ("a.pftrace", "tsan")):
            self.in_each_mode([("a", BEFORE + AFTER)], "fails-to-exec", name=name, variant=variant)
        self.play("endings", "fails-to-exec", "killed", LAGMAP_OUTPUT="a.pftrace",
                  status=-signal.SIGKILL)
        self.assertEqual(self.faults("a.pftrace"), {"traced_flushes_failed": 1})

    def test_programs_of_one_run_replace_no_file_of_it(self):
        self.in_each_mode([("a", BEFORE), ("a.1", AFTER), ("a.2", AFTER), ("a.3", AFTER)],
                          "runs-programs")

    def test_forked_children_save_only_their_own(self):
        self.in_each_mode([("a", ["parent"] * 3)] + [("a.P", ["child"] * 3)] * 2, "children-end")

    def test_fatal_signals(self):
        for name in ("HUP", "INT", "QUIT", "TERM", "ABRT", "SEGV", "BUS", "ILL", "FPE"):
            number = signal.Signals["SIG" + name]
            # A shell starts its background jobs with these ignored.
            if signal.getsignal(number) != signal.SIG_IGN or name not in ("HUP", "INT", "QUIT"):
                self.in_each_mode([("a", BEFORE)], "raises", number.value, status=-number)
        self.in_each_mode([("a", BEFORE)], "suspends", name="a.txt", status=-signal.SIGTERM,
                          variant="checked")

    def test_an_overflowed_stack(self):
        self.in_each_mode([("a", BEFORE)], "overflows", status=-signal.SIGSEGV)
        self.in_each_mode([("a", BEFORE)], "overflows", "thread", status=-signal.SIGSEGV)

    def test_a_signal_to_a_thread_that_is_dumping(self):
        for _ in range(5):
            self.assertEqual(self.end("is-killed-while-dumping", status=-signal.SIGUSR1,
                                      LAGMAP_OUTPUT="a.pftrace", LAGMAP_FLIGHT="1"),
                             [("a", BEFORE)])
            (self.folder / "dump.txt").unlink()

    def test_the_programs_handlers_run_and_decide(self):
        for how, status, calls, names in (("returns", 0, 2, BEFORE + AFTER),
                                          ("ignores", 0, 0, BEFORE + AFTER),
                                          ("once", -signal.SIGTERM, 1, BEFORE + AFTER),
                                          ("dies", -signal.SIGTERM, 1, BEFORE),
                                          ("leaves", 9, 1, BEFORE),
                                          ("fault-once", -signal.SIGSEGV, 1, BEFORE),
                                          ("fault-dies", -signal.SIGSEGV, 1, BEFORE),
                                          ("abort", -signal.SIGABRT, 1, BEFORE)):
            for when in ("early", "late"):
                with self.subTest(how=how, when=when):
                    done = self.play("endings", "handles", how, when, variant="", status=status)
                    self.assertEqual((done.stdout, self.take_files()),
                                     ("handled\n" * calls, [("a", names)]))

    def test_signals_are_caught_only_while_there_is_a_file_to_save(self):
        without, during, after = self.play("endings", "lists-handlers", variant="").stdout.split()
        self.assertEqual((without, int(during, 16) >> signal.SIGTERM - 1 & 1, after), ("0", 1, "0"))

    def test_a_dump_needs_no_hard_link_and_keeps_the_files_mode_and_links(self):
        (self.folder / self.write("real.txt", "old")).chmod(0o600)
        (self.folder / "link.txt").symlink_to("real.txt")
        self.play("endings", "dumps-without-links", "link.txt", variant="")
        self.assertEqual((sorted(path.name for path in self.folder.iterdir()),
                          (self.folder / "real.txt").stat().st_mode & 0o777,
                          self.names("real.txt")), (["link.txt", "real.txt"], 0o600, BEFORE))

    def test_a_crash_inside_malloc(self):
        program = self.compile("app.c", STUCK_MALLOC, BUILD / "liblagmap.a")
        for name, flight in (("a.pftrace", "1"), ("a.txt", "1"), ("a.pftrace", "0")):
            self.execute(program, status=-signal.SIGABRT, LAGMAP_OUTPUT=name, LAGMAP_FLIGHT=flight)
            self.assertEqual(self.query(name, "SELECT count(*) FROM slice"), [(20000,)])

    def test_an_exit_does_not_overtake_a_crash(self):
        self.execute("mkfifo", "fifo")
        self.execute(self.compile("app.c", RACE, BUILD / "liblagmap.a"), status=-signal.SIGSEGV)

    def test_other_ways_of_linking(self):
        shared = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-llagmap"]
        for flags in (shared + ["-no-pie", "-fno-pic", "-Wl,-z,lazy"], shared + ["-Wl,-z,now"],
                      [BUILD / "liblagmap.a", "-static"]):
            self.execute("gcc", "-D_GNU_SOURCE", f"-I{ROOT}/include", f"-I{ROOT}/src",
                         ROOT / "tests/sdk/endings.c", *flags, "-o", "app")
            flight = {"LAGMAP_OUTPUT": "a.pftrace", "LAGMAP_FLIGHT": "1"}
            self.execute("./app", "raises", 15, status=-signal.SIGTERM, **flight)
            self.assertEqual(self.take_files(), [("a", BEFORE)])
            if "-static" not in flags:
                self.execute("./app", "execs", "execl", **flight)
                self.assertEqual(self.take_files(), [("a", BEFORE), ("a.1", AFTER)])

    def test_a_plug_in_saves_at_its_hosts_end(self):
        host = self.compile("host.c", HOST)
        shared = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-llagmap"]
        for library, ending, status in ((shared, "overflow", -signal.SIGSEGV), (shared, "_exit", 7),
                                        ([BUILD / "liblagmap.a"], "abort", -signal.SIGABRT),
                                        ([BUILD / "liblagmap.a"], "_exit", 7)):
            self.compile("plugin.c", PLUGIN, "-shared", "-fPIC", *library, output="plugin.so")
            self.execute(host, ending, status=status, LAGMAP_OUTPUT="a.txt", LAGMAP_FLIGHT="1")
            self.assertEqual(self.take_files(), [("a", ["before"])])

    def test_a_plug_in_that_a_constructor_loaded_tells_exit_from_unloading(self):
        self.compile("plugin.c", OPEN_PLUGIN, "-shared", "-fPIC", BUILD / "liblagmap.a",
                     output="plugin.so")
        self.compile("early.c", EARLY_LOADER, "-shared", "-fPIC", output="early.so")
        self.execute(self.compile("host.c", EARLY_HOST, "./early.so"), LAGMAP_OUTPUT="a.pftrace")
        self.assertEqual(self.query("a.pftrace", "SELECT name, dur >= 0 FROM slice"), [("open", 1)])

    def test_nothing_leads_into_a_plug_in_that_is_unloaded(self):
        self.compile("plugin.c", PLUGIN, "-shared", "-fPIC", BUILD / "liblagmap.a",
                     output="plugin.so")
        self.execute(self.compile("host.c", KEEPING_HOST), status=7, LAGMAP_OUTPUT="a.txt")

    def test_a_program_with_its_own_signal_and_daemon(self):
        self.compile("own.c", OWN_NAMES, "-shared", "-fPIC", "-std=c11", "-U_GNU_SOURCE",
                     "-D_POSIX_C_SOURCE=1", output="own.so")
        program = self.compile("app.c", USER_OF_NAMES, "-fPIC", "-std=c11", "-U_GNU_SOURCE",
                               "-D_POSIX_C_SOURCE=1", "-Wl,--no-relax", "./own.so",
                               BUILD / "liblagmap.a")
        self.execute("timeout", "-sKILL", 20, program, status=7, LAGMAP_OUTPUT="a.txt")

    def test_a_crash_handler_sees_the_whole_stack(self):
        program = self.compile("app.c", REPORTER, "-rdynamic", BUILD / "liblagmap.a")
        self.assertIn("(abort+", self.execute(program, status=6, LAGMAP_OUTPUT="a.txt").stdout)

    def test_a_pending_cancellation_does_not_stop_an_exit(self):
        self.execute(self.compile("app.c", CANCELLED, BUILD / "liblagmap.a"), status=7,
                     LAGMAP_OUTPUT="a.txt", LAGMAP_FLIGHT="1")
        self.assertEqual(self.take_files(), [("a", ["before"])])

    def test_exit_ends_the_open_slices_of_every_thread(self):
        for name in ("a.pftrace", "a.txt"):
            for flight in "01":
                self.play("endings", "exits-inside", variant="", LAGMAP_OUTPUT=name,
                          LAGMAP_FLIGHT=flight)
                self.assertEqual(self.query(name, "SELECT name, dur >= 1e6 FROM slice ORDER BY 1"),
                                 [("inner", 1), ("outer", 1), ("worker", 1)])
