"""Regular expressions, percentiles and the other functions that SQLite lacks."""
import json
import random
import statistics

from support.case import Case
from support.systrace import Systrace, Thread

APP = Thread("app", 7, 7)
TRACE = Systrace().slice(1, 9, APP, "outer").slice(2, 1, APP, "inner")


class Functions(Case):
    def values(self, *expressions):
        return self.rows(TRACE, "SELECT " + ", ".join(expressions))[0]

    def failure(self, sql):
        return self.lagmap("query", self.write("t", TRACE), sql, status=2).stderr

    def test_regular_expressions(self):
        self.assertEqual(self.values(
            "'doFrame 12' REGEXP '\\d+$'", "'Ab' REGEXP 'ab'", "regexp('äb', 'ÄB', 'ci')",
            "NULL REGEXP 'a'", "CAST(x'ff61' AS TEXT) REGEXP 'a'"), (1, 0, 1, None, 1))
        self.assertEqual(self.values(
            "regexp_extract('tid: 42)', 'tid: (\\d+)')", "regexp_extract('xay', 'a(b)?')",
            "regexp_extract('x', 'a')", "regexp_replace_simple('a1b22', '\\d+', '$0$0$0$0')",
            "regexp_replace_simple('äb', '', '-')"),
            ("42", "a", None, "a$0$0$0$0b$0$0$0$0", "-ä-b-"))
        self.assertEqual(self.rows(TRACE, "SELECT regexp('IN', name, iif(depth, 'i', 'c')), "
                                   "'inn' REGEXP substr(name, 1, 2) FROM slice"), [(0, 0), (1, 1)])

    def test_bad_and_endless_patterns_are_refused(self):
        self.assertIn("'(a' is not valid: missing closing", self.failure("SELECT 'a' REGEXP '(a'"))
        self.assertIn("one group at most", self.failure("SELECT regexp_extract('a', '(a)(b)')"))
        self.assertIn("must be i or c", self.failure("SELECT regexp('a', 'a', 'g')"))
        for pattern, size in ("^(a+)+$", 60), ("a*?a\\d", 9000), ("a+\\d", 10**6):
            self.assertIn("backtracks too much",
                          self.failure(f"SELECT printf('%.{size}c!', 'a') REGEXP '{pattern}'"))

    def test_percentiles(self):
        rng = random.Random(3)
        numbers = [rng.randrange(-50, 50) for _ in range(60)]
        source = f"FROM json_each('{json.dumps(numbers + [None])}')"
        (p90, median, lowest), = self.rows(
            TRACE,
            f"SELECT percentile(value, 90), median(value), percentile_disc(value, 0) {source}")
        self.assertAlmostEqual(p90, statistics.quantiles(numbers, n=10, method="inclusive")[-1])
        self.assertEqual((median, lowest), (statistics.median(numbers), min(numbers)))
        sliding = f"SELECT percentile_cont(value, 0.5) OVER (ROWS 3 PRECEDING) {source}"
        self.assertEqual(
            self.rows(TRACE, sliding),
            [(statistics.median(numbers[max(0, end - 4):end]),) for end in range(1, 62)])
        self.assertEqual(self.values("percentile(NULL, 50)"), (None,))
        self.assertIn("from 0 to 100", self.failure("SELECT percentile(dur, 101) FROM slice"))
        self.assertIn("one number", self.failure("SELECT percentile(dur, id) FROM slice"))
        self.assertIn("not a finite number", self.failure("SELECT median(name) FROM slice"))

    def test_last_non_null(self):
        rows = self.rows(TRACE, """
            SELECT last_non_null(value) OVER (ORDER BY key),
              last_non_null(value) OVER (ROWS 1 PRECEDING)
            FROM json_each('[null, "a", null, null, 2.5]')""")
        self.assertEqual(rows, [(None, None), ("a", "a"), ("a", "a"), ("a", None), (2.5, 2.5)])

    def test_text(self):
        self.assertEqual(self.values(
            "reverse('añb')", "base64_encode(x'fbff')", "hex(base64_decode('-_8'))",
            "base64_decode('a!')", "demangle('_ZN2db4saveEi')", "demangle('main')",
            "unhex(char(9) || '0x1f' || char(10))", "unhex('1 f')"),
            ("bña", "+/8=", "FBFF", None, "db::save(int)", None, 31, None))

    def test_slice_is_ancestor(self):
        calls = (f"slice_is_ancestor({pair})" for pair in ("0, 1", "1, 0", "1, 1"))
        self.assertEqual(self.values(*calls), (1, 0, 0))

    def test_flows_are_followed(self):
        """a sends to b, whose child c sends to d."""
        events = [{"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": tid,
                   "bind_id": flow, direction: True} for name, ts, dur, tid, flow, direction in [
            ("a", 1, 1, 1, "1", "flow_out"), ("b", 3, 5, 2, "1", "flow_in"),
            ("c", 4, 1, 2, "2", "flow_out"), ("d", 9, 1, 3, "2", "flow_in")]]
        for function, expected in {"following": "aa ac bc cc", "preceding": "ba ca da dc",
                                   "directly_connected": "aa ba cc dc"}.items():
            rows = self.rows(json.dumps(events), f"""
                SELECT s.name || o.name FROM slice s, {function}_flow(s.id) f
                JOIN slice o ON o.id = f.slice_out ORDER BY 1""")
            self.assertEqual(" ".join(pair for pair, in rows), expected)
