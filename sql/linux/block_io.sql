-- The requests that each block device had yet to finish.

INCLUDE PERFETTO MODULE intervals.overlap;

CREATE PERFETTO TABLE linux_active_block_io_operations_by_device AS
SELECT ts, value AS ops_in_queue_or_device, group_name AS dev
FROM intervals_overlap_count_by_group!((
  SELECT s.ts, s.dur, extract_arg(k.dimension_arg_set_id, 'block_device') AS dev
  FROM track AS k CROSS JOIN slice AS s ON s.track_id = k.id
  WHERE k.type = 'block_io'), ts, dur, dev);

-- dev is a dev_t as user space has it.
CREATE PERFETTO FUNCTION linux_device_major_id(dev LONG) RETURNS LONG AS
SELECT $dev >> 8 & 0xfff;

CREATE PERFETTO FUNCTION linux_device_minor_id(dev LONG) RETURNS LONG AS
SELECT ($dev & 0xff) | ($dev >> 12 & 0xfff00);
