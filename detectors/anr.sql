-- name: anr
-- title: ANRs that the system declared
-- needs: anr_records
--
-- An ANR is declared seconds after its cause, so this reads the whole trace and not the window.
INCLUDE PERFETTO MODULE android.anrs;

SELECT
  coalesce(a.subject, 'ANR') AS location,
  1 AS count,
  1.0 * coalesce(a.anr_dur_ms, 0) AS total_ms,
  1.0 * coalesce(a.anr_dur_ms, 0) AS max_ms,
  ms(running(w.main_utid, a.ts - ns(a.anr_dur_ms), ns(a.anr_dur_ms))) AS running_ms,
  ms(waiting(w.main_utid, a.ts - ns(a.anr_dur_ms), ns(a.anr_dur_ms))) AS waiting_ms,
  CASE
    WHEN a.ts < w.ts THEN printf('before the window, by %.1f ms', ms(w.ts - a.ts))
    WHEN a.ts > w.ts_end THEN printf('after the window, by %.1f ms', ms(a.ts - w.ts_end))
    ELSE printf('inside the window, at %.1f ms', ms(a.ts - w.ts))
  END || coalesce(' · ' || a.error_id, '') AS detail,
  a.ts - ns(coalesce(a.anr_dur_ms, 0)) AS _ts, ns(coalesce(a.anr_dur_ms, 0)) AS _dur,
  w.main_utid AS _utid
FROM android_anrs a, window_bounds w
WHERE a.pid = w.pid
  OR a.process_name = w.process_name
  -- The kernel keeps only the last 15 characters of an app's name.
  OR (a.pid IS NULL AND substr(a.process_name, -15) = w.process_name)
GROUP BY a.error_id
ORDER BY min(a.ts)
