"""The benchmark measures real work: its inputs are sound, and its verdicts decide its status."""
import subprocess
import sys

from support.case import BUILD, ROOT, Case

sys.path.append(str(ROOT))
from bench.inputs import generate  # noqa: E402
from bench.suites import BENCHMARKS  # noqa: E402
from bench.workload import BURSTS  # noqa: E402

PERIODS = 2
MEGABYTES = {"protobuf": 1.3, "distinct-names": 1.3, "track-events": 0.4, "text": 5.4, "json": 1.2}


class Bench(Case):
    def bench(self, *words):
        return subprocess.run([sys.executable, "-B", "-m", "bench", "--lagmap", BUILD / "lagmap",
                               "--folder", self.folder, "--runs", "1", "--scale", "0.01", *words],
                              cwd=ROOT, capture_output=True, text=True)

    def test_every_format_holds_the_whole_workload(self):
        for kind, megabytes in MEGABYTES.items():
            counts = self.rows(generate(self.folder, kind, megabytes), """SELECT
                (SELECT count(*) FROM slice WHERE dur > 0 AND name NOT GLOB 'binder*') AS slices,
                (SELECT sum(value) FROM stats WHERE severity != 'info') AS faults""")
            self.assertEqual(counts, [(2 * BURSTS * PERIODS, 0)], kind)

    def test_distinct_names_stay_distinct_across_repeats(self):
        trace = generate(self.folder, "distinct-names", MEGABYTES["distinct-names"])
        self.assertEqual(
            self.rows(trace, "SELECT count(DISTINCT name) FROM slice WHERE name GLOB 'request*'"),
            [(2 * BURSTS * PERIODS,)])

    def test_the_engines_benchmarks_run_and_a_miss_fails(self):
        """Inputs this small always miss: the program alone is larger than they allow."""
        done = self.bench(*(name for name in BENCHMARKS if BENCHMARKS[name].startswith("engine.")))
        self.assertEqual((done.returncode, done.stderr), (1, ""))
        self.assertRegex(done.stdout, r"memory .* x the file .* MISSED")
        self.assertRegex(done.stdout, r"from a pipe.*\n.* ok\ntargets missed: [1-9]")

    def test_a_given_trace_has_no_targets(self):
        done = self.bench(ROOT / "examples/gallery.trace.gz")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("x loading", done.stdout)
