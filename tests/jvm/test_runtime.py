"""The class lagmap.Trace, on a desktop JVM and over stand-ins for Android."""
import shutil
from pathlib import Path

from support.case import BUILD, ROOT
from support.jvm import FIXTURES, RUNTIME, JvmCase


class Runtime(JvmCase):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "tools", self.folder / "desktop/tools")

    def calls(self, *steps, classes="desktop", **settings):
        return self.java([classes], "tools.Calls", *steps, **settings)

    def names(self, trace):
        return [name for name, in self.rows(self.folder / trace,
                                            "SELECT name FROM slice WHERE dur >= 0")]

    def framework(self):
        """The environment in which the stand-in for android.os.Trace writes as Android's does."""
        include = Path(shutil.which("javac")).resolve().parents[1] / "include"
        for words in (["-o", "libcutils.so", ROOT / "tests/android/standin.c"],
                      ["-o", "libframework.so", ROOT / "tests/jvm/framework.c", "-L.", "-lcutils",
                       f"-I{include}", f"-I{include}/linux", "-Wl,-rpath,$ORIGIN"]):
            self.execute("cc", "-shared", "-fPIC", *words)
        return {"FRAMEWORK": str(self.folder / "libframework.so"), "STANDIN_MARKER": "marker",
                "LAGMAP_ANDROID_SDK": "29"}

    def test_sections_and_counters_between_start_and_stop(self):
        done = self.calls("method=3", "start=ü.pftrace", "start=other", "section=cart 🛒",
                          "section", "section=" + "é" * 5000, "counter=bytes", "method=7", "stop",
                          "method=4", "stop", "start=no/such/dir.txt",
                          LAGMAP_MARKER=self.write("marker", ""))
        self.assertRegex(done.stdout, "^true recording\nfalse failed at start: .*\ntrue stopped\n"
                         "false failed at stop: .*\nfalse failed at start: .*no/such/dir.txt.*\n$")
        self.assertEqual(done.stderr, "")
        cart, null, long, method = self.names("ü.pftrace")
        self.assertEqual((cart, null, set(long), method), ("cart 🛒", "(null)", {"é"}, "#7"))
        self.assertEqual(self.rows(self.folder / "ü.pftrace", "SELECT name, value FROM counter "
                                   "JOIN counter_track t ON t.id = track_id"), [("bytes", 2**40)])

    def test_system_exit_ends_the_open_slices(self):
        self.calls("exit=9", LAGMAP_OUTPUT="a.pftrace")
        self.calls("exit=9", LAGMAP_OUTPUT="a.txt", LAGMAP_FLIGHT="1")
        self.assertEqual((self.names("a.pftrace"), self.names("a.txt")), (["#9", "leaving"],) * 2)

    def test_dumps_of_a_flight_recording(self):
        self.calls("start", "section=a", "dump=one.txt", "section=b", "dump=two.txt", "stop")
        self.assertEqual((self.names("one.txt"), self.names("two.txt")), (["a"], ["a", "b"]))

    def test_without_a_capture_a_named_marker_gets_the_probes(self):
        self.calls("method=12", LAGMAP_MARKER=self.write("marker", ""))
        self.assertRegex((self.folder / "marker").read_text(), r"^B\|(\d+)\|#12\s?E\|\1\|#12\s?$")

    def test_without_the_library_a_program_runs_untraced(self):
        done = self.calls("start=a.txt", "method=1", "section=a", "counter=a", "dump", "stop",
                          runtime=shutil.copy(RUNTIME, self.folder))
        self.assertRegex(done.stdout, "^(false failed at loading lagmap_jni: .*\n){3}$")
        self.assertRegex(done.stderr, "^lagmap: nothing is traced: .*\n$")

    def test_javas_copy_of_the_tags_follows_start_and_stop(self):
        done = self.calls("android=early", "start=out.txt", "android=draw", "method=5", "stop",
                          "android=late", classes=FIXTURES, **self.framework())
        self.assertRegex(done.stdout, "^true recording: SDK 29, .*, Java's tags refreshed, "
                         "Java probe arrived\ntrue stopped: ")
        self.assertEqual(self.names("out.txt"), ["lagmap probe", "lagmap Java probe", "draw", "#5"])
        self.assertEqual((self.folder / "marker").read_text(), "")

    def test_a_missing_member_is_reported_and_not_fatal(self):
        original = (FIXTURES / "android/os/Trace.class").read_bytes()
        self.write("desktop/android/os/Trace.class",
                   original.replace(b"nativeGetEnabledTags", b"nativeGotOtherNaming"))
        done = self.calls("android=early", "start=out.txt", "method=5", "stop", **self.framework())
        self.assertIn("not refreshed (NoSuchMethodException), Java probe did not arrive",
                      done.stdout)
        self.assertEqual(self.names("out.txt"), ["lagmap probe", "#5"])

    def test_a_failed_step_is_named_and_own_slices_are_still_recorded(self):
        done = self.calls("start=out.txt", "method=5", "stop", classes=FIXTURES)
        self.assertIn("true recording without the framework: failed at symbols", done.stdout)
        self.assertIn("failed at symbols", done.stderr)
        self.assertEqual(self.names("out.txt"), ["#5"])

    def test_an_installation_needs_no_file_of_the_checkout(self):
        self.execute("make", "-s", "-C", ROOT, "install", f"BUILD={BUILD}",
                     f"PREFIX={self.folder}/usr", complains=True)
        (self.folder / "link").symlink_to("usr/bin/lagmap")
        done = self.execute("./link", "instrument", "desktop", "-o", "traced", complains=True)
        self.assertIn("/usr/lib/lagmap/lagmap.jar on its class path", done.stderr)
        self.calls("dump", classes="traced", runtime="usr/lib/lagmap/lagmap.jar",
                   LAGMAP_OUTPUT="out.txt")
        self.assertEqual(self.slices("out.txt", "s.name"), [("tools.Calls.answer",)])
