-- Sampled call stacks, one by one and as a tree.

INCLUDE PERFETTO MODULE callstacks.stack_profile;

CREATE PERFETTO TABLE cpu_profiling_samples AS
SELECT s.id, s.ts, s.utid, t.tid, t.name AS thread_name, s.cpu AS ucpu, s.cpu, s.callsite_id,
  coalesce(
    (SELECT str_value FROM metadata WHERE name = 'sample_source' AND int_value = s.perf_session_id),
    'linux.perf') AS source
FROM perf_sample AS s LEFT JOIN thread AS t USING (utid)
WHERE s.callsite_id IS NOT NULL;

-- self_count is of the samples that end in a node, and cumulative_count of those that pass it too.
CREATE PERFETTO TABLE cpu_profiling_summary_tree AS
SELECT * FROM _callstack_summary!(cpu_profiling_samples);
