"""Each rule of the walk, on a schedule that was built to need it."""
import json

from support.schedules import (APP, HELPER, HOG, IN_IRQ, IN_SOFTIRQ, SERVER, WORKER, Schedule,
                               WhyCase, summary, way)
from support.systrace import IDLE, Systrace, Thread

KWORKER = Thread("kworker/1:0", 30, 30)
MONITOR = ("monitor contention with owner {} ({}) at void com.ex.Repo.save()(Repo.kt:30) waiters=0 "
           "blocking from void com.ex.Repo.load()(Repo.kt:61)")


def asleep(state="S", **priorities):
    """The app runs from 10 to 20 ms and from 120 to 130."""
    return Schedule(**priorities).on(0, APP, 10, 20, state).on(0, APP, 120, 130)


class Waits(WhyCase):
    def first(self, trace):
        return self.causes(trace, 20, 120)[0]

    def test_a_chain_ends_at_the_thread_that_ran(self):
        trace = asleep().slice(15, 110, APP, "load").on(1, WORKER, 11, 25).on(2, SERVER, 21, 111)
        trace.slice(22, 88, SERVER, "serve").slice(30, 70, SERVER, "scan")
        trace.waking(110, SERVER, WORKER, 2).on(1, WORKER, 110, 121).waking(120 - 1e-3, WORKER, APP,
                                                                            1)
        first, second = self.causes(trace, 20, 120)[:2]
        self.assertEqual((summary(first), first["process"], first["stack"], way(first)),
                         (("running", "server", 85), "server", ["serve", "scan"],
                          [("app", "wakeup"), ("worker", "wakeup")]))
        self.assertEqual(first["via"][0]["section"], "load")
        self.assertEqual(first["sections"], [{"stack": ["serve", "scan"], "self_ms": 70},
                                             {"stack": ["serve"], "self_ms": 15}])
        self.assertEqual(summary(second), ("running", "worker", 14.999))
        self.assertIn("app, in load, waited for worker, which waited for server",
                      self.text("--slice", "load"))

    def test_sched_wakeup_alone_leads_to_the_waker(self):
        trace = asleep().on(1, SERVER, 15, 125).waking(119, SERVER, APP, 1)
        cause = self.first(bytes(trace).replace(b"sched_waking", b"sched_wakeup"))
        self.assertEqual((summary(cause), way(cause)),
                         (("running", "server", 99), [("app", "wakeup")]))

    def test_a_stack_sums_by_name_and_counts_recursion_once(self):
        trace = Schedule().on(0, APP, 0, 101)
        for at in range(0, 100, 10):
            trace.slice(at + 0.1, 6, APP, "often").slice(at + 6.5, 3, APP, "deep")
            trace.slice(at + 6.6, 2.8, APP, "deep")
        self.assertEqual(self.causes(trace, 0, 100)[0]["stack"], ["often"])

    def test_the_thread_that_an_interrupt_lands_on_is_innocent(self):
        busy = asleep().on(1, HOG, 0, 140)
        self.assertEqual(summary(self.first(busy.waking(119, HOG, APP, 1, IN_IRQ))),
                         ("sleep", "app", 99))

    def test_the_handler_tells_a_timer_from_the_network_and_a_device(self):
        for add, expected in [
            (lambda trace: trace.irq(118.9, 0.2, "arch_timer"), ("timer", None)),
            (lambda trace: trace.softirq(118.9, 0.2, 3), ("network", "NET_RX")),
            (lambda trace: trace.irq(118.9, 0.2, "touch"), ("device", "IRQ (touch)")),
        ]:
            cause = self.first(add(asleep()).timer(119, APP))
            self.assertEqual((cause["kind"], cause["reason"], cause.get("detail")),
                             ("sleep", *expected))

    def test_a_packet_on_the_loopback_leads_to_its_sender(self):
        def sent(raise_flags="....", at=118.8, raised="vec=3 [action=NET_RX]", between=()):
            trace = asleep().on(1, SERVER, 0, 140).softirq(118.9, 0.2, 3, SERVER, 1)
            trace.event(at, SERVER, "softirq_raise", raised, 1, raise_flags)
            for ts, vec in between:
                trace.softirq(ts, 0.2, vec, SERVER, 1)
            return summary(self.first(trace.waking(119, SERVER, APP, 1, IN_SOFTIRQ)))[:2]

        self.assertEqual(sent(), ("running", "server"))
        self.assertEqual(sent(at=112, between=[(118, 1)]), ("running", "server"))
        self.assertEqual(sent(IN_IRQ), ("sleep", "app"))
        self.assertEqual(sent(raised="vec=9 [action=RCU]"), ("sleep", "app"))
        self.assertEqual(sent(at=112, between=[(113, 3), (118, 1)]), ("sleep", "app"))

    def test_storage_is_told_by_the_flag_or_by_the_handler(self):
        flagged = asleep("D").timer(119, APP).event(119, IDLE, "sched_blocked_reason",
                                                    "pid=100 iowait=1 caller=folio_wait_bit")
        self.assertEqual([self.first(flagged)[key] for key in ("kind", "detail")],
                         ["io", "folio_wait_bit"])
        self.assertEqual(self.first(asleep("D").irq(118.9, 0.2, "nvme0q1").timer(119, APP))["kind"],
                         "io")

    def test_an_idle_kernel_worker_only_passes_an_interrupt_on(self):
        trace = asleep("D").on(1, KWORKER, 0, 1, "I").irq(117.9, 0.2, "mmc0", cpu=1)
        trace.timer(118, KWORKER, 1).on(1, KWORKER, 118, 120, "I").waking(119, KWORKER, APP, 1)
        self.assertEqual((summary(self.first(trace)), way(self.first(trace))),
                         (("io", "app", 98), []))

    def test_a_wait_in_the_kernel_names_the_presets_to_add(self):
        document = self.why(asleep("D").timer(119, APP), "--from", "10ms", "--to", "110ms")
        self.assertEqual(document["answers"][0]["causes"][0]["kind"], "kernel")
        self.assertIn("memory,cgroup,syscalls", document["missing"][0]["how_to_record"])

    def test_a_sleep_after_reclaim_is_memory(self):
        trace = asleep("D").timer(119, APP)
        trace.event(12, APP, "mm_vmscan_memcg_reclaim_begin", "order=0 gfp_flags=GFP_KERNEL")
        trace.event(19, APP, "mm_vmscan_memcg_reclaim_end", "nr_reclaimed=0")
        self.assertEqual(summary(self.causes(trace, 10, 120)[0]), ("memory", "app", 106))

    def test_a_stopped_thread_blames_whoever_let_it_go(self):
        trace = asleep("T").on(1, SERVER, 118, 121).waking(119, SERVER, APP, 1)
        self.assertEqual((summary(self.first(trace)), way(self.first(trace))),
                         (("stopped", "server", 99), [("app", "stop")]))

    def test_a_fence_is_the_gpu_whoever_signals_it(self):
        trace = asleep().slice(19, 102, APP, "waiting for GPU completion 7").on(1, KWORKER, 0, 121)
        self.assertEqual(summary(self.first(trace.waking(119, KWORKER, APP, 1))),
                         ("gpu", "app", 99))

    def test_before_its_birth_a_thread_waits_for_its_creator(self):
        trace = asleep().on(1, WORKER, 0, 101).born(100, WORKER, HELPER, 1)
        trace.on(2, HELPER, 100, 119.5, "X").waking(119, HELPER, APP, 2)
        first = self.first(trace)
        self.assertEqual((summary(first), way(first)),
                         (("running", "worker", 80), [("app", "wakeup"), ("helper", "child")]))

    def test_a_join_is_a_wait_for_a_child(self):
        trace = asleep().born(15, APP, HELPER).on(1, HELPER, 15, 119.5, "X")
        self.assertEqual(way(self.first(trace.waking(119, HELPER, APP, 1))), [("app", "child")])

    def test_a_lock_has_both_call_sites(self):
        self.write("src/com/ex/Repo.kt", "package com.ex\nclass Repo {\n" + "\n" * 70 + "}\n")
        trace = asleep().slice(19, 102, APP, MONITOR.format("worker", 101)).on(1, WORKER, 0, 121)
        first = self.first(trace.waking(119, WORKER, APP, 1))
        self.assertEqual(way(first), [("app", "lock")])
        self.assertEqual([(place["role"], place["file"], place["line"])
                          for place in first["via"][0]["places"]],
                         [("owner", "src/com/ex/Repo.kt", 30),
                          ("blocked", "src/com/ex/Repo.kt", 61)])

    def test_a_mapping_gives_a_lock_its_real_names(self):
        self.write("mapping.txt", "com.ex.Store -> com.ex.Repo:\n"
                                  "    30:30:void flush():7:7 -> save\n")
        trace = asleep().slice(19, 102, APP, MONITOR.format("worker", 101)).on(1, WORKER, 0, 121)
        document = self.why(trace.waking(119, WORKER, APP, 1), "--slice", "monitor*",
                            "--mapping", "mapping.txt")
        self.assertEqual(document["answers"][0]["causes"][0]["places"][0]["symbol"],
                         "com.ex.Store.flush")

    def test_a_cause_ends_at_the_line_of_its_innermost_known_section(self):
        self.write("work.c", '\nvoid work(void)\n{\n\tATRACE_BEGIN("serve");\n}\n')
        trace = Schedule().on(0, APP, 0, 50).slice(1, 48, APP, "serve").slice(2, 46, APP, "row 7")
        place, = self.why(trace, "--root", ".")["answers"][0]["causes"][0]["places"]
        self.assertEqual((place["file"], place["line"]), ("work.c", 4))
        self.assertIn("in serve (work.c:4) › row 7", self.text("--root", "."))

    def test_garbage_collection_is_a_link(self):
        trace = asleep().slice(19, 102, APP, "WaitForGcToComplete").on(1, WORKER, 0, 121)
        self.assertEqual(way(self.first(trace.waking(119, WORKER, APP, 1))), [("app", "gc")])

    def test_an_idle_looper_waits_for_nobody(self):
        trace = asleep().slice(11, 1, APP, "activityStart").on(1, WORKER, 0, 121)
        first = self.first(trace.waking(119, WORKER, APP, 1))
        self.assertEqual((summary(first), first["reason"]), (("sleep", "app", 99), "idle"))


def binder_call(trace):
    """From 19 to 121 ms, and served from 22 to 118."""
    for ms, thread, to, reply in (19, APP, SERVER, 0), (118, SERVER, APP, 1):
        trace.event(ms, thread, "binder_transaction",
                    f"transaction={ms} dest_node=1 dest_proc={to.pid} dest_thread={to.tid} "
                    f"reply={reply} flags=0x10 code=0x1")
        trace.event(ms + 3, to, "binder_transaction_received", f"transaction={ms}")
    return trace.slice(23, 94, SERVER, "AIDL::java::IStore::query::server")


class WithoutWakeups(WhyCase):
    def test_a_binder_call_is_followed_by_its_flow(self):
        document = self.why(binder_call(asleep().on(1, SERVER, 21, 119)), "--slice", "binder tr*")
        first = document["answers"][0]["causes"][0]
        self.assertEqual((summary(first), way(first), first["via"][0]["interface"]),
                         (("running", "server", 96), [("app", "binder")],
                          "AIDL::java::IStore::query::server"))
        self.assertIn("no wakeup events", document["missing"][0]["missing"])
        self.assertIn("app called IStore::query on server", self.text("--slice", "binder tr*"))

    def test_a_lock_is_followed_to_its_owner_by_name_where_the_tid_is_wrong(self):
        trace = asleep().slice(19, 102, APP, MONITOR.format("worker", 102))
        first = self.causes(trace.on(1, WORKER, 0, 121).on(2, HELPER, 0, 121), 20, 120)[0]
        self.assertEqual(summary(first), ("running", "worker", 100))

    def test_any_other_sleep_is_unknown(self):
        first = self.causes(asleep(), 20, 120)[0]
        self.assertEqual((summary(first), first["reason"]),
                         (("unknown", "app", 100), "no_wakeup_events"))

    def test_a_deadlock_ends(self):
        trace = Schedule().on(0, APP, 10, 20).on(1, WORKER, 10, 20).on(2, HOG, 0, 500)
        trace.begin(19, APP, MONITOR.format("worker", 101)).waking(5, HOG, APP, 2)
        first = self.causes(trace.begin(19, WORKER, MONITOR.format("app", 100)), 20, 500)[0]
        self.assertEqual((summary(first), first["reason"], way(first)),
                         (("sleep", "worker", 480), "deadlock", [("app", "lock")]))

    def test_sections_alone_give_self_time_by_stack(self):
        trace = Systrace().slice(0, 100, APP, "load").slice(10, 60, APP, "parse")
        document = self.why(trace.slice(75, 20, APP, "draw"))
        cause, = document["answers"][0]["causes"]
        self.assertEqual((summary(cause), cause["stack"]),
                         (("unknown", "app", 100), ["load", "parse"]))
        self.assertEqual([(each["stack"][-1], each["self_ms"]) for each in cause["sections"]],
                         [("parse", 60), ("load", 20), ("draw", 20)])
        self.assertIn("lagmap record", document["missing"][0]["how_to_record"])

    def test_a_flow_leads_to_the_work_that_a_section_waits_for(self):
        def event(phase, name, us, tid, **more):
            return {"ph": phase, "name": name, "cat": "c", "ts": us, "pid": 1, "tid": tid} | more

        trace = json.dumps([event("X", "sync", 0, 1, dur=100000),
                            event("X", "kernel", 5000, 2, dur=90000),
                            event("s", "f", 94000, 2, id=1),
                            event("f", "f", 99000, 1, id=1, bp="e")])
        first = self.why(trace, "--slice", "sync")["answers"][0]["causes"][0]
        self.assertEqual((first["tid"], first["ms"], first["stack"], first["via"][0]["link"]),
                         (2, 90, ["kernel"], "flow"))


class OnTheCpu(WhyCase):
    def test_interrupts_are_named(self):
        trace = Schedule().on(0, APP, 0, 100).irq(10, 60, "eth0", APP).softirq(70, 10, 3, APP)
        first, second = self.causes(trace, 0, 100)
        self.assertEqual((summary(first), first["detail"], summary(second)),
                         (("interrupt", "app", 70), "IRQ (eth0)", ("running", "app", 30)))

    def test_only_a_run_of_page_faults_is_memory(self):
        def faults(every_ms, stride):
            trace = Schedule().on(0, APP, 0, 30)
            for n in range(1000):
                trace.event(1 + n * every_ms + n // 500 * 2, APP, "page_fault_user",
                            f"address={0x10000 + n * stride:#x} ip=0x400 error_code=0x6")
            return {cause["kind"]: cause["ms"] for cause in self.causes(trace, 0, 30)}.get("memory")

        self.assertEqual(faults(0.005, 4096), 6.995)
        self.assertEqual(faults(0.005, 1 << 20), 4.99)
        self.assertIsNone(faults(0.1, 4096))

    def test_a_core_has_a_class_and_a_clock(self):
        trace = Schedule()
        for cpu, khz in enumerate([10**6, 10**6, 3 * 10**6]):
            trace.event(0, IDLE, "cpu_frequency", f"state={khz} cpu_id={cpu}")
        for n, (cpu, length) in enumerate([(2, 10), (2, 10), (0, 40), (2, 10)]):
            trace.on(cpu, APP, 100 * n + 1, 100 * n + 50).slice(100 * n + 2, length, APP, "job")
        first = self.why(trace)["answers"][0]["causes"][0]
        self.assertEqual((first["core"], first["mhz"]), ("little", 1000))
        self.assertIn("it usually runs faster, on a big core at 3.0 GHz", self.text())


class WithoutACpu(WhyCase):
    def test_each_holder_has_its_share(self):
        trace = asleep("R+").on(0, HOG, 20, 90).on(0, SERVER, 90, 120).slice(21, 60, HOG, "zip")
        first, second = self.causes(trace, 20, 120)
        self.assertEqual((summary(first), first["stack"], first["cpu"], way(first),
                          summary(second)),
                         (("cpu_contention", "hog", 70), ["zip"], 0, [("app", "cpu")],
                          ("cpu_contention", "server", 30)))

    def test_a_thread_that_moved_waited_where_it_was_preempted(self):
        trace = Schedule().on(0, APP, 10, 20, "R+").on(0, HOG, 20, 130).on(1, SERVER, 0, 1)
        self.assertEqual(summary(self.causes(trace.on(1, APP, 120, 130), 20, 120)[0]),
                         ("cpu_contention", "hog", 100))

    def test_a_wakeup_on_an_idle_cpu(self):
        self.assertEqual(summary(self.causes(asleep().timer(119, APP), 119, 120)[0]),
                         ("wakeup", "app", 1))

    def test_a_quota_is_no_fault_of_those_who_run_meanwhile(self):
        first, = self.causes(asleep("R").on(0, HOG, 25, 110), 20, 120)
        self.assertEqual((summary(first), first["reason"]),
                         (("throttled", "app", 100), "cgroup_quota"))

    def test_a_thread_that_moved_to_a_busy_cpu_is_not_throttled_by_the_one_it_left(self):
        trace = Schedule().on(0, APP, 10, 20, "R+").on(0, HELPER, 20, 21).on(1, HOG, 0, 120)
        first = self.causes(trace.on(1, APP, 120, 130), 20, 120)[0]
        self.assertEqual(summary(first), ("cpu_contention", "hog", 100))

    def test_a_new_thread_queues_behind_its_maker(self):
        trace = Schedule().on(0, APP, 0, 130).born(20, APP, WORKER).on(1, HOG, 0, 5)
        first = self.causes(trace.on(1, WORKER, 120, 130), 20, 120, WORKER)[0]
        self.assertEqual(summary(first), ("cpu_contention", "app", 100))

    def test_neither_a_new_thread_nor_the_kernels_is_in_a_quota(self):
        new = Schedule().on(0, APP, 0, 21).born(20, APP, WORKER).on(0, WORKER, 120, 130)
        kernel = Schedule().on(0, KWORKER, 10, 20, "R").on(0, KWORKER, 120, 130)
        for trace, thread in (new, WORKER), (kernel, KWORKER):
            self.assertEqual(self.causes(trace, 20, 120, thread)[0]["kind"], "wakeup")

    def test_one_that_both_cpus_passed_over_is(self):
        trace = Schedule().on(0, APP, 10, 20, "R").on(1, HOG, 0, 30).on(1, APP, 120, 130)
        self.assertEqual(summary(self.causes(trace, 20, 120)[0]), ("throttled", "app", 100))

    def test_a_real_time_thread_behind_a_normal_one_is_throttled(self):
        first, = self.causes(asleep("R", priorities={APP: 49}).on(0, HOG, 20, 120), 20, 120)
        self.assertEqual((summary(first), first["reason"]),
                         (("throttled", "app", 100), "real_time_limit"))

    def test_a_priority_inversion_is_flagged(self):
        def reason(priorities):
            trace = asleep(priorities=priorities).on(1, WORKER, 0, 21, "R+").on(1, HOG, 21, 110)
            first = self.causes(trace.on(1, WORKER, 110, 121).waking(119, WORKER, APP, 1), 20,
                                120)[0]
            self.assertEqual(summary(first), ("cpu_contention", "hog", 89))
            return first.get("reason")

        self.assertIsNone(reason({APP: 79, HOG: 49}))
        self.assertEqual(reason({APP: 49, HOG: 79}), "priority_inversion")
        self.assertIn("app is real-time 50, hog is real-time 20, worker is normal",
                      self.text("--thread", "app", "--from", "20ms", "--to", "120ms"))
