"""liblagmap as it is installed, and the programs in its manual."""
import re

from support.c_api import exports, macros, variables
from support.case import BUILD, ROOT, require
from support.sdk import STRICT, SdkCase

MANUAL = (ROOT / "docs/instrument.md").read_text()
MACROS = """
#include <lagmap/lagmap.h>
static int evaluated;
int main(int count, char **words)
{
    struct lagmap_config config = { sizeof(config), "a.pftrace", LAGMAP_MODE_STREAM, 0, 0, 0 };
    const char *name = words[0];
    if (lagmap_start(&config))
        return *lagmap_error();
    {
        LAGMAP_SCOPE("a", name); LAGMAP_SCOPE_STATIC("a", "static", LAGMAP_UINT("u", count));
        LAGMAP_BEGIN("a", "copied", LAGMAP_STRING("s", name), LAGMAP_BOOL("b", words));
        LAGMAP_BEGIN_STATIC("a", "literal");
        if (count)
            LAGMAP_INSTANT("a", "instant", LAGMAP_INT("i", ++evaluated));
        else
            LAGMAP_INSTANT("a", "other");
        LAGMAP_END("a");
        LAGMAP_END("a");
        LAGMAP_COUNTER("a", "counter", count, LAGMAP_DOUBLE("d", count));
    }
    lagmap_dump(0);
    lagmap_stop();
    return evaluated;
}
"""


def example(language):
    return re.search(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)[1]


class Package(SdkCase):
    def install(self):
        """The tree is moved afterwards, as a sysroot would be."""
        self.execute("make", "-s", "-C", ROOT, "install-sdk", f"BUILD={BUILD}",
                     f"DESTDIR={self.folder}/stage", "PREFIX=/opt/lagmap")
        return (self.folder / "stage/opt/lagmap").rename(self.folder / "moved")

    def assert_records(self, program, has_functions=False, **env):
        self.execute(program, LAGMAP_OUTPUT="a.pftrace", **env)
        names = self.names("a.pftrace")
        self.assertEqual(("decode" in names, "+0x" in names[0]), (True, has_functions))
        (self.folder / "a.pftrace").unlink()

    def test_pkg_config(self):
        prefix = self.install()
        for package in ("lagmap", "lagmap-functions"):
            flags = self.execute("pkg-config", "--cflags", "--libs", package,
                                 PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").stdout.split()
            self.execute("gcc", *STRICT, self.write("app.c", example("c")), *flags)
            self.assert_records("./a.out", package != "lagmap", LD_LIBRARY_PATH=f"{prefix}/lib")
        self.assertEqual({path.name for path in (prefix / "share/lagmap/drop-in").iterdir()},
                         {"trace.c", "trace.h", "atrace.h"})

    def test_cmake(self):
        require("cmake")
        self.write("app.c", example("c"))
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(app C)\n"
                   "add_executable(app app.c)\n" + example("cmake") +
                   "add_executable(alone app.c)\ntarget_link_libraries(alone lagmap::static)\n"
                   "add_executable(whole app.c)\ntarget_link_libraries(whole lagmap::functions)\n")
        self.execute("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.install()}")
        self.execute("cmake", "--build", "out")
        self.assert_records("out/app")
        self.assert_records("out/alone")
        self.assert_records("out/whole", has_functions=True)

    def test_every_program_in_the_manual_builds_and_runs(self):
        programs = re.findall(r"^```c\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
        self.assertGreater(len(programs), 1)
        for program in programs[1:]:
            self.execute(self.compile("app.c", program, "-std=c11", BUILD / "liblagmap.a"))
        self.assertIn("slow frame", self.names("slow-frame.pftrace"))

    def test_the_macros_are_standard_c_and_cpp_and_can_be_compiled_out(self):
        for compiler, standard, name in (("gcc", "c11", "a.c"), ("clang", "c11", "a.c"),
                                         ("g++", "c++11", "a.cpp"), ("clang++", "c++20", "a.cpp")):
            require(compiler)
            self.execute(self.compile(name, MACROS, f"-std={standard}", BUILD / "liblagmap.a",
                                      compiler=compiler), status=1)
            self.assertEqual(self.names("a.pftrace")[1:],
                             ["static", "copied", "literal", "instant"])
            self.execute(self.compile(name, MACROS, f"-std={standard}", "-DLAGMAP_DISABLE",
                                      compiler=compiler), status=0)

    def test_a_config_in_place_can_be_compiled_out(self):
        self.execute(self.compile("a.c", """#include <lagmap/lagmap.h>
            #include <lagmap/rt.h>
            int main(void) {
                struct lagmap_rt *rt;
                return lagmap_start(&(struct lagmap_config){ .size = 1, .path = 0 }) +
                    lagmap_rt_create(&(struct lagmap_rt_config){ .size = 1, }, &rt);
            }
            """, "-DLAGMAP_DISABLE"))

    def test_the_library_is_small_and_needs_only_libc(self):
        self.execute("strip", "-o", "stripped", BUILD / "liblagmap.so")
        self.assertLess((self.folder / "stripped").stat().st_size, 100_000)
        needed = re.findall(r"NEEDED.*\[(\w+)", self.execute("readelf", "-d", "stripped").stdout)
        self.assertLessEqual(set(needed), {"libc", "ld"})

    def test_the_archive_adds_little_to_a_program(self):
        """The archive's own size is mostly relocations and section headers."""
        linked, bare = (self.compile("app.c", MACROS, "-s", flag).stat().st_size
                        for flag in (BUILD / "liblagmap.a", "-DLAGMAP_DISABLE"))
        self.assertIn(linked - bare, range(10_000, 100_000))

    def test_the_archive_shows_the_same_symbols(self):
        listed = self.execute("nm", "--extern-only", "--defined-only", BUILD / "liblagmap.a").stdout
        self.assertEqual(set(re.findall(r" \w (?!lagmap_private_)(\w+)", listed)), exports())

    def test_everything_public_is_in_the_manual(self):
        words = {word for page in ROOT.glob("docs/*.md")
                 for word in re.findall(r"\w+", page.read_text())}
        public = {name for name in exports() | macros() | variables() if not name.endswith("_")}
        self.assertIn("lagmap_start", public)
        self.assertEqual(public - words, set())
