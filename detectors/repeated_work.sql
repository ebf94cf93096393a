-- name: repeated_work
-- title: The same work, done from several places
-- needs: slices
-- param: max_callers = 3
-- param: min_total_ms = 40
-- param: max_spread = 1.5
-- param: marker_prefix = AGENTTMP_
-- identity: location, thread
-- fires: total_ms >= :min_total_ms AND (_is_even OR _is_near_miss)
-- calibrate: min_total_ms = top5(total_ms) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM window_slice WHERE depth = 1), NULL, 'no slice in the window lies inside another')
--
-- Calls that take about equally long, under a few different parents, are likely one job done again.
WITH job AS (
  SELECT
    group_id, count(*) AS callers, sum(count) AS count, total(total_dur) AS dur,
    max(max_dur) AS max_dur, min(min_dur) AS min_dur, max(is_unfinished) AS is_unfinished,
    ms(max(max_dur)) <= ms(:max_spread * min(min_dur)) AS is_even,
    group_concat(caller, ', ') AS caller_names,
    at_max(_longest_slice_id, max_dur) AS slice_id
  FROM (
    SELECT group_id, coalesce(caller, '(top level)') AS caller, count, total_dur, min_dur, max_dur,
           is_unfinished, is_clipped, _longest_slice_id
    FROM window_caller
    WHERE is_claimed = 0 AND is_once_a_frame = 0 AND caller_count BETWEEN 2 AND :max_callers
    ORDER BY group_id, caller
  )
  GROUP BY group_id
  HAVING min(min_dur) > 0 AND NOT max(is_clipped)
),
judged AS (
  SELECT
    job.*, g.name, g.thread,
    NOT is_even AND callers = 2 AND instr(g.name, :marker_prefix) = 1 AS is_near_miss
  FROM job
  CROSS JOIN window_slice_group g ON g.id = job.group_id
  WHERE g.is_idle = 0
),
split AS MATERIALIZED (
  SELECT j.group_id, total(running(s.utid, s.ts, s.dur)) AS ran,
    total(waiting(s.utid, s.ts, s.dur)) AS waited
  FROM judged j
  CROSS JOIN window_slice s ON s.group_id = j.group_id
  WHERE ms(j.dur) >= :min_total_ms AND (is_even OR is_near_miss) AND NOT s.is_recursive
  GROUP BY j.group_id
)
SELECT
  name AS location,
  count,
  ms(dur) AS total_ms,
  ms(max_dur) AS max_ms,
  ms(ran) AS running_ms,
  ms(waited) AS waiting_ms,
  iif(is_near_miss,
      printf('near miss: lengths differ %.1f×, so the marker may sit inside a loop · ',
             1.0 * max_dur / min_dur),
      '') || printf('from %s · on %s', caller_names, thread) AS detail,
  thread,
  is_unfinished AS unfinished,
  is_even AS _is_even,
  is_near_miss AS _is_near_miss,
  slice_id AS _slice_id
FROM judged
LEFT JOIN split USING (group_id)
