"""Each trace.dat gives the switches, markers and counters that trace-cmd prints for it."""
import re
import subprocess
import unittest

from support.case import CORPUS, ROOT, Case

LINE = re.compile(r"^ *.*?-(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): (\w+): +(.*)$", re.MULTILINE)
SWITCH = re.compile(r"prev_state=(\S+) ==> next_comm=.* next_pid=(\d+) next_prio=(-?\d+)")
COUNTERS = {
    "thermal_temperature": (r"thermal_zone=(\S+) .* temp=(-?\d+)", "{} Temperature"),
    "cdev_update": (r"type=(\S+) target=(\d+)", "{} Cooling Device"),
    "cpu_idle": (r"()state=(\d+)", "cpuidle"),
    "cpu_frequency": (r"()state=(\d+)", "cpufreq"),
    "print": (r"tracing_mark_write: C\|\d+\|(.*)\|(-?\d+)", "{}"),
}


def report(path):
    """(ts, cpu, tid, event, text) of each event, printed by the kernel's own formats."""
    printed = subprocess.run(["trace-cmd", "report", "-t", "-N", "-i", path], check=True,
                             capture_output=True, text=True).stdout
    return [(int(seconds + fraction), int(cpu), int(tid), event, text)
            for tid, cpu, seconds, fraction, event, text in LINE.findall(printed)]


def runs(events):
    rows, running = [], {}
    for ts, cpu, _, event, text in events:
        if event == "sched_switch":
            state, tid, priority = SWITCH.search(text).groups()
            if cpu in running:
                running[cpu][-1] = state.replace("|", "")
            running[cpu] = [ts, cpu, int(tid), int(priority), None]
            rows.append(running[cpu])
    return list(map(tuple, rows))


def counters(events):
    return [(ts, COUNTERS[event][1].format(found[1]), int(found[2]))
            for ts, _, _, event, text in events
            if event in COUNTERS and (found := re.match(COUNTERS[event][0], text))]


def marked_slices(events):
    return [(ts, found[1] or found[2]) for ts, _, _, event, text in events if event == "print" and
            (found := re.match(r"tracing_mark_write: (?:B\|\d+\|(.*)|S\|\d+\|(.*)\|)", text))]


@unittest.skipUnless(CORPUS.is_dir(), "no corpus")
class AgainstTraceCmd(Case):
    def check(self, path, events):
        self.assertEqual(
            self.rows(path, "SELECT ts, cpu, tid, f.name FROM ftrace_event f "
                      "JOIN thread USING (utid) ORDER BY f.id"),
            [event[:4] for event in events])
        self.assertEqual(
            self.rows(path, "SELECT ts, cpu, tid, priority, end_state FROM sched "
                      "JOIN thread USING (utid) ORDER BY sched.id"), runs(events))
        self.assertCountEqual(
            self.rows(path, "SELECT ts, name, value FROM counter JOIN track k ON k.id = track_id"),
            counters(events))
        self.assertEqual(self.rows(path, "SELECT ts, name FROM slice WHERE category IS NULL"),
                         marked_slices(events))
        messages = self.rows(path, "SELECT extract_arg(arg_set_id, 'buf') FROM ftrace_event "
                             "WHERE name = 'bprint'")
        self.assertEqual([message.splitlines()[0] for message, in messages],
                         [event[4].split(": ", 1)[1] for event in events if event[3] == "bprint"])
        self.assertEqual(self.losses(path), {})

    def test_each_file_in_each_version(self):
        paths = sorted(CORPUS.glob("*/*.dat"))
        self.assertTrue(paths)
        for path in paths + [ROOT / "tests/recordings/pipeline-v7.dat"]:
            events = report(path)
            self.assertTrue(runs(events) or counters(events))
            with self.subTest(path.name):
                self.check(path, events)
            for compression in ("none", "zstd"):
                converted = self.folder / "v7.dat"
                subprocess.run(["trace-cmd", "convert", "-i", path, "-o", converted,
                                "--file-version", "7", "--compression", compression],
                               check=True, capture_output=True)
                with self.subTest(path.name, compression=compression):
                    self.check(converted, events)
