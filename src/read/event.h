/* event.h - what every reader produces and every sink consumes.
 *
 * An event is plain data: names are numbers in the source's string pool and arguments are a
 * reference that is decoded on demand, so events can be copied, sorted and passed between
 * threads. Times are nanoseconds on the trace's own clock.
 */
#ifndef LM_EVENT_H
#define LM_EVENT_H

#include "base/strings.h"
#include "wire/limits.h"

/* Where an event's arguments are; 0 for none. See lm_source_args(). */
typedef uint64_t lm_args_ref;

/* Those of an end that stands in for a lost one: debug.repaired. */
#define LM_REPAIRED_ARGS ((lm_args_ref)1)

/* The hardirq and softirq bits of common_flags. 0x80 only says that softirqs are held off. */
#define LM_IN_INTERRUPT 0x18

#define LM_NO_CPU UINT16_MAX
#define LM_NO_THREAD_TIME INT64_MIN

/* The comment on each kind names the member of the payload that it uses. */
enum lm_event_kind {
	/* Kernel events. `name` is the tracepoint's; `tid` emitted it on `cpu`. Members are those
	 * of `kernel`. */
	LM_EVENT_OTHER, /* only a row of ftrace_event */
#define LM_KERNEL_EVENT(kind, member, tracepoints, print_fmt, fields) LM_EVENT_##kind,
#include "read/rules/events.def"
#undef LM_KERNEL_EVENT
	LM_EVENT_LANE,		  /* lane */
	LM_EVENT_REQUEST,	  /* request */
	LM_EVENT_SWITCH,	  /* sched_switch */
	LM_EVENT_CPU_TASK,	  /* sched_switch.next_*: who runs now, with no word of who ran */
	LM_EVENT_WAKING,	  /* task */
	LM_EVENT_WAKEUP,	  /* task: a sched_wakeup that does not stand in for sched_waking */
	LM_EVENT_BLOCKED_REASON,  /* blocked */
	LM_EVENT_TASK_NEW,	  /* task */
	LM_EVENT_TASK_RENAME,	  /* task */
	LM_EVENT_TASK_EXIT,	  /* of the emitter */
	LM_EVENT_TASK_FREE,	  /* task */
	LM_EVENT_MARKER,	  /* marker */
	LM_EVENT_SECTION_BEGIN,	  /* section */
	LM_EVENT_SECTION_END,	  /* section */
	LM_EVENT_SECTION_INSTANT, /* section */
	LM_EVENT_GAUGE,		  /* gauge */
	LM_EVENT_RSS,		  /* rss */
	LM_EVENT_BINDER_CALL,	  /* binder */
	LM_EVENT_BINDER_REPLY,	  /* binder */
	LM_EVENT_BINDER_RECEIVED, /* binder.id */
	LM_EVENT_BINDER_BUFFER,	  /* binder_buffer */
	LM_EVENT_BINDER_COMMAND,  /* binder.code */
	LM_EVENT_BINDER_RETURN,	  /* binder.code */
	LM_EVENT_BINDER_LOCK,
	LM_EVENT_BINDER_LOCKED,
	LM_EVENT_BINDER_UNLOCK,
	LM_EVENT_LAST_KERNEL = LM_EVENT_BINDER_UNLOCK,

	/* Who is who. These say nothing about time and do not widen the trace's bounds. */
	LM_EVENT_PROCESS, /* process: `pid` is called `name` */
	LM_EVENT_THREAD,  /* thread: `tid` of `pid` (-1 if unknown) is called `name` */
	LM_EVENT_TRACK,	  /* track: a described track comes into use */

	/* Track events and JSON. `name` is the slice's or the counter's. */
	LM_EVENT_BEGIN,		/* slice */
	LM_EVENT_END,		/* slice; ends the innermost of its name, else the innermost */
	LM_EVENT_COMPLETE,	/* slice, with dur */
	LM_EVENT_INSTANT,	/* slice */
	LM_EVENT_ASYNC_BEGIN,	/* async */
	LM_EVENT_ASYNC_END,	/* async */
	LM_EVENT_ASYNC_INSTANT, /* async */
	LM_EVENT_FLOW,		/* flow */
	LM_EVENT_COUNTER,	/* counter */
	LM_EVENT_STATE,		/* state: a finished thread state, called `name` */

	LM_EVENT_FRAME_BEGIN, /* frame; `name` is the layer's */
	LM_EVENT_FRAME_END,   /* frame.cookie */
	LM_EVENT_SAMPLE,      /* sample; `name` is the sampled event's, if known */
	LM_EVENT_KINDS,
};

enum lm_event_flags {
	/* From before every CPU had data: listed in ftrace_event, otherwise without effect. */
	LM_EVENT_EARLY = 1,
	/* A further meaning of the kernel event before it; not listed in ftrace_event. */
	LM_EVENT_UNLISTED = 2,
	/* From compact sched. `tid` and the prev_* fields are inferred from the switch before. */
	LM_EVENT_COMPACT = 4,
	/* kernel.common_flags was recorded. */
	LM_EVENT_HAS_FLAGS = 8,
	/* Its payload was changed after it was read, and overrules its original fields. */
	LM_EVENT_REWORDED = 32,
	/* kernel.comm may be only the start of the name. */
	LM_EVENT_SHORT_COMM = 64,
};

/* A name replaces one of equal or lower rank. */
enum lm_name_rank {
	LM_RANK_GUESS,	    /* threads in JSON and in process dumps */
	LM_RANK_KERNEL,	    /* a comm in a kernel event */
	LM_RANK_TREE,	    /* threads in a process tree */
	LM_RANK_ROLE,	    /* a thread named after its type */
	LM_RANK_DESCRIPTOR, /* a track descriptor */
	LM_RANK_SYSTEM,	    /* processes in a process tree, in JSON and in process dumps */
};

enum lm_scope {
	LM_SCOPE_THREAD,
	LM_SCOPE_PROCESS,
	LM_SCOPE_GLOBAL,
	LM_SCOPE_CPU,
	LM_SCOPE_OWNER, /* the process of a thread, as known when the trace ends */
};

/* A value of something that the kernel measures. */
struct lm_gauge {
	lm_str name, type; /* of the counter's track */
	int32_t subject;   /* the CPU or tid */
	uint8_t scope;	   /* any but LM_SCOPE_PROCESS */
	uint8_t gpu;	   /* the id plus one of the GPU that it is about, or 0 */
	double value;
};

/* A parsed trace_marker write; wire/marker.h has the grammar. */
struct lm_marker_event {
	char phase;
	int32_t pid;
	lm_str name, track;
	union {
		int64_t cookie;
		double value; /* phase 'C' */
	};
};

/* Work that the kernel reports on the emitting thread, or on one of a CPU's tracks. */
struct lm_section {
	lm_str name, category;
	lm_str track, track_type; /* LM_STR_NULL for the emitting thread's track */
	int32_t tid;		  /* the thread that an instant is about */
	bool is_threads; /* the track is a second one of the emitting thread, not its CPU's */
};

enum lm_lane_step {
	LM_LANE_STEP_BEGIN,
	LM_LANE_STEP_HOLD, /* begins, or needs one more end if it is open */
	LM_LANE_STEP_END,
};

/* An edge of a slice on a track of the whole machine. */
struct lm_lane_event {
	int64_t cookie;
	lm_str type, track, name;
	uint8_t step; /* enum lm_lane_step */
};

/* A device is its number up to LM_IO_F2FS, and an lm_str after. */
enum lm_io_layer {
	LM_IO_BLOCK,
	LM_IO_EXT4,
	LM_IO_F2FS,
	LM_IO_ANDROID_FS,
	LM_IO_MMC,
	LM_IO_UFS,
};

enum lm_io_operation {
	LM_IO_READ,
	LM_IO_WRITE,
	LM_IO_FLUSH,
	LM_IO_DISCARD,
	LM_IO_COMMAND,
	LM_IO_SYNC,
	LM_IO_COLLECT,
};

/* A request takes any of the first three, in this order. */
enum lm_io_step {
	LM_IO_MADE,
	LM_IO_QUEUED,
	LM_IO_ISSUED,
	LM_IO_REQUEUED,
	LM_IO_PREFIXED, /* these sectors were merged in at its front */
	LM_IO_DONE,
};

#define LM_NO_SECTOR (-1)

/* A step of a request to storage. */
struct lm_request_event {
	int64_t id; /* among those under way on the device; in the block layer, the first sector */
	uint32_t device, bytes;
	lm_str name;
	uint8_t layer, step, operation;
};

struct lm_kernel_event {
	lm_str comm; /* the emitter's name, where the format gives it with each event */
	uint8_t common_flags;
	uint16_t state_bits; /* prev_state of a compact switch, as the kernel gave it */
	union {
		struct {
			int32_t prev_tid, next_tid;
			lm_str prev_comm, next_comm;
			lm_str prev_state; /* "S", "R+", ...; LM_STR_NULL if it made no sense */
			int16_t prev_prio, next_prio;
		} sched_switch;
		struct {
			int32_t tid;
			lm_str comm;
			int16_t prio, target_cpu; /* wakings */
			/* Set for a rename that does not say whose it is; `tid` is then a guess. */
			lm_str old_comm;
			uint64_t clone_flags; /* LM_EVENT_TASK_NEW */
		} task;
		struct {
			int32_t tid;
			lm_str function;
			bool io_wait;
		} blocked;
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define LM_NUMBER(type, name) type name;
#define LM_TEXT(name) lm_str name;
#define LM_KERNEL_EVENT(kind, member, tracepoints, print_fmt, fields) \
	__extension__ struct { \
		fields \
	} member;
// NOLINTEND(bugprone-macro-parentheses)
#include "read/rules/events.def"
#undef LM_KERNEL_EVENT
#undef LM_TEXT
#undef LM_NUMBER
		struct lm_marker_event marker;
		struct lm_section section;
		struct lm_gauge gauge;
		struct lm_lane_event lane;
		struct lm_request_event request;
		struct {
			int64_t bytes;
			uint32_t member, mm_id;
			bool has_mm_id, is_own;
		} rss;
		struct {
			int32_t id, node, to_pid, to_tid;
			uint32_t code, flags;
		} binder;
		struct {
			uint64_t data_size, offsets_size;
		} binder_buffer;
	};
};

enum lm_flow_step {
	/* These bind to the slice that the event just before began or ended. */
	LM_FLOW_TOUCH, /* starts the flow, or continues it if it is under way */
	LM_FLOW_CLOSE, /* ends the flow and frees its id */
	LM_FLOW_OUT,
	LM_FLOW_THROUGH,
	LM_FLOW_IN,
	/* JSON's s, t and f: keyed by id, category and name; bind to the track's open slice. */
	LM_FLOW_START,
	LM_FLOW_STEP,
	LM_FLOW_FINISH,
	LM_FLOW_FINISH_AT_NEXT, /* binds to the next slice begun there */
};

enum lm_frame_kind {
	LM_FRAME_EXPECTED_DISPLAY = 1,
	LM_FRAME_ACTUAL_DISPLAY,
	LM_FRAME_EXPECTED_SURFACE,
	LM_FRAME_ACTUAL_SURFACE,
};

struct lm_frame_event {
	int64_t cookie, token;
	int64_t display_token; /* surface frames */
	float jank_score;
	uint32_t jank_type : 18, kind : 3, present_type : 3, prediction_type : 2;
	uint32_t severity : 2, has_severity : 1, on_time_finish : 1, gpu_composition : 1;
};

/* `track`, wherever it appears below, is a position in the source's described tracks plus one.
 * With 0 the event belongs to `tid` of `pid`, to `pid` or to nobody, as its scope says. */
struct lm_event {
	int64_t ts;
	lm_args_ref args;
	int32_t tid;
	int32_t pid; /* 0 where a kernel event does not say */
	lm_str name;
	uint16_t cpu;
	uint8_t kind;  /* enum lm_event_kind */
	uint8_t flags; /* enum lm_event_flags */
	union {
		struct lm_kernel_event kernel;
		struct {
			int64_t start_ts;	 /* 0 if unknown */
			int32_t parent_pid, uid; /* -1 if unknown */
			lm_str cmdline;
			uint8_t rank;
			bool starts_at_boot; /* start_ts is 0, and known */
			uint8_t is_kernel;   /* plus one, or 0 if unknown */
		} process;
		struct {
			uint8_t rank;
			uint8_t log_priority; /* not 0 for a line of the log, which `args` has */
		} thread;
		uint32_t track;
		struct {
			int64_t dur;
			int64_t thread_ts, thread_dur; /* or LM_NO_THREAD_TIME */
			lm_str category;
			uint32_t track : 30;
			uint32_t scope : 2; /* only an instant may be other than a thread's */
		} slice;
		struct {
			int64_t id;
			lm_str category;
			lm_str id_scope;   /* ids match only within one; usually the category */
			lm_str track_type; /* if set, the process gets a track of this type */
			uint32_t track;	   /* only to find the process */
			bool is_local;	   /* the id is private to the process */
		} async;
		struct {
			uint64_t id;
			lm_str category;
			uint32_t track;
			uint8_t step; /* enum lm_flow_step */
		} flow;
		struct {
			double value;
			lm_str type, unit; /* of the track, unless that is a described counter */
			uint32_t track;
			lm_str dimensions, notes; /* the track's and its own; see read/notes.h */
			uint8_t scope;
			bool looks_back; /* the value held since the sample before */
		} counter;
		struct {
			int64_t dur;
			lm_str blocked_function;
			int8_t io_wait; /* -1 if unknown */
		} state;
		struct lm_frame_event frame;
		struct {
			uint32_t callsite; /* in the source's stacks, or LM_NONE */
			uint32_t session;
			lm_str cpu_mode, unwind_error;
			int64_t weight; /* how much of its event it stands for; 0 if unknown */
			bool is_aside;	/* it does not measure where CPU time goes */
		} sample;
	};
};

_Static_assert(sizeof(struct lm_event) == 64, "an event fills one cache line");

static inline bool lm_event_is_kernel(const struct lm_event *event)
{
	return event->kind <= LM_EVENT_LAST_KERNEL;
}

/* Whether it is only listed, is about a device, or is one of read/rules/events.def. */
static inline bool lm_event_is_plain(const struct lm_event *event)
{
	return event->kind < LM_EVENT_SWITCH;
}

/* Whether it is about who runs, or about the life of a task. */
static inline bool lm_event_is_scheduling(const struct lm_event *event)
{
	return event->kind >= LM_EVENT_SWITCH && event->kind <= LM_EVENT_TASK_FREE;
}

static inline bool lm_event_is_binder(const struct lm_event *event)
{
	return event->kind >= LM_EVENT_BINDER_CALL && event->kind <= LM_EVENT_BINDER_UNLOCK;
}

static inline bool lm_event_says_who(const struct lm_event *event)
{
	return event->kind >= LM_EVENT_PROCESS && event->kind <= LM_EVENT_TRACK;
}

/* 0 unless the event holds its own end. */
static inline int64_t lm_event_length(const struct lm_event *event)
{
	return event->kind == LM_EVENT_COMPLETE ? event->slice.dur
	       : event->kind == LM_EVENT_STATE	? LM_MAX(event->state.dur, 0)
						: 0;
}

/* Takes a trace's events in time order, a batch at a time. Calls come one after another, though
 * not always from the same thread. A result other than 0 ends the read and is passed on. */
struct lm_sink {
	int (*consume)(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err);
	/* About how many events there are in all, once the reader can tell; else 0. */
	_Atomic uint64_t expected;
	/* The reader may guess that its input is in order, and give up with LM_ERESTART if it is
	 * not. What the sink got is then void, and the source must be read again without this. */
	bool may_restart;
};

#define LM_ERESTART (-101)

#endif
