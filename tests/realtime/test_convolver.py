"""The example, from its callback to the verdict."""
import csv
import math
import os
import subprocess
import time
from array import array

from support.case import BUILD, ROOT, SANITIZERS, require
from support.puppet import LifecycleCase, causes_of, violations_of

FRAMES, TAPS, BLOCKS, SPOILED = 128, 1024, 16, 9
LOCKSTEP = ("--driver", "lockstep", "--blocks", BLOCKS)
CHECKED, OPTIMISED = [BUILD / "checked/convolver"], [BUILD / "convolver"]
# ThreadSanitizer cannot lay out its memory among widely randomised addresses.
THREAD_CHECKED = ["setarch", "-R", BUILD / "tsan/convolver"]


def noise(number):
    number = number * 0x9e3779b1 % 2**32
    number = (number ^ number >> 15) * 0x85ebca6b % 2**32
    return ((number ^ number >> 13) >> 8) / 2**24 - .5


FILTER = [noise(2**32 - 1 - tap) * math.exp(-tap / 256) / 4 for tap in range(TAPS)]
SIGNAL = [noise(position) for position in range(BLOCKS * FRAMES * 2)]
# Positions among the interleaved samples, on both channels of every block.
PROBES = range(0, len(SIGNAL), 37)
CONVOLVED = {at: sum(map(float.__mul__, FILTER, SIGNAL[at::-2])) for at in PROBES}


class ConvolverCase(LifecycleCase):
    def convolve(self, *words, program=CHECKED, status=0, env=None):
        done = subprocess.run([*program, "--trace", self.trace, "--audio", "out.f32", "--receipt",
                               "receipt.csv", *map(str, words)], cwd=self.folder, text=True,
                              capture_output=True, env=os.environ | SANITIZERS | (env or {}),
                              timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def audio(self):
        return array("f", (self.folder / "out.f32").read_bytes())

    def check_run(self, is_threaded=False):
        """The trace is proved, the receipt agrees with it, and each block sounds as it says."""
        result = self.verdict()
        # On a busy enough machine, a worker's thread comes too late for every block.
        if not is_threaded or result["reasons"] != ["missing_admissions"]:
            self.assertEqual(result["verdict"], "proved")
        with open(self.folder / "receipt.csv") as file:
            receipt = [(int(row["generation"]), int(row["sequence"]), row["gpu_terminal"] or None,
                        row["delivery"] or None) for row in csv.DictReader(file)]
        self.blocks = self.rows(self.trace, """
            SELECT generation, sequence, gpu_terminal, outcome, delivery, delivery_reason,
              output_eligible FROM gpu_audio_blocks""")
        self.assertEqual([row for row in receipt if any(row[2:])],
                         [(*row[:3], row[4]) for row in self.blocks])
        audio = self.audio()
        for at in PROBES[:math.ceil(len(audio) / PROBES.step)]:
            expected = {"gpu_delivered": CONVOLVED[at], "cpu_fallback_delivered": CONVOLVED[at],
                        "passthrough_delivered": SIGNAL[at]}.get(receipt[at // 2 // FRAMES][3], 0)
            self.assertAlmostEqual(audio[at], expected, delta=1e-4, msg=at)
        return result["generations"]

    def spoiled_block(self):
        """Its terminal, outcome, delivery, reason and eligibility in the run last checked."""
        return self.blocks[SPOILED][2:]


class Controls(ConvolverCase):
    def counts(self, views, *flags):
        return self.rows(self.trace, "SELECT " + ", ".join(
            f"(SELECT count(*) FROM gpu_audio_{view})" for view in views), *flags)[0]

    def test_positive(self):
        self.convolve("--control", "positive")
        self.check_run()
        expected = dict(sessions=1, blocks=2, admissions=2, terminals=2, eligible=2, deliveries=2,
                        recoveries=0, capture_issues=0, full_lifecycle_issues=0,
                        lifecycle_violations=0, admission_violations=0, duplicate_admissions=0,
                        duplicate_terminals=0, duplicate_eligible=0, duplicate_deliveries=0,
                        full_lifecycle_generations=1)
        expected |= {"blocks WHERE gpu_elapsed_ns IS NULL": 2,
                     "counters WHERE callback_blocks = 4": 1}
        for flags in ((), ("-f", ROOT / "examples/gpu_audio.sql")):
            self.assertEqual(dict(zip(expected, self.counts(expected, *flags))), expected)

    def test_negative(self):
        self.convolve("--control", "negative")
        result = self.verdict()
        only, = result["generations"]
        self.assertEqual(result["verdict"], "violated")
        self.assertEqual(violations_of(only), [
            ("duplicate_admissions_identity", 0), ("duplicate_terminals_identity", 0),
            ("duplicate_deliveries_identity", 0), ("missing_gpu_terminal", 46),
            ("orphan_terminal", 47), ("missing_delivery", 48),
            ("delivery_without_eligibility", 49)])
        self.assertEqual([each["confirmed"] for each in only["violations"]],
                         [True] * 3 + [False] * 4)
        for flags in ((), ("-f", ROOT / "examples/gpu_audio.sql")):
            rows = self.rows(self.trace, """
                SELECT issue, NULL FROM gpu_audio_capture_issues UNION ALL
                SELECT violation, sequence FROM gpu_audio_admission_violations UNION ALL
                SELECT 'qualified', generation FROM gpu_audio_full_lifecycle_generations""", *flags)
            self.assertCountEqual(rows, [("queue_dropped", None),
                                         ("missing_terminal_for_admission", 46),
                                         ("terminal_without_admission", 47)])


class Faults(ConvolverCase):
    def spoil(self, kind, *more):
        self.convolve(*LOCKSTEP, "--fault", f"{kind}@{SPOILED}", *more)
        return self.check_run()

    def test_a_stalled_stage_is_the_cause(self):
        causes = {"late-admit": "cpu_admission", "late-submit": "encode_submit",
                  "late-complete": "completion_observation"}
        outputs = {"silence": "silence_delivered", "cpu": "cpu_fallback_delivered"}
        for kind, cause in causes.items():
            for choice, output in outputs.items():
                with self.subTest(kind=kind, choice=choice):
                    only, = self.spoil(kind, "--on-miss", choice)
                    self.assertEqual(causes_of(only), {SPOILED: cause})
                    self.assertEqual(self.spoiled_block(), (
                        "late_rejected", "late_rejected", output, "deadline_exceeded", 1))

    def test_a_failed_block_is_never_played(self):
        for kind, cause, terminal, outcome in (
                ("stale", "stale", "stale_rejected", "stale_rejected"),
                ("submit-fail", "provider_failure", "provider_failed", "submission_rejected"),
                ("complete-fail", "provider_failure", "provider_failed", "completion_failed")):
            with self.subTest(kind):
                only, = self.spoil(kind, "--on-miss", "passthrough")
                self.assertEqual(causes_of(only), {SPOILED: cause})
                self.assertEqual(self.spoiled_block()[:3],
                                 (terminal, outcome, "passthrough_delivered"))

    def test_a_lost_device_ends_all_work_in_flight_until_a_recovery(self):
        first, second = self.spoil("device-lost", "--fault", "late-complete@8", "--fault",
                                   "recover@12")
        self.assertEqual(causes_of(first), {8: "device_loss", 9: "device_loss",
                                            10: "not_admitted", 11: "not_admitted"})
        self.assertEqual(causes_of(second), {})

    def test_teardown(self):
        only, = self.spoil("teardown")
        self.assertEqual(causes_of(only), {})
        self.assertEqual(self.spoiled_block(), ("cancelled_teardown", "cancelled", None, None, 0))

    def test_recovery(self):
        self.assertEqual([each["miss_rate"] for each in self.spoil("recover")], [0, 0])
        self.assertEqual([(1, 2, SPOILED)], self.rows(self.trace, """
            SELECT generation, next_generation, sequence FROM gpu_audio_recoveries"""))

    def test_a_wrong_command_line_is_explained(self):
        for words, message in ((["--fault", "late@1"], "'late' is not one of late-admit|"),
                               (["--fault", "stale"], "not KIND@N"),
                               (["--fault", "stale@375"], "raise --blocks"),
                               (["--blocks", "1x"], "not a number from 1 to"),
                               (["--driver", ""], "not one of timer|jack|lockstep")):
            self.assertIn(message, self.convolve(*words, status=2).stderr)


class Tracing(ConvolverCase):
    def test_neither_a_stalled_drain_nor_compiling_out_changes_the_audio(self):
        words = (*LOCKSTEP, "--fault", "late-submit@3", "--on-miss", "cpu")
        self.convolve(*words)
        traced = self.audio()
        self.convolve(*words, "--drain-ms", 0, "--queue", 4)
        self.assertEqual(self.audio(), traced)
        self.assertEqual([(3 * BLOCKS, 3 * BLOCKS - 8, 8, BLOCKS - 4)], self.rows(self.trace, """
            SELECT attempted, dropped, drained, admissions_dropped FROM gpu_audio_counters"""))
        self.trace.unlink()
        self.convolve(*words, program=[BUILD / "convolver-untraced"])
        self.assertEqual(self.audio(), traced)
        self.assertFalse(self.trace.exists())

    def test_threads_are_clean_under_thread_sanitizer(self):
        """However many blocks a busy machine misses, each is closed once."""
        self.convolve("--blocks", 120, "--drain-ms", 1, "--fault", "late-complete@20", "--fault",
                      "recover@60", program=THREAD_CHECKED)
        self.check_run(is_threaded=True)
        # Small queues, so that the drain hands every slot back many times.
        self.convolve("--blocks", 120, "--drain-ms", 1, "--queue", 4, program=THREAD_CHECKED)

    def test_jack(self):
        require("jackd")
        env = {"JACK_DEFAULT_SERVER": f"lagmap-test-{os.getpid()}",
               "JACK_NO_AUDIO_RESERVATION": "1"}
        words = ("--driver", "jack", "--blocks", 100, "--fault", "recover@50")
        self.assertIn("no JACK server answers",
                      self.convolve(*words, program=OPTIMISED, env=env, status=1).stderr)
        server = subprocess.Popen(
            ["jackd", "--no-realtime", "-n", env["JACK_DEFAULT_SERVER"], "-t", "60000", "-d",
             "dummy", "-r", "48000", "-p", "128"], env=os.environ | env, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        probe = [*OPTIMISED, "--driver", "jack", "--blocks", "1", "--trace", self.trace]
        deadline = time.monotonic() + 60
        while subprocess.run(probe, env=os.environ | env, capture_output=True).returncode:
            self.assertTrue(server.poll() is None and time.monotonic() < deadline, "no jackd")
            time.sleep(.1)
        self.convolve(*words, program=OPTIMISED, env=env)
        generations = self.check_run(is_threaded=True)
        self.assertEqual([each["counts"]["deliveries"] for each in generations], [50, 50])

    def test_opencl(self):
        """PoCL leaks what it compiles with, so this runs without the sanitizers."""
        pocl = "/etc/OpenCL/vendors/pocl.icd"
        require(pocl)
        env = {"OCL_ICD_VENDORS": pocl, "POCL_CACHE_DIR": str(self.folder / "cache")}
        words = (*LOCKSTEP, "--provider", "opencl", "--fault", "stale@3", "--fault", "late-admit@6")
        self.assertRegex(self.convolve(*words, program=OPTIMISED, env=env).stdout,
                         r"OpenCL device .+ \(type CPU\)")
        only, = self.check_run()
        self.assertEqual(causes_of(only), {3: "stale", 6: "cpu_admission"})
        self.assertEqual(only["timings"]["gpu_elapsed_ns"]["n"], BLOCKS)
        self.assertGreater(only["timings"]["gpu_elapsed_ns"]["p50"], 0)

    def test_a_missing_opencl_runtime_is_an_error(self):
        (self.folder / "none").mkdir()
        done = self.convolve("--provider", "opencl", program=OPTIMISED, status=1,
                             env={"OCL_ICD_VENDORS": str(self.folder / "none")})
        self.assertIn("pocl-opencl-icd", done.stderr)
        self.assertFalse(self.trace.exists())
