"""Debian's Guava and Rhino, instrumented whole and put to work."""
import json
import shutil
import zipfile

from support.jvm import FIXTURES, GUAVA, RHINO, JvmCase

TRACED = ["traced/app", "traced/guava.jar", "traced/js.jar"]


class RealJars(JvmCase):
    def test_they_verify_and_work_as_before_and_the_slow_method_is_named(self):
        (self.folder / "app/shop").mkdir(parents=True)
        shutil.copy(FIXTURES / "shop/Workload.class", self.folder / "app/shop")
        done = self.lagmap("instrument", "app", GUAVA, RHINO, "-o", "traced", "--map-dir", ".")
        self.assertNotIn("warning", done.stderr)

        classes = 0
        for path in (GUAVA, RHINO):
            with zipfile.ZipFile(path) as jar:
                classes += sum(name.endswith(".class") for name in jar.namelist())
        self.assertEqual(self.java([*TRACED, FIXTURES], "tools.Verify", *TRACED[1:]).stdout,
                         f"{classes}\n")

        self.assertEqual(self.java(TRACED, "shop.Workload", LAGMAP_OUTPUT="run.pftrace").stdout,
                         self.java(["app", GUAVA, RHINO], "shop.Workload").stdout)
        [(guava, rhino, unfinished, unnamed)] = self.slices(
            "run.pftrace", "sum(s.name GLOB 'com.google.*'), sum(s.name GLOB 'org.mozilla.*'), "
            "sum(dur < 0), sum(s.name GLOB '#*')")
        self.assertGreater(min(guava, rhino), 500)
        self.assertEqual((unfinished, unnamed), (0, 0))

        report = json.loads(self.lagmap("analyze", "run.pftrace", "--json", "--method-map",
                                        "methodMapping.txt").stdout)
        self.assertEqual(report["data_loss"], [])
        self.assertIn("shop.Workload.loadPrices",
                      [row["location"] for each in report["detectors"] for row in each["rows"]])
