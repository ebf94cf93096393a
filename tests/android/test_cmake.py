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


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/android.md").read_text(), re.S)[1]


class App(Instrumented):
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
        self.assertIn("Java_lagmap_Trace_",
                      self.execute("nm", "-D", "out/lagmap/liblagmap_jni.so").stdout)
        self.assertRegex(self.record("out/app").stderr, "^failed at symbols: .* SDK 34")
        self.assertEqual(self.rows(self.symbolize(), SLICES),
                         [("main", 0), ("trace", 1), ("scenario", 2), ("by hand", 3)])
