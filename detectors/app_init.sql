-- name: app_init
-- title: What ran before the first Activity
-- needs: am
-- param: min_stretch_ms = 80
-- fires: _stretch_ms >= :min_stretch_ms
-- blind: iif(EXISTS (SELECT 1 FROM window_slice_group WHERE is_main = 1 AND name = 'bindApplication'), NULL, 'no bindApplication in the window, so this is not a cold start')
--
-- After makeApplication, bindApplication runs the ContentProviders and Application.onCreate. A
-- row's self time is its share of that stretch: its duration less the rows nested in it.
WITH RECURSIVE
stretch AS MATERIALIZED (
  SELECT id, coalesce(made, ts) AS ts, ts + dur - coalesce(made, ts) AS dur, utid, made,
         is_unfinished
  FROM (
    SELECT b.id, b.ts, b.dur, b.utid, b.is_unfinished, (
      SELECT max(m.ts + m.dur) FROM window_slice m
      WHERE m.parent_id = b.id AND m.name = 'makeApplication'
    ) AS made
    FROM window_slice_group g
    CROSS JOIN window_slice b ON b.group_id = g.id
    WHERE g.is_main = 1 AND g.name = 'bindApplication'
  )
),
-- The stretch's children, and whatever androidx.startup's section holds at any depth.
section AS (
  SELECT s.id AS stretch_id, c.id, c.parent_id, c.name, c.dur, c.is_claimed, c.is_recursive,
         c.is_unfinished, 0 AS in_startup, running(c.utid, c.ts, c.dur) AS ran,
         waiting(c.utid, c.ts, c.dur) AS waited
  FROM stretch s
  CROSS JOIN window_slice c ON c.parent_id = s.id
  WHERE c.ts >= s.ts AND c.name != 'makeApplication'
  UNION ALL
  SELECT p.stretch_id, c.id, c.parent_id, c.name, c.dur, c.is_claimed, c.is_recursive,
         c.is_unfinished, 1, running(c.utid, c.ts, c.dur), waiting(c.utid, c.ts, c.dur)
  FROM section p
  CROSS JOIN window_slice c ON c.parent_id = p.id
  WHERE (p.name = 'Startup' OR p.in_startup) AND NOT p.is_claimed
    AND p.name NOT GLOB 'VerifyClass *' AND (p.name NOT GLOB 'L*;' OR p.name GLOB '* *')
),
nested AS (
  SELECT parent_id AS id, total(dur) AS dur, total(ran) AS ran, total(waited) AS waited
  FROM section
  WHERE NOT (in_startup AND is_claimed)
  GROUP BY parent_id
),
part AS (
  SELECT
    stretch_id, id,
    iif(name GLOB 'VerifyClass *' OR (name GLOB 'L*;' AND name NOT GLOB '* *'),
        'class initialization (ART)', name) AS name,
    iif(is_recursive, NULL, s.dur) AS dur,
    max(s.dur - coalesce(n.dur, 0), 0) AS self_dur,
    in_startup, is_unfinished,
    s.ran - coalesce(n.ran, 0) AS ran, s.waited - coalesce(n.waited, 0) AS waited
  FROM section s
  LEFT JOIN nested n USING (id)
  WHERE NOT is_claimed AND name != 'Startup'
  UNION ALL
  SELECT id, id, '(no section)', s.dur - coalesce(n.dur, 0), s.dur - coalesce(n.dur, 0), 0,
         is_unfinished, running(s.utid, s.ts, s.dur) - coalesce(n.ran, 0),
         waiting(s.utid, s.ts, s.dur) - coalesce(n.waited, 0)
  FROM stretch s
  LEFT JOIN nested n USING (id)
  WHERE ms(s.dur - coalesce(n.dur, 0)) > 0
)
SELECT
  spelling(p.name) AS location,
  count(p.dur) AS count,
  ms(total(p.dur)) AS total_ms,
  ms(max(p.dur)) AS max_ms,
  ms(total(p.self_dur)) AS self_ms,
  ms(total(p.ran)) AS running_ms,
  ms(total(p.waited)) AS waiting_ms,
  CASE
    WHEN p.name = '(no section)' THEN 'ContentProviders and Application.onCreate · '
    WHEN min(p.in_startup) AND p.name != 'class initialization (ART)' THEN 'App Startup · '
    ELSE ''
  END || printf(iif(min(s.made IS NULL),
                    'of %.1f ms, all of bindApplication: the window has no makeApplication',
                    'of %.1f ms after makeApplication'), ms(max(s.dur))) AS detail,
  max(p.is_unfinished) AS unfinished,
  ms(max(s.dur)) AS _stretch_ms,
  at_max(w.slice_id, p.self_dur) AS _slice_id,
  group_concat(w.slice_id || ' ' || p.self_dur) AS _occurrences
FROM part p
JOIN stretch s ON s.id = p.stretch_id
CROSS JOIN window_slice w ON w.id = p.id
GROUP BY family(p.name)
