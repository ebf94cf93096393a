"""What a dump says: chains, deadlocks, idle and working threads, and places in the checkout."""
import random

from support.dumps import DumpCase, locked, names, native, spelled, thread, wants
from support.findings import warning_ids

WAIT = "java.lang.Object.wait(Native method)"
PARK = "jdk.internal.misc.Unsafe.park(Native method)"
POLL = "android.os.MessageQueue.nativePollOnce(Native method)"
TAKE = "java.util.concurrent.LinkedBlockingQueue.take(LinkedBlockingQueue.java:433)"
TIMER = "java.util.TimerThread.mainLoop(Timer.java:534)"
RUNNER = "okhttp3.internal.concurrent.TaskRunner"
READ = "java.net.SocketInputStream.socketRead0(Native method)"
OWN = "com.ex.Repo.get(Repo.kt:4)"
JOIN = "android::IPCThreadState::joinThreadPool(bool)"


def waiter(name, tid, address, holder, *more):
    return thread(name, tid, "Blocked", OWN, wants(address, holder), *more)


def roles(chain):
    return (names(chain["queued"]), names(chain["links"]), chain["root"] and chain["root"]["name"],
            names(chain["deadlock"]))


class Chains(DumpCase):
    def test_a_chain_is_followed_to_its_root(self):
        report = self.explain(
            waiter("early", 9, 0xf, 8), thread("other", 8, "Native", POLL), waiter("A", 2, 0xb, 3),
            waiter("also", 4, 0xa, 2), waiter("main", 1, 0xa, 2),
            thread("B", 3, "Native", READ, "com.ex.Net.fetch(Net.kt:7)", locked(0xb)))
        first, second = report["chains"]
        self.assertEqual((roles(first), first["blocks_main"]),
                         ((["main", "also"], ["A"], "B", []), True))
        self.assertEqual((roles(second), second["blocks_main"]),
                         ((["early"], [], "other", []), False))
        self.assertEqual([(lock["address"], lock["holder"]["name"], names(lock["waiters"]))
                          for lock in first["locks"]],
                         [("0x0000000a", "A", ["main", "also"]), ("0x0000000b", "B", ["A"])])
        self.assertEqual((report["working"], report["set_aside"]["idle_threads"]), ([], 0))
        self.assertRegex(self.text(),
                         r'Stack of the root, "B" .*\n.*socketRead0.*\n  \* com.ex.Net')

    def test_an_address_is_spelt_as_in_the_dump_and_mains_stack_is_shown_once(self):
        note = "- waiting to lock <0x0a1b> held by thread 2"
        self.explain(thread("main", 1, "Blocked", OWN, note), waiter("A", 2, 0xc, 1))
        text = self.text()
        self.assertIn("<0x0a1b>", text)
        self.assertEqual([part in text for part in ('Stack of "A"', 'Stack of "main"')],
                         [True, False])

    def test_a_deadlock_is_reported_once(self):
        for wanted_by_main in 0xa, 0xc:
            report = self.explain(waiter("main", 1, wanted_by_main, 2), waiter("A", 2, 0xb, 3),
                                  waiter("B", 3, 0xa, 2))
            self.assertEqual([(*roles(chain)[:3], sorted(roles(chain)[3]), chain["blocks_main"])
                              for chain in report["chains"]],
                             [(["main"], [], None, ["A", "B"], True)])
            self.assertEqual(self.text().count("Deadlock that blocks the main thread"), 1)

    def test_the_holder_is_named_by_arts_tid(self):
        (chain,) = self.explain(waiter("main", 1, 0xa, 1002),
                                thread("io", 2, "Native", READ))["chains"]
        self.assertEqual((roles(chain), chain["locks"][0]["holder"]),
                         ((["main"], [], None, []), {"name": None, "tid": 1002}))
        self.assertIn("holder unknown", self.text())

    def test_without_held_by_the_holder_is_whoever_locked_it_and_did_not_let_go(self):
        waiting = [thread(verb, tid, "Waiting", WAIT, f"- {verb} on <0x0a> (a java.lang.Object)",
                          OWN,
                          locked(0xa)) for tid, verb in ((2, "waiting"), (3, "sleeping"))]
        main = waiter("main", 1, 0xa, None, locked(0xa))
        self.assertIsNone(self.explain(main, *waiting)["chains"][0]["root"])
        report = self.explain(main, *waiting, thread("io", 4, "Native", READ, locked(0xa)))
        self.assertEqual(report["chains"][0]["root"]["name"], "io")

    def test_without_notes_blocked_threads_are_grouped_by_their_top_frame(self):
        report = self.explain(thread("b", 3, "Blocked", "com.ex.Db.put(Db.kt:1)"),
                              thread("a", 2, "Blocked", OWN), thread("main", 1, "Blocked", OWN))
        self.assertEqual([(names(chain["queued"]), chain["inferred"])
                          for chain in report["chains"]],
                         [(["main", "a"], True), (["b"], True)])
        self.assertFalse(report["lock_notes"])
        self.assertRegex(self.text(), "(?s)inferred.*Who holds which lock")

    def test_a_minified_monitor_is_also_named_after_a_waiter_of_its_package(self):
        for monitor, expected in {"com.ex.t": "com.ex.Repo", "com.other.t": None,
                                  "com.ex.Cache": None}.items():
            report = self.explain(thread("main", 1, "Blocked", OWN, wants(1, 2, monitor)))
            (lock,) = report["chains"][0]["locks"]
            self.assertEqual((lock["class"], lock["probable_class"]), (monitor, expected))

    def test_every_waiter_is_in_the_one_chain_that_its_way_ends_in(self):
        generator = random.Random(7)
        for _ in range(10):
            holders = {tid: generator.choice([other for other in range(1, 34) if other != tid])
                       for tid in range(1, 26)}
            report = self.explain(
                *(waiter(f"t{tid}", tid, 2 * holder + tid % 2, holder)
                  for tid, holder in holders.items()),
                *(thread(f"t{tid}", tid, "Native", READ) for tid in range(26, 31)))
            listed = []
            for chain in report["chains"]:
                cycle = [each["tid"] for each in chain["deadlock"]]
                self.assertEqual([holders[tid] for tid in cycle], cycle[1:] + cycle[:1])
                waiters = [each["tid"] for each in chain["queued"] + chain["links"]] + cycle
                listed += waiters
                for tid in waiters:
                    for _ in holders:
                        tid = holders.get(tid, tid)
                    self.assertTrue(tid in cycle if cycle else
                                    tid == chain["root"]["tid"] if chain["root"] else tid > 30)
            self.assertEqual(sorted(listed), list(holders))
            ends = [chain["root"]["tid"] for chain in report["chains"] if chain["root"]]
            self.assertEqual(len(ends), len(set(ends)))


class Idleness(DumpCase):
    def working(self, state, stacks):
        report = self.explain(*(thread(name, tid, state, *stack)
                                for tid, (name, stack) in enumerate(stacks.items(), 2)))
        self.assertEqual(report["set_aside"]["idle_threads"] + len(report["working"]), len(stacks))
        return set(names(report["working"]))

    def test_threads_that_wait_for_work_are_only_counted(self):
        self.assertEqual(set(), self.working("Waiting", {
            "looper": [*native("__epoll_pwait"), POLL, "com.ex.Loop.run(Loop.kt:1)"],
            "pool": [PARK, "java.util.concurrent.ThreadPoolExecutor.getTask(A.java:1)"],
            "queue": [PARK, TAKE, OWN],
            "coroutines": [PARK,
                           "kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park(A.kt:1)"],
            "tries": [PARK,
                      "kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.tryPark(A.kt:1)"],
            "timer": [WAIT, TIMER],
            "daemon": [WAIT, "java.lang.ref.ReferenceQueue.remove(A.java:1)",
                       "java.lang.Daemons$FinalizerDaemon.runInternal(Daemons.java:1)"],
            "heap": ["dalvik.system.VMRuntime.runHeapTasks(Native method)",
                     "java.lang.Daemons$HeapTaskDaemon.runInternal(Daemons.java:1)"],
            "okhttp": [WAIT, f"{RUNNER}$RealBackend.coordinatorWait(TaskRunner.kt:1)"],
            "binder": native("__ioctl", "ioctl", JOIN),
            "jit": native("syscall", "art::ThreadPoolWorker::Run()"),
            "saver": native("syscall", "art::ProfileSaver::Run()"),
            "catcher": native("art::DumpNativeStack()", "art::SignalCatcher::Run(void*)"),
            "epoll": native("__epoll_pwait"), "ppoll": native("__ppoll"),
            "futex": native("syscall", "__futex_wait_ex")}))

    def test_other_waits_are_work(self):
        stacks = {
            "parked": [PARK, "java.lang.Thread.run(Thread.java:1)"], "waits": [WAIT],
            "own above": [WAIT, OWN, TIMER], "own queue": [PARK, OWN, TAKE],
            "library's task": [WAIT, "okio.Timeout.waitUntilNotified(Timeout.kt:1)", TIMER],
            "input": ["android.view.InputEventReceiver.dispatchInputEvent(A.java:1)", POLL],
            "socket": [READ, f"{RUNNER}.runTask(TaskRunner.kt:1)"],
            "serving": native("syscall", "android::IPCThreadState::executeCommand(int)", JOIN),
            "serving Java": [*native("syscall", JOIN), "android.os.Binder.execTransact(A.java:1)"],
            "mutex": native("syscall", "NonPI::MutexLockWithTimeout"),
            "futex in Java": [*native("syscall", "__futex_wait_ex"), READ]}
        self.assertEqual(self.working("Waiting", stacks), set(stacks))

    def test_a_blocked_thread_is_never_idle(self):
        report = self.explain(thread("pool", 2, "Blocked", TAKE))
        self.assertEqual((len(report["chains"]), report["set_aside"]["idle_threads"]), (1, 0))

    def test_but_the_heap_daemon_is_called_blocked_while_it_waits_for_a_task(self):
        tasks = "dalvik.system.VMRuntime.runHeapTasks(Native method)"
        daemon = "java.lang.Daemons$HeapTaskDaemon.run(Daemons.java:1)"
        for note, chains in ([], 0), (["- waiting to lock an unknown object"], 0), ([wants(1)], 1):
            report = self.explain(thread("heap", 2, "Blocked", tasks, *note, daemon))
            self.assertEqual((len(report["chains"]), report["set_aside"]["idle_threads"],
                              report["lock_notes"]), (chains, 1 - chains, bool(chains)))

    def test_a_looper_that_runs_a_native_callback_is_at_work(self):
        looper = native("android::Looper::pollInner(int)", "android::Looper::pollOnce(int)")
        for above, is_idle in (
                (native("__epoll_pwait"), True), ([], True),
                (["native: #00 pc 0001 /system/lib64/libc.so (???)"], True),
                (["native: #00 pc 0001 /data/app/lib/libflutter.so (???)"], False),
                (native("syscall", "art::ConditionVariable::WaitHoldingLocks()"), False),
                (native("read", "android::NativeInputEventReceiver::consumeEvents()"), False)):
            stack = [*above, *looper, POLL]
            report = self.explain(thread("main", 1, "Native", *stack),
                                  thread("other", 2, "Native", *stack))
            self.assertEqual((report["main"]["idle"], not report["working"]), (is_idle, is_idle))

    def test_an_idle_main_thread_is_not_blamed(self):
        report = self.explain(thread("main", 1, "Native", POLL))
        self.assertEqual((report["main"]["idle"], report["own_frames"]), (True, False))
        self.assertRegex(self.text(), "(?s)was idle when the dump.*No frame is the project's own")

    def test_working_threads_go_by_own_frame_then_by_library(self):
        okio = "okio.Source.read(Source.kt:3)"
        cursor = "android.database.Cursor.move(Cursor.java:2)"
        report = self.explain(thread("platform", 2, "Native", READ, cursor),
                              thread("library", 3, "Native", READ, cursor, okio),
                              *(thread(f"own{tid}", tid, "Native", READ, okio, OWN)
                                for tid in (4, 5)))
        self.assertEqual([(each["name"], spelled(each["at"])) for each in report["working"]],
                         [("own4", OWN), ("own5", OWN), ("library", okio), ("platform", cursor)])
        self.assertIn(f"  own4, own5\n      at  {OWN}\n      top {READ}\n", self.text())


class Places(DumpCase):
    def setUp(self):
        super().setUp()
        self.write("app/Repo.kt", "package com.ex\nclass Repo {\n  fun get() {\n    load()\n  }\n\n"
                                  "  fun load() {\n    work()\n  }\n}\n")

    def test_own_frames_are_those_of_the_checkout(self):
        report = self.explain(thread("main", 1, "Runnable", "com.ex.Repo.load(Unknown Source)", OWN,
                                     "com.vendor.Repo.get(Repo.kt:4)"))
        self.assertEqual([(frame["ours"], frame["place"] and frame["place"]["line"])
                          for frame in report["main"]["stack"]],
                         [(True, 7), (True, 4), (False, None)])
        self.assertEqual(report["warnings"], [])
        self.assertIn("  * com.ex.Repo.get → app/Repo.kt:4\n", self.text())

    def test_root_names_the_checkout(self):
        self.explain(thread("main", 1, "Runnable", OWN))
        self.assertIn("→ Repo.kt:4", self.lagmap("anr", "dump.txt", "--root", "app").stdout)
        self.assertIn("nowhere",
                      self.lagmap("anr", "dump.txt", "--root", "nowhere", status=2).stderr)

    def test_mostly_stray_lines_are_another_build(self):
        for lines, expected in ((4, 6), []), ((4, 6, 8), ["another_build"]):
            report = self.explain(thread("main", 1, "Runnable",
                                         *(f"com.ex.Repo.get(Repo.kt:{line})" for line in lines)))
            self.assertEqual(warning_ids(report), expected)
