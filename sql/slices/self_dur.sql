-- The time of each slice outside its children.

CREATE PERFETTO TABLE _slice_children AS
SELECT parent_id AS id, sum(dur) AS dur FROM slice WHERE dur > 0 GROUP BY parent_id;

-- An unfinished slice's own time ends where its unfinished child begins. Without one it is -1.
CREATE PERFETTO TABLE slice_self_dur AS
SELECT id,
  coalesce(
    iif(s.dur != -1, s.dur, (SELECT ts FROM slice WHERE dur = -1 AND parent_id = s.id) - s.ts)
      - coalesce(c.dur, 0),
    -1) AS self_dur
FROM slice AS s LEFT JOIN _slice_children AS c USING (id);
