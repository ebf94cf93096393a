"""What holds of every walk, on seeded random schedules."""
import random
from collections import Counter

from support.schedules import APP, IN_IRQ, Schedule, WhyCase, summary
from support.systrace import IDLE, Thread

SEEDS = range(12)
LENGTH = 400


def random_schedule(seed):
    """Six threads on two CPUs, a decision every millisecond. Also gives what each did when."""
    dice = random.Random(seed)
    threads = [APP] + [Thread(f"t{n}", 100 + n, 100 + n // 3 * 3) for n in range(1, 6)]
    trace, ready, asleep, running = Schedule(), list(threads), [], {}
    ran = {}
    for now in range(1, LENGTH + 1):
        for cpu in range(2):
            thread, since = running.get(cpu, (None, 0))
            if thread and (now == LENGTH or dice.random() < 0.3):
                state = dice.choice(["S", "S", "D", "R+"] if ready else ["S", "D"])
                trace.on(cpu, thread, since, now, state)
                (ready if state == "R+" else asleep).append(thread)
                thread = running.pop(cpu) and None
            if not thread and ready and now < LENGTH:
                running[cpu] = ready.pop(0), now
        ran[now] = {thread.tid for thread, _ in running.values()}
        if asleep and dice.random() < 0.5:
            woken, cpu = asleep.pop(dice.randrange(len(asleep))), dice.randrange(2)
            by_timer = cpu not in running or dice.random() < 0.2
            trace.waking(now + 0.5, running.get(cpu, [IDLE])[0], woken, cpu,
                         IN_IRQ if by_timer else "....")
            ready.append(woken)
    return trace, ran


class Properties(WhyCase):
    def pieces(self, trace, begin=20, end=LENGTH - 20):
        return self.rows(trace, f"""
            SELECT p.ts, p.dur, kind, t.tid FROM thread me,
              critical_path(me.utid, {begin}e6, {end - begin}e6) p JOIN thread t ON t.utid = p.utid
            WHERE me.tid = {APP.tid}""")

    def test_pieces_tile_the_stretch_and_causes_are_their_sums(self):
        kinds = set()
        for seed in SEEDS:
            trace, ran = random_schedule(seed)
            sums, at = Counter(), 20 * 10**6
            for ts, dur, kind, tid in self.pieces(trace):
                self.assertEqual((ts, dur > 0), (at, True), seed)
                at += dur
                sums[kind, tid] += dur / 1e6
                self.assertEqual(tid in ran[ts // 10**6], kind in ("running", "cpu_contention"),
                                 seed)
            self.assertEqual(at, (LENGTH - 20) * 10**6)
            self.assertEqual({(cause["kind"], cause["tid"]): cause["ms"]
                              for cause in self.causes(trace, 20, LENGTH - 20)}, sums, seed)
            kinds |= {kind for kind, _ in sums}
        self.assertLessEqual({"running", "cpu_contention", "sleep", "kernel", "wakeup"}, kinds)

    def test_an_unrelated_thread_changes_nothing(self):
        stranger, friend = Thread("stranger", 900, 900), Thread("friend", 901, 900)
        for seed in SEEDS:
            trace, _ = random_schedule(seed)
            alone = self.causes(trace, 20, LENGTH - 20)
            for at in range(2, LENGTH, 7):
                trace.on(2, stranger, at, at + 3).slice(at + 1, 1, stranger, "noise")
                trace.waking(at + 2, stranger, friend, 2).on(2, friend, at + 3, at + 5)
            self.assertEqual(self.causes(trace, 20, LENGTH - 20), alone, seed)

    def test_lost_events_give_unknown_and_never_a_guess(self):
        def by_half_ms(pieces):
            return {at: (kind, tid) for ts, dur, kind, tid in pieces
                    for at in range(ts, ts + dur, 500000)}

        for seed in SEEDS:
            trace, _ = random_schedule(seed)
            truth = by_half_ms(self.pieces(trace))
            lines, kept = bytes(trace).decode().splitlines(keepends=True), []
            for line in lines:
                is_lost = "[001]" in line and 0.15 <= float(line.split(": ")[0].split()[-1]) < 0.19
                if not is_lost:
                    kept.append(line)
                elif "CPU:1 [LOST 9 EVENTS]\n" not in kept:
                    kept.append("CPU:1 [LOST 9 EVENTS]\n")
            told = by_half_ms(self.pieces("".join(kept)))
            known = {at: piece for at, piece in told.items() if piece[0] != "unknown"}
            self.assertEqual(known, {at: truth[at] for at in known}, seed)
            self.assertLess(len(told) / 2, len(known), seed)
            self.assertLess(len(known), len(told), seed)

    def test_two_gaps_leave_the_time_between_them_known(self):
        trace = Schedule().on(0, APP, 0, 300)
        for at in 10, 20, 200, 210:
            trace.counter(at, APP, "tick", at)
        text = bytes(trace).decode()
        for at in "tick|10\n", "tick|200\n":
            text = text.replace(at, at + "CPU:0 [LOST 3 EVENTS]\n")
        self.assertEqual([summary(cause) for cause in self.causes(text, 0, 300)],
                         [("running", "app", 280), ("unknown", "app", 20)])

    def test_a_chain_of_100000_threads(self):
        count = 100000
        threads = [Thread(f"t{n}", 1000 + n, 1000) for n in range(count)] + [APP]
        trace = Schedule().on(0, APP, 0, 1).on(1, threads[0], 0, 500)
        for n, (waker, woken) in enumerate(zip(threads, threads[1:])):
            at = 500 + n * 0.002
            trace.waking(at - 0.001, waker, woken, 1).on(1, woken, round(at, 3),
                                                         round(at + 0.002, 3))
        self.write("trace", trace)
        shown = self.text("--thread", APP.tid, "--from", "1ms")
        self.assertIn("499 ms  71%  t0 ran", shown)
        self.assertIn(f"through {count - 6} more threads", shown)
        self.assertRegex(shown, r"\d{6} smaller causes")
