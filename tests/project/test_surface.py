"""surface.txt is what programs may rely on. It is what lagmap offers and the manual shows."""
import subprocess
import unittest
from pathlib import Path

from support.case import BUILD
from support.surface import TRACE, offered, run, shown

PROMISED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


class Surface(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.offered = offered()

    def test_nothing_promised_is_gone(self):
        self.assertEqual(sorted(PROMISED - self.offered), [], "this breaks users' programs")

    def test_all_that_the_manual_shows_is_promised(self):
        self.assertEqual(sorted(shown(self.offered) - PROMISED), [],
                         "make -s surface >tests/project/surface.txt")

    def test_each_exit_status_keeps_its_meaning(self):
        no_process = {"trace": "# tracer: nop\n <idle>-0 [000] .... 1.000000: cpu_idle: "
                               "state=1 cpu_id=0\n"}
        runs = [run("probe", TRACE), run("doctor", files={".lagmap": "not a folder"}),
                run("query", TRACE, "SELEKT"), run("probe", "absent"),
                run("init", "trace", files=no_process)]
        self.assertEqual([done.returncode for done in runs], [0, 1, 2, 3, 4])

    def test_no_symbol_of_ours_is_exported(self):
        """Those with @ are libc's."""
        exported = subprocess.run(["nm", "--dynamic", "--defined-only", BUILD / "lagmap"],
                                  check=True, capture_output=True, text=True).stdout
        names = [line.split()[-1] for line in exported.splitlines() if "@" not in line]
        self.assertEqual(names, [])
