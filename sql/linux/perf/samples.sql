-- The call stacks of perf samples, as one tree.

INCLUDE PERFETTO MODULE callstacks.stack_profile;

-- self_count is of the samples that end in a node, and cumulative_count of those that pass it too.
CREATE PERFETTO TABLE linux_perf_samples_summary_tree AS
SELECT * FROM _callstack_summary!(perf_sample);
