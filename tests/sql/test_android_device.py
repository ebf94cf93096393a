"""The modules on the state of an Android device and on its names, on traces with known answers."""
from support.case import Case
from support.protobuf import bundle, packets
from support.systrace import MS, Systrace, Thread

SYSTEM = Thread("system_server", 100, 100)
MAIN = Thread("com.app", 200, 200)


class AndroidCase(Case):
    def ask(self, trace, sql):
        return self.rows(trace, "INCLUDE PERFETTO MODULE android.*;" + sql)


def lasting(ms):
    return Systrace().slice(0, ms, MAIN, "the whole trace")


class States(AndroidCase):
    def test_the_screen_is_unknown_until_it_is_reported(self):
        trace = lasting(100).counter(10, SYSTEM, "ScreenState", 2)
        trace.counter(40, SYSTEM, "ScreenState", 4)
        self.assertEqual(self.ask(trace, """
            SELECT ts / 1000000, dur / 1000000, simple_screen_state, short_screen_state
            FROM android_screen_state"""), [
            (0, 10, "unknown", "unknown"), (10, 30, "on", "on"), (40, 60, "doze", "doze-suspend")])

    def test_suspend_does_not_count_towards_a_wait(self):
        trace = lasting(100).slice(
            10, 50, SYSTEM, "monitor contention with owner a (7) at void a.B.c()(B.kt:1) waiters=0 "
            "blocking from void a.B.d()(B.kt:2)")
        for ms, length, step in (15, 2, "dpm_suspend[2]"), (20, 10, "syscore_resume[0]"), (
                50, 30, "timekeeping_freeze[3]"):
            trace.event(ms, MAIN, "suspend_resume", f"{step} begin")
            trace.event(ms + length, MAIN, "suspend_resume", f"{step} end")
        self.assertEqual(
            self.ask(trace, "SELECT dur / 1000000, power_state FROM android_suspend_state"),
            [(20, "awake"), (10, "suspended"), (20, "awake"), (30, "suspended"), (20, "awake")])
        self.lagmap("convert", self.write("in.txt", trace), "-o", "between.pftrace")
        self.lagmap("convert", "between.pftrace", "-o", "out.txt")
        self.assertIn("suspend_resume: dpm_suspend[2] begin", (self.folder / "out.txt").read_text())
        self.assertEqual(self.ask(trace, "SELECT monotonic_dur FROM android_monitor_contention"),
                         [(30 * MS,)])

    def test_the_gpu(self):
        trace = lasting(100)
        for ms, rate in (10, 300), (40, 700):
            trace.event(ms, MAIN, "gpu_frequency", f"state={rate} gpu_id=1")
        trace.event(50, MAIN, "gpu_mem_total", "gpu_id=0 pid=200 size=4096")
        self.assertEqual(self.ask(trace, "SELECT * FROM android_gpu_frequency"), [
            (10 * MS, 30 * MS, 1, 300, None, 700), (40 * MS, 60 * MS, 1, 700, 300, None)])
        self.assertEqual(self.ask(trace, """
            SELECT ts, pid, gpu_memory FROM android_gpu_memory_per_process
            JOIN process USING (upid)"""), [(50 * MS, 200, 4096)])

    def test_a_polled_gpu_frequency_is_in_khz_too(self):
        trace = packets({8: 1, 7: {17: 300}}, {8: 2, 7: {17: 700}})
        self.assertEqual(
            self.ask(trace, "SELECT gpu_freq, prev_gpu_freq, next_gpu_freq "
                            "FROM android_gpu_frequency"),
            [(300000, None, 700000), (700000, 300000, None)])

    def test_clusters_by_capacity(self):
        for capacities, types in (((1024, 200, 200, 600), ["big", "little", "little", "medium"]),
                                  ((1024, 1024), [None, None])):
            trace = packets({8: 1, 67: {1: [{1: "cpu", 3: each} for each in capacities]}})
            self.assertEqual(
                self.ask(trace, "SELECT cpu, cluster_type FROM android_cpu_cluster_mapping"),
                list(enumerate(types)))

    def test_time_at_each_frequency(self):
        trace = lasting(100)
        for ms, name, rate in (0, "domain@0", 100), (75, "domain@0", 500), (5, "camera", 9):
            trace.event(ms, SYSTEM, "clock_set_rate", f"{name} state={rate} cpu_id=0")
        self.assertEqual(self.ask(trace, "SELECT * FROM android_dvfs_counter_residency"), [
            ("domain@0 Frequency", 100, 75 * MS, 75), ("domain@0 Frequency", 500, 25 * MS, 25)])
        self.assertEqual(self.ask(trace, "SELECT wgt_avg FROM android_dvfs_counter_stats"),
                         [(200,)])

    def test_oom_scores_with_their_update(self):
        trace = lasting(100).slice(20, 10, SYSTEM, "stopApp")
        trace.slice(21, 5, SYSTEM, "updateOomAdj_activityChange")
        for ms, score in (10, 0), (23, 905):
            trace.event(ms, SYSTEM, "oom_score_adj_update",
                        f"pid=200 comm=com.app oom_score_adj={score}")
        self.assertEqual(self.ask(trace, """
            SELECT dur / 1000000, score, bucket, oom_adj_reason, oom_adj_trigger
            FROM android_oom_adj_intervals"""), [
            (13, 0, "foreground", None, None), (77, 905, "cached", "activityChange", "stopApp")])

    def test_memory_with_scores_ends_with_its_process(self):
        trace = packets({8: 5, 2: {1: {1: 7, 3: "app"}}},
                        {8: 10, 9: {1: {1: 7, 4: 4}}}, {8: 20, 9: {1: {1: 7, 10: 900}}},
                        bundle((30, 7, 240, {1: "app", 2: 7, 3: 120})),
                        {8: 99, 9: {1: {1: 8, 4: 1}}})
        self.assertEqual(self.ask(trace, """
            SELECT ts, dur, process_name, bucket, anon_rss
            FROM memory_oom_score_with_rss_and_swap_per_process WHERE pid = 7 AND anon_rss"""), [
            (10, 10, None, None, 4096), (20, 11, "app", "cached", 4096)])

    def test_buckets(self):
        self.assertEqual(self.ask(lasting(1), """
            SELECT android_oom_adj_score_to_bucket_name(column1),
              android_oom_adj_score_to_detailed_bucket_name(column1, column2)
            FROM (VALUES (200, 1), (250, 1), (999, 1), (-5, 1), (5, 10001), (NULL, NULL))"""), [
            ("foreground_service", "perceptible_app"), ("background", "perceptible_low_app"),
            ("cached", "cached_app_lmk_first"), ("system", "unknown_native"),
            ("foreground", "unknown_app"), (None, "unknown")])


class Names(AndroidCase):
    def test_packages_by_uid(self):
        trace = packets({47: {1: [{1: "com.android.providers.notes", 2: 10007},
                                  {1: "com.notes", 2: 10007}]}})
        self.assertEqual(self.ask(trace, """
            SELECT android_package_lookup(column1)
            FROM (VALUES (10007), (1110007), (1001041), (99001), (10008))"""), [
            ("com.notes",), ("com.notes",), ("AID_AUDIOSERVER",), ("ISOLATED_UID",),
            ("uid=10008",)])

    def test_kernel_tasks(self):
        trace = packets({8: 1, 2: {1: [{1: 2, 2: 0, 3: "kthreadd"}, {1: 9, 2: 2, 3: "kswapd0"},
                                       {1: 1, 2: 0, 3: "init"}, {1: 200, 2: 1, 3: "com.app"}]}})
        self.assertEqual(self.ask(trace, """
            SELECT pid, android_is_kernel_task(upid) FROM android_process_metadata
            WHERE is_kernel_task ORDER BY pid"""), [(2, 1), (9, 1)])

    def test_slices_lose_what_varies(self):
        names = {
            "LoadApkAssetsFd(7)": "LoadApkAssetsFd <...>",
            "LoadApkAssets(/a.apk)": "LoadApkAssets <...>",
            "Choreographer#doFrame 17": "Choreographer#doFrame",
            "Lock contention on intern lock (owner tid: 7)": "Lock contention on intern lock <...>",
            "android.os.Handler: com.app.Feed$load$1": "Handler: com.app.Feed",
            "beginFrame vsyncId=12": "beginFrame <...>",
            "Wakelock(epolld280:system_serve": "Wakelock(epolld<...>:system_serve",
            "decode face ab12f 0xff 640x480 step 1": "decode face <num> 0x<num> <num>x<num> step 1",
            "StatsPull-10001": "StatsPull-10001",
        }
        trace = Systrace()
        for ms, name in enumerate(names):
            trace.slice(ms, 0.5, MAIN, name)
        self.assertEqual(dict(self.ask(
            trace, "SELECT name, android_standardize_slice_name(name) FROM slice")), names)
