"""What a trace of planted.c must hold."""
from support.case import BUILD, Case

PLANTED = BUILD / "with-sdk/tests/record/planted"


class PlantedCase(Case):
    def assert_planted(self, trace):
        slices = self.rows(trace, """
            SELECT slice.name, depth, thread.name = 'decoder', dur >= 0
            FROM slice JOIN thread_track ON thread_track.id = track_id JOIN thread USING (utid)
            WHERE upid = (SELECT upid FROM thread WHERE name = 'decoder') ORDER BY ts, depth""")
        self.assertEqual(slices, [("load", 0, 0, 1), *[("parse|step", 1, 0, 1)] * 3,
                                  ("wait_for_decoder", 1, 0, 1), ("decode", 0, 1, 1)])
        self.assertEqual(self.rows(trace, "SELECT dur >= 2e8 FROM slice WHERE name = 'request'"),
                         [(1,)])
        self.assertEqual(self.rows(trace, "SELECT value FROM counter JOIN track ON track.id = "
                                   "track_id WHERE name = 'queue' ORDER BY ts"), [(1,), (2,), (3,)])
