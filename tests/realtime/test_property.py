"""Random engines, with and without bugs, through the real recorder and `lifecycle`.

The model knows what the engine did and what of that reached the trace. It counts, and shares no
rule with lagmap but the meaning of "exactly once".
"""
import os
import random
from collections import Counter, deque

from support.puppet import (ACCEPTED, FAILED, GPU, LATE, LOST, SILENCE, STALE, LifecycleCase,
                            Script)

SEEDS = int(os.environ.get("SEEDS", 80))
QUEUE_OF = {"admit": 0, "terminal": 1, "eligible": 2, "delivery": 2}


class Model:
    """One generation: what the engine really did, and whether the trace has all of it."""

    def __init__(self, run):
        self.run, self.done, self.queues = run, Counter(), [deque(), deque(), deque()]
        self.accepted, self.played, self.open = set(), set(), []
        self.is_whole = run.stride == 1 and run.has_admissions

    def did(self, what, sequence, result=None):
        self.done[what, sequence] += 1
        is_success = result == {"terminal": ACCEPTED, "delivery": GPU}.get(what, "")
        if is_success:
            (self.accepted if what == "terminal" else self.played).add(sequence)
        if what == "admit":
            self.open.append(sequence)
        elif what == "terminal" and sequence in self.open:
            self.open.remove(sequence)
        getattr(self.run.script, what)(sequence, *([] if result is None else [result]))
        is_sampled_out = is_success and sequence % self.run.stride
        if is_sampled_out or (what == "admit" and not self.run.has_admissions):
            return
        queue = self.queues[QUEUE_OF[what]]
        if len(queue) == self.run.capacity:
            self.run.has_overflowed = True
        else:
            queue.append(what)

    def drain(self):
        self.is_whole &= self.run.is_tracing or not any(self.queues)
        for queue in self.queues:
            queue.clear()

    def end(self):
        self.done.update(("terminal", sequence) for sequence in self.open)
        self.is_whole &= self.run.is_tracing

    def has_bug(self):
        pairs = {"admit": "terminal", "terminal": "admit", "eligible": "delivery",
                 "delivery": "eligible"}
        return not self.played <= self.accepted or any(
            count != 1 or (pairs[what], sequence) not in self.done
            for (what, sequence), count in self.done.items())

    def has_run(self):
        return {"admit", "delivery"} <= {what for what, _ in self.done}


class Run:
    def __init__(self, dice):
        self.dice, self.script, self.has_overflowed = dice, Script(), False
        self.stride = dice.choice([1] * 9 + [3])
        self.has_admissions = dice.random() < .9
        self.capacity = dice.choice([4096] * 3 + [6])
        self.bugginess = dice.choice([0, .01, .03])
        self.is_tracing = dice.random() < .8
        if self.is_tracing:
            self.script.start()
        self.script.create(stride=self.stride, admissions=int(self.has_admissions),
                           capacity=self.capacity, depth=1000)
        self.generations = [Model(self)]
        for sequence in range(dice.randrange(5, 30)):
            self.play_block(sequence)
            self.interfere(sequence)
        if not self.is_tracing:
            self.script.start()
            self.is_tracing = True
        if dice.random() < .1:
            self.script.drain(2**20).stop()
            self.is_tracing = False
        self.generations[-1].end()
        self.script.release().stop()

    def report(self, *what):
        """A buggy engine forgets a call, or makes it twice."""
        times = self.dice.choice((0, 0, 2)) if self.dice.random() < self.bugginess else 1
        for _ in range(times):
            self.generations[-1].did(*what)

    def play_block(self, sequence):
        ending = self.dice.choice([ACCEPTED] * 6 + [STALE, LATE, FAILED, LOST, "open", "skipped"])
        if ending != "skipped":
            self.report("admit", sequence)
        if ending not in ("open", "skipped"):
            self.report("terminal", sequence, ending)
        if self.dice.random() < .9:
            plays = ending == ACCEPTED or self.dice.random() < self.bugginess
            self.report("eligible", sequence)
            self.report("delivery", sequence, GPU if plays else SILENCE)

    def interfere(self, sequence):
        if self.dice.random() < .4:
            self.script.drain(2**20)
            self.generations[-1].drain()
        if not self.is_tracing and self.dice.random() < .3:
            self.script.start()
            self.is_tracing = True
        if self.is_tracing and self.dice.random() < .07:
            self.generations[-1].end()
            self.generations.append(Model(self))
            self.script.recover(len(self.generations), sequence + 1)


class Property(LifecycleCase):
    def test_a_proof_is_given_when_it_is_true_and_only_then(self):
        met = Counter()
        for seed in range(SEEDS):
            run = Run(random.Random(seed))
            self.play(run.script)
            found = self.verdict()["generations"]
            self.assertEqual(len(found), len(run.generations), seed)
            for model, result in zip(run.generations, found):
                is_known = model.is_whole and not run.has_overflowed and model.has_run()
                if model.has_bug():
                    allowed = {"violated"} if is_known else {"violated", "unavailable"}
                else:
                    allowed = {"proved"} if is_known else {"unavailable"}
                self.assertIn(result["verdict"], allowed, f"seed {seed}: {result}")
                met[model.has_bug(), result["verdict"]] += 1
        self.assertEqual(len(met), 4)
        self.assertGreater(min(met.values()), SEEDS // 10, met)
