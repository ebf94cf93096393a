"""Builds captures of real-time blocks, as the wire contract describes them."""
from collections import Counter

from .protobuf import packets

DURATIONS = ("admission_ns", "encode_ns", "pre_submit_ns", "submit_call_ns",
             "submit_to_observed_ns", "scheduled_to_observed_ns", "gpu_elapsed_ns")
OUTCOMES = {"completed_accepted": "success", "stale_rejected": "stale_rejected",
            "late_rejected": "late_rejected", "device_lost": "device_lost",
            "provider_failed": "submission_rejected", "cancelled_teardown": "cancelled"}
BUDGET = 2 * 128 * 10**9 // 48000


def annotation(name, value):
    return {10: name, {bool: 2, int: 4, float: 5, str: 6}[type(value)]: value}


class Capture:
    """`events` holds (pid, name, annotations). An annotation of None is left out."""

    def __init__(self):
        self.events = []
        self.packets = []

    def generation(self, number=1, engine=1, pid=100, **session):
        return Generation(self, pid, engine, number, session)

    def __bytes__(self):
        # The events of pid 0 lie on a track that is no thread's.
        tracks = [{60: {1: pid + 1, 4: {1: pid, 2: pid + 1}} if pid else {1: 1, 2: "loose"}}
                  for pid in sorted({100} | {pid for pid, _, _ in self.events})]
        events = [{8: 1000 + 10 * position, 10: 1,
                   11: {9: 3, 11: pid + 1, 22: "gpu", 23: "gpu.audio." + name,
                        4: [annotation(*item) for item in fields.items() if item[1] is not None]}}
                  for position, (pid, name, fields) in enumerate(self.events)]
        return packets(*tracks, *events, *self.packets)


class Generation:
    """Writes sound events unless told otherwise, and counts them as a recorder would."""

    def __init__(self, capture, pid, engine, number, session):
        self.capture, self.pid, self.counts = capture, pid, Counter()
        self.key = {"schema": 2, "engine_id": engine, "generation": number}
        self.event("session", dict(
            path=1, block_size=128, sample_rate=48000, channels=2, lead_blocks=2, pipeline_depth=8,
            provider_slots=2, success_stride=1, capture_admissions=True,
            cpu_clock="worker.monotonic", event_time="drain", gpu_clock_mapped=False) | session)

    def event(self, name, fields):
        self.counts[name] += 1
        self.capture.events.append((self.pid, name, self.key | fields))
        return self

    def admission(self, sequence, **changes):
        return self.event("admission", {"sequence": sequence} | changes)

    def eligible(self, sequence, **changes):
        return self.event("eligible", {"sequence": sequence} | changes)

    def terminal(self, sequence, ending="completed_accepted", stages=(30, 20, 10, 400), **changes):
        """`stages` are the times to wait, to pack, to submit and to complete."""
        wait, pack, submit, complete = stages
        durations = (wait, pack, wait + pack, submit, submit + complete, sum(stages), -1)
        return self.event("terminal", dict(
            sequence=sequence, gpu_terminal=ending, outcome=OUTCOMES.get(ending, "success"),
            gpu_reason="none", reason="none", delivery="none", delivery_reason="none",
            gpu_work_admitted=True, output_eligible=False, valid_stages=127,
            gpu_elapsed_available=False, scheduled_ns=500, worker_entry_ns=500 + wait,
            completion_observed_ns=500 + sum(stages), **dict(zip(DURATIONS, durations))) | changes)

    def delivery(self, sequence, output="gpu_delivered", reason="none", **changes):
        return self.event("delivery", dict(sequence=sequence, output_eligible=True, delivery=output,
                                           delivery_reason=reason) | changes)

    def blocks(self, *sequences):
        for sequence in sequences:
            self.admission(sequence).terminal(sequence).eligible(sequence).delivery(sequence)
        return self

    def miss(self, sequence, ending="late_rejected", output="silence_delivered", **terminal):
        self.admission(sequence).terminal(sequence, ending, **terminal).eligible(sequence)
        return self.delivery(sequence, output, "deadline_exceeded")

    def recovery(self, sequence=0, **changes):
        return self.event("recovery", dict(sequence=sequence, quiescent=True,
                                           next_generation=self.key["generation"] + 1) | changes)

    def counters(self, **changes):
        """Returns the capture, since this usually ends it."""
        admissions = self.counts["admission"]
        records = sum(self.counts[name]
                      for name in ("terminal", "eligible", "delivery", "recovery"))
        self.event("counters", dict(
            capture_admissions=True, admissions_attempted=admissions,
            admissions_enqueued=admissions, admissions_dropped=0, admissions_drained=admissions,
            attempted=records, sampled_out=0, invalid=0, enqueued=records, dropped=0,
            drained=records, lagmap_final=True) | changes)
        return self.capture
