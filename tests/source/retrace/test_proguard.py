"""A real program, shrunk by ProGuard: its stack traces retrace as ProGuard's own tool has them."""
import re
import shutil
import subprocess
from pathlib import Path

from support.case import require
from support.dumps import DumpCase, spelled, thread

APP = Path(__file__).with_name("shop")
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
PROGUARD = Path("/usr/share/java/proguard.jar")
RETRACE = Path("/usr/share/java/retrace.jar")
# Debian's ProGuard cannot read its JDK's classes. Without them it must be told which methods
# override theirs, and cannot merge classes safely.
RULES = """
-injars classes
-outjars shrunk.jar
-printmapping mapping.txt
-keep class shop.Shop { public static void main(java.lang.String[]); }
-keepclassmembers class * { public void run(); }
-keepattributes SourceFile,LineNumberTable
-renamesourcefileattribute SourceFile
-optimizations !class/merging/*
-optimizationpasses 3
-allowaccessmodification
-dontwarn
-dontnote
"""


def stacks(text):
    return [re.findall(r"^\s*at (.*)$", part, re.MULTILINE) for part in text.split("Throwable")[1:]]


class ProGuard(DumpCase):
    def call(self, *words):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_stack_traces_agree_with_proguards_retrace_and_with_the_unshrunk_program(self):
        require("javac", "java", PROGUARD, RETRACE)
        shutil.copytree(APP, self.folder / "shop")
        self.call("javac", *(f"-J{flag}" for flag in QUICK), "--release", "8", "-d", "classes",
                  *self.folder.glob("shop/*.java"))
        self.call("java", *QUICK, "-cp", PROGUARD, "proguard.ProGuard",
                  "@" + self.write("rules", RULES))
        shrunk = self.call("java", *QUICK, "-cp", "shrunk.jar", "shop.Shop")
        theirs = stacks(self.call("java", *QUICK, "-cp", f"{RETRACE}:{PROGUARD}",
                                  "proguard.retrace.ReTrace", "mapping.txt",
                                  self.write("shrunk.txt", shrunk)))
        truth = stacks(self.call("java", *QUICK, "-cp", "classes", "shop.Shop"))

        self.write("lagmap.yml", "project: {mapping: mapping.txt}")
        report = self.explain(*(thread(f"t{tid}", tid, "Runnable", *frames)
                                for tid, frames in enumerate(stacks(shrunk), 2)))
        found = [each["stack"] for each in sorted(report["working"], key=lambda each: each["tid"])]
        ours = [list(map(spelled, stack)) for stack in found]
        self.assertEqual(ours, theirs)
        self.assertEqual(ours, truth)

        frames = [frame for stack in found for frame in stack]
        self.assertEqual((len(ours), report["warnings"]), (6, []))
        self.assertIn("shop.a.", shrunk)
        self.assertGreater(sum(frame["inlined"] for frame in frames), 3)
        self.assertEqual({(frame["place"]["file"], frame["place"]["line"]) for frame in frames},
                         {(f"shop/{frame['file']}", frame["line"]) for frame in frames})
