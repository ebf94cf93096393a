#include "record/stacks/perf_rings.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/signals.h"
#include "wire/limits.h"

#define SMALLEST_RING ((size_t)128 << 10)
#define ALL_RINGS ((size_t)256 << 20)
/* How long a ring holds the clock's samples, each with room for a chain of this size. */
#define SLACK (100 * LM_MILLISECOND)
#define CHAIN_SIZE 1024
#define CLOCK_READINGS 4
#define READ_LOST (1u << 4)
/* An interrupt that wakes a thread has nothing to do with the stack that it landed on. */
#define OUTSIDE_INTERRUPTS "!(common_flags & 24)"

static struct perf_event_attr describe(const struct lm_perf_rings *rings, enum lm_sample_kind kind)
{
	bool is_clock = kind == LM_SAMPLE_ON_CPU;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = is_clock ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_CONTEXT_SWITCHES,
		.disabled = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	if (kind == LM_SAMPLE_KINDS)
		return attr;
	if (kind == LM_SAMPLE_WAKING) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = rings->waking_id;
	}
	attr.sample_period = is_clock ? (uint64_t)rings->period : 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	if (rings->stack_size) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = LM_SAMPLED_REGISTERS;
		attr.sample_stack_user = rings->stack_size;
	}
	attr.read_format = rings->counts_losses ? READ_LOST : 0;
	attr.exclude_kernel = attr.exclude_callchain_kernel = !rings->sees_kernel;
	attr.sample_id_all = true;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = is_clock;
	return attr;
}

static int open_event(const struct perf_event_attr *attr, int32_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool is_allowed(struct perf_event_attr attr)
{
	int fd = open_event(&attr, 0, -1);
	return fd >= 0 && close(fd) == 0;
}

static size_t mapped_size(const struct lm_perf_rings *rings)
{
	return rings->size + (size_t)sysconf(_SC_PAGESIZE);
}

static void close_rings(struct lm_perf_rings *rings)
{
	for (size_t i = 0; i < rings->list.count; i++) {
		if (rings->list.items[i].control != MAP_FAILED)
			munmap(rings->list.items[i].control, mapped_size(rings));
		close(rings->polled.items[i].fd);
	}
	rings->list.count = rings->polled.count = 0;
}

void lm_perf_rings_deinit(struct lm_perf_rings *rings)
{
	lm_vec_for_each(const struct lm_perf_source, source, &rings->sources)
		close(source->fd);
	close_rings(rings);
	lm_vec_deinit(&rings->sources);
	lm_vec_deinit(&rings->polled);
	lm_vec_deinit(&rings->list);
}

/* The rings belong to events of this thread, which stay off. So they outlive any thread that is
 * sampled, and the kernel does the slow work for a first event of each kind before there is one. */
static bool open_rings(struct lm_perf_rings *rings, size_t cpus)
{
	for (size_t i = 0; i < cpus * rings->kinds; i++) {
		struct lm_perf_ring ring = { i % rings->kinds, (uint16_t)(i / rings->kinds) };
		struct perf_event_attr attr = describe(rings, ring.kind);
		attr.watermark = true;
		attr.wakeup_watermark = (uint32_t)(rings->size / 4);
		int fd = open_event(&attr, 0, ring.cpu);
		if (fd < 0 && errno == ENODEV) /* offline */
			continue;
		if (fd < 0)
			return false;
		ring.control =
			mmap(NULL, mapped_size(rings), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		rings->polled.items[rings->polled.count++] = (struct pollfd){ fd, POLLIN };
		rings->list.items[rings->list.count++] = ring;
		if (ring.control == MAP_FAILED)
			return false;
	}
	return true;
}

/* How much a user may lock is found by trying. */
static int make_rings(struct lm_perf_rings *rings, struct lm_error *err)
{
	size_t cpus = (size_t)LM_MIN(LM_MAX(sysconf(_SC_NPROCESSORS_CONF), 1), LM_MOST_CPUS);
	size_t count = cpus * rings->kinds;
	if (!lm_vec_reserve(&rings->list, count) || !lm_vec_reserve(&rings->polled, count + 1))
		return lm_fail_memory(err);
	uint64_t wanted = (uint64_t)(SLACK / LM_MIN(rings->period, LM_MILLISECOND)) *
			  (rings->stack_size + CHAIN_SIZE);
	rings->size = SMALLEST_RING;
	while (rings->size < wanted && 2 * rings->size * count <= ALL_RINGS)
		rings->size *= 2;
	for (; !open_rings(rings, cpus); rings->size /= 2) {
		if (rings->size == SMALLEST_RING)
			return lm_fail(err, LM_EUSAGE,
				       "cannot map the kernel's buffers: %s; see ulimit -l",
				       strerror(errno));
		close_rings(rings);
	}
	return 0;
}

/* Returns the descriptor, or -1 with errno set. */
static int add_source(struct lm_perf_rings *rings, enum lm_sample_kind kind, int32_t tid, int cpu,
		      bool waits_for_exec)
{
	struct perf_event_attr attr = describe(rings, kind);
	attr.inherit = true;
	attr.enable_on_exec = waits_for_exec;
	errno = ENOMEM;
	int fd = lm_vec_reserve(&rings->sources, rings->sources.count + 1)
			 ? open_event(&attr, tid, cpu)
			 : -1;
	if (fd >= 0)
		rings->sources.items[rings->sources.count++] = (struct lm_perf_source){ fd, kind };
	return fd;
}

static bool add_thread(struct lm_perf_rings *rings, int32_t tid, bool waits_for_exec)
{
	for (size_t i = 0; i < rings->list.count; i++) {
		const struct lm_perf_ring *ring = &rings->list.items[i];
		int fd = add_source(rings, ring->kind, tid, ring->cpu, waits_for_exec);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->polled.items[i].fd) != 0)
			return false;
		if (ring->kind == LM_SAMPLE_WAKING)
			ioctl(fd, PERF_EVENT_IOC_SET_FILTER, OUTSIDE_INTERRUPTS);
		if (!waits_for_exec)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	return !rings->sees_kernel || add_source(rings, LM_SAMPLE_KINDS, tid, -1, false) >= 0;
}

/* All are listed first: a thread that a sampled one starts is sampled already. */
int lm_perf_rings_attach(struct lm_perf_rings *rings, int32_t pid, bool waits_for_exec,
			 struct lm_error *err)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
	struct dirent **entries = NULL;
	int count = waits_for_exec ? -1 : scandir(path, &entries, NULL, NULL);
	int cause = count >= 0 || add_thread(rings, pid, waits_for_exec) ? 0 : errno;
	for (int i = 0; i < count; i++) {
		int32_t tid = (int32_t)strtol(entries[i]->d_name, NULL, 10);
		if (tid && !cause && !add_thread(rings, tid, false) && errno != ESRCH)
			cause = errno;
		free(entries[i]);
	}
	free(entries);
	return cause ? lm_fail(err, LM_EUSAGE, "process %d: perf_event_open: %s", (int)pid,
			       strerror(cause))
		     : 0;
}

int lm_perf_check(struct lm_error *err, bool *sees_kernel)
{
	struct perf_event_attr attr = describe(NULL, LM_SAMPLE_KINDS);
	*sees_kernel = is_allowed(attr);
	attr.exclude_kernel = true;
	if (*sees_kernel || is_allowed(attr))
		return 0;
	return lm_fail(err, LM_EUSAGE, "perf_event_open: %s; %s", strerror(errno),
		       errno == EACCES
			       ? "run as root, or set kernel.perf_event_paranoid to 2 or less"
		       : errno == EPERM ? "a container needs CAP_PERFMON"
					: "it takes Linux 4.1 with CONFIG_PERF_EVENTS");
}

int lm_perf_rings_init(struct lm_perf_rings *rings, const struct lm_logger *logger,
		       struct lm_error *err)
{
	int rc = lm_perf_check(err, &rings->sees_kernel);
	if (rc)
		return rc;
	rings->counts_losses = true;
	rings->counts_losses = is_allowed(describe(rings, LM_SAMPLE_ON_CPU));
	rings->kinds = !rings->sees_kernel ? LM_SAMPLE_SWITCH
		       : rings->waking_id && is_allowed(describe(rings, LM_SAMPLE_WAKING))
			       ? LM_SAMPLE_KINDS
			       : LM_SAMPLE_WAKING;
	if ((rc = make_rings(rings, err)))
		return rc;
	if (!rings->sees_kernel)
		logger->note("stacks are sampled " LM_USER_STACKS_ONLY);
	else if (rings->kinds != LM_SAMPLE_KINDS)
		logger->note("no stacks are taken where threads wake each other: that takes the "
			     "tracepoint sched_waking");
	return 0;
}

static const char *data_of(const struct lm_perf_ring *ring)
{
	return (const char *)ring->control + ring->control->data_offset;
}

/* Records are aligned to words, so no word wraps. */
static const void *word_at(const struct lm_perf_rings *rings, const struct lm_perf_ring *ring,
			   size_t offset)
{
	return data_of(ring) + ((ring->tail + offset) & (rings->size - 1));
}

/* A sample has its time after its thread, and any other record at its end. */
static struct lm_ring_record peek(const struct lm_perf_rings *rings,
				  const struct lm_perf_ring *ring)
{
	struct lm_ring_record record = { ring };
	memcpy(&record.header, word_at(rings, ring, 0), sizeof(record.header));
	size_t at = record.header.type == PERF_RECORD_SAMPLE ? 16 : record.header.size - 8u;
	memcpy(&record.ts, word_at(rings, ring, at), sizeof(record.ts));
	record.ts += rings->suspended;
	return record;
}

/* The best of a few readings. Only a suspend changes it. */
static void measure_suspended(struct lm_perf_rings *rings)
{
	int64_t best = 0, shortest = INT64_MAX;
	for (int i = 0; i < CLOCK_READINGS; i++) {
		struct timespec awake;
		int64_t before = lm_now();
		clock_gettime(CLOCK_MONOTONIC, &awake);
		int64_t took = lm_now() - before;
		if (took < shortest) {
			shortest = took;
			best = before + took / 2 - awake.tv_sec * LM_SECOND - awake.tv_nsec;
		}
	}
	if (llabs(best - rings->suspended) > LM_MILLISECOND)
		rings->suspended = best;
}

void lm_perf_rings_drain(struct lm_perf_rings *rings, lm_ring_record_fn *take, void *context)
{
	measure_suspended(rings);
	int64_t until = lm_now();
	lm_vec_for_each(struct lm_perf_ring, ring, &rings->list)
		ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	for (;;) {
		struct lm_perf_ring *first = NULL;
		struct lm_ring_record record = { .ts = until };
		lm_vec_for_each(struct lm_perf_ring, ring, &rings->list)
			if (ring->tail != ring->head && peek(rings, ring).ts < record.ts)
				record = peek(rings, first = ring);
		if (!first)
			return;
		const char *start = word_at(rings, first, 0), *data = data_of(first);
		size_t size = record.header.size, straight = (size_t)(data + rings->size - start);
		if (size > straight) {
			memcpy((char *)rings->whole + straight, data, size - straight);
			start = memcpy(rings->whole, start, straight);
		}
		record.words = (const uint64_t *)(const void *)start + 1;
		record.count = size / 8 - 1;
		take(context, &record);
		first->tail += size;
		__atomic_store_n(&first->control->data_tail, first->tail, __ATOMIC_RELEASE);
	}
}

void lm_perf_rings_pause_waits(const struct lm_perf_rings *rings, bool is_paused)
{
	lm_vec_for_each(const struct lm_perf_source, source, &rings->sources)
		if (source->kind != LM_SAMPLE_ON_CPU)
			ioctl(source->fd,
			      is_paused == (source->kind == LM_SAMPLE_KINDS)
				      ? PERF_EVENT_IOC_ENABLE
				      : PERF_EVENT_IOC_DISABLE,
			      0);
}

uint64_t lm_perf_rings_count(const struct lm_perf_rings *rings, bool of_pauses)
{
	uint64_t total = 0;
	lm_vec_for_each(const struct lm_perf_source, source, &rings->sources) {
		uint64_t count_and_lost[2] = { 0 };
		if (of_pauses == (source->kind == LM_SAMPLE_KINDS) &&
		    read(source->fd, count_and_lost, sizeof(count_and_lost)) > 0)
			total += count_and_lost[!of_pauses];
	}
	return total;
}

void lm_perf_rings_stop(const struct lm_perf_rings *rings)
{
	lm_vec_for_each(const struct lm_perf_source, source, &rings->sources)
		ioctl(source->fd, PERF_EVENT_IOC_DISABLE, 0);
}
