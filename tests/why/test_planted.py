"""Causes that were planted on a real kernel, and recorded with the default events."""
import json

from support.case import Case
from why.planted import SCENES, SLOW_JOB, record_scenes


class Planted(Case):
    def test_in_one_boot(self):
        self.check_scenes(record_scenes(self.folder))
        for name in "disk.pftrace", "disk.txt":
            with self.subTest(name):
                self.check_disk(self.folder / name)

    def check_disk(self, trace):
        """dd reads 30 times 8 kB from a disk that allows 100 reads a second, then syncs a file."""
        reads = self.rows(trace, """
            SELECT r.ts, dur, device, sector, tid FROM io_request AS r JOIN thread USING (utid)
            WHERE (layer, operation, bytes, name) = ('block', 'read', 8192, 'dd')""")
        self.assertEqual([read[2:4] for read in reads], [("259,0", 16 * i) for i in range(30)])
        self.assertGreater(min(read[1] for read in reads), 0)
        self.assertEqual(self.rows(trace, "SELECT count(io_wait) FROM thread_state"), [(0,)])
        self.assertEqual(
            self.rows(trace, """SELECT layer, operation, device, bytes FROM io_request
                                WHERE dur > 0 AND (layer = 'ext4' OR operation = 'flush')"""),
            [("ext4", "write", "259,0", 4096), ("ext4", "fsync", "259,0", None),
             ("block", "flush", "259,0", None)])
        ts, dur, _, _, tid = max(reads, key=lambda read: read[1])
        done = self.lagmap("why", trace, "--process", tid, "--from", ts, "--to", ts + dur, "--json")
        self.assertIn(("io", "8 kB read on 259,0"),
                      [(cause["kind"], cause.get("detail"))
                       for cause in json.loads(done.stdout)["answers"][0]["causes"]])

    def check_scenes(self, traces):
        for scene, trace in traces.items():
            with self.subTest(scene):
                ts, dur = self.rows(trace, "SELECT ts, dur FROM slice WHERE name = 'job'")[SLOW_JOB]
                done = self.lagmap("why", trace, "--process", "app", "--from", ts, "--to", ts + dur,
                                   "--json")
                # A busy host stretches the time on a virtual CPU and the waits for one, but not
                # a timer or a disk.
                truth, stretched = SCENES[scene], {"wakeup", "cpu_contention"}
                if truth.kind in ("io", "sleep"):
                    stretched |= {"running", "interrupt"}
                first = next(cause for cause in json.loads(done.stdout)["answers"][0]["causes"]
                             if cause["kind"] not in stretched)
                self.assertEqual((first["kind"], first["thread"], first["process"],
                                  first["stack"][-1],
                                  tuple(hop["thread"] for hop in first["via"][1:])), truth)
                if scene == "swap":
                    self.assertEqual(first["detail"], "4 kB read on 259,0")
