"""A test case that runs the program in a folder of its own."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
LAGMAP = Path(os.environ.get("LAGMAP", BUILD / "checked/lagmap"))
# A status of their own keeps a sanitizer's report from passing as an expected failure.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}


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
        path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
        return name

    def lagmap(self, *words, status=0, stdin=b"", env=None):
        """Runs the program, checks its exit status and returns the run, its output as text."""
        done = subprocess.run([LAGMAP, *map(str, words)], input=stdin, capture_output=True,
                              cwd=self.folder, env=os.environ | SANITIZERS | (env or {}),
                              timeout=120)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def rows(self, trace, sql, *flags):
        """The result of a query as tuples. `trace` is a file's Path, or content for write()."""
        path = trace if isinstance(trace, Path) else self.write("trace", trace)
        done = self.lagmap("query", path, sql, "--format", "json", *flags)
        return [tuple(row.values()) for row in json.loads(done.stdout)]
