/* perfetto.h - the numbers and names of Perfetto's protobuf that its reader and writer share. */
#ifndef LM_WIRE_PERFETTO_H
#define LM_WIRE_PERFETTO_H

/* Fields of TracePacket. */
enum lm_packet_field {
	LM_PACKET_BUNDLE = 1,
	LM_PACKET_PROCESS_TREE = 2,
	LM_PACKET_CLOCK_SNAPSHOT = 6,
	LM_PACKET_SYS_STATS = 7,
	LM_PACKET_TIMESTAMP = 8,
	LM_PACKET_PROCESS_STATS = 9,
	LM_PACKET_SEQUENCE = 10,
	LM_PACKET_TRACK_EVENT = 11,
	LM_PACKET_INTERNED = 12,
	LM_PACKET_FLAGS = 13,
	LM_PACKET_CONFIG = 33,
	LM_PACKET_FTRACE_STATS = 34,
	LM_PACKET_TRACE_STATS = 35,
	LM_PACKET_SYNC_MARKER = 36,
	LM_PACKET_BATTERY = 38,
	LM_PACKET_LOG = 39,
	LM_PACKET_POWER_RAILS = 40,
	LM_PACKET_STATE_CLEARED = 41,
	LM_PACKET_PREVIOUS_DROPPED = 42,
	LM_PACKET_PROCESS = 43,
	LM_PACKET_THREAD = 44,
	LM_PACKET_SYSTEM_INFO = 45,
	LM_PACKET_PACKAGES = 47,
	LM_PACKET_ZLIB = 50,
	LM_PACKET_GPU_COUNTERS = 52,
	LM_PACKET_BUFFER_EVENT = 57,
	LM_PACKET_CLOCK = 58,
	LM_PACKET_DEFAULTS = 59,
	LM_PACKET_TRACK = 60,
	LM_PACKET_SYMBOLS = 61,
	LM_PACKET_DEOBFUSCATION = 64,
	LM_PACKET_SAMPLE = 66,
	LM_PACKET_CPUS = 67,
	LM_PACKET_SERVICE_EVENT = 69,
	LM_PACKET_DISPLAY_STATE = 70,
	LM_PACKET_GPU_MEMORY = 71,
	LM_PACKET_DESCRIPTORS = 72,
	LM_PACKET_FRAME = 76,
	LM_PACKET_PROPERTIES = 86,
	LM_PACKET_UUID = 89,
	LM_PACKET_MACHINE = 98,
	LM_PACKET_ATTRIBUTES = 126,
	LM_PACKET_INTERRUPTS = 130,
	LM_PACKET_ZSTD = 133,
	LM_PACKET_STACK_SAMPLE = 135,
};

/* Fields of InternedData. */
enum lm_interned_kind {
	LM_INTERNED_CATEGORY = 1,
	LM_INTERNED_NAME = 2,
	LM_INTERNED_ANNOTATION_NAME = 3,
	LM_INTERNED_SOURCE_LOCATION = 4,
	LM_INTERNED_FUNCTION = 5,
	LM_INTERNED_FRAME = 6,
	LM_INTERNED_CALLSTACK = 7,
	LM_INTERNED_BUILD_ID = 16,
	LM_INTERNED_PATH = 17,
	LM_INTERNED_MAPPING = 19,
	LM_INTERNED_LOG_BODY = 20,
	LM_INTERNED_KERNEL_SYMBOL = 26,
	LM_INTERNED_ANNOTATION_TEXT = 29,
	LM_INTERNED_SAMPLE_TASK = 48,
	LM_INTERNED_SAMPLE_PLACE = 49,
};

/* Fields of PerfSample. */
enum lm_sample_field {
	LM_SAMPLE_CPU = 1,
	LM_SAMPLE_PID = 2,
	LM_SAMPLE_TID = 3,
	LM_SAMPLE_CALLSTACK = 4,
	LM_SAMPLE_CPU_MODE = 5,
	LM_SAMPLE_COUNT = 6,
	LM_SAMPLE_FOLLOWER_COUNTS = 7,
	LM_SAMPLE_UNWIND_ERROR = 16,
	LM_SAMPLE_RECORDS_LOST = 17,
	LM_SAMPLE_SKIPPED = 18,
	LM_SAMPLE_PRODUCER_EVENT = 19,
};

/* Field LM_FRAME_END of a FrameTimelineEvent ends a frame; those below it start one. */
enum {
	LM_FRAME_COOKIE = 1,
	LM_FRAME_TOKEN = 2,
	LM_FRAME_END = 5,
};

/* The same fields, at other numbers in a display's frame than in a surface's. */
struct lm_frame_layout {
	unsigned pid, present, on_time, gpu, jank, prediction, severity, score;
};

extern const struct lm_frame_layout lm_display_frame, lm_surface_frame;

/* The counter that a field of a process in ProcessStats gives. `name` is NULL for other fields. */
struct lm_process_measure {
	const char *name, *type;
	int scale;
};

extern const struct lm_process_measure lm_process_measures[25];

/* By their number in the trace, as /proc/meminfo spells them; the first is NULL. */
extern const char *const lm_meminfo_names[39];

/* The lines of /proc/vmstat, likewise. */
extern const char *const lm_vmstat_names[189];

/* The counters of a CPU's times in SysStats, from field 2 on. */
extern const char *const lm_cpu_time_names[8];

/* The values of a sample's enums. */
extern const char *const lm_cpu_modes[6];
extern const char *const lm_unwind_errors[16];

#endif
