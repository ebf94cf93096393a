"""A test case that runs the program in a folder of its own."""
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
LAGMAP = Path(os.environ.get("LAGMAP", BUILD / "checked/lagmap"))
CORPUS = Path(os.environ.get("SHARED", ROOT.parent / "shared")).resolve() / "corpus"
KEEP_INPUTS = os.environ.get("KEEP_INPUTS")  # a folder that collects seeds for fuzzing
# A status of their own keeps a sanitizer's report from passing as an expected failure.
# The leak check guesses where the thread-local data of a library such as libdw lies once dlopen has
# loaded it, and now and then crashes on a wrong guess. It finds that data without guessing too.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99:intercept_tls_get_addr=0",
              "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}

# Whatever a test starts inherits these, so no default leads to this machine's own tracing.
os.environ.update(LAGMAP_TRACEFS="/nonexistent/tracing",
                  LAGMAP_MARKER="/nonexistent/tracing/trace_marker")
for variable in "SUDO_UID", "PKEXEC_UID", "DOAS_USER":  # or commands could not enter our folders
    os.environ.pop(variable, None)


def require(*needs):
    """Skips a test, or a class from setUpClass, that lacks a program or a file. CI has them all."""
    for need in map(str, needs):
        if not (shutil.which(need) or os.path.isabs(need) and os.path.exists(need)):
            problem = AssertionError if os.environ.get("CI") else unittest.SkipTest
            raise problem(f"{need} is missing; `scripts/setup test` installs it")


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        """Saves text, bytes or a trace builder, and returns the name."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else bytes(content)
        path.write_bytes(data)
        if KEEP_INPUTS and len(data) < 2**16:
            Path(KEEP_INPUTS, hashlib.sha1(data).hexdigest()).write_bytes(data)
        return name

    def lagmap(self, *words, status=0, stdin=b"", env=None):
        """Runs the program, checks its exit status and returns the run, its output as text."""
        done = subprocess.run([LAGMAP, *map(str, words)], input=stdin, capture_output=True,
                              cwd=self.folder, env=os.environ | SANITIZERS | (env or {}),
                              timeout=120)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertIn(done.returncode, status if isinstance(status, tuple) else [status],
                      done.stderr)
        return done

    def run_tool(self, *command):
        """Runs another program in the folder. It must succeed."""
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                              env=os.environ | {"MAKEFLAGS": ""})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def rows(self, trace, sql, *flags):
        """The result of a query as tuples. `trace` is a file's Path, or content for write()."""
        path = trace if isinstance(trace, Path) else self.write("trace", trace)
        done = self.lagmap("query", path, sql, "--format", "json", *flags)
        return [tuple(row.values()) for row in json.loads(done.stdout)]

    def losses(self, trace, *flags):
        """What the trace lost, by the name of the stat. A loss must also be warned of."""
        path = trace if isinstance(trace, Path) else self.write("trace", trace)
        done = self.lagmap("query", path, "SELECT name, sum(value) AS n FROM stats WHERE severity "
                           "= 'data_loss' AND value GROUP BY name", "--format", "json", *flags)
        lost = {row["name"]: row["n"] for row in json.loads(done.stdout)}
        self.assertEqual(bool(lost), "warning" in done.stderr, done.stderr)
        return lost

    def refusal(self, content, *flags):
        """The message that a file is refused with, after its name."""
        done = self.lagmap("query", self.write("handed", content), "SELECT 1", *flags, status=3)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, "^lagmap: error: handed")
        return done.stderr.removeprefix("lagmap: error: handed").strip(": \n")
