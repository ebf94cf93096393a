"""Inputs large enough to be read in many pieces, on several threads, into tables that grow."""
import json
import random

from support.case import Case
from support.protobuf import packets

INSTANT = 3
COUNT = 40000
IN_ORDER = "SELECT ts, name FROM slice ORDER BY id"


def by_time(events):
    """Equal times keep the order of the file."""
    return sorted(events, key=lambda event: event[0])


def line(micros, body):
    return f"  app-7 (7) [000] .... {1 + micros / 1e6:.6f}: {body}\n"


def instants(times):
    return "".join(line(time, f"tracing_mark_write: I|7|e{time}") for time in times)


def wake(micros, event, tid):
    return line(micros, f"{event}: comm=w pid={tid} prio=120 target_cpu=000")


class LargeInputs(Case):
    def test_track_events_of_any_order_keep_their_times_and_arguments(self):
        dice, events, trace = random.Random(1), [], []
        while len(events) < 12000:
            time, sequence = dice.choice([0, 5, dice.randrange(10**6), 2**61]), dice.randrange(1, 9)
            for _ in range(dice.choice([1, 2, 300])):
                time += dice.choice([0, 1, 40, 10**4, 10**10])
                number = len(events) if dice.random() < 0.2 else None
                events.append((time, f"event {len(events)}".ljust(dice.choice([1, 200])), number))
                argument = {} if number is None else {4: {10: "n", 4: number}}
                trace.append({8: time, 10: sequence,
                              11: {9: INSTANT, 11: sequence, 23: events[-1][1]} | argument})
        self.assertEqual(self.rows(packets(*trace), """SELECT ts, name,
                                   extract_arg(arg_set_id, 'debug.n') FROM slice ORDER BY id"""),
                         by_time(events))

    def test_a_packet_that_is_not_read_counts_once_however_many_follow(self):
        event = {8: 5, 10: 1, 11: {9: INSTANT, 11: 1, 23: "e"}}
        self.assertEqual(self.rows(packets(event, {37: {}}, *[event] * 9000),
                                   "SELECT idx, value FROM stats "
                                   "WHERE name = 'packets_not_read' AND value"), [(37, 1)])

    def test_json_events_are_merged_across_pieces(self):
        dice = random.Random(2)
        times = [*range(COUNT), *(dice.randrange(COUNT) for _ in range(COUNT))]
        trace = json.dumps([{"ph": "i", "ts": time + 1, "pid": 1, "tid": 1, "name": f"e{n}"}
                            for n, time in enumerate(times)])
        self.assertEqual(self.rows(trace, IN_ORDER),
                         by_time(((time + 1) * 1000, f"e{n}") for n, time in enumerate(times)))

    def test_text_that_goes_back_in_time_late_counts_nothing_twice(self):
        times = [*range(1, COUNT), 0]
        text = ("CPU:0 [LOST 5 EVENTS]\n" + line(0, "tracing_mark_write: nonsense") + "garbage\n"
                + instants(times))
        self.assertEqual(self.rows(text, IN_ORDER),
                         [(10**9 + time * 1000, f"e{time}") for time in sorted(times)])
        counts = "SELECT name, idx, value FROM stats WHERE value ORDER BY name"
        expected = self.rows(text.replace(instants([0]), ""), counts)
        self.assertEqual(sorted(row[2] for row in expected), [1, 1, 5])
        self.assertEqual(self.rows(text, counts), expected)

    def test_wakeups_stand_in_only_if_no_waking_ever_comes(self):
        woken = "SELECT tid FROM thread_state JOIN thread USING (utid) ORDER BY ts"
        text = wake(0, "sched_wakeup", 8) + instants(range(COUNT))
        self.assertEqual(self.rows(text + wake(COUNT, "sched_wakeup", 9), woken), [(8,), (9,)])
        self.assertEqual(self.rows(text + wake(COUNT, "sched_waking", 9), woken), [(9,)])

    def test_a_column_that_comes_into_use_late_leaves_the_others_whole(self):
        events = [{"ph": "X", "ts": 10 * n + 1, "dur": n % 7, "pid": 1, "tid": 1, "name": f"e{n}"}
                  | ({"tts": n, "tdur": 1} if n in (3000, 4999) else {}) for n in range(5000)]
        self.assertEqual(
            self.rows(json.dumps(events), "SELECT dur, name, thread_ts FROM slice ORDER BY id"),
            [(e["dur"] * 1000, e["name"], e["tts"] * 1000 if "tts" in e else None) for e in events])
