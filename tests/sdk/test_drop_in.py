"""trace.h, atrace.h and trace.c, copied into a project, with a plain file for the marker."""
import re
import shutil

from support.case import BUILD, ROOT, require
from support.sdk import SdkCase

CALLS = r"""
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include "trace.h"
int main(void)
{
    static char name[5001];
    for (int i = 0; i < 5000; i += 2)
        memcpy(name + i, "\xc3\xa9", 2);
    errno = EDOM;
    atrace_begin_body("a|b\nc");
    atrace_end_body();
    atrace_async_begin_body("a|b", INT32_MIN);
    atrace_async_end_body("", 7);
    atrace_int_body(0, -1);
    atrace_begin_body(0);
    atrace_int64_body(name, INT64_MIN);
    atrace_begin_body(name);
    assert(errno == EDOM);
    if (fork() == 0)
        atrace_begin_body("child");
    wait(0);
    return 0;
}
"""
SCOPES = r"""
#include "atrace.h"
#if defined(PASTE) || defined(__BEGIN_DECLS) && !defined(__GLIBC__) || ATRACE_TAG != WANTED_TAG
#error
#endif
static int leave_early(int how)
{
    ATRACE_CALL(); ATRACE_NAME("same line");
    for (;;) {
        ATRACE_NAME("loop");
        if (how == 0)
            break;
        if (how == 1)
            goto out;
#ifdef __cplusplus
        if (how == 3)
            throw how;
#endif
        return 1;
    }
out:
    return 0;
}
int main(void)
{
    atrace_begin(ATRACE_TAG, "main");
    for (int how = 0; how < 3; how++)
        leave_early(how);
#ifdef __cplusplus
    try { leave_early(3); } catch (int) {}
#endif
    atrace_end(ATRACE_TAG);
    return 0;
}
"""
THREADS = """
#include <pthread.h>
#include "atrace.h"
static void *work(void *unused)
{
    for (int i = 0; i < 100; i++) {
        ATRACE_CALL();
    }
    return unused;
}
int main(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], 0);
    return 0;
}
"""


class DropIn(SdkCase):
    def setUp(self):
        super().setUp()
        for path in ("sdk/trace.c", "include/lagmap/trace.h", "include/lagmap/atrace.h"):
            shutil.copy(ROOT / path, self.folder)

    def markers(self, *command):
        """What each write held. Nothing stands between them in the file."""
        self.write("marker", "")
        self.assertEqual(self.execute(*command, LAGMAP_MARKER="marker").stdout, "")
        return re.split(r"(?=[BESFC]\|\d)", (self.folder / "marker").read_text())[1:]

    def sections(self, *command):
        return [re.sub(r"^B\|\d+\||\|\d+$", "", marker) for marker in self.markers(*command)]

    def test_the_six_calls(self):
        for library in (["-DTRACE_ON", "trace.c"], [BUILD / "liblagmap.a"]):
            app = self.compile("app.c", CALLS, "-std=c11", *library)
            *short, counter, section, child = self.markers(app)
            pid = short[1][2:]
            self.assertEqual(short, [f"B|{pid}|a|b c", f"E|{pid}", f"S|{pid}|a_b|-2147483648",
                                     f"F|{pid}|(null)|7", f"C|{pid}|(null)|-1", f"B|{pid}|(null)"])
            self.assertRegex(counter, rf"^C\|{pid}\|é+\|-9223372036854775808$")
            self.assertRegex(section, rf"^B\|{pid}\|é+$")
            self.assertLessEqual({len(counter.encode()), len(section.encode())}, {1022, 1023})
            self.assertRegex(child, rf"^B\|(?!{pid}\|)\d+\|child$")

    def test_a_marker_that_cannot_be_opened_is_one_line(self):
        app = self.compile("app.c", CALLS, "-DTRACE_ON", "trace.c")
        done = self.execute(app, LAGMAP_MARKER="absent", complains=True)
        self.assertRegex(done.stderr, r"\Alagmap: absent: cannot open: No such file.*\n\Z")
        self.assertEqual((done.stdout, (self.folder / "absent").exists()), ("", False))
        self.execute(app, LAGMAP_MARKER="/dev/full")

    def test_without_trace_on_the_functions_are_empty(self):
        self.execute("gcc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-c", "trace.c")
        symbols = self.execute("nm", "--extern-only", "trace.o").stdout
        self.assertRegex(symbols, r"\A(\w+ T atrace_\w+_body\n){6}\Z")

    def test_scopes_close_however_they_are_left(self):
        once = ["leave_early", "same line", "loop", "E", "E", "E"]
        for compiler, standard, calls in (("gcc", "c11", 3), ("clang", "c99", 3),
                                          ("g++", "c++98", 4), ("clang++", "c++17", 4)):
            require(compiler)
            language = ["-x", "c++"] if "++" in compiler else []
            self.execute(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Werror", *language,
                         "-DWANTED_TAG=1", "-DTRACE_ON", self.write("app.c", SCOPES), "trace.c")
            self.assertEqual(self.sections("./a.out"), ["main", *once * calls, "E"], compiler)

    def test_a_scoped_trace_cannot_be_copied(self):
        require("g++")
        source = '#include "atrace.h"\nvoid f() { ScopedTrace a(1, "a"); ScopedTrace b(a); }'
        done = self.execute("g++", "-fsyntax-only", self.write("copy.cpp", source), status=1,
                            complains=True)
        self.assertIn("private", done.stderr)

    def test_disabled_macros_need_no_library(self):
        self.execute(self.compile("app.c", SCOPES, "-DLAGMAP_DISABLE", "-DATRACE_TAG=8",
                                  "-DWANTED_TAG=8"))
        for files in ([], ["-DTRACE_ON", "trace.c"]):
            app = self.compile("app.c", CALLS, "-DLAGMAP_DISABLE", *files)
            self.assertEqual(self.markers(app), [])

    def test_threads_race_to_open_the_marker(self):
        app = self.compile("app.c", THREADS, "-fsanitize=thread", "-DTRACE_ON", "trace.c")
        self.assertEqual(sorted(self.sections("setarch", "-R", app)), ["E"] * 800 + ["work"] * 800)
