"""Compressed files and archives, whole and damaged; foreign files; the limits."""
import bz2
import gzip
import io
import json
import lzma
import random
import struct
import subprocess
import tarfile
import zipfile
import zlib

from support.case import Case
from support.protobuf import bundle, message, packets
from support.systrace import MS, Systrace, Thread

APP = Thread("app", 7, 7)
NAMES = "SELECT name FROM slice ORDER BY ts"
APPLE_DOUBLE = b"\0\5\26\7" + bytes(60)


def text(*names, start=1):
    trace = Systrace()
    for number, name in enumerate(names):
        trace.slice(start + 2 * number, 1, APP, name)
    return bytes(trace)


def proto(name, start):
    return packets(bundle((start * MS, 7, 3, {2: f"B|7|{name}"}),
                          ((start + 1) * MS, 7, 3, {2: "E"})))


def chrome(name, start):
    return json.dumps([{"ph": "X", "name": name, "ts": start * 1000, "dur": 1, "pid": 7}]).encode()


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def tarred(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def gzipped(data):
    return gzip.compress(data, mtime=0)


def atrace_z(data):
    return b"capturing trace... done\nTRACE:\n" + zlib.compress(data, 9)


PLAIN = text("load")
MANY = [f"step {number} {random.Random(number).random()}" for number in range(3000)]
LONG = text(*MANY)


class Whole(Case):
    def assert_reads(self, content, names):
        done = self.lagmap("query", self.write("trace", content), NAMES, "--format", "json")
        self.assertEqual([row["name"] for row in json.loads(done.stdout)], names)
        self.assertEqual(done.stderr, "")

    def test_each_container_gives_what_is_inside(self):
        shapes = {
            "gzip": gzipped(PLAIN),
            "gzip members": gzipped(PLAIN[:60]) + gzipped(b"") + gzipped(PLAIN[60:]),
            "gzip padded": gzipped(PLAIN) + bytes(100),
            "zstd": zstd(PLAIN),
            "zstd frames": b"\x50\x2a\x4d\x18\1\0\0\0x" + zstd(PLAIN[:60]) + zstd(PLAIN[60:]),
            "zlib": zlib.compress(PLAIN),
            "atrace -z": atrace_z(PLAIN),
            "atrace -z with leftovers": atrace_z(PLAIN) + b"\x87\xd0 leftovers",
            "UTF-16": PLAIN.decode().replace("\n", "\r\n").encode("utf-16"),
            "UTF-16, big-endian, no mark": PLAIN.decode().encode("utf-16-be"),
            "zip, stored": zipped({"a": PLAIN}, zipfile.ZIP_STORED),
            "tar with a long name": tarred({"folder/" * 30 + "a": PLAIN}),
            "four deep": gzipped(tarred({"a.zip": zipped({"a.zst": zstd(PLAIN)})})),
            "gzip of protobuf": gzipped(proto("load", 1)),
            "zstd of JSON": zstd(chrome("load", 1)),
        }
        for shape, content in shapes.items():
            with self.subTest(shape):
                self.assert_reads(content, ["load"])

    def test_carriage_returns_from_adb_are_undone(self):
        self.assertIn(b"\n", zlib.compress(LONG, 9))
        for line_end in (b"\r\n", b"\r\r\n"):
            self.assert_reads(atrace_z(LONG).replace(b"\n", line_end), MANY)

    def test_files_that_are_no_traces_are_passed_over(self):
        members = {"__MACOSX/._trace.txt": APPLE_DOUBLE, "notes.txt": b"CPU: 8 cores\n",
                   "results.json": b'{"median": 12}', "empty": b"", "log.gz": gzipped(b"hello\n"),
                   "report.html": b"<html><body>passed</body></html>", "trace.txt": PLAIN,
                   "build.pb": message({1: {1: 7}, 2: "version"})}
        for pack in (zipped, tarred):
            self.assert_reads(pack(members), ["load"])

    def test_the_traces_of_an_archive_are_merged(self):
        members = {"1": text("text", start=7005), "2": proto("late", 7009),
                   "3": chrome("json", 7003), "4": gzipped(proto("early", 7001))}
        for pack in (zipped, tarred):
            self.assert_reads(pack(members), ["early", "json", "text", "late"])

    def test_xz_and_bzip2(self):
        for pack in (lzma.compress, bz2.compress):
            self.assert_reads(pack(PLAIN), ["load"])
            self.assert_reads(pack(tarred({"a": PLAIN})), ["load"])
        self.assert_reads(zipped({"a": PLAIN}, zipfile.ZIP_BZIP2), ["load"])

    def test_a_path_may_lead_into_an_archive(self):
        members = {"runs/é.txt": PLAIN, "runs/b.txt": text("other")}
        for content in (zipped(members), gzipped(tarred(members))):
            archive = self.folder / self.write("all", content)
            self.assertEqual(self.rows(archive / "runs/é.txt", NAMES), [("load",)])
            self.assertIn("holds no file called c",
                          self.lagmap("query", "all/c", NAMES, status=3).stderr)

    def test_more_than_fits_in_memory_comes_through_a_pipe(self):
        content = text("first") + b"# filler\n" * 600_000 + text("last", start=5)
        for stdin in (content, gzipped(content)):
            done = self.lagmap("query", "-", NAMES, "--format", "csv", stdin=stdin)
            self.assertEqual(done.stdout.split(), ["name", "first", "last"])
        done = self.lagmap("query", "-", NAMES, stdin=content, env={"TMPDIR": "missing"}, status=3)
        self.assertIn("standard input: cannot write a temporary copy in missing", done.stderr)


def snapshot(boot, monotonic, wall=None, primary=None):
    """Times are in milliseconds."""
    readings = [{1: clock, 2: time * MS} for clock, time in ((6, boot), (3, monotonic), (1, wall))
                if time is not None]
    return packets({6: {1: readings} | ({2: primary} if primary else {})})


def sync(at, what):
    return bytes(Systrace().marker(at, APP, f"trace_event_clock_sync: {what}"))


def page(*blocks):
    script = b'  <script class="trace-data" type="application/text">\n%s  </script>\n'
    return b"<!DOCTYPE html>\n" + b"".join(script % block for block in blocks)


class Clocks(Case):
    def assert_starts(self, content, starts, is_sure=True):
        self.assertEqual(dict(self.rows(content, "SELECT name, ts / 1e6 FROM slice")), starts)
        self.assertEqual(self.losses(content), {} if is_sure else {"trace_parts_unaligned": 1})

    def test_a_member_takes_the_clock_on_which_it_meets_the_first(self):
        wall = 1_700_000_000_000
        system = snapshot(9000, 1000, wall) + proto("a", 9000) + proto("z", 9100)
        for start in (1050, 9050, wall + 50):
            for member in (chrome("b", start), text("b", start=start)):
                self.assert_starts(zipped({"1": member, "2": system}),
                                   {"a": 9000, "b": 9050, "z": 9100})

    def test_a_member_that_meets_it_on_no_clock_or_on_two_is_warned_of(self):
        system = snapshot(9000, 8990) + proto("a", 9000) + proto("z", 9100)
        for start, shown in ((50, 50), (9050, 9060)):
            self.assert_starts(zipped({"1": system, "2": chrome("b", start)}),
                               {"a": 9000, "b": shown, "z": 9100}, is_sure=False)

    def test_a_members_losses_move_with_it(self):
        system = snapshot(9000, 1000) + proto("a", 9000) + proto("z", 9100)
        member = text("b", start=1050) + b"CPU:0 [LOST 3 EVENTS]\n" + text("c", start=1060)
        done = self.lagmap("convert", self.write("all.zip", zipped({"1": system, "2": member})),
                           "-o", "-", "--to", "systrace")
        self.assertRegex(done.stdout, "from=9051000000 to=9060000000")

    def test_members_that_each_count_from_their_start_are_warned_of(self):
        for start, is_sure in ((0, False), (5000, True)):
            self.assert_starts(zipped({"1": chrome("a", start), "2": chrome("b", start)}),
                               {"a": start, "b": start}, is_sure)

    def test_protobuf_files_of_two_boots_meet_on_the_wall_clock(self):
        self.assert_starts(zipped({"1": snapshot(9000, 9000, 500_000) + proto("a", 9000),
                                   "2": snapshot(20, 20, 500_005) + proto("b", 30)}),
                           {"a": 9000, "b": 9015})

    def test_protobuf_files_with_different_primary_clocks(self):
        track = {60: {1: 5, 4: {1: 7, 2: 8}}}
        app = snapshot(9000, 1000, primary=3) + packets(
            track, {8: 1050 * MS, 10: 1, 11: {9: 3, 11: 5, 23: "b"}})
        self.assert_starts(zipped({"1": snapshot(9000, 1000) + proto("a", 9000), "2": app}),
                           {"a": 9000, "b": 9050})

    def test_every_block_of_a_page_is_read_and_aligned(self):
        own = json.dumps({"traceEvents": [
            {"ph": "c", "name": "clock_sync", "pid": 99, "ts": ts, "args": {"sync_id": name}}
            for ts, name in ((70_000, "kernel"), (75_000, "app"))]}).encode()
        app = json.dumps(json.loads(chrome("b", 3)) + [
            {"ph": "c", "name": "clock_sync", "pid": 7, "ts": 1000, "args": {"sync_id": "app"}}])
        content = page(text("a", start=9000) + sync(9001, "name=kernel"), app.encode(), own)
        self.assert_starts(content, {"a": 9000, "b": 9008})
        self.assertEqual(self.rows(content, "SELECT pid FROM process WHERE pid = 99"), [])
        self.assert_starts(page(chrome("b", 3)), {"b": 3})
        self.assertEqual(self.losses(page(PLAIN, b"volts\n")), {"trace_damaged_bytes": 5})

    def test_system_text_is_aligned_by_its_marker(self):
        system = sync(9000, "parent_ts=1.000000") + text("a", start=9000)
        content = json.dumps({"traceEvents": json.loads(chrome("b", 1050)),
                              "systemTraceEvents": system.decode(),
                              "metadata": {"clock-domain": "LINUX_CLOCK_MONOTONIC"}})
        self.assert_starts(content, {"a": 1000, "b": 1050})


class Runs(Case):
    def runs(self, content):
        done = self.lagmap("analyze", self.write("all", content), "--json")
        return json.loads(done.stdout)["runs"]

    def test_separate_runs_are_repeats(self):
        for members in ({"a": PLAIN, "b": text("load", "more"), "notes": b"hello"},
                        {"a": proto("load", 5000), "b": proto("load", 9000)}):
            self.assertEqual(self.runs(zipped(members)), 2)
            self.assertEqual(self.runs(gzipped(tarred(members))), 2)

    def test_parts_of_one_recording_are_one_run(self):
        other = bytes(Systrace().slice(5000, 9, Thread("other", 8, 8), "work"))
        for second in (other, chrome("b", 5000)):
            self.assertEqual(self.runs(zipped({"a": text("a", start=5000), "b": second})), 1)


class Damaged(Case):
    def assert_prefix(self, content, loss):
        names = [name for name, in self.rows(content, NAMES)]
        self.assertEqual(names, MANY[:len(names)])
        self.assertGreater(len(names), 100)
        self.assertEqual(list(self.losses(content)), [loss])

    def test_a_cut_keeps_whole_lines_before_it(self):
        for pack in (gzipped, zstd, atrace_z, lzma.compress, lambda data: zipped({"a": data}),
                     lambda data: zipped({"a": data}, zipfile.ZIP_STORED),
                     lambda data: tarred({"a": data})):
            content = pack(LONG)
            with self.subTest(content[:4]):
                self.assert_prefix(content[:len(content) * 2 // 3], "trace_truncated")

    def test_a_stream_long_enough_for_two_threads(self):
        dice = random.Random(1)
        names = [dice.randbytes(400).hex() for _ in range(5000)]
        plain = text(*names)
        for pack in (gzipped, zstd):
            content = pack(plain[:1_500_000]) + pack(plain[1_500_000:])
            with self.subTest(content[:4]):
                self.assertEqual(self.rows(content, NAMES), [(name,) for name in names])
                cut = content[:len(content) * 9 // 10]
                kept = [name for name, in self.rows(cut, NAMES)]
                self.assertEqual(kept, names[:max(len(kept), 4000)])
                self.assertEqual(self.losses(cut), {"trace_truncated": 1})
                self.assertIn("--max-size", self.refusal(content, "--max-size", "3M"))

    def test_a_missing_tail_loses_no_event_and_is_still_reported(self):
        for content in (gzipped(PLAIN)[:-8], zipped({"a": PLAIN})[:-8]):
            self.assertEqual(self.rows(content, NAMES), [("load",)])
            self.assertEqual(self.losses(content), {"trace_truncated": 1})

    def test_a_wrong_checksum_is_reported(self):
        checksum = struct.pack("<I", zlib.crc32(LONG))
        for content in (gzipped(LONG), zipped({"a": LONG})):
            self.assert_prefix(content.replace(checksum, b"oops"), "trace_damaged_bytes")

    def test_a_damaged_second_member_is_reported(self):
        self.assert_prefix(gzipped(LONG) + b"?" + gzipped(PLAIN)[1:], "trace_damaged_bytes")
        self.assert_prefix(tarred({"a": LONG, "second": PLAIN}).replace(b"second", b"broken"),
                           "trace_damaged_bytes")

    def test_a_cut_protobuf_does_not_swallow_the_next(self):
        content = zipped({"1": proto("a", 1) + proto("lost", 3)[:-9], "2": proto("b", 5)})
        self.assertEqual(self.rows(content, NAMES), [("a",), ("b",)])
        self.assertEqual(self.losses(content), {"trace_truncated": 1})

    def test_a_fault_inside_an_archive_names_the_member(self):
        self.assertRegex(self.refusal(zipped({"run/a.json": b'[{"ph":?}]'})),
                         r"^\(run/a.json\): line 1, column 8")

    def test_an_encrypted_member(self):
        content = bytearray(zipped({"a": PLAIN}))
        content[6] = content[content.index(b"PK\1\2") + 8] = 1
        self.assertIn("it is encrypted", self.refusal(content))


class Refused(Case):
    def test_only_an_archive_needs_libarchive_and_its_absence_is_named(self):
        self.write("libarchive.so.13", b"no library")
        env = {"LD_LIBRARY_PATH": str(self.folder)}
        self.lagmap("query", self.write("t.gz", gzipped(PLAIN)), NAMES, env=env)
        done = self.lagmap("query", self.write("t.tar", tarred({"t": PLAIN})), NAMES, env=env,
                           status=3)
        self.assertIn("needs the library libarchive.so.13; install it", done.stderr)

    def test_a_foreign_file_is_called_what_it_is(self):
        files = {
            b"": "is empty",
            b"\n\n": "is empty",
            b"Meeting notes\nNothing here is a trace.\n": "is text, but no trace events",
            b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n": "git lfs pull",
            b'{"name": "app", "version": "1.0.0"}': "is JSON, but not a trace",
            b'[{"name": "app"}]': "is JSON, but not a trace",
            b"// my trace\n" + chrome("load", 1): "in front of its JSON events",
            b"[1, 2]": "lagmap reads Perfetto",
            b"PERFILE2" + bytes(96): "is a perf.data that is damaged",
            b"\xfd7zXZ\0": "is cut short or damaged before any of its content",
            b"BZh91AY": "is cut short or damaged before any of its content",
            b"\x89PNG\r\n\x1a\n": "is not a trace",
            proto("load", 1).decode("latin-1").encode("utf-16"): "saved as text",
            gzipped(b"Meeting notes\n"): "is text, but no trace events",
            gzipped(PLAIN)[:5]: "is cut short or damaged before any of its content",
            zipped({}): "is an archive with no trace in it",
            zipped({"a.hprof": b"JAVA PROFILE"}): "(a.hprof): is a Java heap dump",
        }
        for content, expected in files.items():
            with self.subTest(content[:20]):
                self.assertIn(expected, self.refusal(content))

    def test_a_missing_file_and_a_folder(self):
        self.assertIn("gone: cannot open: No such file",
                      self.lagmap("query", "gone", "SELECT 1", status=3).stderr)
        self.assertIn(".: is a directory", self.lagmap("query", ".", "SELECT 1", status=3).stderr)

    def test_an_endless_foreign_stream(self):
        self.assertIn("nothing but zero bytes",
                      self.lagmap("query", "/dev/zero", "SELECT 1", status=3).stderr)

    def test_max_size_covers_pipes_and_the_sum_of_members(self):
        done = self.lagmap("query", "-", NAMES, "--max-size", "1K", stdin=LONG, status=3)
        self.assertIn("limit of 1024 bytes; raise it with --max-size", done.stderr)
        content = zipped({"a": PLAIN, "b": PLAIN})
        self.assertIn("--max-size", self.refusal(content, "--max-size", 2 * len(PLAIN) - 1))
        self.assertEqual(len(self.rows(content, NAMES, "--max-size", 2 * len(PLAIN))), 2)
        self.assertEqual(len(self.rows(gzipped(LONG), NAMES, "--max-size", "0.5GiB")), len(MANY))

    def test_a_zip_bomb_is_refused_by_what_it_declares(self):
        content = bytearray(zipped({"a": PLAIN}))
        for size in (22, content.index(b"PK\1\2") + 24):
            struct.pack_into("<I", content, size, 2**31)
        self.assertIn("decompression bomb", self.refusal(content))

    def test_nesting_and_counts(self):
        content = PLAIN
        for _ in range(5):
            content = gzipped(content)
        self.assertIn("limit of 4 times", self.refusal(content))
        self.assertIn("limit of 20000 entries",
                      self.refusal(zipped({str(n): b"" for n in range(20001)}, zipfile.ZIP_STORED)))
        self.assertIn("limit of 256 traces",
                      self.refusal(zipped({str(n): PLAIN for n in range(257)})))

    def test_deep_json(self):
        for start in ("", '{"traceEvents":', '[{"ph":"i","args":'):
            self.assertIn("deeper than the limit of 512", self.refusal(start + "[" * 100_000))

    def test_wrong_flags_are_usage_errors(self):
        for flag, value in (("--max-size", "lots"), ("--max-size", "0"), ("--max-size", "1X"),
                            ("--counter", "ddr_load"), ("--counter", "power/ddr_load:")):
            done = self.lagmap("query", self.write("a", PLAIN), "SELECT 1", flag, value, status=2)
            self.assertIn(f"{flag}: '{value}' is not", done.stderr)


class Warnings(Case):
    def warnings(self, content, *flags):
        done = self.lagmap("query", self.write("trace", content), "SELECT 1", *flags)
        return [line.removeprefix("lagmap: warning: trace: ") for line in done.stderr.splitlines()]

    def test_a_loss_on_many_cpus_is_told_once(self):
        def lost_on(cpus):
            return PLAIN + b"".join(b"CPU:%d [LOST 5 EVENTS]\n" % cpu for cpu in range(cpus))

        self.assertEqual(self.warnings(lost_on(2)),
                         ["kernel events lost: 5 on CPU 0", "kernel events lost: 5 on CPU 1"])
        self.assertEqual(self.warnings(lost_on(8)), ["kernel events lost: 40 on 8 CPUs"])

    def test_a_counter_that_is_not_in_the_trace(self):
        content = Systrace().event(1, APP, "ddr_load", "busy=1 total=2")
        self.assertEqual(self.warnings(content, "--counter", "power/ddr_load:busy"), [])
        self.assertRegex(self.warnings(content, "--counter", "power/ddr_load:bussy")[0],
                         "^--counter power/ddr_load:bussy: the trace has no such")
