"""A whole hunt on a real kernel. The guest has no compiler, so the fix comes between boots."""
import json
import re
import shutil
from pathlib import Path

from support.case import BUILD, ROOT, Case, require

KERNEL = BUILD / "kernel/vmlinuz"
# The project is a user's, and root records, as under sudo.
FIRST = """
cp /bin/words.c .
lagmap hunt "why is counting slow?"
chown -R 1000:1000 .
lagmap record --sample-rate 100 -- words >before
lagmap why trace.pftrace --root . >why
"""
SECOND = """
tar -xf /bin/project.tar
chown -R 1000:1000 .
lagmap record --sample-rate 100 -- words >after
find .lagmap/hunts ! -user 1000 >strangers
lagmap compare >comparison
lagmap hunt --done "strlen ran for each letter"
"""


class Guest(Case):
    def boot(self, script, *files):
        self.run_tool("cc", "-g", "-pthread", "words.c", "-o", "words")
        libdw = self.run_tool("cc", "-print-file-name=libdw.so.1").stdout.strip()
        self.write("script", "export LD_LIBRARY_PATH=/bin" + script)
        self.run_tool(ROOT / "scripts/in-guest", KERNEL, "project", "script",

                      BUILD / "lagmap", "words", libdw, *files)

    def read(self, name):
        return (self.folder / "project" / name).read_text()

    def test_mending_the_line_that_why_names_shows_as_a_gain(self):
        require("qemu-system-x86_64", "/bin/busybox", "cpio", KERNEL)
        source = Path(shutil.copy(Path(__file__).with_name("words.c"), self.folder))
        self.boot(FIRST, "words.c")
        named = re.search(r"counter ran, .*count_words \(words.c:(\d+)\)", self.read("why"))
        self.assertTrue(named, self.read("why"))

        lines = source.read_text().splitlines(keepends=True)
        at = int(named[1]) - 1
        self.assertIn("i < strlen(text)", lines[at])
        lines[at] = lines[at].replace("i < strlen(text)", "text[i]")
        source.write_text("".join(lines))
        first = (self.folder / "project/trace.pftrace").read_bytes()
        self.run_tool("tar", "-cf", "project.tar", "-C", "project", ".")
        self.boot(SECOND, "project.tar")

        self.assertEqual((self.read("before"), self.read("after")), ("6000 words\n",) * 2)
        self.assertEqual(self.read("strangers"), "")
        rows = json.loads(self.read(".lagmap/out/comparison.json"))["rows"]
        (row,) = (row for row in rows
                  if (row["detector"], row["location"]) == ("thread_cpu", "counter"))
        self.assertEqual(row["change"], "shrank")
        self.assertLess(row["ratio"], 0.5)
        self.assertIn("counter", self.read("comparison"))
        kept = [(self.folder / "project" / name).read_bytes() for name in
                (*(f".lagmap/hunts/1/round-{n}/traces/trace.pftrace" for n in (1, 2)),
                 "trace.pftrace")]
        self.assertEqual(kept[:2], [first, kept[2]])
