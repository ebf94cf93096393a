"""Causes that were planted on a real kernel, and recorded with the default events."""
import json

from support.case import Case
from why.planted import SCENES, SLOW_JOB, record_scenes


class Planted(Case):
    def test_each_scene_is_blamed_on_its_cause(self):
        for scene, trace in record_scenes(self.folder).items():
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
