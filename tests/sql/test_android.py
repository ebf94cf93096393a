"""The Android modules other than startups, on traces with known answers."""
from support.case import Case
from support.decoders import fields
from support.protobuf import bundle, packets
from support.systrace import IDLE, MS, Systrace, Thread

SYSTEM = Thread("system_server", 100, 100)
MAIN = Thread("com.app", 200, 200)
WORKER = Thread("worker", 201, 200)
POOL = Thread("pool (io) 2", 202, 200)


class AndroidCase(Case):
    def ask(self, trace, sql):
        return self.rows(trace, "INCLUDE PERFETTO MODULE android.*;" + sql)


def contention(owner):
    return (f"monitor contention with owner {owner.name} ({owner.tid}) at void com.ex.Repo.update"
            "(int, java.lang.String)(Repo.kt:30) waiters=2 blocking from com.ex.Item "
            "com.ex.Repo.find()(Repo.kt:-1)")


def call(trace, ms, number, client, server, flags=0, reply=0):
    trace.event(ms, client, "binder_transaction",
                f"transaction={number} dest_node=1 dest_proc={server.pid} dest_thread=0 "
                f"reply={reply} flags={flags:#x} code=0x1")
    return trace.event(ms + 1, server, "binder_transaction_received", f"transaction={number}")


def samples(pprof):
    """Each stack of a profile, from the root on, with its value."""
    def every(message, number):
        return [value for found, value in fields(message) if found == number]

    profile = bytes.fromhex(pprof)
    names = {each[1]: every(profile, 6)[each[2]].decode()
             for each in (dict(fields(function)) for function in every(profile, 5))}
    places = {every(each, 1)[0]: names[every(every(each, 4)[0], 1)[0]]
              for each in every(profile, 4)}
    return [([places[place] for place in reversed(every(each, 1))], every(each, 2)[0])
            for each in every(profile, 2)]


class Contention(AndroidCase):
    def test_the_fields_of_the_name(self):
        trace = Systrace().slice(1, 1, POOL, "x").slice(2, 5, MAIN, contention(POOL))
        self.assertEqual(self.ask(trace, """
            SELECT blocking_method, short_blocking_method, blocking_src, blocked_method,
              short_blocked_method, blocked_src, waiter_count, blocking_thread_name, blocking_tid,
              blocking_thread_tid, is_blocked_thread_main, is_blocking_thread_main, dur, lock_name
            FROM android_monitor_contention"""), [
            ("void com.ex.Repo.update(int, java.lang.String)", "com.ex.Repo.update", "Repo.kt:30",
             "com.ex.Item com.ex.Repo.find()", "com.ex.Repo.find", "Repo.kt:-1", 2, "pool (io) 2",
             202, 202, 1, 0, 5 * MS, None)])

    def test_what_is_no_wait(self):
        trace = Systrace().slice(1, 5, MAIN, contention(POOL))
        trace.slice(2, 4, MAIN, "Lock contention on a monitor lock (owner tid: 202)")
        trace.slice(10, 5, MAIN, contention(POOL)).slice(11, 1, MAIN, "the end was lost")
        trace.slice(20, 1, MAIN, "monitor contention with owner main (5) at void com.ex.Re")
        trace.begin(30, MAIN, contention(POOL))
        self.assertEqual(self.ask(trace, "SELECT ts FROM android_monitor_contention"), [(MS,)])

    def test_a_chain_inside_a_binder_reply_with_a_named_lock(self):
        trace = call(Systrace(), 1, 1, SYSTEM, WORKER).slice(3, 20, WORKER, "wm_lock_acquire")
        trace.slice(4, 10, WORKER, contention(POOL)).slice(24, 1, WORKER, "wm_lock_held")
        trace.slice(6, 9, MAIN, contention(WORKER)).slice(16, 1, MAIN, contention(WORKER))
        first, second, third = self.ask(call(trace, 30, 2, WORKER, SYSTEM, reply=1), """
            SELECT id, parent_id, child_id, binder_reply_ts, binder_reply_tid, lock_name
            FROM android_monitor_contention_chain ORDER BY ts""")
        self.assertEqual(first[1:], (None, second[0], 2 * MS, 201, "wm"))
        self.assertEqual(second[1:], (first[0], None, None, None, None))
        self.assertEqual(third[1:3], (None, None))

    def test_what_the_owner_did_until_a_waiter_got_the_lock(self):
        first = contention(POOL).replace("waiters=2", "waiters=0")
        trace = Systrace().run(1, 4, POOL, "D").waking(8, IDLE, POOL).run(9, 30, POOL)
        trace.slice(2, 20, MAIN, first).slice(3, 9, WORKER, contention(POOL))
        self.assertEqual(self.ask(trace, """
            SELECT thread_state, thread_state_dur / 1000000, thread_state_count
            FROM android_monitor_contention_chain_thread_state_by_txn ORDER BY 1"""), [
            ("D", 3, 1), ("R", 1, 1), ("Running", 6, 2)])

    def test_the_fields_as_functions(self):
        self.assertEqual(self.ask(Systrace().slice(2, 5, MAIN, contention(POOL)), """
            SELECT android_extract_android_monitor_contention_blocking_tid(name),
              android_extract_android_monitor_contention_short_blocked_method(name)
            FROM slice"""), [(202, "com.ex.Repo.find")])

    def test_the_graph(self):
        trace = Systrace().slice(1, 1, POOL, "x").slice(2, 5, MAIN, contention(POOL))
        (profile,), = self.ask(trace, """
            SELECT pprof FROM process, android_monitor_contention_graph(process.upid)
            WHERE pid = 200""")
        self.assertEqual(samples(profile), [
            (["com.app:com.ex.Repo.find", "pool (io) 2:com.ex.Repo.update"], 5 * MS)])


class Binder(AndroidCase):
    def slow_call(self):
        """From 2 to 21 ms. The server replies from 3 to 20, and waits for a lock from 6 to 12."""
        trace = Systrace().run(0, 2.5, MAIN).run(2.5, 4.5, SYSTEM, cpu=1)
        call(trace, 2, 1, MAIN, SYSTEM).slice(4, 15, SYSTEM, "AIDL::java::IWindow::show::server")
        trace.slice(6, 6, SYSTEM, contention(POOL)).run(11, 11, SYSTEM, cpu=1)
        return call(trace, 20, 2, SYSTEM, MAIN, reply=1).run(20.5, 5, MAIN)

    def test_the_states_of_both_ends(self):
        self.assertEqual(self.ask(self.slow_call(), """
            SELECT thread_state_type, thread_state, thread_state_dur / 1000000, thread_state_count
            FROM android_sync_binder_thread_state_by_txn ORDER BY 1, 2"""), [
            ("binder_reply", "Running", 13, 2), ("binder_reply", "S", 4, 1),
            ("binder_txn", "Running", 1, 2), ("binder_txn", "S", 18, 1)])

    def test_a_reason_for_each_moment(self):
        self.assertEqual(self.ask(self.slow_call(), """
            SELECT reason_type, reason, sum(dur) / 1000000
            FROM android_binder_client_server_breakdown GROUP BY 1, 2"""), [
            ("client", "Running", 1), ("client", "S", 1), ("server", "Running", 13),
            ("server", "monitor_contention", 4)])

    def test_counts_and_the_graph(self):
        self.assertEqual(self.ask(self.slow_call(), """
            SELECT pid, slice_name, event_count FROM android_binder_metrics_by_process
            ORDER BY pid"""), [(100, "binder reply", 1), (200, "binder transaction", 1)])
        (profile,), = self.ask(self.slow_call(), """SELECT pprof FROM process,
            android_binder_outgoing_graph(process.upid) WHERE pid = 200""")
        self.assertEqual(samples(profile), [(["com.app", "IWindow", "show"], 17 * MS)])

    def test_two_way_and_one_way_calls(self):
        trace = Systrace().slice(0, 1, MAIN, "x").slice(0, 1, SYSTEM, "x")
        trace.slice(1, 0.5, SYSTEM, "lmk,200,1,900")  # how text carries an oom_score_adj
        call(trace, 2, 1, MAIN, SYSTEM).slice(4, 1, SYSTEM, "AIDL::java::IWindow::show::server")
        call(trace, 6, 2, SYSTEM, MAIN, reply=1)
        call(trace, 10, 3, MAIN, SYSTEM, flags=1)
        call(trace, 12, 4, MAIN, SYSTEM, flags=1).slice(14, 1, SYSTEM, "HIDL::IPower::hint::server")
        call(trace, 20, 5, MAIN, SYSTEM)
        self.assertEqual(self.ask(trace, """
            SELECT client_ts / 1000000, client_dur / 1000000, server_dur / 1000000, is_sync,
              interface, method_name, client_pid, server_pid, client_oom_score, server_oom_score
            FROM android_binder_txns"""), [
            (2, 5, 3, 1, "IWindow", "show", 200, 100, 900, None),
            (10, 0, 0, 0, None, None, 200, 100, 900, None),
            (12, 0, 0, 0, "IPower", "hint", 200, 100, 900, None)])


class Frames(AndroidCase):
    COLUMNS = ("SELECT frame_id, ts / 1000000, dur / 1000000, draw_frame_count, "
               "actual_frame_timeline_count FROM android_frames")

    def test_without_ids_a_frame_ends_with_its_last_draw(self):
        trace = Systrace().slice(0, 1, WORKER, "DrawFrame")
        for ms in 10, 20, 30:
            trace.slice(ms, 2, MAIN, "Choreographer#doFrame")
        trace.slice(11, 4, WORKER, "DrawFrame").slice(31, 6, WORKER, "DrawFrame")
        self.assertEqual(self.ask(trace, self.COLUMNS), [(1, 10, 5, 1, 0), (2, 30, 7, 1, 0)])

    def test_with_ids_the_timeline_gives_the_times(self):
        def section(ms, tid, name):
            return [(ms * MS, tid, 3, {2: f"B|200|{name}\n"}),
                    ((ms + 1) * MS, tid, 3, {2: "E|200\n"})]

        def timeline(kind, cookie, ms, length, token):
            return [{8: ms * MS, 76: {kind: {1: cookie, 2: token, 3: 900, 4: 200, 5: "layer"}}},
                    {8: (ms + length) * MS, 76: {5: {1: cookie}}}]

        trace = packets(
            bundle(*section(11, 200, "Choreographer#doFrame 5"), *section(13, 201, "DrawFrames 5"),
                   *section(15, 201, "DrawFrames 5"), *section(31, 200, "Choreographer#doFrame 6"),
                   *section(33, 201, "DrawFrames 6"), *section(41, 200, "Choreographer#doFrame -1"),
                   *section(43, 201, "DrawFrames -1")),
            *timeline(3, 1, 10, 16, 5), *timeline(4, 2, 10, 9, 5), *timeline(3, 3, 30, 16, 6))
        self.assertEqual(self.ask(trace, self.COLUMNS), [(5, 10, 9, 2, 1), (6, 31, 3, 1, 0)])


class Collections(AndroidCase):
    def test_heap_sizes_and_thread_states(self):
        trace = Systrace().run(9, 3, WORKER, "R").run(13, 1, WORKER, "D").run(17, 1, WORKER)
        trace.event(15, IDLE, "sched_blocked_reason", "pid=201 iowait=1 caller=read_page")
        trace.waking(16, MAIN, WORKER).run(25, 20, WORKER)
        trace.slice(2, 1, WORKER, "Explicit concurrent copying GC")
        trace.slice(10, 10, WORKER, "Background young concurrent copying GC")
        trace.slice(30, 2, WORKER, "NativeAlloc concurrent mark compact GC")
        trace.slice(32, 3, WORKER, "CompactionPhase").slice(40, 1, WORKER, "Alloc semispace GC")
        for ms, kb in (4, 1000), (8, 9000), (15, 9500), (21, 4000), (22, 100):
            trace.counter(ms, MAIN, "Heap size (KB)", kb)
        self.assertEqual(self.ask(trace, """
            SELECT gc_type, is_mark_compact, gc_dur / 1000000, reclaimed_mb, max_heap_mb,
              gc_running_dur / 1000000, gc_runnable_dur / 1000000, gc_unint_io_dur / 1000000,
              gc_unint_non_io_dur, gc_int_dur / 1000000
            FROM android_garbage_collection_events"""), [
            ("explicit", 0, 1, None, None, 0, 0, 0, 0, 0),
            ("young", 0, 10, 5.5, 9.5, 4, 2, 2, 0, 2),
            ("native_alloc", 1, 5, None, None, 5, 0, 0, 0, 0)])


class Anrs(AndroidCase):
    def anrs(self, subjects, columns, trace=None):
        trace = (trace or Systrace()).slice(0, 1, MAIN, "x").slice(0, 1, SYSTEM, "x")
        for number, subject in enumerate(subjects):
            trace.counter(10 + number, SYSTEM, f"ErrorId:com.app 200#id{number}", 1)
            if subject:
                trace.counter(10 + number, SYSTEM, f"Subject(for ErrorId id{number}):{subject}", 1)
        return self.ask(trace, f"SELECT {columns} FROM android_anrs")

    def test_subjects(self):
        self.assertEqual(self.anrs([
            "Broadcast of Intent { act=a.BOOT flg=0x10000010 cmp=com.app/.Boot }",
            "Broadcast of Intent { act=a.BOOT flg=0x10 }",
            "Input dispatching timed out (1f3 com.app/.Main (server) is not responding)",
            "Input dispatching timed out (Application does not have a focused window)",
            "executing service com.app/.Sync, waited 20001ms",
            "App requested: stuck", "something new", None,
        ], "anr_type, intent, component, default_anr_dur_ms"), [
            ("BROADCAST_OF_INTENT", "a.BOOT", "com.app/.Boot", 10000),
            ("BROADCAST_OF_INTENT", "a.BOOT", None, 60000),
            ("INPUT_DISPATCHING_TIMEOUT", None, "com.app/.Main", 5000),
            ("INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW", None, None, 5000),
            ("EXECUTING_SERVICE", None, "com.app/.Sync", 20000),
            ("APP_TRIGGERED", None, "stuck", None),
            ("UNKNOWN_ANR_TYPE", None, None, None), (None, None, None, None)])

    def test_the_last_timer_before_it_and_the_old_form(self):
        trace = Systrace().counter(30, SYSTEM, "ErrorId:com.old#old", 1)
        for ms, pid, length in (2, 200, 1), (7, 200, 20000), (8, 300, 2), (12, 200, 3):
            trace.slice(ms, 0.5, SYSTEM, f"expired(1,{pid},10050,SERVICE_TIMEOUT,{length})")
        self.assertEqual(
            self.anrs(["why"], "process_name, pid, upid IS NULL, error_id, subject, anr_type, "
                      "timer_delay, anr_dur_ms", trace),
            [("com.app", 200, 0, "id0", "why", "EXECUTING_SERVICE", 3 * MS, 20000),
             ("com.old", None, 1, "old", None, None, None, None)])
