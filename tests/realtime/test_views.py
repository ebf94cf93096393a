"""The gpu_audio_* views, and the file that defines them for Perfetto."""
import json
import random
import re
from collections import Counter

from support.audio import OUTCOMES, Capture
from support.case import ROOT
from support.puppet import LifecycleCase

FILE = ROOT / "examples/gpu_audio.sql"
VIEWS = re.findall(r"VIEW (gpu_audio_\w+)", FILE.read_text())
LABELS = [*OUTCOMES, *OUTCOMES.values(), "deadline_exceeded", "priming", "silence_delivered", "x"]


def damaged(dice):
    """Sound generations in which events are lost or repeated, and fields change."""
    capture = Capture()
    for pid, number in dice.sample([(pid, n) for pid in (100, 200) for n in range(1, 20)], 30):
        generation = capture.generation(number, pid=pid if dice.random() < .95 else 0)
        generation.blocks(0, 1).miss(2, dice.choice(list(OUTCOMES))).recovery(3)
        generation.event(dice.choice(["ownership"] * 9 + ["block"]),
                         {"physical_release_complete": True, "unresolved_channel_count": 0})
        generation.counters()
        generation.counters()
    for _ in range(400):
        position = dice.randrange(len(capture.events))
        pid, name, fields = capture.events.pop(position)
        key = dice.choice(list(fields))
        value = dice.choice([None, *(LABELS if isinstance(fields[key], str) else (-1, 0, 1, 2))])
        capture.events[position:position] = dice.choice(
            [[], [(pid, name, fields)] * 2, *[[(pid, name, fields | {key: value})]] * 4])
    return capture


class Views(LifecycleCase):
    def test_the_file_defines_every_built_in_view(self):
        built_in = self.rows(Capture(), "SELECT name FROM sqlite_schema WHERE name GLOB 'gpu_*'")
        self.assertCountEqual(VIEWS, [name for name, in built_in])

    def both_ways(self, capture):
        """The rows of each view, which must be the same from the file, under other names."""
        self.write("plain.sql", FILE.read_text().replace("gpu_audio_", "plain_"))
        self.write(self.trace.name, capture)
        names = [*VIEWS, *(view.replace("gpu_audio_", "plain_") for view in VIEWS)]
        columns = dict(self.rows(self.trace, " UNION ALL ".join(
            f"SELECT '{name}', group_concat(name) FROM pragma_table_info('{name}')"
            for name in names), "-f", "plain.sql"))
        found = {name: Counter() for name in names}
        for name, row in self.rows(self.trace, " UNION ALL ".join(
                f"SELECT '{name}', json_array({columns[name]}) FROM {name}" for name in names),
                "-f", "plain.sql"):
            found[name][tuple(json.loads(row))] += 1
        for view, plain in zip(VIEWS, names[len(VIEWS):]):
            self.assertEqual(columns[view], columns[plain])
            self.assertEqual(found[view], found[plain], view)
        return found

    def test_the_file_gives_the_built_in_rows(self):
        sound = Capture().generation().blocks(0).counters()
        sound.generation(2, success_stride=2).blocks(0).counters()
        sound.generation(3).blocks(0, 0).counters()
        self.assertEqual(list(self.both_ways(sound)["gpu_audio_full_lifecycle_generations"]),
                         [(1, 1, 1)])
        lossy = Capture()
        lossy.packets.append({35: {1: {4: 1}}})
        met = set()
        for capture in (lossy, *(damaged(random.Random(seed)) for seed in range(3))):
            found = self.both_ways(capture)
            met |= {row[0] for view in ("capture", "full_lifecycle")
                    for row in found[f"gpu_audio_{view}_issues"]}
        rules = "".join(path.read_text() for path in (ROOT / "src/realtime").glob("*.def"))
        self.assertEqual(set(re.findall(r'\(\w+, "(\w+)"', rules)) - met,
                         {"not_released", "priming_only"})

    def test_the_file_may_replace_the_built_in_views(self):
        self.assertEqual(self.rows(Capture().generation().blocks(4).counters(),
                                   "SELECT sequence FROM gpu_audio_blocks", "-f", FILE), [(4,)])

    def test_a_block_joins_the_first_of_its_events(self):
        generation = Capture().generation().admission(0).eligible(1)
        generation.terminal(2, "late_rejected", gpu_reason="timeout", encode_ns=-1).terminal(2)
        generation.delivery(2, "silence_delivered").delivery(2)
        generation.terminal(3, gpu_elapsed_available=True, gpu_elapsed_ns=0)
        generation.delivery(4, "cpu_fallback_delivered", "input_saturated").delivery(5, "priming")
        self.assertEqual(self.rows(generation.counters(), """
            SELECT sequence, ts, gpu_work_admitted, output_eligible, outcome, delivery, reason,
              encode_ns, gpu_elapsed_ns FROM gpu_audio_blocks WHERE sequence < 5"""), [
            (0, None, 1, 0, None, None, None, None, None),
            (1, None, 0, 1, None, None, None, None, None),
            (2, 1050, 0, 0, "late_rejected", "silence_delivered", "timeout", None, None),
            (3, 1070, 0, 0, "success", None, "none", 20, 0),
            (4, 1080, 0, 0, None, "cpu_fallback_delivered", "input_saturated", None, None)])
        frequency = self.rows(generation.capture, "SELECT * FROM gpu_audio_fallback_frequency")
        self.assertEqual(frequency, [(1, 1, 1, 4, 1, 1, 1)])
