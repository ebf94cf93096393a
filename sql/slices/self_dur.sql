-- The time of each slice outside its children.

CREATE PERFETTO TABLE _slice_children AS
SELECT parent_id AS id, sum(dur) AS dur FROM slice WHERE dur > 0 GROUP BY parent_id;

-- Like dur, it is -1 if the trace ended first.
CREATE PERFETTO TABLE slice_self_dur AS
SELECT id, iif(s.dur = -1, -1, s.dur - coalesce(c.dur, 0)) AS self_dur
FROM slice AS s LEFT JOIN _slice_children AS c USING (id);
