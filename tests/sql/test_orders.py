"""The shortcuts of stored tables: the first rows of an order, and lookups by a dense key."""
from support.case import Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 1, Thread("app", 7, 7), "work")
TABLE = """CREATE PERFETTO TABLE t AS
    WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 1999)
    SELECT id, nullif(id * 7919 % 501, 3) AS value, id / 3 * 2 AS third FROM n;"""
VALUES = [-1 if value == 3 else value for value in (row * 7919 % 501 for row in range(2000))]


class Orders(Case):
    def test_an_order_goes_on_past_its_first_rows(self):
        for count in 0, 256, 257, 2000:
            for direction, sign in ("ASC", 1), ("DESC", -1):
                expected = sorted(((row,) for row in range(count)),
                                  key=lambda row: sign * VALUES[row[0]])
                sql = f"{TABLE} SELECT id FROM t WHERE id < {count} ORDER BY value {direction}"
                self.assertEqual(self.rows(TRACE, sql), expected)
                self.assertEqual(self.rows(TRACE, sql + " LIMIT 9 OFFSET 250"), expected[250:259])

    def test_lookups_in_a_sorted_column_give_the_same_rows_once_it_has_an_index(self):
        pairs = [(a, b) for a, value in enumerate(VALUES) if value > 0 and value % 2
                 for b in range((value - 1) // 2 * 3, (value + 1) // 2 * 3)]
        self.assertEqual(self.rows(TRACE, TABLE + """SELECT a.id AS a, b.id AS b
            FROM t AS a CROSS JOIN t AS b ON b.third = a.value - 1"""), pairs)
