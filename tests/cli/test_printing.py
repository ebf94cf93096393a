"""Names stay text wherever they are printed: on a terminal, and in the log of a CI job."""
import csv
import io
import json
import os
import pty
import subprocess

from support.case import LAGMAP, Case

COMMANDS = ["::error::fake", "\u00a0 ::add-mask::x", "a\n::warning::b", "x ##vso[task.complete]",
            "##[error]fake", "###teamcity[buildStatus]"]
CONTROLS = ["a\x1b[2Jb", "a\x9b2Jb", "a\x7fb\rc", "a\u202eb\u2066c\u200f\u061c", "a\u2028b"]
COMMAND = r"(?m)(^|\r)\s*::|##[a-z]*\["
CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
NAMES = "SELECT name FROM slice ORDER BY ts"


def trace(names, length=90000):
    return json.dumps([
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "".join(names)}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": names[0]}},
        *({"ph": "X", "pid": 1, "tid": 1, "ts": at * 10**6, "dur": length, "name": name}
          for at, name in enumerate(names))])


class Printing(Case):
    def setUp(self):
        super().setUp()
        self.write("trace", trace(COMMANDS + CONTROLS))

    def assert_is_text(self, text):
        self.assertNotRegex(text, COMMAND)
        self.assertNotRegex(text, CONTROL)

    def on_terminal(self, *words, typed=b""):
        ours, theirs = pty.openpty()
        os.write(ours, typed)
        with subprocess.Popen([LAGMAP, *words], cwd=self.folder, stdin=theirs, stdout=theirs,
                              stderr=subprocess.DEVNULL,
                              env=os.environ | {"XDG_STATE_HOME": str(self.folder)}):
            os.close(theirs)
            shown = b""
            try:
                while part := os.read(ours, 65536):
                    shown += part
            except OSError:  # how a terminal ends
                pass
        os.close(ours)
        return shown.decode().replace("\r\n", "\n").replace("\r\n", "\n")

    def test_in_every_result_note_and_error(self):
        self.write("slow", trace(COMMANDS + CONTROLS, 900000))
        self.write("Main.kt", "".join(f'fun f() = trace("{name}") {{}}\n'
                                      for name in COMMANDS + CONTROLS if "\n" not in name))
        odd = "\n".join(COMMANDS + CONTROLS)
        for words in (["analyze", "trace"], ["analyze", "trace", "--json"], ["report", "--window"],
                      ["report", "-d", "main_thread_block", "--top", "20", "--json"],
                      ["compare", "trace", "slow"], ["compare", "trace", "slow", "--json"],
                      ["query", "trace", NAMES], ["query", "trace", NAMES, "--format", "json"],
                      ["names", "trace"], ["probe", "trace"], ["calibrate", "trace"], ["domains"],
                      ["analyze", "trace", "--process", "none"], ["analyze", odd],
                      ["query", "trace", f"SELECT [{odd}]"], ["doctor", "-c", odd]):
            with self.subTest(words):
                done = self.lagmap(*words, status=(0, 1, 2, 3, 4))
                self.assertNotIn("no command", done.stderr)
                self.assert_is_text(done.stdout + done.stderr)
        for saved in (self.folder / ".lagmap").glob("*/*"):
            self.assert_is_text(saved.read_text())

    def test_json_keeps_the_names(self):
        self.assertEqual([name for name, in self.rows(self.folder / "trace", NAMES)],
                         COMMANDS + CONTROLS)
        printed = json.loads(self.lagmap("analyze", "trace", "--json").stdout)
        self.assertEqual(printed["process"]["name"], "".join(COMMANDS + CONTROLS))
        self.assertEqual(json.loads((self.folder / ".lagmap/out/report.json").read_text()), printed)

    def test_ordinary_names_are_left_alone(self):
        names = ["std::sort", "Choreographer#doFrame [1]", "## 2", "שלום", "👩\u200d💻"]
        shown = self.lagmap("query", self.write("trace", trace(names)), NAMES).stdout
        self.assertEqual(shown.splitlines()[2:], names)

    def test_columns_line_up_in_any_script_and_locale(self):
        widths = {"日本": 4, "Ａ": 2, "e\u0301": 1, "⌚": 2, "𝐀": 1, "é": 1}
        shown = self.lagmap("query", self.write("trace", trace(list(widths))),
                            "SELECT name, 'x' AS x FROM slice", env={"LC_ALL": "C"}).stdout
        self.assertEqual(shown.splitlines()[2:],
                         [name + " " * (6 - width) + "x" for name, width in widths.items()])

    def test_csv_is_as_exact_as_its_reader_allows(self):
        words = ["query", "trace", NAMES, "--format", "csv"]
        self.run_tool("sh", "-c", '"$@" >rows.csv', "-", LAGMAP, *words)
        with open(self.folder / "rows.csv", newline="") as file:
            self.assertEqual([name for name, in csv.reader(file)][1:], COMMANDS + CONTROLS)
        plain = ["env", "-u", "CI", "-u", "TF_BUILD", "-u", "TEAMCITY_VERSION"]
        self.run_tool(*plain, "sh", "-c", '"$@" | cat >piped.csv', "-", LAGMAP, *words)
        self.run_tool("cmp", "rows.csv", "piped.csv")
        inherited = self.run_tool(*plain, "sh", "-c", '"$@"; true', "-", LAGMAP, *words)
        in_ci = self.lagmap(*words, env={"CI": "true"})
        for logged in inherited, in_ci:
            self.assertNotRegex(logged.stdout, COMMAND)
            self.assertEqual(logged.stderr.count("is escaped"), 1)
        rows = [name for name, in csv.reader(io.StringIO(in_ci.stdout, newline=""))]
        self.assertEqual(rows[-len(CONTROLS):], CONTROLS)
        self.assert_is_text(self.on_terminal(*words))

    def test_at_the_prompt(self):
        typed = f"{NAMES};\n.format csv\n{NAMES};\n.quit\n"
        shown = self.on_terminal("query", "trace", typed=typed.encode())
        self.assertEqual(shown.count("add-mask"), 2)
        self.assert_is_text(shown)

    def test_a_trace_that_is_written_to_a_terminal(self):
        for words in ["convert", "--to", "systrace"], ["convert", "--to", "json"]:
            shown = self.on_terminal(*words, "trace", "-o", "-")
            self.assertIn("fake", shown)
            self.assert_is_text(shown)
