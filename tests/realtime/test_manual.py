"""The program and the query of docs/realtime.md work as it says."""
import os
import re
import subprocess

from support.audio import Capture
from support.case import BUILD, ROOT
from support.puppet import LifecycleCase

PAGE = (ROOT / "docs/realtime.md").read_text()


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]


class Manual(LifecycleCase):
    def test_the_program_is_proved(self):
        subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", self.write("plugin.c", block("c")),
                        "-I", ROOT / "include", BUILD / "liblagmap.a", "-pthread", "-o", "plugin"],
                       cwd=self.folder, check=True)
        subprocess.run([self.folder / "plugin"], check=True,
                       env=os.environ | {"LAGMAP_OUTPUT": str(self.trace)})
        only, = self.verdict()["generations"]
        self.assertEqual((only["verdict"], only["counts"]["deliveries"]), ("proved", 98))

    def test_the_query_finds_rendering_near_a_miss_in_the_same_process(self):
        capture = Capture().generation().blocks(0).miss(1).counters()
        capture.generation(pid=200)
        capture.packets = [{8: ts, 10: 1, 11: {9: 3, 11: pid + 1, 22: "render", 23: name}}
                           for ts, pid, name in ((9000, 100, "near"), (9000, 200, "another's"),
                                                 (9000000, 100, "far"))]
        self.assertEqual(self.rows(capture, block("sql")), [(1, "near", 9000, 0)])

    def test_every_issue_violation_and_cause_is_explained(self):
        rules = "".join(path.read_text() for path in (ROOT / "src/realtime").glob("*.def"))
        names = re.findall(r'\(\w+, "(\w+)"', rules)
        names += re.findall(r'= \{ "(\w+)"', (ROOT / "src/realtime/rules.c").read_text())
        self.assertGreater(len(names), 50)
        self.assertEqual([name for name in names if f"`{name}`" not in PAGE], [])
