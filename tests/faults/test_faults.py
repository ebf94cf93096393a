"""Whichever allocation or write fails: a clear error or the right result, and no file half made."""
import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.case import BUILD, Case, require
from support.findings import MAIN, App

LAGMAP = BUILD / "lagmap"  # the sanitizers bring an allocator of their own
CPUS = sorted(os.sched_getaffinity(0))
PREVIOUS = b"what an earlier run left"
SAMPLE = None if os.environ.get("EVERY_FAULT") else 40
# The calls that put bytes in a file, or a file in its place.
WRITES = ("write", "linkat", "rename", "mkdir")

COMMANDS = {
    "analyze trace.pftrace --html --out out": ["out/report.json", "out/report.md",
                                               "out/report.html"],
    "view trace.txt -o out/page.html": ["out/page.html"],
    "convert trace.txt -o out/t.pftrace": ["out/t.pftrace"],
    "convert trace.pftrace -o out/t.json": ["out/t.json"],
    "convert trace.json.gz -o out/t.txt": ["out/t.txt"],
}


class Faults(Case):
    def setUp(self):
        super().setUp()
        app = App("dalvik").launch(10, 100).run(10, 100, MAIN).slice(20, 50, MAIN, "young GC")
        self.write("trace.txt", app.slice(75, 30, MAIN, "feed_load").counter(80, MAIN, "n", 3))
        self.write("lagmap.yml", "scenario: {name: cold_start}\n")
        for name in ("trace.pftrace", "trace.json"):
            self.lagmap("convert", "trace.txt", "-o", name)
        subprocess.run(["gzip", "trace.json"], cwd=self.folder, check=True)

    def attempt(self, command, prefix=(), turn=0):
        """Runs over earlier outputs, on one CPU. Returns the run and the files that it left."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            folder = Path(name)
            for path in (*self.folder.glob("trace*"), self.folder / "lagmap.yml"):
                shutil.copy(path, folder)
            (folder / "out").mkdir()
            for output in COMMANDS[command]:
                (folder / output).write_bytes(PREVIOUS)
            done = subprocess.run(
                ["taskset", "-c", str(CPUS[turn % len(CPUS)]), *prefix, LAGMAP, *command.split()],
                cwd=folder, capture_output=True, text=True, errors="replace", timeout=120,
                env=os.environ | {"MALLOC_PERTURB_": "165"})
            return done, {f"out/{path.name}": path.read_bytes().replace(name.encode(), b"")
                          for path in (folder / "out").iterdir()}

    def check(self, command, count, failing, cause):
        """`failing` gives the words that fail a call, by its number from 1 to `count`."""
        sound, wanted = self.attempt(command)
        self.assertEqual(sound.returncode, 0, sound.stderr)

        def fault(number):
            done, files = self.attempt(command, failing(number), number)
            allowed = {name: [wanted[name], *[PREVIOUS] * bool(done.returncode)] for name in wanted}
            if done.returncode and not re.search(f"lagmap: error: .*({cause})", done.stderr):
                return f"{number}: status {done.returncode}, {done.stderr[-300:]!r}"
            if done.returncode not in (0, 2, 3):
                return f"{number}: status {done.returncode}"
            if set(files) != set(wanted) or any(files[name] not in allowed[name] for name in files):
                return f"{number}: status {done.returncode} and wrong files"
            if not done.returncode and done.stdout != sound.stdout:
                return f"{number}: another result"
            return bool(done.returncode)

        step = -(-count // SAMPLE) if SAMPLE else 1
        with ThreadPoolExecutor(len(CPUS)) as pool:
            results = list(pool.map(fault, range(1, count + 1, step or 1)))
        faults = [each for each in results if isinstance(each, str)]
        self.assertEqual(len(faults), 0, f"of {count}:\n" + "\n".join(faults))
        return sum(results)

    def test_any_allocation_may_fail(self):
        preload = ["env", f"LD_PRELOAD={BUILD / 'fail_allocation.so'}"]
        for command in COMMANDS:
            with self.subTest(command):
                done, _ = self.attempt(command, preload)
                count = int(re.search(r"allocations: (\d+)", done.stderr)[1])
                refusals = self.check(command, count, lambda n: [*preload, f"FAIL_ALLOCATION={n}"],
                                      "out of memory|Cannot allocate memory|address space")
                self.assertGreater(refusals, 10)

    def test_any_write_may_fail(self):
        require("strace")
        for command in COMMANDS:
            done, _ = self.attempt(command, ["strace", "-e", f"trace={','.join(WRITES)}"])
            refusals = 0
            for call in WRITES:
                with self.subTest(command, call=call):
                    refusals += self.check(
                        command, len(re.findall(rf"(?m)^{call}\(", done.stderr)),
                        lambda n: ["strace", "-o", "/dev/null", "-e", f"trace={call}",
                                   "-e", f"inject={call}:error=ENOSPC:when={n}"],
                        "No space left on device")
            self.assertGreaterEqual(refusals, 3, command)
