"""Track events: descriptors, interning, counters, flows, annotations and Chrome's older phases."""
from support.case import Case
from support.protobuf import packets

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
THREAD = {10: 1, 13: 1, 60: {1: 5, 4: {1: 7, 2: 8, 5: "worker"}}, 59: {11: {11: 5}}}
SLICES = """SELECT s.name, s.ts, s.dur, s.depth, k.type FROM slice s
            JOIN track k ON k.id = s.track_id ORDER BY s.id"""


def event(ts, fields, sequence=1):
    return {8: ts, 10: sequence, 11: fields}


def track(uuid, fields):
    return {10: 1, 60: {1: uuid} | fields}


def legacy(ts, phase, name, fields):
    return event(ts, {23: name, 22: "cat", 6: {2: ord(phase)} | fields})


class TrackEvents(Case):
    def test_interned_names_belong_to_their_generation(self):
        def named(ts, name):
            return event(ts, {9: INSTANT, 10: 1, 3: [1, 2]}) | {
                13: 1, 12: {2: {1: 1, 2: name}, 1: [{1: 1, 2: "a"}, {1: 2, 2: "b"}]}}
        self.assertEqual(self.rows(packets(named(9, "first"), named(3, "second")),
                                   "SELECT name, category FROM slice"),
                         [("second", "a,b"), ("first", "a,b")])

    def test_a_thread_shares_its_track_with_atrace(self):
        marker = {1: {1: 0, 2: {1: 1, 2: 8, 3: {2: "B|7|outer"}}}}
        trace = packets(THREAD, marker, event(2, {9: BEGIN, 23: "inner"}), event(5, {9: END}))
        self.assertEqual(self.rows(trace, SLICES), [("outer", 1, -1, 0, "thread_execution"),
                                                    ("inner", 2, 3, 1, "thread_execution")])

    def test_a_section_that_outlasts_a_track_event_keeps_its_end(self):
        markers = {1: {1: 0, 2: [{1: 2, 2: 8, 3: {2: "B|7|late"}}, {1: 9, 2: 8, 3: {2: "E|7"}}]}}
        trace = packets(THREAD, markers, event(1, {9: BEGIN, 23: "first"}),
                        event(5, {9: END, 23: "first"}))
        self.assertEqual(self.rows(trace, SLICES), [("first", 1, 4, 0, "thread_execution"),
                                                    ("late", 2, 7, 0, "thread_overlapping_slice")])

    def test_legacy_events_overlap_and_end_under_another_name(self):
        trace = packets(THREAD, legacy(1000, "X", "a", {3: 2}), legacy(2000, "X", "b", {3: 5}),
                        legacy(9000, "B", "c", {}), legacy(9500, "E", "c done", {}))
        self.assertEqual([row[:3] for row in self.rows(trace, SLICES)],
                         [("a", 1000, 2000), ("b", 2000, 5000), ("c", 9000, 500)])

    def test_siblings_of_one_name_share_lanes(self):
        def span(ts, length, uuid):
            return [event(ts, {9: BEGIN, 11: uuid, 23: "job"}),
                    event(ts + length, {9: END, 11: uuid})]
        siblings = [track(uuid, {5: 1, 2: "jobs"}) for uuid in (2, 3, 4)]
        trace = packets(track(1, {3: {1: 7}}), *siblings,
                        *span(1, 4, 2), *span(2, 9, 3), *span(6, 2, 4))
        self.assertEqual(self.rows(trace, SLICES),
                         [("job", ts, dur, 0, "process_merged_track_event")
                          for ts, dur in ((1, 4), (2, 9), (6, 2))])
        self.assertEqual(self.rows(trace, "SELECT count(DISTINCT track_id) FROM slice"), [(2,)])

    def test_parents_that_loop_lose_no_event(self):
        trace = packets(track(1, {5: 2}), track(2, {5: 1}), event(1, {9: INSTANT, 11: 1, 23: "x"}))
        self.assertEqual(self.rows(trace, "SELECT name FROM slice"), [("x",)])

    def test_counters_multiply_and_add_up_in_file_order(self):
        trace = packets(THREAD, track(6, {2: "bytes", 8: {3: 3, 4: 10, 5: 1}}),
                        event(9, {9: COUNTER, 11: 6, 30: 1}),
                        event(4, {9: COUNTER, 11: 6, 44: 2.5}))
        self.assertEqual(self.rows(trace, "SELECT ts, value, name, unit FROM counters ORDER BY ts"),
                         [(4, 35, "bytes", "bytes"), (9, 10, "bytes", "bytes")])

    def test_thread_time(self):
        trace = packets(THREAD, track(6, {5: 5, 8: {1: 1}}),
                        event(1, {9: BEGIN, 23: "x", 31: 6, 12: 100}),
                        event(50, {9: END, 31: 6, 12: 130}))
        self.assertEqual(self.rows(trace, "SELECT thread_ts, thread_dur FROM slice"), [(100, 30)])

    def test_deltas_in_microseconds(self):
        trace = packets({10: 1, 13: 1, 44: {1: 7, 2: 8, 6: 100}},
                        {10: 1, 11: {1: 5, 9: BEGIN, 23: "x"}}, {10: 1, 11: {1: 2, 9: END}})
        self.assertEqual(self.rows(trace, SLICES), [("x", 105000, 2000, 0, "thread_execution")])

    def test_flows(self):
        steps = ({36: 1}, {36: 1}, {42: 1}, {36: 1})
        trace = packets(THREAD,
                        *(event(ts, {9: INSTANT, 23: "x"} | step) for ts, step in enumerate(steps)))
        self.assertEqual(self.rows(trace, "SELECT slice_out, slice_in FROM flow"), [(0, 1), (1, 2)])

    def test_annotations(self):
        annotations = [{10: "a.b", 4: -1}, {10: "list", 12: [{2: 1}, {}, {5: 0.5}]},
                       {10: "dict", 11: {10: "p", 7: 255}}, {10: "json", 9: '{"k": ["v"]}'},
                       {10: "old", 8: {1: 1, 2: "k", 3: {8: "v"}}}]
        trace = packets(THREAD, event(1, {9: BEGIN, 23: "x", 4: annotations}),
                        event(2, {9: END, 4: [{10: "a.b", 3: 2}, {10: "list", 12: {4: 3}}]}))
        self.assertEqual(
            self.rows(trace, "SELECT key, display_value FROM slice JOIN args USING (arg_set_id)"),
            [("debug.a_b", "2"), ("debug.list[0]", "true"), ("debug.list[1]", "0.5"),
             ("debug.dict.p", "0xff"), ("debug.json.k[0]", "v"), ("debug.old.k", "v"),
             ("debug.list[2]", "3")])

    def test_a_step_does_not_end_an_async_slice(self):
        trace = packets(THREAD, legacy(1, "S", "draw", {6: 1}), legacy(2, "T", "draw", {6: 1}),
                        legacy(3, "S", "draw", {6: 2}), legacy(4, "F", "draw", {6: 1}),
                        legacy(9, "F", "draw", {6: 2}))
        self.assertEqual([row[1:4] for row in self.rows(trace, SLICES)],
                         [(1, 3, 0), (2, 0, 1), (3, 6, 0)])

    def test_a_second_descriptor_for_a_tid_is_a_new_thread(self):
        trace = packets(THREAD, {8: 9} | track(6, {4: {1: 7, 2: 8, 5: "again"}}))
        self.assertEqual(self.rows(trace, "SELECT name FROM thread WHERE tid = 8"),
                         [("worker",), ("again",)])
