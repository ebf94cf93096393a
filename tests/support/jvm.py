"""A test case that runs Java programs, with lagmap.Trace and full verification."""
from pathlib import Path

from support.case import BUILD, require
from support.sdk import SdkCase

RUNTIME = BUILD / "lagmap.jar"
FIXTURES = BUILD / "java/fixtures"  # tests/jvm/java, compiled
ASM, GUAVA, RHINO = (Path("/usr/share/java", name) for name in ("asm.jar", "guava.jar", "js.jar"))


class JvmCase(SdkCase):
    @classmethod
    def setUpClass(cls):
        require("javac", ASM, GUAVA, RHINO, FIXTURES)

    def java(self, class_path, *words, runtime=RUNTIME, **env):
        return self.execute("java", "-Xverify:all", "-Xcheck:jni", "-XX:TieredStopAtLevel=1",
                            "-cp", ":".join(map(str, [*class_path, runtime])), *words,
                            complains=True, LC_ALL="C.UTF-8", **env)

    def slices(self, trace, columns, condition="true"):
        """From slice s and thread t, named by the folder's method map."""
        return self.rows(self.folder / trace,
                         f"SELECT {columns} FROM slice s JOIN thread_track k ON k.id = track_id "
                         f"JOIN thread t USING (utid) WHERE {condition} ORDER BY s.id",
                         "--method-map", "methodMapping.txt")
