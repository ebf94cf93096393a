#include "wire/perfetto.h"

#include <stddef.h>

const struct lm_frame_layout lm_display_frame = { 3, 4, 5, 6, 7, 8, 9, 11 };
const struct lm_frame_layout lm_surface_frame = { 4, 6, 7, 8, 9, 10, 12, 15 };

const struct lm_process_measure lm_process_measures[] = {
	[2] = { "mem.virt", "process_memory", 1024 },
	[3] = { "mem.rss", "process_memory", 1024 },
	[4] = { "mem.rss.anon", "process_memory", 1024 },
	[5] = { "mem.rss.file", "process_memory", 1024 },
	[6] = { "mem.rss.shmem", "process_memory", 1024 },
	[7] = { "mem.swap", "process_memory", 1024 },
	[8] = { "mem.locked", "process_memory", 1024 },
	[9] = { "mem.rss.watermark", "process_memory", 1024 },
	[10] = { "oom_score_adj", "oom_score_adj", 1 },
	[16] = { "mem.smaps.rss", "smaps", 1024 },
	[17] = { "mem.smaps.pss", "smaps", 1024 },
	[18] = { "mem.smaps.pss.anon", "smaps", 1024 },
	[19] = { "mem.smaps.pss.file", "smaps", 1024 },
	[20] = { "mem.smaps.pss.smem", "smaps", 1024 },
	[21] = { "runtime.user_ns", "proc_stat_runtime", 1 },
	[22] = { "runtime.kernel_ns", "proc_stat_runtime", 1 },
	[23] = { "mem.smaps.swap.pss", "smaps", 1024 },
	[24] = { "mem.dmabuf_rss", "process_memory", 1024 },
};

const char *const lm_meminfo_names[] = {
	NULL,
	"MemTotal",
	"MemFree",
	"MemAvailable",
	"Buffers",
	"Cached",
	"SwapCached",
	"Active",
	"Inactive",
	"Active(anon)",
	"Inactive(anon)",
	"Active(file)",
	"Inactive(file)",
	"Unevictable",
	"Mlocked",
	"SwapTotal",
	"SwapFree",
	"Dirty",
	"Writeback",
	"AnonPages",
	"Mapped",
	"Shmem",
	"Slab",
	"SReclaimable",
	"SUnreclaim",
	"KernelStack",
	"PageTables",
	"CommitLimit",
	"Committed_AS",
	"VmallocTotal",
	"VmallocUsed",
	"VmallocChunk",
	"CmaTotal",
	"CmaFree",
	"Gpu",
	"Zram",
	"Misc",
	"ION_heap",
	"ION_heap_pool",
};

const char *const lm_cpu_time_names[] = {
	"cpu.times.user_ns",	"cpu.times.user_nice_ns", "cpu.times.system_mode_ns",
	"cpu.times.idle_ns",	"cpu.times.io_wait_ns",	  "cpu.times.irq_ns",
	"cpu.times.softirq_ns", "cpu.times.steal_ns",
};

const char *const lm_cpu_modes[] = { "unknown",	   "kernel",	   "user",
				     "hypervisor", "guest_kernel", "guest_user" };

const char *const lm_unwind_errors[] = {
	"unknown",     "none",	      "memory_invalid",	     "unwind_info",
	"unsupported", "invalid_map", "max_frames_exceeded", "repeated_frame",
	"invalid_elf", "system_call", "thread_timeout",	     "thread_does_not_exist",
	"bad_arch",    "maps_parse",  "invalid_parameter",   "ptrace_call",
};
