-- The GPU memory that each process holds over time, in bytes.

INCLUDE PERFETTO MODULE linux.memory.process;

CREATE PERFETTO TABLE android_gpu_memory_per_process AS _memory_counter!('GPU Memory', gpu_memory);
