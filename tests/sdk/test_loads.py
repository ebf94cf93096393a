"""Eight threads at full speed: every event is accounted for, and no record is torn."""
import re
from unittest import mock

from support.case import BUILD, ROOT
from support.sdk import DROPPED, SdkCase

# An instant is one event, and a slice two.
ACCOUNT = """SELECT (SELECT total(1 + (name != 'instant')) FROM slice) AS written,
    (SELECT total(value) FROM stats WHERE severity != 'info') AS dropped,
    (SELECT count(*) FROM slice WHERE dur < 0 OR depth > 2 OR name = 'outer' AND depth) AS broken"""
TORN = """SELECT count(*) > 0, total(depth > 1 OR category != 'load' OR name != 'outer' AND (
    name IS NOT extract_arg(arg_set_id, 'debug.name')
    OR CAST(name AS INT) IS NOT extract_arg(arg_set_id, 'debug.i'))) FROM slice"""


@mock.patch("support.case.LAGMAP", BUILD / "lagmap")
class Loads(SdkCase):
    def stream(self, name, events, **keywords):
        self.play("loads", "stream", events, LAGMAP_OUTPUT=name, **keywords)
        (written, dropped, broken), = self.query(name, ACCOUNT)
        self.assertEqual((written + dropped, broken), (events, 0))
        self.assertGreater(written, 0)
        return dropped

    def test_ten_million_events_are_written_or_reported(self):
        self.stream("a.pftrace", 10_000_000, variant="")

    def test_small_rings_drop_whole_slices(self):
        for variant in ("checked", "tsan"):
            self.stream("a.pftrace", 200_000, variant=variant, LAGMAP_RING_KB="1")
        self.assertGreater(self.stream("a.pftrace", 2_000_000, variant="", LAGMAP_RING_KB="1"), 0)
        self.assertEqual(list(self.faults("a.pftrace")), [DROPPED])

    def test_text_lines_are_in_time_order(self):
        self.stream("a.txt", 400_000, variant="", LAGMAP_RING_KB="256")
        times = [(int(seconds), fraction.ljust(9, "0")) for seconds, fraction in
                 re.findall(r" (\d+)\.(\d+): ", (self.folder / "a.txt").read_text())]
        self.assertTrue(times == sorted(times))

    def test_probes_wait_for_room(self):
        for variant, name in (("", "a.txt"), ("tsan", "a.pftrace")):
            self.play("loads", "lossless", 160_000, variant=variant, LAGMAP_OUTPUT=name,
                      LAGMAP_RING_KB="32")
            self.assertEqual(self.query(name, "SELECT name, depth, count(*) FROM slice "
                                              "WHERE dur >= 0 GROUP BY 1, 2"),
                             [("#7", 1, 40_000), ("function", 0, 40_000)])
            self.assertEqual(self.faults(name), {})

    def test_names_stay_right_when_the_interned_ones_are_forgotten(self):
        self.play("events", "distinct-names", 250_000, LAGMAP_OUTPUT="a.pftrace")
        self.assertEqual(self.query("a.pftrace", """SELECT sum(name = '#7'), sum(category = 'load'
            AND name = CAST(extract_arg(arg_set_id, 'debug.i') AS TEXT)) FROM slice"""),
                         [(250_000, 250_000)])

    def assert_sound(self, name, losses):
        self.assertLessEqual(set(self.faults(name)), losses)
        self.assertEqual(self.query(name, TORN), [(1, 0)])

    def test_a_dump_during_writing_is_always_readable(self):
        for variant, count in (("", 40), ("checked", 5), ("tsan", 5)):
            names = [f"{i}.pftrace" for i in range(count)]
            self.play("loads", "dumps", *names, "a.txt", variant=variant)
            for name in names:
                self.assert_sound(name, {"traced_buf_chunks_overwritten"})
            self.assertEqual(self.faults("a.txt"), {"ftrace_cpu_has_data_loss": 1})
        self.assertTrue(self.faults(names[-1]), "the rings have wrapped")

    def test_starting_and_stopping_while_threads_write(self):
        names = [f"{i}.pftrace" for i in range(8)]
        for variant in ("checked", "tsan"):
            self.play("loads", "restarts", *names, variant=variant)
            for name in names:
                self.assert_sound(name, {"traced_buf_chunks_overwritten", DROPPED})

    def test_a_sanitized_program_may_link_the_plain_library(self):
        self.execute("gcc", "-fsanitize=thread", "-D_GNU_SOURCE", ROOT / "tests/sdk/loads.c",
                     *(f"-I{ROOT}/{folder}" for folder in ("include", "sdk", "src")),
                     BUILD / "liblagmap.a")
        self.execute("setarch", "-R", "./a.out", "restarts", "a.pftrace", "b.pftrace", "c.txt")
