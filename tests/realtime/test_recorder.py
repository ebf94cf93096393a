"""The recorder, seen through the traces that it writes."""
import errno
import json

from support.puppet import (ACCEPTED, FLIGHT, GPU, LATE, PRIMING, SILENCE, LifecycleCase, Script,
                            violations_of)

COUNTERS = """SELECT attempted, invalid, sampled_out, dropped, enqueued, drained,
              admissions_attempted, admissions_dropped, admissions_drained
              FROM gpu_audio_latest_counters"""


def begun(**config):
    return Script().start().create(**config)


class Recorder(LifecycleCase):
    def recorded(self, script, sql):
        self.play(script.release().stop())
        return self.rows(self.trace, sql)

    def test_the_wire_is_the_contract(self):
        script = begun(engine=5, generation=3).admit(4).terminal(4, LATE, reason=8, device=7)
        script.eligible(4).delivery(4, SILENCE, 6).call("add", 2, 9).recover(6, 40)
        found = {}
        for name, key, kind, value in self.recorded(script, """
                SELECT s.name, key, value_type, display_value FROM slice s
                JOIN thread_track t ON t.id = track_id JOIN args USING (arg_set_id)
                WHERE category = 'gpu' AND dur = 0
                  AND extract_arg(arg_set_id, 'debug.generation') = 3"""):
            found.setdefault(name, {})[key] = value if kind == "string" else json.loads(value)
        totals = dict.fromkeys("callback_blocks submitted_blocks fallback_blocks late_completions "
                               "resync_drops input_drops payload_bytes_copied".split(), 0)
        expected = dict(
            session=dict(path=1, block_size=128, sample_rate=48000, channels=2, lead_blocks=2,
                         pipeline_depth=8, provider_slots=2, success_stride=1,
                         capture_admissions=True, cpu_clock="worker.monotonic", event_time="drain",
                         gpu_clock_mapped=False),
            admission=dict(sequence=4), eligible=dict(sequence=4),
            terminal=dict(sequence=4, gpu_terminal="late_rejected", outcome="late_rejected",
                          gpu_reason="deadline_exceeded", reason="deadline_exceeded",
                          delivery="none", delivery_reason="none", gpu_work_admitted=True,
                          output_eligible=False, valid_stages=127, gpu_elapsed_available=True,
                          scheduled_ns=100, worker_entry_ns=110, completion_observed_ns=310,
                          admission_ns=10, encode_ns=30, pre_submit_ns=100, submit_call_ns=50,
                          submit_to_observed_ns=110, scheduled_to_observed_ns=210,
                          gpu_elapsed_ns=7),
            delivery=dict(sequence=4, output_eligible=True, delivery="silence_delivered",
                          delivery_reason="timeout"),
            recovery=dict(sequence=40, next_generation=6, quiescent=True),
            counters=dict(totals, deadline_misses=9, capture_admissions=True,
                          admissions_attempted=1, admissions_enqueued=1, admissions_dropped=0,
                          admissions_drained=1, attempted=4, sampled_out=0, invalid=0, enqueued=4,
                          dropped=0, drained=4, lagmap_final=True))
        expected = {"gpu.audio." + name: {"debug." + key: value for key, value in
                                          dict(fields, schema=2, engine_id=5, generation=3).items()}
                    for name, fields in expected.items()}
        # As text, since True equals 1.
        self.assertEqual(json.dumps(found, sort_keys=True, indent=0),
                         json.dumps(expected, sort_keys=True, indent=0))

    def test_an_unobserved_timing_is_minus_one(self):
        self.assertEqual(self.recorded(begun().terminal(0, valid=0b0010001), """
            SELECT extract_arg(arg_set_id, 'debug.encode_ns'), encode_ns, pre_submit_ns,
              extract_arg(arg_set_id, 'debug.gpu_elapsed_ns'), gpu_elapsed_available
            FROM gpu_audio_terminals JOIN slice USING (slice_id)"""), [(-1, None, 100, -1, 0)])

    def test_creation_rejects_a_bad_config(self):
        zeros = "engine generation block_size sample_rate channels lead slots stride capacity"
        changes = [*({name: 0} for name in zeros.split()), {"depth": 2}, {"engine": -1},
                   {"path": 3}, {"capacity": 2**20 + 1}, {"depth": 2**31}]
        script = Script()
        for change in changes:
            script.create(**change)
        complaints = "".join(rf"real-time recorder: \w*{name}\w* must .*\n" for name, in changes)
        # No recorder was made, and every call accepts that.
        script.blocks([0]).drain().recover(2).release()
        self.assertEqual(self.play(script, complaints=complaints),
                         [-errno.EINVAL] * len(changes) + [0, 0, 0])

    def test_invalid_records_are_counted_and_not_kept(self):
        script = begun().eligible(-1).delivery(0, 6).delivery(0, -1).delivery(0, GPU, 13)
        script.terminal(0, 6, 0).terminal(0, ACCEPTED, 7).terminal(0, LATE, 0)
        script.terminal(0, reason=13).terminal(0, valid=0).terminal(0, valid=255)
        script.terminal(0, stamps=(9, 0, 0, 0, 0, 0, 8), valid=65).terminal(0, device=-1)
        script.generation = 2
        self.assertEqual(self.recorded(script.blocks([0]), COUNTERS),
                         [(15, 15, 0, 0, 0, 0, 1, 1, 0)])

    def test_release_does_not_cancel_a_block_whose_terminal_was_refused(self):
        script = begun().admit(0).terminal(0, LATE, 0).admit(1)
        script.generation = 2
        script.terminal(1)
        self.assertEqual(self.recorded(script, "SELECT gpu_terminal FROM gpu_audio_blocks"),
                         [(None,), ("cancelled_teardown",)])

    def test_sampling_skips_only_plain_successes(self):
        script = begun(stride=4).blocks(range(6)).terminal(7, reason=6).delivery(7, GPU, 6)
        self.assertEqual(self.recorded(script.terminal(9, LATE).delivery(9, SILENCE), """
            SELECT name, group_concat(sequence) FROM gpu_audio_events WHERE sequence NOT NULL
            GROUP BY name"""), [
            ("gpu.audio.admission", "0,1,2,3,4,5"), ("gpu.audio.delivery", "0,4,7,9"),
            ("gpu.audio.eligible", "0,1,2,3,4,5"), ("gpu.audio.terminal", "0,4,7,9")])
        self.assertEqual(self.rows(self.trace, COUNTERS), [(22, 0, 8, 0, 14, 14, 6, 0, 6)])

    def test_a_full_queue_loses_the_new_record(self):
        script = begun(capacity=3).blocks(range(5)).drain().blocks([5])
        self.assertEqual(self.recorded(script, "SELECT sequence FROM gpu_audio_terminals"),
                         [(0,), (1,), (2,), (5,)])
        self.assertEqual(self.rows(self.trace, COUNTERS), [(18, 0, 0, 9, 9, 9, 6, 2, 4)])

    def test_no_queue_starves_at_a_budget_of_one(self):
        script = begun().blocks(range(100)).drain(1).drain(1).drain(1).drain()
        self.assertEqual(self.play(script.release().stop())[2:6], [1, 1, 1, 256])
        names = self.rows(self.trace, "SELECT substr(name, 11) FROM gpu_audio_events LIMIT 9")
        self.assertEqual([name for name, in names],
                         [name for record in ("admission", "terminal", "eligible")
                          for name in ("session", record, "counters")])

    def test_release_and_recovery_close_what_is_open_even_past_a_full_queue(self):
        script = begun(capacity=1)
        for sequence in range(4):
            script.admit(sequence).drain()
        script.terminal(1).recover(2, 4).admit(4)
        self.assertEqual(self.recorded(script, """
            SELECT generation, sequence, gpu_terminal, gpu_reason FROM gpu_audio_blocks"""), [
            (1, 0, "cancelled_teardown", "teardown"), (1, 1, "completed_accepted", "none"),
            (1, 2, "cancelled_teardown", "teardown"), (1, 3, "cancelled_teardown", "teardown"),
            (2, 4, "cancelled_teardown", "teardown")])
        self.assertEqual(self.rows(self.trace, "SELECT * FROM gpu_audio_capture_issues"), [])

    def test_admissions_beyond_the_depth_are_the_workers_to_close(self):
        script = begun(depth=3).blocks([0]).admit(1).admit(2).admit(3).admit(4).admit(5)
        self.play(script.terminal(4).release().stop())
        self.assertEqual(violations_of(self.verdict()["generations"][0]),
                         [("missing_gpu_terminal", 5)])

    def test_a_refused_release_or_recovery_changes_nothing(self):
        script = begun().blocks([0]).admit(1).call("interrupt").drain().call("recover", 1, 0)
        self.assertEqual(self.play(script.terminal(1).release().stop())[2:7],
                         [-errno.EBUSY] * 3 + [5, -errno.EINVAL])
        self.assertEqual(self.verdict()["verdict"], "proved")

    def test_its_own_thread_is_the_only_drain(self):
        script = begun(interval=2**32 - 1).blocks([0]).drain().recover(2).blocks([0]).drain()
        self.assertEqual(self.play(script.release().stop()),
                         [0, 0, -errno.EBUSY, 0, -errno.EBUSY, 0, 0])
        self.assertEqual(self.verdict()["verdict"], "proved")

    def test_a_release_waits_for_a_small_ring(self):
        self.play(Script().start(ring_kb=64).create().blocks(range(500)).release().stop())
        self.assertEqual(self.verdict()["verdict"], "proved")

    def test_no_way_to_lose_evidence_gives_a_proof(self):
        ten = range(10)
        ways = [
            ("queue_dropped", begun(capacity=8).blocks(ten), {}),
            ("queue_dropped", Script().create(capacity=8).blocks(ten).drain().start(), {}),
            ("success_sampling_enabled", begun(stride=64).blocks(ten), {}),
            ("admission_capture_disabled", begun(admissions=0).blocks(ten), {}),
            ("record_row_count_mismatch",
             Script().create().blocks([0]).drain().start().blocks([1]), {}),
            ("not_released", begun().blocks(ten).drain().stop(), {}),
            ("processor_data_loss", Script().start(FLIGHT, 64).create().blocks(range(500)), {}),
            ("priming_only", begun().admit(0).terminal(0).eligible(0).delivery(0, PRIMING), {}),
            ("missing_session", begun().blocks(ten), {"LAGMAP_CATEGORIES": "render"}),
        ]
        for reason, script, env in ways:
            with self.subTest(reason):
                self.play(script.release().stop(), env)
                result = self.verdict()
                self.assertEqual(result["verdict"], "unavailable")
                self.assertIn(reason, result["reasons"])
