"""Whichever allocation fails while sources are read: a clear error or the right result."""
import os
import re
import subprocess

from support.android_app import STORE, MarkCase
from support.case import BUILD
from support.checkout import contention
from support.findings import MAIN, App

TRIALS = None if os.environ.get("EVERY_FAULT") else 40


class Faults(MarkCase):
    def attempt(self, command, number):
        """On one core, so that the allocations come in one order. Restores the files afterwards."""
        before = self.contents()
        done = subprocess.run(
            [BUILD / "lagmap", *command.split()], cwd=self.folder, capture_output=True, text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
            env=os.environ | {"LD_PRELOAD": str(BUILD / "fail_allocation.so"), "LAGMAP_NO_LOG": "1"}
            | ({"FAIL_ALLOCATION": str(number)} if number else {}))
        after = self.contents()
        self.write_all(before)
        return done, before, after

    def test_any_allocation_may_fail(self):
        self.write_all({
            "Store.java": STORE, "a.cc": '#define N "n"\nvoid f() { ATRACE_NAME(N); }',
            "Old.kt": 'android.os.Trace.beginSection("old") // lagmap:mark\n',
            "Home.kt": "package com.ex.home\n@Composable fun Home() {}",
            "anr.txt": '"main" prio=5 tid=1 Runnable\n  at com.ex.Store.load(Store.java:16)\n',
            "lagmap.yml": "{domains: [{slice: n}], instrumentation: {allowed: [.]}}",
            "trace": App("dalvik").slice(10, 50, MAIN, "n").slice(
                100, 50, MAIN, contention(None, "com.ex.Store.load()(Store.java:-1)"))})
        for command in ["domains", "domains --json", "mark --apply", "mark --remove",
                        "mark --from-anr anr.txt --apply", f"analyze trace --process {MAIN.name}"]:
            sound, _, wanted = self.attempt(command, 0)
            self.assertEqual(sound.returncode, 0, sound.stderr)
            count = int(re.search(r"allocations: (\d+)", sound.stderr)[1])
            for number in range(count, 0, -(count // TRIALS + 1 if TRIALS else 1)):
                with self.subTest(command, allocation=number):
                    done, before, after = self.attempt(command, number)
                    if done.returncode:
                        self.assertIn(done.returncode, (2, 3))
                        self.assertRegex(done.stderr, "error: .*memory")
                        self.assertEqual([path for path in after if after[path] not in (
                            before.get(path), wanted.get(path))], [])
                    else:
                        self.assertEqual((done.stdout, after), (sound.stdout, wanted))
