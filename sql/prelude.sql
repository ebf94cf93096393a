-- What every connection has beside the tables of src/sql/tables.c.
--
-- Here and in every module, a table is computed when a query first names it.

CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INT);
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);

CREATE PERFETTO FUNCTION trace_dur() RETURNS DURATION AS SELECT trace_end() - trace_start();

CREATE PERFETTO TABLE trace_bounds AS SELECT trace_start() AS start_ts, trace_end() AS end_ts;

CREATE PERFETTO MACRO _slice_tracks_by(owner ColumnName) RETURNS TableOrSubquery AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, $owner
FROM _track
WHERE is_counter = 0 AND $owner IS NOT NULL;

CREATE PERFETTO TABLE thread_track AS _slice_tracks_by!(utid);
CREATE PERFETTO TABLE process_track AS _slice_tracks_by!(upid);
CREATE PERFETTO TABLE cpu_track AS _slice_tracks_by!(cpu);

CREATE PERFETTO MACRO _counter_tracks_by(owner ColumnName) RETURNS TableOrSubquery AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description, $owner
FROM _track
WHERE is_counter = 1 AND $owner IS NOT NULL;

CREATE PERFETTO TABLE thread_counter_track AS _counter_tracks_by!(utid);
CREATE PERFETTO TABLE process_counter_track AS _counter_tracks_by!(upid);
CREATE PERFETTO TABLE cpu_counter_track AS _counter_tracks_by!(cpu);

CREATE PERFETTO TABLE counter_track AS
SELECT id, name, parent_id, type, dimension_arg_set_id, source_arg_set_id, machine_id,
  unit, description
FROM _track
WHERE is_counter = 1;

CREATE PERFETTO TABLE gpu_counter_track AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description,
  extract_arg(dimension_arg_set_id, 'ugpu') AS ugpu,
  extract_arg(dimension_arg_set_id, 'gpu') AS gpu_id
FROM _track
WHERE type IN ('gpu_counter', 'gpu_frequency');

CREATE PERFETTO TABLE perf_counter_track AS
SELECT id, name, type, parent_id, source_arg_set_id, machine_id, unit, description,
  extract_arg(dimension_arg_set_id, 'perf_session_id') AS perf_session_id, cpu,
  extract_arg(dimension_arg_set_id, 'is_timebase') AS is_timebase
FROM _track
WHERE type GLOB 'perf_*counter';

CREATE PERFETTO TABLE gpu_track AS
SELECT id, name, type, parent_id, source_arg_set_id, dimension_arg_set_id, machine_id,
  type AS scope, description, NULL AS context_id
FROM _track
WHERE type = 'graphics_frame_event';

-- A stretch is named after its frame.
CREATE PERFETTO TABLE frame_slice AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  extract_arg(s.arg_set_id, 'layer_name') AS layer_name,
  iif(k.name GLOB 'Buffer:*', extract_arg(s.arg_set_id, 'frame_number'), cast_int!(s.name))
    AS frame_number
FROM gpu_track AS k CROSS JOIN slice AS s ON s.track_id = k.id
ORDER BY s.id;

CREATE PERFETTO VIEW instant AS SELECT ts, track_id, name, arg_set_id FROM slice WHERE dur = 0;

CREATE PERFETTO TABLE state AS
SELECT row_number() OVER (ORDER BY s.id) - 1 AS id, s.ts, s.dur, s.track_id, s.category,
  s.name AS value, s.arg_set_id
FROM _track AS k CROSS JOIN slice AS s ON s.track_id = k.id
WHERE k.type GLOB '*_state_track_event';

CREATE PERFETTO VIEW counters AS
SELECT c.*, k.name, k.unit FROM counter AS c JOIN counter_track AS k ON k.id = c.track_id;

CREATE PERFETTO TABLE expected_frame_timeline_slice AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  f.display_frame_token, f.surface_frame_token, f.upid, f.layer_name
FROM _expected_frame AS f CROSS JOIN slice AS s ON s.id = f.slice_id;

CREATE PERFETTO TABLE actual_frame_timeline_slice AS
SELECT s.id, s.ts, s.dur, s.track_id, s.category, s.name, s.depth, s.parent_id, s.arg_set_id,
  f.display_frame_token, f.upid, f.surface_frame_token, f.layer_name, f.present_type,
  f.on_time_finish, f.gpu_composition, f.jank_type, f.jank_severity_type, f.prediction_type,
  f.jank_tag, f.jank_tag_experimental, f.jank_score, NULL AS latched_unsignaled_count,
  NULL AS addressable_unsignaled_latch_count, NULL AS latched_fence_state
FROM _actual_frame AS f CROSS JOIN slice AS s ON s.id = f.slice_id;

CREATE PERFETTO FUNCTION slice_is_ancestor(ancestor_id LONG, descendant_id LONG) RETURNS BOOL AS
SELECT EXISTS (SELECT 1 FROM ancestor_slice($descendant_id) WHERE id = $ancestor_id);

CREATE PERFETTO MACRO _table_of_flows() RETURNS _Type AS
TABLE(id LONG, slice_out LONG, slice_in LONG, trace_id LONG, arg_set_id LONG);

-- The flows that lead on from a slice, each entered at `near` and left at `far`. `relatives` is
-- a SELECT of further slices to go on from, for each one `reached`.
CREATE PERFETTO MACRO _flows_from(
  start Expr, near ColumnName, far ColumnName, relatives TableOrSubquery)
RETURNS TableOrSubquery AS
SELECT * FROM (
  WITH RECURSIVE reached(id) AS (
    SELECT $start
    UNION SELECT $far FROM reached CROSS JOIN flow ON $near = reached.id
    UNION $relatives
  )
  SELECT flow.id, slice_out, slice_in, trace_id, arg_set_id
  FROM reached CROSS JOIN flow ON $near = reached.id
);

CREATE PERFETTO FUNCTION following_flow(start_id LONG) RETURNS _table_of_flows!() AS
_flows_from!($start_id, slice_out, slice_in,
  SELECT slice.id FROM reached CROSS JOIN slice ON parent_id = reached.id);

CREATE PERFETTO FUNCTION preceding_flow(start_id LONG) RETURNS _table_of_flows!() AS
_flows_from!($start_id, slice_in, slice_out,
  SELECT parent_id FROM reached CROSS JOIN slice USING (id));

CREATE PERFETTO FUNCTION directly_connected_flow(start_id LONG) RETURNS _table_of_flows!() AS
_flows_from!($start_id, slice_out, slice_in, SELECT id FROM reached)
UNION
_flows_from!($start_id, slice_in, slice_out, SELECT id FROM reached);
