"""lagmap symbolize: finding a module's file, and rewriting a trace."""
import gzip
import re
import shutil

from support.case import ROOT
from support.instrumented import PLACES, SLICES, Instrumented
from support.protobuf import packets

SOURCE = "static int inner(void) { return 0; }\n\nint main(void) { return inner(); }\n"
NAMED = [("main", 0), ("inner", 1)]


class Symbolize(Instrumented):
    def setUp(self):
        super().setUp()
        self.build(self.write("src/app.c", SOURCE), "-g")
        self.record()
        file = str(self.folder / "src/app.c")
        self.places = [("inner", file, 1), ("main", file, 3)]

    def assert_addresses(self, trace):
        symbols = self.execute("nm", "kept/app").stdout
        offsets = {name: int(at, 16) for at, name in re.findall(r"(\w+) [tT] (\w+)", symbols)}
        self.assertEqual(self.rows(trace, SLICES),
                         [(f"app+{offsets[name]:#x}", depth) for name, depth in NAMED])

    def keep_a_copy(self):
        (self.folder / "kept").mkdir()
        shutil.copy(self.folder / "app", self.folder / "kept")

    def test_reading_a_trace_of_addresses_says_what_to_do(self):
        self.assertIn("lagmap symbolize", self.lagmap("query", "raw.pftrace", "SELECT 1").stderr)
        self.assertEqual(self.lagmap("query", self.symbolize(), "SELECT 1").stderr, "")

    def test_in_place_and_again(self):
        once = self.symbolize(output="raw.pftrace").read_bytes()
        self.assertEqual(self.rows(once, PLACES), self.places)
        self.assertEqual(self.symbolize().read_bytes(), once)

    def test_text_gets_names_and_is_otherwise_the_same(self):
        self.record(output="raw.txt")
        raw = (self.folder / "raw.txt").read_text()
        for line_end in "\n", "\r\n":
            text = raw.replace("\n", line_end).rstrip()
            named = self.symbolize(trace=self.write("in.txt", text), output="named.txt")
            names = iter(["main", "inner"])
            self.assertEqual(named.read_bytes().decode(),
                             re.sub(r"app\+0x.*\)", lambda _: next(names), text))

    def test_text_that_was_converted_gets_names(self):
        self.record(output="raw.txt")
        self.lagmap("convert", "raw.txt", "-o", "raw.pftrace")
        self.assertEqual(self.rows(self.symbolize(), SLICES), NAMED)

    def test_a_missing_stripped_or_rebuilt_program_is_warned_of_and_can_be_tried_again(self):
        self.keep_a_copy()
        for damage, warning in [
                (lambda: self.execute("strip", "app"), ".*/app: symbols are missing"),
                (lambda: self.build("src/app.c", "-g", "-O1"), ".*/app: build id mismatch"),
                (lambda: self.write("app", "no program" * 99), ".*/app: no such ELF file"),
                ((self.folder / "app").unlink, ".*/app: no such ELF file")]:
            damage()
            self.assert_addresses(self.symbolize(warning=warning))
            for place in "kept", "kept/app", ".":
                again = self.symbolize("--symbols", place, trace="named.pftrace", output="again")
                self.assertEqual(self.rows(again, PLACES), self.places)

    def test_names_without_lines_gain_them_later_and_are_not_lost(self):
        self.keep_a_copy()
        self.execute("strip", "--strip-debug", "app")
        self.assertEqual(self.rows(self.symbolize(warning=".* -g"), SLICES), NAMED)
        (self.folder / "app").unlink()
        self.assertEqual(self.rows(self.symbolize(trace="named.pftrace", warning=".*no such"),
                                   SLICES), NAMED)
        self.assertEqual(self.rows(self.symbolize("--symbols", "kept", trace="named.pftrace"),
                                   PLACES), self.places)

    def test_a_second_try_can_follow_a_conversion_or_a_cut(self):
        self.keep_a_copy()
        self.execute("strip", "--strip-debug", "app")
        self.symbolize(warning=".* -g", output="no-lines")
        (self.folder / "app").unlink()
        self.symbolize(warning=".*no such", output="no-names")
        steps = [("cut", "--from", "0s"), ("convert", "--to", "perfetto")]
        texts = [("convert", "--to", "systrace"), ("convert", "--to", "json")]
        for trace, step in [*(("no-lines", step) for step in steps),
                            *((name, step) for name in ("raw.pftrace", "no-names")
                              for step in steps + texts)]:
            with self.subTest(trace=trace, step=step):
                self.lagmap(*step, trace, "-o", "between")
                self.lagmap("convert", "between", "-o", "moved.pftrace")
                named = self.symbolize("--symbols", "kept", trace="moved.pftrace")
                self.assertEqual(self.rows(named, SLICES), NAMED)
                if "systrace" not in step:
                    self.assertEqual(self.rows(named, PLACES), self.places)
        self.lagmap("convert", "no-lines", "-o", "moved.pftrace")
        self.assertEqual(self.rows(self.symbolize(trace="moved.pftrace", warning=".*no such"),
                                   SLICES), NAMED)

    def test_debug_files_that_were_split_off(self):
        self.execute("objcopy", "--only-keep-debug", "--compress-debug-sections", "app", "split")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=split", "app")
        self.assertEqual(self.rows(self.symbolize(), PLACES), self.places)

        build_id = re.search(r"Build ID: (..)(\w+)", self.execute("readelf", "-n", "app").stdout)
        stored = self.folder / f"store/.build-id/{build_id[1]}/{build_id[2]}.debug"
        stored.parent.mkdir(parents=True)
        (self.folder / "split").rename(stored)
        self.assertEqual(self.rows(self.symbolize("--symbols", "store"), PLACES), self.places)

    def test_ways_of_building(self):
        for compiler, flag, file in [("cc", "-gsplit-dwarf", self.places[0][1]),
                                     ("cc", "-flto", self.places[0][1]),
                                     ("clang", "-gdwarf-5", self.places[0][1]),
                                     ("cc", f"-ffile-prefix-map={self.folder}=.", "src/app.c")]:
            with self.subTest(flag):
                self.build("src/app.c", "-g", flag, "-Wl,--no-as-needed", compiler=compiler)
                self.record()
                self.assertEqual(self.rows(self.symbolize(), PLACES),
                                 [("inner", file, 1), ("main", file, 3)])

    def test_an_odd_path_and_no_build_id(self):
        self.build("src/app.c", "-g", "-Wl,--build-id=none", output="a (b), c/x+0x1 (|é")
        self.record("a (b), c/x+0x1 (|é")
        self.assertEqual(self.rows(self.symbolize(warning=".*no build id"), PLACES), self.places)

    def test_addresses_and_places_survive_a_cut_and_a_conversion(self):
        self.lagmap("convert", "raw.pftrace", "-o", "raw.json")
        self.lagmap("convert", "raw.json", "-o", "back.pftrace")
        self.assertEqual(self.rows(self.symbolize(trace="back.pftrace"), PLACES), self.places)
        self.lagmap("cut", "named.pftrace", "--around", "main", "-o", "cut.pftrace")
        self.assertEqual(self.rows(self.folder / "cut.pftrace", PLACES), self.places)

    def test_inline_names_reused_ids_and_a_cut_end(self):
        address, = self.rows(self.folder / "raw.pftrace", "SELECT name FROM slice WHERE depth")[0]
        trace = packets(
            {10: 1, 13: 1, 60: {1: 5, 4: {1: 7, 2: 7}}},
            {8: 10, 10: 1, 11: {9: 3, 11: 5, 23: address}},
            {8: 20, 10: 1, 11: {9: 3, 11: 5, 10: 1}, 12: {2: {1: 1, 2: address}}},
            {8: 30, 10: 1, 13: 1, 12: {2: {1: 1, 2: "other"}}, 11: {9: 3, 11: 5, 10: 1}})
        named = self.symbolize(trace=self.write("made", trace + b"\x0a\x7fcut"))
        self.assertTrue(named.read_bytes().endswith(b"\x0a\x7fcut"))
        self.assertEqual(self.rows(named, PLACES.replace("DISTINCT", "")),
                         [self.places[0], self.places[0], ("other", None, None)])

    def test_packets_that_repeat_follow_what_their_id_means_then(self):
        inner, main = (name for name, in self.rows(self.folder / "raw.pftrace",
                                                   "SELECT name FROM slice ORDER BY depth DESC"))
        made, times = [{10: 1, 13: 1, 60: {1: 5, 4: {1: 7, 2: 7}}}], []
        for round, name in enumerate((inner, "other", main)):
            made.append({10: 1, 13: 1, 12: {2: {1: 1, 2: name}}})
            times.append([(1 << bits) + round for bits in range(2, 62)])
            made += [{8: ts, 10: 1, 11: {9: 3, 11: 5, 10: 1}} for ts in times[-1]]
        named = self.symbolize(trace=self.write("made", packets(*made)))
        self.assertEqual(self.rows(named, "SELECT ts, name, extract_arg(arg_set_id, "
                                          "'source.line_number') FROM slice ORDER BY ts"),
                         [(ts, *place) for each in zip(*times) for ts, place in
                          zip(each, (("inner", 1), ("other", None), ("main", 3)))])

    def test_a_stored_trace_still_has_its_addresses(self):
        told = self.lagmap("symbolize", ROOT / "tests/project/stored/0.2.0/functions.txt",
                           "-o", "out")
        self.assertIn("/opt/game/libgame.so: no such ELF file", told.stderr)
        self.assertIn("named 0 of 2 functions", told.stderr)

    def test_refusals_leave_no_output(self):
        self.write("packed.gz", gzip.compress((self.folder / "raw.pftrace").read_bytes()))
        for words, status, message in [(["packed.gz"], 3, "lagmap convert"),
                                       (["app"], 3, "app"), (["absent"], 3, "absent"),
                                       ([self.write("empty", "")], 3, "empty"),
                                       (["raw.pftrace", "--symbols", "nowhere"], 2, "nowhere")]:
            self.assertIn(message, self.lagmap("symbolize", *words, "-o", "out",
                                               status=status).stderr)
            self.assertFalse((self.folder / "out").exists())
