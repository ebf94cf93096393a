"""The findings on real traces, against queries that use none of the analysis's tables."""
import json
import unittest

from support.case import CORPUS, Case
from support.findings import detector_of

CHOICES = [("proto/warm-start.pftrace", None), ("proto/warm-start.pftrace", "system_server"),
           ("proto/warm-start.pftrace", "com.google.android.gms.persistent"),
           ("proto/now-in-android.pftrace", None), ("proto/samples.pftrace", None),
           ("proto/system.pftrace", None), ("text/android-legacy.txt", None),
           ("text/atrace.txt", None), ("text/surfaceflinger.html", None),
           ("../causes/linux/mutex.pftrace.gz", None)]

VIEWS = """
INCLUDE PERFETTO MODULE slices.with_context;
CREATE PERFETTO TABLE s AS
SELECT *, iif(dur < 0, trace_end() - ts, dur) AS length FROM thread_slice WHERE pid = {pid};
CREATE PERFETTO TABLE st AS
SELECT x.*, iif(dur < 0, trace_end() - ts, dur) AS length, t.name AS thread_name, is_main_thread,
  lead(waker_utid) OVER thread AS woken_by, lead(irq_context) OVER thread AS by_irq
FROM thread_state x JOIN thread t USING (utid) JOIN process USING (upid)
WHERE pid = {pid} WINDOW thread AS (PARTITION BY utid ORDER BY ts);
"""
# Each gives the metric of a row in ns. {where} is its location as a GLOB.
METRICS = {
    "main_thread_block": """
        SELECT sum(length - (SELECT total(c.length) FROM s c WHERE c.parent_id = s.id))
        FROM s WHERE is_main_thread AND name GLOB '{where}'""",
    "main_thread_outlier": """
        SELECT sum(length) FROM s
        WHERE is_main_thread AND name GLOB '{where}' AND length >= 40e6 AND length >= 4 * (
          SELECT length FROM s WHERE is_main_thread AND name GLOB '{where}' AND length > 0
          ORDER BY length LIMIT 1 OFFSET (
            SELECT (count(*) - 1) / 2 FROM s
            WHERE is_main_thread AND name GLOB '{where}' AND length > 0))""",
    "runnable_starvation": """
        SELECT sum(length) FROM st
        WHERE thread_name GLOB '{where}' AND 'state ' || state = '{detail}'""",
    "uninstrumented_cpu": """
        SELECT sum(length) FROM st WHERE thread_name GLOB '{where}' AND state = 'Running'""",
    "main_thread_waits": """
        SELECT sum(length) FROM st JOIN thread w ON w.utid = woken_by JOIN process p USING (upid)
        WHERE st.is_main_thread AND state = 'S' AND w.name GLOB '{where}' AND p.pid = {pid}
          AND EXISTS (
            SELECT 1 FROM s WHERE s.is_main_thread AND st.ts BETWEEN s.ts AND s.ts + s.length)
          AND by_irq IS NOT 1 AND NOT EXISTS (
            SELECT 1 FROM s WHERE s.is_main_thread AND st.ts BETWEEN s.ts AND s.ts + s.length
              AND (s.name GLOB '*contention*' OR s.name = 'binder transaction'))""",
    "binder_txn": """
        SELECT sum(length) FROM s
        WHERE thread_name GLOB '{where}' AND name = 'binder transaction'""",
    "monitor_contention": """
        SELECT sum(s.length) FROM s LEFT JOIN slice p ON p.id = s.parent_id
        WHERE thread_name GLOB '{where}' AND coalesce(p.name, '') NOT GLOB 'monitor contention*'
          AND (s.name GLOB 'monitor contention*' OR s.name GLOB 'Lock contention on a monitor*')""",
    "io_wait": """
        SELECT sum(length) FROM st WHERE thread_name GLOB '{where}' AND io_wait = 1""",
    "frame_jank": """
        SELECT sum(overrun) FROM (
          SELECT max(a.ts + a.dur - e.ts - e.dur) AS overrun
          FROM actual_frame_timeline_slice a JOIN process USING (upid)
          JOIN expected_frame_timeline_slice e USING (upid, surface_frame_token)
          WHERE pid = {pid} AND jank_type = '{where}'
          GROUP BY a.name HAVING overrun >= 4e6)""",
}


def as_glob(family):
    return family.replace("[", "[[]").replace("#", "[#0-9]*")


@unittest.skipUnless(CORPUS.is_dir(), "no corpus")
class Findings(Case):
    def analyze(self, path, process=None):
        chosen = ("--process", process) if process else ()
        done = self.lagmap("analyze", CORPUS / path, "--json", *chosen,
                           "--set", "io_wait.min_io_wait_ms=3")
        return json.loads(done.stdout)

    def test_top_findings(self):
        checked = set()
        for path, process in CHOICES:
            report = self.analyze(path, process)
            for name, query in METRICS.items():
                for row in detector_of(report, name)["rows"][:2]:
                    sql = (VIEWS + query).format(pid=report["process"]["pid"], detail=row["detail"],
                                                 where=as_glob(row["location"]))
                    ((ns,),) = self.rows(CORPUS / path, sql)
                    self.assertAlmostEqual(row["spread"]["max"], ns / 1e6, delta=0.011,
                                           msg=(path, name, row["location"]))
                    checked.add(name)
        self.assertEqual(checked, set(METRICS))

    def test_startup_equals_the_modules_rows(self):
        path = "proto/warm-start.pftrace"
        startup = self.analyze(path)["window"]["startup"]
        modules = "INCLUDE PERFETTO MODULE android.startup.startup_breakdowns;"
        self.assertEqual([(startup["type"], startup["dur_ms"])], self.rows(
            CORPUS / path,
            modules + "SELECT startup_type, round(dur / 1e6, 2) FROM android_startups"))
        self.assertEqual(startup["reasons"], dict(self.rows(CORPUS / path, modules + """
            SELECT reason, round(sum(dur) / 1e6, 2) FROM android_startup_opinionated_breakdown
            GROUP BY reason""")))

    def test_every_trace_has_a_report(self):
        for folder in ("proto", "text", "json", "other"):
            for path in sorted((CORPUS / folder).iterdir()):
                window = self.analyze(path)["window"]
                if window["budget"]:
                    self.assertAlmostEqual(sum(window["budget"].values()), window["dur_ms"],
                                           delta=0.04, msg=path)
                self.lagmap("probe", path)
                self.lagmap("names", path)
