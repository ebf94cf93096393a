"""Drives the real-time recorder through tests/realtime/puppet.c."""
import json
import os
import subprocess

from .case import BUILD, SANITIZERS, Case

# The enums of <lagmap/rt.h>.
ACCEPTED, STALE, LATE, FAILED, LOST, CANCELLED = range(6)
OUTCOME_OF = {ACCEPTED: 0, STALE: 1, LATE: 2, FAILED: 3, LOST: 5, CANCELLED: 6}
GPU, FALLBACK, SILENCE, PASSTHROUGH, PRIMING, INVALID = range(6)
STREAM, FLIGHT = 1, 2

CONFIG = dict(engine=1, generation=1, path=1, block_size=128, sample_rate=48000, channels=2, lead=2,
              depth=8, slots=2, stride=1, capacity=4096, interval=0, admissions=1)


class Script:
    """The calls to make. Each method returns the script."""

    def __init__(self):
        self.lines, self.generation = [], 1

    def call(self, *words):
        self.lines.append(" ".join(map(str, words)) + "\n")
        return self

    def start(self, mode=STREAM, ring_kb=0):
        return self.call("start", mode, ring_kb)

    def create(self, **changes):
        config = CONFIG | changes
        self.generation = config["generation"]
        return self.call("create", *config.values())

    def admit(self, sequence):
        return self.call("admit", self.generation, sequence, 100)

    def terminal(self, sequence, disposition=ACCEPTED, outcome=None, reason=0, valid=127,
                 stamps=(100, 110, 130, 160, 200, 250, 310), device=None):
        outcome = OUTCOME_OF[disposition] if outcome is None else outcome
        return self.call("terminal", self.generation, sequence, disposition, outcome, reason, valid,
                         int(device is not None), device or 0, *stamps)

    def eligible(self, sequence):
        return self.call("eligible", self.generation, sequence)

    def delivery(self, sequence, output=GPU, reason=0):
        return self.call("delivery", self.generation, sequence, output, reason)

    def blocks(self, sequences):
        for sequence in sequences:
            self.admit(sequence).terminal(sequence).eligible(sequence).delivery(sequence)
        return self

    def drain(self, budget=0):
        return self.call("drain", budget)

    def recover(self, generation, first=0):
        self.generation = generation
        return self.call("recover", generation, first)

    def release(self):
        return self.call("release")

    def stop(self):
        return self.call("stop")


class LifecycleCase(Case):
    def setUp(self):
        super().setUp()
        self.trace = self.folder / "run.pftrace"

    def play(self, script, env=None, complaints=""):
        """Records self.trace, and returns what the calls returned."""
        done = subprocess.run([BUILD / "checked/with-sdk/tests/realtime/puppet", self.trace],
                              input="".join(script.lines), capture_output=True, text=True,
                              env=os.environ | SANITIZERS | (env or {}), timeout=120)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, rf"\A{complaints}\Z")
        return list(map(int, done.stdout.split()))

    def verdict(self, capture=None):
        """The JSON of `lifecycle` on a capture or on self.trace. The exit status must agree."""
        if capture is not None:
            self.write(self.trace.name, capture)
        done = self.lagmap("lifecycle", self.trace, "--json", status=(0, 1, 4))
        result = json.loads(done.stdout)
        self.assertEqual(done.returncode,
                         {"proved": 0, "violated": 1, "unavailable": 4}[result["verdict"]])
        return result


def violations_of(generation):
    return [(each["kind"], each["sequence"]) for each in generation["violations"]]


def causes_of(generation):
    return {each["sequence"]: each["cause"] for each in generation["misses"]}
