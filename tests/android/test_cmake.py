"""The manual's CMake lines and example, built as an app's would be, though not by the NDK."""
import re
import shutil
from pathlib import Path

from support.case import ROOT, require
from support.instrumented import SLICES, Instrumented

MAIN = """#include <lagmap/atrace.h>
void trace(const char *path, void (*scenario)(void));
static void scenario(void) { ATRACE_NAME("by hand"); }
int main(void) { trace("framework.txt", scenario); return 0; }
"""
PROPERTIES = """#include <stdio.h>
#define PROP_VALUE_MAX 92
#define __system_property_get(name, value) sprintf(value, "34")
"""
# Add a name only if bionic's libc.map.txt or libdl.map.txt has it at API 21, and an app may make
# its system call: the seccomp filter kills for some, and SELinux refuses others, such as link.
BIONIC = set("""
__cxa_atexit __stack_chk_fail abort accept4 at_quick_exit atexit bind calloc clock_gettime close
dl_iterate_phdr dladdr dlerror dlsym exit fchmod fclose fcntl flock fopen fprintf free fstat
ftruncate getauxval getcwd getegid getenv geteuid getgid getline getpid getsockopt getuid listen
lseek madvise malloc memchr memcmp memcpy memmem memmove memset mmap mprotect mremap munmap
nanosleep open poll posix_memalign prctl pthread_cond_destroy pthread_cond_init pthread_cond_signal
pthread_cond_timedwait pthread_condattr_destroy pthread_condattr_init pthread_condattr_setclock
pthread_create pthread_detach pthread_getspecific pthread_join pthread_key_create
pthread_key_delete pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_unlock
pthread_once pthread_self pthread_setname_np pthread_setschedparam pthread_setspecific
pthread_sigmask raise read realpath recvmsg rename send setenv setsockopt shutdown sigaction
sigaltstack sigdelset sigfillset snprintf socket stat strchr strcmp strerror strlen strncmp strnlen
strrchr strspn strstr strtod strtol strtoul strtoull syscall sysconf unlink vsnprintf write
""".split())
# What glibc's headers, or a compiler for it, make of calls that bionic has in another form.
GLIBC = {"__cxa_at_quick_exit", "__errno_location", "__getdelim", "__register_atfork",
         "__tls_get_addr", "bcmp", "stderr"}
# Called only where glibc's own macros are defined.
GLIBC |= {"_dl_find_object", "backtrace"}
SYSTEM_CALLS = {"futex", "gettid", "rt_tgsigqueueinfo"}


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/android.md").read_text(), re.S)[1]


class App(Instrumented):
    def test_system_calls_by_number_are_ones_that_an_app_may_make(self):
        self.assertEqual({name for source in ROOT.glob("sdk/**/*.c") for name in
                          re.findall(r"\b(?:SYS|__NR)_(\w+)", source.read_text())}, SYSTEM_CALLS)

    def test_an_app_that_adds_the_folder(self):
        require("cmake", "clang", "javac")
        jni = Path(shutil.which("javac")).resolve().parents[1] / "include"
        self.write("ndk/sys/system_properties.h", PROPERTIES)
        self.write("main.c", MAIN)
        self.write("trace.c", example("c"))
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(app C)\n"
                   "set(ANDROID ON)\nadd_compile_options(-finstrument-functions)\n"
                   "add_executable(app main.c trace.c)\n" + example("cmake"))
        self.execute("cmake", "-B", "out", f"-DLAGMAP_CHECKOUT={ROOT}", "-DCMAKE_C_COMPILER=clang",
                     f"-DCMAKE_C_FLAGS=-g -Wall -Werror -D__ANDROID__ -I{self.folder}/ndk -I{jni} "
                     f"-I{jni}/linux")
        self.execute("cmake", "--build", "out")

        exports = self.execute("nm", "-D", "--defined-only", "out/lagmap/liblagmap.so").stdout
        self.assertNotRegex(exports, r" (atrace|lm)_")
        imports = self.execute("nm", "-D", "-u", *self.folder.glob("out/lagmap/*.so")).stdout
        from_libc = set(re.findall(r"U (\w+)@GLIBC", imports))
        self.assertIn("rename", from_libc)
        self.assertEqual(from_libc - BIONIC - GLIBC, set())
        self.assertIn("Java_lagmap_Trace_",
                      self.execute("nm", "-D", "out/lagmap/liblagmap_jni.so").stdout)
        self.assertRegex(self.record("out/app").stderr, "^failed at symbols: .* SDK 34")
        self.assertEqual(self.rows(self.symbolize(), SLICES),
                         [("main", 0), ("trace", 1), ("scenario", 2), ("by hand", 3)])
