"""Threads and plug-ins come and go, and the process does not grow."""
from support.case import BUILD, ROOT, require
from support.sdk import SdkCase

MEASURE = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <lagmap/lagmap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
/* Prints the megabytes of address space, and the lowest free descriptor. */
static void measure(void)
{
    long pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (fscanf(statm, "%ld", &pages) == 1)
        printf("%ld %d\\n", pages * getpagesize() >> 20, fileno(statm));
    fclose(statm);
}
"""
CHURN = MEASURE + """
static pthread_key_t key;
/* The slice ends in the second round of destructors. */
static void leave(void *round)
{
    if (round == &key)
        pthread_setspecific(key, "again");
    else
        LAGMAP_END("a");
}
static void *serve(void *unused)
{
    LAGMAP_BEGIN_STATIC("a", "request");
    pthread_setspecific(key, &key);
    return unused;
}
int main(void)
{
    pthread_key_create(&key, leave);
    for (int i = 1; i <= 300; i++) {
        pthread_t thread;
        if (pthread_create(&thread, 0, serve, 0) || pthread_join(thread, 0))
            return 1;
        if (i == 1 || i == 300)
            measure();
    }
    return 0;
}
"""
# As Android's toolchain has it: a thread's variables go in the second round of key destructors.
EMULATED_TLS = """#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
struct variable { size_t size, alignment, offset; const void *first; };
struct block { int rounds; char is_set[4096]; _Alignas(16) char bytes[4096]; };
static pthread_key_t key;
static size_t used;
static void drop(void *block)
{
    if (((struct block *)block)->rounds++)
        munmap(block, sizeof(struct block));
    else
        pthread_setspecific(key, block);
}
static void create(void) { pthread_key_create(&key, drop); }
void *__emutls_get_address(struct variable *variable)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create);
    struct block *block = pthread_getspecific(key);
    if (!block)
        pthread_setspecific(key, block = mmap(0, sizeof(*block), PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!variable->offset)
        variable->offset = __atomic_add_fetch(&used, 512, __ATOMIC_SEQ_CST);
    if (!block->is_set[variable->offset] && variable->first)
        memcpy(block->bytes + variable->offset, variable->first, variable->size);
    block->is_set[variable->offset] = 1;
    return block->bytes + variable->offset;
}
"""
PLUGIN = """#include <lagmap/atrace.h>
#include <lagmap/lagmap.h>
void work(void);
void work(void) { ATRACE_NAME("work"); }
"""
# A thread that the plug-in recorded on outlives each unloading, and so does the host's handler.
HOST = MEASURE + """#include <signal.h>
static pthread_barrier_t step;
static void (*work)(void);
static void *help(void *unused)
{
    work();
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}
int main(void)
{
    pthread_barrier_init(&step, 0, 2);
    for (int i = 1; i <= 20; i++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        *(void **)&work = dlsym(plugin, "work");
        work();
        pthread_t thread;
        pthread_create(&thread, 0, help, 0);
        pthread_barrier_wait(&step);
        signal(SIGTERM, signal(SIGTERM, SIG_IGN));
        dlclose(plugin);
        pthread_barrier_wait(&step);
        pthread_join(thread, 0);
        if (i == 2 || i == 20)
            measure();
    }
    fflush(stdout);
    signal(SIGINT, SIG_IGN);
    return raise(SIGTERM);
}
"""
# At exit the plug-in's destructor runs too, but its threads are still recording.
BUSY_HOST = MEASURE + """static void (*work)(void);
static void *help(void *unused) { while (work) work(); return unused; }
int main(void)
{
    *(void **)&work = dlsym(dlopen("./plugin.so", RTLD_NOW), "work");
    pthread_t thread;
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, 0, help, 0);
    usleep(20000);
    measure();
}
"""
FINISHED = "SELECT count(*) FROM slice WHERE dur >= 0"


class Leaks(SdkCase):
    def assert_level(self, done, megabytes):
        size, descriptor, last_size, last_descriptor = map(int, done.stdout.split())
        self.assertLess(last_size - size, megabytes)
        self.assertEqual(last_descriptor, descriptor)

    def churn(self, program):
        for flight in "01":
            self.assert_level(self.execute(program, LAGMAP_OUTPUT="a.pftrace", LAGMAP_FLIGHT=flight,
                                           MALLOC_ARENA_MAX="1"), 8)
            self.assertEqual((self.query("a.pftrace", FINISHED), self.faults("a.pftrace")),
                             ([(300,)], {}))

    def test_an_ended_thread_keeps_only_what_it_wrote(self):
        self.churn(self.compile("app.c", CHURN, BUILD / "liblagmap.a"))

    def test_threads_end_under_emulated_tls(self):
        require("clang")
        borrowed = [ROOT / line
                    for line in (ROOT / "sdk/borrowed.txt").read_text().splitlines()[1:]]
        self.execute("clang", "-femulated-tls", "-D_GNU_SOURCE=", "-DTRACE_ON", "-DLAGMAP_LIBRARY",
                     *(f"-I{ROOT}/{folder}" for folder in ("src", "sdk", "include",
                                                           "include/lagmap")),
                     self.write("app.c", CHURN), self.write("tls.c", EMULATED_TLS), *borrowed,
                     *ROOT.glob("sdk/*.c"))
        self.churn("./a.out")

    def plug_in(self):
        self.compile("plugin.c", PLUGIN, "-shared", "-fPIC", BUILD / "liblagmap.a",
                     output="plugin.so")

    def test_a_reloaded_plug_in_leaves_only_its_traces(self):
        self.plug_in()
        host = self.compile("host.c", HOST)
        for settings in ({"LAGMAP_MARKER": "/dev/null"}, {"LAGMAP_OUTPUT": "a.pftrace"},
                         {"LAGMAP_OUTPUT": "b.pftrace", "LAGMAP_FLIGHT": "1"}):
            self.assert_level(self.execute(host, status=-15, MALLOC_ARENA_MAX="1", **settings), 2)
        for pattern in ("a.*", "b.*"):
            joined = b"".join(path.read_bytes() for path in self.folder.glob(pattern))
            self.assertEqual(self.names(self.write("joined", joined)), ["work"] * 40)

    def test_a_host_may_exit_while_its_plug_in_records(self):
        self.plug_in()
        host = self.compile("host.c", BUSY_HOST)
        for _ in range(5):
            self.execute(host, LAGMAP_OUTPUT="/dev/null", LAGMAP_FLIGHT="1", LAGMAP_RING_KB="32",
                         LAGMAP_MARKER="/dev/null")
