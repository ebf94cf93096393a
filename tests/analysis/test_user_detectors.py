"""Detector files of the user's own, and parameters."""
from support.findings import MAIN, WORKER, App, ReportCase, detector_of, numbers

SLOW_QUERIES = """\
-- name: slow_queries
-- title: Slow database queries
-- needs: slice
-- param: min_total_ms = 30
-- param: name_glob = db:*
-- identity: location
-- fires: total_ms >= :min_total_ms
-- calibrate: min_total_ms = top10(total_ms) * 1.5
SELECT name AS location, count(*) AS count, ms(sum(dur)) AS total_ms, ms(max(dur)) AS max_ms,
  thread AS detail, 7 AS extra, 8 AS _private
FROM window_slice
WHERE name GLOB :name_glob
GROUP BY name;
"""
PATH = ".lagmap/detectors/mine.sql"


def queries():
    return App().slice(10, 30, WORKER, "db:users").slice(50, 29, WORKER, "db:posts")


class Loading(ReportCase):
    def look(self, text, *flags, name="slow_queries"):
        self.write(PATH, text)
        return detector_of(self.report(queries(), flags=flags), name)

    def test_loads_with_no_registration(self):
        found = self.look(SLOW_QUERIES)
        (row,) = found["rows"]
        self.assertEqual((*numbers(row), row["extra"]), ("db:users", 1, 30, 30, 7))
        self.assertNotIn("_private", row)
        self.assertEqual(found["params"], {"min_total_ms": 30, "name_glob": "db:*"})
        self.assertEqual([row["location"] for row in found["below"]], ["db:posts"])

    def test_an_endless_one_is_stopped(self):
        self.write(PATH, """-- name: endless
            -- param: time_limit_s = 0.05
            WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r)
            SELECT 'a' AS location, count(*) AS count, 1 AS total_ms, 1 AS max_ms FROM r""")
        refused = self.lagmap("analyze", self.write("t", queries()), status=2)
        self.assertRegex(refused.stderr, r"mine.sql:\d+: endless was stopped after 0.05 s")

    def test_a_replacement_is_named(self):
        self.write(PATH, SLOW_QUERIES.replace("slow_queries", "io_wait"))
        self.assertIn({"id": "detector_replaced",
                       "text": "mine.sql replaces the built-in detector io_wait"},
                      self.report(queries())["warnings"])

    def test_as_windows_editors_save_it(self):
        for encoding in ("utf-8-sig", "utf-16"):
            found = self.look(SLOW_QUERIES.replace("\n", "\r\n").encode(encoding))
            self.assertEqual(found["status"], "fired")

    def test_replaces_a_built_in(self):
        found = self.look(SLOW_QUERIES.replace("slow_queries", "anr"), name="anr")
        self.assertEqual((found["title"], found["status"]), ("Slow database queries", "fired"))

    def test_parameters_and_off(self):
        for assignment, rows in (("min_total_ms=2", 2), ("name_glob=' OR 1--", 0)):
            found = self.look(SLOW_QUERIES, "--set", f"slow_queries.{assignment}")
            self.assertEqual(len(found["rows"]), rows)
        self.write("lagmap.yml", "detectors: {slow_queries: false}")
        self.assertEqual(self.look(SLOW_QUERIES)["status"], "off")
        self.assertIn("- off: slow_queries", self.markdown())

    def test_needs_tables_and_columns(self):
        for need, status in (("counter", "fired"), ("flow", "unavailable"),
                             ("slice.category", "unavailable"), ("flow | slice.name", "fired")):
            found = self.look(SLOW_QUERIES.replace("needs: slice", f"needs: {need}"))
            self.assertEqual(found["status"], status, need)

    def test_modules_and_an_aggregate_of_nothing(self):
        found = self.look("""-- name: slow_queries
            INCLUDE PERFETTO MODULE slices.with_context;
            SELECT name AS location, count(*) AS count, sum(dur) AS total_ms, max(dur) AS max_ms
            FROM thread_slice WHERE name = 'absent'""")
        self.assertEqual(found["status"], "clean")

    def test_the_reports_columns_keep_their_types(self):
        (row,) = self.look("""-- name: slow_queries
            SELECT 7 AS location, '2' AS count, 1.5 AS total_ms, NULL AS max_ms, 3 AS detail
            """)["rows"]
        self.assertEqual((*numbers(row), row["detail"]), ("7", 2, 1.5, 0, "3"))

    def test_its_mask_claims_names(self):
        trace = App()
        for at, caller in ((0, "a"), (100, "b")):
            trace.slice(at + 1, 50, MAIN, caller).slice(at + 2, 30, MAIN, "db:users")
        self.assertEqual(detector_of(self.report(trace), "repeated_work")["status"], "fired")
        self.write(PATH, SLOW_QUERIES)
        self.assertEqual(detector_of(self.report(trace), "repeated_work")["status"], "clean")


class Faults(ReportCase):
    def test_broken_file_names_its_line(self):
        self.write("t", queries())
        for old, new, line, cause in (
                ("-- name: slow_queries", "--", 1, "-- name:"),
                ("-- title", "-- titel", 2, "'title'"),
                ("needs: slice", "needs: dalvic", 3, "'dalvik'"),
                ("min_total_ms = 30", "min_total_ms 30", 4, "NAME = VALUE"),
                ("identity: location", "identity: locaton", 6, "'location'"),
                ("fires: total_ms", "fires: totl_ms", 7, "totl_ms"),
                ("top10(", "best10(", 8, "top10"),
                ("AS max_ms", "AS longest", 9, "max_ms"),
                ("WHERE name", "WHERE nme", 12, "nme"),
                ("GLOB :name_glob", "GLOB :other", 12, ":other"),
                ("GROUP BY name;", "GROUP BY name;\nDROP TABLE slice;", 9, "one SELECT")):
            self.write(PATH, SLOW_QUERIES.replace(old, new))
            message = self.lagmap("analyze", "t", status=2).stderr
            self.assertRegex(message, f"mine.sql:{line}:", new)
            self.assertIn(cause, message)

    def test_checked_even_where_it_cannot_look(self):
        self.write(PATH, SLOW_QUERIES.replace("WHERE name", "WHERE nme"))
        self.lagmap("analyze", self.write("t", App().run(1, 5, MAIN)), status=2)

    def test_two_files_of_one_name(self):
        self.write(PATH, SLOW_QUERIES)
        self.write(".lagmap/detectors/more.sql", SLOW_QUERIES)
        self.assertIn("mine.sql", self.lagmap("analyze", "t", status=2).stderr)

    def test_wrong_override_names_the_nearest(self):
        for config, expected in (("gc_presure: false", "lagmap.yml:2: .*'gc_pressure'"),
                                 ("io_wait:\n    min_io_ms: 3", "lagmap.yml:3: .*'min_io_wait_ms'"),
                                 ("io_wait: {min_io_wait_ms: a}", "lagmap.yml:2: .*a number"),
                                 ("io_wait: {min_io_wait_ms: -1}", "lagmap.yml:2: .*at least 0")):
            self.write("lagmap.yml", f"detectors:\n  {config}\n")
            self.assertRegex(self.lagmap("analyze", "t", status=2).stderr, expected)
