"""`lagmap lifecycle` on captures that are built by hand, as another writer might make them."""
import json
import math
import random

from support.audio import BUDGET, Capture
from support.case import ROOT
from support.protobuf import packets
from support.puppet import LifecycleCase, causes_of, violations_of


def sound(**session):
    return Capture().generation(**session).blocks(0, 1)


def closed(generation, *ending, **changes):
    return generation.admission(7).terminal(7, *ending, **changes)


def due(generation, *output, **changes):
    return generation.eligible(7).delivery(7, *output, **changes)


def ownership(generation, is_complete, left):
    return generation.event("ownership", {"physical_release_complete": is_complete,
                                          "unresolved_channel_count": left})


VIOLATIONS = [
    ("duplicate_admissions_identity", 1, lambda g: g.admission(1)),
    ("duplicate_terminals_identity", 1, lambda g: g.terminal(1, "late_rejected")),
    ("duplicate_eligible_identity", 1, lambda g: g.eligible(1)),
    ("duplicate_deliveries_identity", 1, lambda g: g.delivery(1)),
    ("missing_gpu_terminal", 7, lambda g: g.admission(7)),
    ("orphan_terminal", 7, lambda g: g.terminal(7)),
    ("missing_delivery", 7, lambda g: g.eligible(7)),
    ("delivery_without_eligibility", 7, lambda g: g.delivery(7, "silence_delivered")),
    ("gpu_delivery_without_acceptance", 7, due),
    ("gpu_delivery_without_acceptance", 7, lambda g: due(closed(g, "late_rejected"))),
    ("invalid_gpu_terminal", 7, lambda g: closed(g, "finished")),
    ("invalid_gpu_terminal", 7, lambda g: closed(g, gpu_reason=None)),
    ("invalid_gpu_terminal", 7, lambda g: closed(g, gpu_terminal=0)),
    ("invalid_gpu_terminal", 7, lambda g: closed(g, gpu_work_admitted=False)),
    ("invalid_gpu_terminal", 7, lambda g: closed(g, output_eligible=True)),
    ("invalid_delivery", 7, lambda g: due(g, "none")),
    ("invalid_delivery", 7, lambda g: due(g, "silence_delivered", None)),
    ("invalid_delivery", 7, lambda g: due(g, "silence_delivered", output_eligible=False)),
    ("invalid_delivery", 7, lambda g: due(g, "silence_delivered", gpu_work_admitted=True)),
    ("stale_acceptance", 7, lambda g: closed(g, outcome="stale_rejected")),
    ("terminal_outcome_mismatch", 7, lambda g: closed(g, "late_rejected", outcome="success")),
    ("terminal_outcome_mismatch", 7,
     lambda g: closed(g, "provider_failed", outcome="deadline_exceeded")),
    ("invalid_recovery", 7, lambda g: g.recovery(7, quiescent=False)),
    ("invalid_recovery", 7, lambda g: g.recovery(7, next_generation=1)),
    ("unresolved_physical_ownership", None, lambda g: ownership(g, False, 0)),
    ("unresolved_physical_ownership", None, lambda g: ownership(g, True, 2)),
]


def without(capture, name):
    capture.events = [event for event in capture.events if event[1] != name]
    return capture


def with_packet(capture, packet):
    capture.packets.append(packet)
    return capture


def healed(**counters):
    generation = sound()
    generation.counters(**counters)
    return generation.counters()


def schema_1():
    capture = Capture()
    capture.events.append((100, "block", {"schema": 1, "engine_id": 1, "generation": 1}))
    return capture


# Each capture, with all the reasons that it gives.
INCOMPLETE = [
    (Capture(), "missing_session"),
    (without(sound().counters(), "session"), "missing_session missing_session_for_event"),
    (sound().capture, "missing_counters missing_counters_for_session"),
    (Capture().generation().counters(), "missing_blocks missing_admissions priming_only"),
    (with_packet(sound().counters(), {35: {1: {4: 1}}}), "processor_data_loss"),
    (with_packet(sound().counters(), {35: {1: {13: 4096}}}), "processor_data_loss"),
    (bytes(sound().counters()) + packets({8: 1, 11: {23: "cut"}})[:-1], "processor_data_loss"),
    (sound(schema=3).counters(), "invalid_event_identity"),
    (sound().blocks(-1).counters(), "invalid_event_identity"),
    (sound().eligible("7").counters(), "invalid_event_identity"),
    (sound(pid=0).counters(), "missing_blocks invalid_event_identity priming_only"),
    (sound().event("note", {}).counters(), "unknown_event"),
    (schema_1(), "missing_session missing_blocks missing_counters invalid_event_identity "
     "unknown_event missing_session_for_event priming_only"),
    (sound(lead_blocks=0).counters(), "invalid_session_policy"),
    (sound(pipeline_depth=2).counters(), "invalid_session_policy"),
    (sound(provider_slots=0).counters(), "invalid_session_policy"),
    (sound(cpu_clock="gpu").counters(), "invalid_session_policy"),
    (sound(event_time=None).counters(), "invalid_session_policy"),
    (sound(gpu_clock_mapped=2).counters(), "invalid_session_policy"),
    (sound().counters(invalid=None), "invalid_counter"),
    (sound().counters(dropped=-1), "invalid_counter"),
    (closed(sound(), gpu_elapsed_available=True).counters(), "invalid_gpu_timing"),
    (closed(sound(), gpu_elapsed_ns=0).counters(), "invalid_gpu_timing"),
    (healed(dropped=1), "queue_dropped"),
    (healed(admissions_dropped=1), "admission_queue_dropped"),
    (healed(invalid=1), "invalid_record"),
    (healed(sampled_out=1), "sampled_records"),
    (sound().counters(attempted=7, enqueued=7), "queue_not_drained"),
    (sound().counters(admissions_attempted=3, admissions_enqueued=3),
     "admission_queue_not_drained"),
    (due(Capture().generation(), "silence_delivered").counters(), "missing_admissions"),
    (sound(capture_admissions=False).counters(), "admission_capture_disabled"),
    (sound(success_stride=64).counters(), "success_sampling_enabled"),
    (sound().counters(admissions_attempted=3), "admission_attempt_mismatch"),
    (sound().counters(attempted=7), "record_attempt_mismatch"),
    (sound().counters(admissions_attempted=3, admissions_enqueued=3, admissions_drained=3),
     "admission_row_count_mismatch"),
    (without(sound().counters(), "eligible"), "record_row_count_mismatch"),
    (sound().counters(lagmap_final=False), "not_released"),
    (due(closed(Capture().generation()), "priming").counters(), "priming_only"),
]


class Verdicts(LifecycleCase):
    def test_what_the_contract_allows_is_proved(self):
        generation = ownership(sound(provider_slots=None, extra=1.5), True, 0)
        generation.eligible(2).delivery(2, "silence_delivered", "a reason of their own")
        generation.admission(3).terminal(3, "cancelled_teardown").recovery(4)
        generation.counters(lagmap_final=False, drained=0)
        result = self.verdict(generation.counters())
        self.assertEqual((result["verdict"], result["reasons"]), ("proved", []))
        only, = result["generations"]
        self.assertEqual(only["counts"], dict(blocks=4, admissions=3, terminals=3, eligible=3,
                                              deliveries=3, recoveries=1, misses=1))
        self.assertEqual((only["miss_rate"], only["budget_ns"], only["release"], only["biased"]),
                         (1 / 3, BUDGET, "attested", False))

    def test_a_capture_of_each_release_is_still_proved(self):
        stored = list(ROOT.glob("tests/project/stored/*/blocks.pftrace"))
        self.assertTrue(stored)
        for path in stored:
            self.assertEqual(
                [(each["verdict"], causes_of(each))
                 for each in self.verdict(path.read_bytes())["generations"]],
                [("proved", {1: "encode_submit"}), ("proved", {})])

    def test_each_violation_alone(self):
        for kind, sequence, plant in VIOLATIONS:
            with self.subTest(kind):
                result = self.verdict(plant(sound()).counters())
                self.assertEqual((result["verdict"], result["reasons"]), ("violated", []))
                only, = result["generations"]
                self.assertEqual(only["violations"],
                                 [{"kind": kind, "sequence": sequence, "confirmed": True}])
                self.assertIsNone(only["miss_rate"])

    def test_each_kind_of_incomplete_evidence(self):
        for capture, reasons in INCOMPLETE:
            with self.subTest(reasons):
                result = self.verdict(capture)
                self.assertEqual((result["verdict"], result["reasons"]),
                                 ("unavailable", reasons.split()))

    def test_loss_excuses_only_an_absence(self):
        result = self.verdict(sound().admission(7).counters(dropped=1))
        self.assertEqual(result["verdict"], "unavailable")
        self.assertEqual(result["generations"][0]["violations"],
                         [{"kind": "missing_gpu_terminal", "sequence": 7, "confirmed": False}])
        for plant in (lambda g: g.eligible(0), lambda g: closed(g, outcome="cancelled")):
            self.assertEqual(self.verdict(plant(sound()).counters(dropped=1))["verdict"],
                             "violated")

    def test_a_capture_issue_spoils_every_generation_and_a_lifecycle_issue_one(self):
        def verdicts(*others):
            capture = sound().counters()
            for number, counters in enumerate(others, 2):
                capture.generation(number).blocks(0).counters(**counters)
            result = self.verdict(capture)
            return result["verdict"], [each["verdict"] for each in result["generations"]]

        self.assertEqual(verdicts({"dropped": 1}), ("unavailable", ["unavailable"] * 2))
        self.assertEqual(verdicts({"sampled_out": 1}, {}),
                         ("unavailable", ["proved", "unavailable", "proved"]))

    def test_processes_that_share_an_engine_id_stay_separate(self):
        capture = sound(pid=200).admission(7).counters()
        capture.generation(pid=100).blocks(0, 1).terminal(7).counters()
        capture.generation(pid=300).blocks(0, 1).counters(lagmap_final=False)
        result = self.verdict(capture)
        self.assertEqual(result["verdict"], "violated")
        self.assertCountEqual(map(violations_of, result["generations"]),
                              [[("missing_gpu_terminal", 7)], [("orphan_terminal", 7)], []])

    def test_a_writer_without_the_final_mark_is_proved_but_unattested(self):
        only, = self.verdict(sound().counters(lagmap_final=None))["generations"]
        self.assertEqual((only["verdict"], only["release"]), ("proved", "unattested"))
        self.assertIn("Release is unattested", self.lagmap("lifecycle", self.trace).stdout)

    def test_annotations_of_other_shapes_do_not_hide_the_plain_ones(self):
        capture = sound().counters()
        fields = [{10: "schema", 4: 2}, {10: "engine_id", 3: 1}, {4: 1, 10: "generation"},
                  {10: "sequence", 4: 0}, {10: "sequence", 4: 1}]
        for extra in ([], [{10: "nested", 11: [{10: "a", 4: 1}, {10: "b", 4: 2}]}]):
            capture.packets = [{8: 1, 10: 1, 11: {9: 3, 11: 101, 22: "gpu",
                                                  23: "gpu.audio.eligible", 4: fields + extra}}]
            self.assertEqual(violations_of(self.verdict(capture)["generations"][0]),
                             [("duplicate_eligible_identity", 1)])


class Misses(LifecycleCase):
    def test_each_gets_the_first_cause_that_fits(self):
        slow = BUDGET + 1
        misses = [
            ("invalid_output", dict(ending="device_lost", output="invalid_rejected")),
            ("device_loss", dict(ending="device_lost", encode_ns=-1)),
            ("provider_failure", dict(ending="provider_failed")),
            ("stale", dict(ending="stale_rejected", output="passthrough_delivered")),
            ("teardown", dict(ending="cancelled_teardown", stages=(slow, 0, 0, 0))),
            ("unknown", dict(scheduled_to_observed_ns=-1)),
            ("unknown", dict(encode_ns=None)),
            ("delivery_fallback", dict(ending="completed_accepted", stages=(BUDGET, 0, 0, 0))),
            ("cpu_admission", dict(stages=(slow, 0, 0, 0), output="cpu_fallback_delivered")),
            ("cpu_admission", dict(stages=(slow, slow - 1, 1, slow))),
            ("encode_submit", dict(stages=(slow, slow, 1, slow + 1))),
            ("encode_submit", dict(stages=(0, 0, slow, 0))),
            ("completion_observation", dict(stages=(slow, 1, 1, slow + 1))),
        ]
        generation = Capture().generation()
        for sequence, (_, how) in enumerate(misses):
            generation.miss(sequence, **how)
        generation.eligible(20).delivery(20, "silence_delivered").eligible(21)
        generation.delivery(21, "priming").blocks(22)
        expected = dict(enumerate(cause for cause, _ in misses))
        only, = self.verdict(generation.counters())["generations"]
        self.assertEqual(causes_of(only), expected | {20: "not_admitted"})
        self.assertEqual(only["miss_rate"], 14 / 15)
        self.assertEqual(only["misses"][-1], dict(sequence=20, cause="not_admitted",
                                                  gpu_reason=None, delivery_reason="none"))
        only, = self.verdict(generation.counters(dropped=1))["generations"]
        self.assertEqual(causes_of(only), expected | {20: "unknown"})

    def test_no_budget_gives_no_cause_and_changes_no_verdict(self):
        for session in ({"sample_rate": None}, {"block_size": 2**62}):
            only, = self.verdict(sound(**session).miss(2).counters())["generations"]
            self.assertEqual((only["verdict"], only["budget_ns"], causes_of(only)),
                             ("proved", None, {2: "unknown"}))

    def test_percentiles_are_nearest_rank(self):
        dice = random.Random(8)
        for count, top in ((1, 9), (2, 1), (10, 3), (1001, 2**63), (2000, 300)):
            values = [dice.randrange(top) >> dice.choice((0, 0, 30)) for _ in range(count)]
            generation = Capture().generation().terminal(count, admission_ns=-1)
            for sequence in dice.sample(range(count), count):
                generation.terminal(sequence, admission_ns=values[sequence])
            timings = self.verdict(generation.counters())["generations"][0]["timings"]
            ranks = {key: sorted(values)[math.ceil(count * share / 1000) - 1] for key, share
                     in dict(p50=500, p90=900, p99=990, p99_9=999, max=1000).items()}
            self.assertEqual(timings["admission_ns"], ranks | dict(
                n=count, missing=1, worst_sequence=values.index(max(values))))
            self.assertEqual(timings["gpu_elapsed_ns"], dict.fromkeys(ranks) | dict(
                n=0, missing=count + 1, worst_sequence=None))


class Text(LifecycleCase):
    def text(self, capture, status):
        return self.lagmap("lifecycle", self.write("t", capture), status=status).stdout

    def test_every_confirmed_identity_is_named_and_the_unconfirmed_are_counted(self):
        generation = sound()
        for sequence in (5, 6, 7, *range(10, 50, 2)):
            generation.admission(sequence)
        self.assertIn("Violation: missing_gpu_terminal (admitted, never closed): sequences 5-7, "
                      + ", ".join(map(str, range(10, 50, 2))) + "\n",
                      self.text(generation.counters(), 1))
        text = self.text(generation.counters(dropped=1), 4)
        self.assertRegex(text, r"Unconfirmed: missing_gpu_terminal .*, 22 and 13 more")
        self.assertRegex(text, r"queue_dropped: .*\n +Remedy: drain more often")
        self.assertIn("The timings are biased", text)
        self.assertNotRegex(text, "proved|%")

    def test_reasons_that_share_a_remedy_stand_together(self):
        generation = sound(success_stride=2, capture_admissions=False)
        text = self.text(generation.counters(sampled_out=1), 4)
        self.assertRegex(text, r"lacks:\n  sampled_records: .*\n  success_sampling_enabled: .*\n"
                               r"    Remedy: set success_stride to 1.\n"
                               r"  admission_capture_disabled: .*\n    Remedy: set capture_adm")

    def test_analyze_does_not_pass_over_misses_or_a_missing_proof(self):
        def warnings(capture):
            done = self.lagmap("analyze", self.write("t", capture), "--json")
            return [each["text"] for each in json.loads(done.stdout)["warnings"]
                    if each["id"] == "realtime_blocks"]

        self.assertEqual(warnings(sound().counters()), [])
        self.assertRegex(*warnings(sound().miss(2).counters()), r"proved, misses: 1\).*lifecycle")
        self.assertIn("unavailable", *warnings(sound().counters(dropped=1)))

    def test_a_traces_text_stays_text(self):
        capture = sound().eligible(2).delivery(2, "silence_delivered", '"\x1b\\').counters()
        capture.packets.append({60: {1: 9, 3: {1: 100, 6: "a\x1b[2Jb"}}})
        self.assertRegex(self.text(capture, 0), r"upid 1 \(a[^\x1b]+b\)")
        self.assertEqual(self.verdict(capture)["generations"][0]["misses"][0]["delivery_reason"],
                         '"\x1b\\')
