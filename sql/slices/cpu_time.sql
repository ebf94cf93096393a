-- How long a thread ran during each of its slices, and how many cycles.

INCLUDE PERFETTO MODULE linux.cpu.utilization.slice;

CREATE PERFETTO TABLE _slice_cpu_time AS
SELECT id, dur
FROM _sum_within!(_slices_by_thread!(),
  (SELECT _columns('sched', NULL, 'ts', 'dur', NULL, 'utid') FROM sched LIMIT 1), (utid))
WHERE dur AND utid != 0;

CREATE PERFETTO VIEW thread_slice_cpu_time AS
SELECT _slice_columns!(), c.dur AS cpu_time
FROM _slice_cpu_time AS c JOIN thread_slice AS s USING (id);

CREATE PERFETTO VIEW thread_slice_cpu_cycles AS SELECT * FROM cpu_cycles_per_thread_slice;
