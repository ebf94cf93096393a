"""The frames of a real launch, of which Perfetto's rows lack one: docs/perfetto.md."""
from support.case import CORPUS, Case


class Frames(Case):
    def test_every_frame_that_was_drawn_has_its_process(self):
        trace = (CORPUS / "proto/warm-start.pftrace").read_bytes()
        sections = self.rows(trace, """INCLUDE PERFETTO MODULE slices.with_context;
            SELECT pid, name FROM thread_slice WHERE name GLOB '*Frame* [0-9]*'""")

        def ids(word):
            return {(pid, int(name.split()[1])) for pid, name in sections
                    if name.split()[0] == word and name.split()[1].isdigit()}

        frames = self.rows(trace, """INCLUDE PERFETTO MODULE android.frames.timeline;
            SELECT pid, frame_id, expected_frame_timeline_id IS NULL
            FROM android_frames JOIN process USING (upid)""")
        self.assertCountEqual([frame[:2] for frame in frames],
                              ids("Choreographer#doFrame") & ids("DrawFrames"))
        self.assertEqual(sum(frame[2] for frame in frames), 1)
