"""The slices and flows of real JSON traces, where Perfetto's rows for them are wrong."""
import json
from collections import Counter, defaultdict

from support.case import CORPUS, Case


def leaves(value):
    if isinstance(value, (dict, list)):
        return sum(map(leaves, value.values() if isinstance(value, dict) else value))
    return value is not None


class Pairs(Case):
    def test_each_end_closes_the_begin_written_before_it(self):
        path = CORPUS / "json/complete-events.json"
        stacks, wanted = defaultdict(list), Counter()
        for event in json.loads(path.read_text()):
            stack = stacks[event.get("tid")]
            if event["ph"] == "B":
                stack.append(event)
            elif event["ph"] in "EXi" and event.get("s", "t") == "t":
                begin = stack.pop() if event["ph"] == "E" else event
                dur = event["ts"] - begin["ts"] + event.get("dur", 0)
                args = leaves(begin.get("args", {}) | event.get("args", {}))
                wanted[begin["tid"], begin["name"], begin["ts"] * 1000, dur * 1000, args] += 1
        self.assertEqual(wanted, Counter(self.rows(path, """SELECT tid, s.name, ts, dur,
            (SELECT count(*) FROM args WHERE arg_set_id = s.arg_set_id)
            FROM slice s JOIN thread_track k ON k.id = track_id JOIN thread USING (utid)""")))
        self.assertEqual(self.rows(path, """SELECT count(*) FROM slice s JOIN slice p
            ON s.track_id = p.track_id AND s.ts > p.ts AND s.ts < p.ts + p.dur
            WHERE s.depth <= p.depth OR s.ts + s.dur > p.ts + p.dur"""), [(0,)])

    def test_a_flow_reaches_the_slice_that_begins_as_it_ends(self):
        flows = self.rows(CORPUS / "json/flows.json", """SELECT a.name AS a, b.name AS b
            FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in
            ORDER BY b.ts""")
        self.assertEqual(flows, [("SenderB", "Blergh"), ("SenderA", "OtherSlice"),
                                 ("OtherSlice", "SomeSlice")])
