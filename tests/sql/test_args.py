"""Searches of args by key, against a plain copy of the table."""
import json
import random

from support.case import Case
from support.protobuf import bundle, packets

KEYS = ["pid", "buf", "comm", "prio", "field_40", "field_77", "args.a", "args.l[1]", "args.l", ""]
CONDITIONS = [f"{column} = '{key}'" for key in KEYS for column in ("key", "flat_key")] + [
    "key GLOB '*p*'", "flat_key GLOB 'args.?'", "key LIKE 'P%'", "key = 'PID' COLLATE NOCASE",
    "key IN ('ip', 'args.b')", "key IS NULL", "key = 5", "key GLOB 'p*' AND int_value > 1"]
QUERIES = [f"SELECT id, key, display_value FROM @ WHERE {condition}" for condition in CONDITIONS]
QUERIES += ["SELECT DISTINCT key, 0, 1 FROM @", "SELECT DISTINCT flat_key, key, 1 FROM @",
            "SELECT DISTINCT key, int_value, 1 FROM @", "SELECT count(DISTINCT key), 0, 1 FROM @",
            "SELECT count(DISTINCT key), count(*), 1 FROM @",
            "SELECT DISTINCT key, 0, 1 FROM @ WHERE int_value = 2 ORDER BY 1"]


def traces(rng):
    def some(values):
        return dict(rng.sample(sorted(values.items()), rng.randrange(len(values) + 1)))

    events = []
    for i in range(200):
        number, fields = rng.choice([(3, {1: i % 3, 2: "text"}),
                                     (20, {1: "a", 2: i % 3, 3: 120, 40: 1, 77: 2})])
        events.append((1000 + i, 7, number, some(fields)))
    yield packets(bundle(*events))
    yield json.dumps([{"ph": "X", "name": "a", "ts": i, "dur": 1, "pid": 1, "tid": 1,
                       "args": some({"a": i % 3, "b": "x", "l": [1, 2]})} for i in range(60)])


class Args(Case):
    def test_searches_find_what_a_scan_does(self):
        union = " UNION ALL ".join(f"SELECT {n}, * FROM ({sql})" for n, sql in enumerate(QUERIES))
        for trace in traces(random.Random(1)):
            plain = self.rows(trace, "CREATE TABLE plain AS SELECT * FROM args;"
                              + union.replace("@", "plain"))
            self.assertGreater(len(plain), 200)
            for before in "", "SELECT * FROM ftrace_event;":
                self.assertCountEqual(self.rows(trace, before + union.replace("@", "args")), plain)
