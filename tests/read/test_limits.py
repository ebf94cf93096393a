"""Huge inputs are refused in little time and address space. The sanitizers reserve terabytes of
it, so this runs the optimised program."""
import gzip
import resource
import subprocess

from support.case import BUILD, Case
from support.protobuf import varint

GIB = 2**30
HEADER = b"# tracer: nop\n"


class Limits(Case):
    def refusal_within(self, name, address_space):
        def restrict():
            resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
            resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

        done = subprocess.run([BUILD / "lagmap", "query", name, "SELECT 1"], cwd=self.folder,
                              preexec_fn=restrict, capture_output=True, text=True)
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertIn(f"error: {name}", done.stderr)
        return done.stderr

    def sparse(self, start, size, end=b""):
        with open(self.folder / "long", "wb") as file:
            file.write(start)
            file.truncate(size)
            file.seek(size)
            file.write(end)
        return "long"

    def test_a_line_of_a_gigabyte(self):
        name = self.sparse(HEADER + b"app-7 [000] 1.0: print: ", GIB)
        self.assertIn("longer than the limit", self.refusal_within(name, 2 * GIB))
        self.assertIn("ulimit -v", self.refusal_within(name, GIB // 2))

    def test_a_json_event_past_its_limit(self):
        name = self.sparse(b'[{"ph":"i","name":"', GIB // 3, b'"}]')
        self.assertIn("an event is longer than the limit", self.refusal_within(name, GIB))

    def test_decompression_bombs(self):
        for filler, expected in ((b"\n", "decompression bomb"), (b"\0", "zero bytes")):
            start = gzip.compress(HEADER) if filler == b"\n" else b""
            name = self.write("bomb", start + gzip.compress(filler * 2**23) * 512)
            self.assertIn(expected, self.refusal_within(name, GIB // 4))

    def test_a_length_of_two_to_the_sixtieth(self):
        name = self.write("length", b"\n" + varint(2**60) + b"\x40\x01" * 50)
        self.assertRegex(self.refusal_within(name, GIB // 4), "not a trace|limit")

    def test_nested_arrays(self):
        name = self.write("deep", '{"traceEvents":' + "[" * 100_000 + "]" * 100_000 + "}")
        self.assertIn("nested deeper than the limit", self.refusal_within(name, GIB // 4))
