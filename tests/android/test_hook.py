"""On-device capture, against stand-ins for Android's libraries, on three architectures."""
import errno
import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

from support.case import BUILD, ROOT, SANITIZERS, Case, require

HERE = ROOT / "tests/android"
DEFAULT_TAGS = "0x700f"
FULL_RELRO = ("-Wl,-z,now,-z,relro",)
LAZY = ("-Wl,-z,lazy",)
BUILT = tempfile.TemporaryDirectory()


def tearDownModule():
    BUILT.cleanup()


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def build(compiler, name, source, flags):
    path = Path(tempfile.mkdtemp(dir=BUILT.name), name)
    kind = ["-c"] if name.endswith(".o") else ["-shared", f"-Wl,-soname,{name}"]
    output_of(compiler, "-fPIC", "-xc", HERE / source, "-xnone", *kind, "-o", path, *flags)
    return path


class Device(Case):
    compiler, emulator, variant = "cc", [], "checked"

    @classmethod
    def setUpClass(cls):
        require(cls.compiler, *cls.emulator[:1])

    def library(self, *flags, name="libcutils.so", source="standin.c"):
        return build(self.compiler, name, source, flags)

    def user(self, *flags):
        """A library with the trace points inlined into it."""
        return self.library(*flags, name="libgui.so", source="standin.h")

    def app(self, *words, sdk=30, **env):
        done = subprocess.run(
            [*self.emulator, BUILD / self.variant / "with-sdk/tests/android/app", *words],
            cwd=self.folder, capture_output=True, text=True, timeout=120,
            env=os.environ | SANITIZERS | {"LAGMAP_ANDROID_SDK": str(sdk)} | env)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout.splitlines()

    def sections(self, name="out.txt"):
        """The names that begin in a text trace. Each must end, before the next begins."""
        markers = re.findall(r"tracing_mark_write: ([BE])\|\d+\|?(.*)",
                             (self.folder / name).read_text())
        self.assertEqual([phase for phase, _ in markers], ["B", "E"] * (len(markers) // 2))
        return [name for phase, name in markers if phase == "B"]


class EveryArchitecture:
    def check_capture(self, library, relocation, protection):
        self.assertRegex(output_of("readelf", "-rW", library), relocation)
        lines = self.app(f"load={library}", "slot", "start=out.txt", "slot", "section=one",
                         "call=greet", "section=two", "status", "stop", "slot", "section=late",
                         "call=greet", "variables", STANDIN_MARKER="marker")
        before, started, during, hello, status, stopped, after, *rest = lines
        self.assertEqual([started, hello, stopped, rest],
                         ["start 0", "hello", "stop 0", ["hello", "tags 0x0 fd open"]])
        self.assertEqual(status, f"recording: SDK 30, symbols by dlsym, tags {DEFAULT_TAGS}, "
                         "slots 1, probe arrived, gaps 0")
        self.assertEqual(after, before)
        self.assertNotEqual(during, before)
        self.assertEqual({before.split()[2], during.split()[2]}, {protection})
        self.assertEqual(self.sections(), ["lagmap probe", "one", "two"])
        self.assertEqual((self.folder / "marker").read_text(), "")

    def test_write_under_full_relro(self):
        self.check_capture(self.library(*FULL_RELRO), r"JUMP_SLOT +\w+ +write", "read-only")

    def test_a_slot_that_is_not_yet_bound_keeps_the_hook(self):
        self.check_capture(self.library(*LAZY), r"JUMP_SLOT +\w+ +write", "writable")

    def test_fortified_write(self):
        shim = self.library(name="libshim.so", source="shim.c")
        for binding, protection in (FULL_RELRO, "read-only"), (LAZY, "writable"):
            library = self.library("-DCHECKED", str(shim), f"-Wl,-rpath,{shim.parent}", *binding)
            self.check_capture(library, r"JUMP_SLOT +\w+ +__write_chk", protection)

    def test_write_without_a_plt(self):
        self.check_capture(self.library(self.without_plt, *FULL_RELRO), r"GLOB_DAT +\w+ +write",
                           "read-only")

    def test_hidden_symbols_are_found_by_either_hash(self):
        for style in "gnu", "sysv":
            lines = self.app(f"hide={self.library(f'-Wl,--hash-style={style}')}", "start=out.txt",
                             "section=one", "status", "stop")
            self.assertIn("symbols by search", lines[1])
            self.assertEqual(self.sections(), ["lagmap probe", "one"])

    def test_packed_relocations_give_the_slots_of_plain_ones(self):
        require("ld.lld")
        code = self.library("-DBY_ADDRESS", name="standin.o")

        def slots(packing):
            path = self.folder / f"{packing}.so"
            output_of("ld.lld", "-shared", "-znow", f"--pack-dyn-relocs={packing}", code,
                      "-o", path)
            sections = output_of("readelf", "-SW", path)
            self.assertEqual(bool(re.search(r"\.dyn +(LOOS|ANDROID)", sections)), packing != "none")
            got = int(re.search(r"\.got +PROGBITS +(\w+)", sections)[1], 16)
            return sorted((name, int(at) - got)
                          for name, at in map(str.split, self.app(f"list-slots={path}")))

        self.assertIn("write", dict(slots("none")))
        self.assertEqual(slots("android"), slots("none"))

    def test_before_sdk_18_the_names_are_those_of_libutils(self):
        utils = self.library("-DTRACER", name="libutils.so")
        lines = self.app(f"load={utils}", f"load={self.user('-DTRACER')}", "start=out.txt",
                         "status", "section=inlined", "stop", sdk=17)
        self.assertRegex(lines[1], "SDK 17, symbols by dlsym, .* slots 2, probe none possible")
        self.assertEqual(self.sections(), ["inlined"])

    def test_before_sdk_27_each_start_finds_the_libraries_with_inlined_writes(self):
        lines = self.app(f"load={self.library()}", "start=first.txt", "status", "stop",
                         f"load={self.user()}", "start=out.txt", "status", "section=inlined",
                         "unload", "stop", sdk=26)
        self.assertEqual(re.findall(r"slots \d", "".join(lines)), ["slots 1", "slots 2"])
        self.assertEqual(self.sections(), ["lagmap probe", "inlined"])

    def test_wiped_tags_come_back_and_the_gap_is_recorded(self):
        lines = self.app(f"load={self.library()}", "start=out.txt", "section=before",
                         "system-tags=0x20", "call=atrace_update_tags", "await=gaps 1", "variables",
                         "section=after", "stop", "variables")
        self.assertEqual(lines[1:], ["tags 0x702f fd open", "stop 0", "tags 0x20 fd none"])
        self.assertEqual(self.sections(), ["lagmap probe", "before", "after"])
        self.assertEqual(self.losses(self.folder / "out.txt"), {"ftrace_cpu_lost_events": 1})
        self.assertIn("Android reset the tags", (self.folder / "out.txt").read_text())

    def test_stop_while_eight_threads_write(self):
        lines = self.app(f"load={self.library(*FULL_RELRO)}", "slot", "storm=round", "slot",
                         "variables")
        self.assertEqual(lines[1:], ["start 0", "stop 0"] * 10 + [lines[0], "tags 0x0 fd none"])
        whole = re.compile(r"B\|\d+\|(busy|lagmap probe)|E\|\d+\|?")
        for path in (self.folder / f"round{i}" for i in range(10)):
            events = re.findall(r"-(\d+) .*tracing_mark_write: (.*)", path.read_text())
            self.assertEqual(len({tid for tid, text in events if text.endswith("|busy")}), 8)
            self.assertEqual([text for _, text in events if not whole.fullmatch(text)], [])


class Host(EveryArchitecture, Device):
    without_plt = "-fno-plt"


class Aarch64(EveryArchitecture, Device):
    compiler, variant, without_plt = "aarch64-linux-gnu-gcc", "aarch64", "-fno-plt"
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


class Arm(EveryArchitecture, Device):
    """GCC has no -fno-plt here."""
    compiler, variant, without_plt = "arm-linux-gnueabihf-gcc", "arm", "-DBY_ADDRESS"
    emulator = ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"]


class Behaviour(Device):
    def test_a_trace_has_the_threads_latest_name_in_either_format(self):
        for name in "out.txt", "out.pftrace":
            self.app(f"load={self.library()}", f"start={name}", "section=a|b", "rename=UI thread",
                     "stop")
            self.assertEqual(self.rows(self.folder / name, """
                SELECT s.name AS slice, t.name, dur >= 0 FROM slice s
                JOIN thread_track k ON k.id = track_id JOIN thread t USING (utid) ORDER BY ts"""),
                             [("lagmap probe", "UI thread", 1), ("a|b", "UI thread", 1)])

    def test_only_the_given_tags_are_set_and_never_the_top_bit(self):
        lines = self.app(f"load={self.library()}", "tags=0x8000000000000008", "start=out.txt",
                         "variables", "section=unwanted", "stop")
        self.assertEqual(lines[1], "tags 0x8 fd open")
        self.assertEqual(self.sections(), ["lagmap probe"])

    def test_a_system_trace_keeps_its_markers(self):
        self.app(f"load={self.library()}", "start=out.txt", "section=shared", "stop",
                 STANDIN_MARKER="marker", STANDIN_TAGS="0x1001")
        self.assertIn("|shared", (self.folder / "marker").read_text())
        self.assertEqual(self.sections(), ["lagmap probe", "shared"])

    def test_an_earlier_hook_is_chained_to_and_put_back(self):
        lines = self.app(f"load={self.library(*FULL_RELRO)}", "rival", "slot", "start=out.txt",
                         "section=one", "call=greet", "stop", "slot")
        self.assertEqual(lines[1:], ["start 0", "rival", "hello", "stop 0", lines[0]])

    def test_a_later_hook_is_left_in_place_and_a_restart_does_not_loop(self):
        lines = self.app(f"load={self.library(*FULL_RELRO)}", "start=first.txt", "rival", "stop",
                         "call=greet", "start=out.txt", "section=one", "call=greet", "stop")
        self.assertEqual(lines, ["start 0", "stop 0", "rival", "hello"]
                         + ["start 0", "rival", "hello", "stop 0"])
        self.assertEqual(self.sections(), ["lagmap probe", "one"])

    def test_without_a_path_it_feeds_a_flight_recorder(self):
        lines = self.app(f"load={self.library()}", "start", "status", "fly", "start", "section=one",
                         "stop", "dump=out.txt")
        self.assertEqual(lines[0], f"start {-errno.ESRCH}")
        self.assertRegex(lines[1], "^failed at capture: ")
        self.assertEqual(lines[2:], ["fly 0", "start 0", "stop 0", "dump 0"])
        self.assertEqual(self.sections(), ["lagmap probe", "one"])

    def test_a_forked_child_can_stop(self):
        lines = self.app(f"load={self.library()}", "start=out-%p.txt", "fork", "stop", "variables",
                         ASAN_OPTIONS="detect_leaks=0")
        self.assertEqual(lines, ["start 0", "stop 0", "tags 0x0 fd none"])

    def test_a_second_start_or_stop_changes_nothing(self):
        lines = self.app("status", "stop", f"load={self.library()}", "start=out.txt",
                         "start=other.txt", "section=one", "stop", "stop", "status")
        self.assertEqual(lines[:-1], ["idle", "stop 0", "start 0", f"start {-errno.EBUSY}",
                                      "stop 0", "stop 0"])
        self.assertRegex(lines[-1], "^stopped: ")
        self.assertEqual(self.sections(), ["lagmap probe", "one"])

    def test_missing_symbols_are_named(self):
        self.assertEqual(self.app("start=out.txt", "status", sdk=19), [
            f"start {-errno.ENOENT}",
            "failed at symbols: no loaded libcutils.so defines atrace_enabled_tags, as it should "
            "at SDK 19"])

    def test_nothing_to_hook_leaves_an_earlier_file_alone(self):
        self.write("out.txt", "earlier")
        lines = self.app(f"load={self.library('-DSILENT')}", "start=out.txt", "status", "variables")
        self.assertRegex(lines[1], "^failed at hook: nothing to hook")
        self.assertEqual(lines[2], "tags 0x0 fd none")
        self.assertEqual((self.folder / "out.txt").read_text(), "earlier")

    def test_a_file_that_cannot_be_made_undoes_the_hook(self):
        lines = self.app(f"load={self.library()}", "slot", "start=absent/out.txt", "status", "slot",
                         "variables")
        self.assertRegex(lines[2], "^failed at capture: .*absent/out.txt")
        self.assertEqual(lines[3:], [lines[0], "tags 0x0 fd none"])

    def test_debians_libcutils_is_found_each_way_and_its_silence_is_told(self):
        folder = Path("/usr/lib", output_of("cc", "-print-multiarch").strip(), "android")
        require(folder / "libcutils.so.0")
        (self.folder / "libcutils.so").symlink_to(folder / "libcutils.so.0")
        for verb, sdk, way in ("load", 29, "dlsym"), ("hide", 29, "search"), ("hide", 19, "dlsym"):
            before, *lines = self.app(f"{verb}={folder}/libcutils.so.0", "variables",
                                      "start=out.txt", "variables", "status", "stop", "variables",
                                      sdk=sdk, LD_LIBRARY_PATH=str(self.folder))
            self.assertRegex(lines.pop(2), f"symbols by {way}, .* probe did not arrive")
            self.assertEqual(lines, ["start 0", f"tags {DEFAULT_TAGS} fd open", "stop 0", before])
            self.assertRegex(before, "fd none")


class Races(Device):
    variant = "tsan"
    test_stop_while_eight_threads_write = EveryArchitecture.test_stop_while_eight_threads_write
