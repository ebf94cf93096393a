#include "record/stacks/sampler.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/places.h"
#include "record/kernel/tracefs.h"
#include "record/signals.h"

#define LONGEST_SLEEP_MS 50
/* A flight recording drops the older half of so many samples. Any other moves them to a file. */
#define MOST_HELD ((size_t)1 << 18)
/* A wait costs the program about what a tick does, and some make a hundred thousand a second. So
 * each tick of one CPU pays for a few, and credit is saved up for some time. */
#define WAITS_PER_TICK 5
#define MOST_CREDIT (2 * LM_SECOND)
#define CREDIT_TO_RESUME (LM_SECOND / 4)
/* More incomplete stacks than one in so many are worth a word. */
#define FEW 20

struct lm_sampler {
	struct lm_sampling_request request;
	pthread_t thread;
	bool is_running;
	int bell; /* ends the thread */

	pthread_mutex_t lock; /* for all that follows */
	struct lm_code_maps maps;
	struct lm_sampled_tables tables;
	struct lm_map task_ids;
	LM_VEC(struct lm_stack_sample) samples;
	FILE *earlier;
	uint64_t lost, unsampled; /* as far as the samples tell of them */
	int64_t credit, credited_at;
	bool is_paused, failed;
	struct lm_perf_rings rings;
};

static void keep(struct lm_sampler *sampler, struct lm_stack_sample sample)
{
	struct lm_stack_sample *all = sampler->samples.items;
	if (sampler->samples.count == MOST_HELD && sampler->earlier) {
		fwrite(all, sizeof(*all), MOST_HELD, sampler->earlier);
		sampler->samples.count = 0;
	} else if (sampler->samples.count == MOST_HELD) {
		size_t half = sampler->samples.count = MOST_HELD / 2;
		memmove(all, all + half, half * sizeof(*all));
		all[0] = (struct lm_stack_sample){ all[0].ts, .callsite = (uint32_t)half,
						   .is_wrap = true };
	}
	sampler->failed |= !lm_vec_append(&sampler->samples, sample);
}

static void keep_loss(struct lm_sampler *sampler, enum lm_sample_kind kind, uint16_t cpu,
		      int64_t ts, uint64_t count)
{
	if (count)
		keep(sampler, (struct lm_stack_sample){
				      ts, 0, 0, (uint32_t)LM_MIN(count, UINT32_MAX), cpu, kind });
}

uint32_t lm_sampled_tables_call(struct lm_sampled_tables *tables, uint32_t parent,
				struct lm_frame_address at)
{
	uint32_t frame = lm_map_get(&tables->frame_ids, at.file, at.address);
	if (frame == LM_NONE) {
		frame = (uint32_t)tables->frames.count;
		tables->failed |= !lm_vec_append(&tables->frames, at) ||
				  !lm_map_put(&tables->frame_ids, at.file, at.address, frame);
	}
	uint32_t callsite = lm_map_get(&tables->callsite_ids, parent, frame);
	if (callsite == LM_NONE) {
		callsite = (uint32_t)tables->callsites.count;
		tables->failed |= !lm_vec_append(&tables->callsites,
						 (struct lm_stack_node){ parent, frame }) ||
				  !lm_map_put(&tables->callsite_ids, parent, frame, callsite);
	}
	return callsite;
}

static void name_task(struct lm_sampler *sampler, int32_t tid, const char *name)
{
	struct lm_sampled_task task = { tid };
	snprintf(task.name, sizeof(task.name), "%.15s", name);
	uint32_t id =
		lm_vec_place(&sampler->task_ids, (uint32_t)tid, 0, &sampler->tables.tasks, task);
	if (!(sampler->failed |= id == LM_NONE))
		sampler->tables.tasks.items[id] = task;
}

/* A thread that was there before the recording is looked up. */
static const char *name_of(struct lm_sampler *sampler, int32_t tid)
{
	char folder[32], name[LM_SETTING_SIZE];
	if (lm_map_get(&sampler->task_ids, (uint32_t)tid, 0) == LM_NONE) {
		snprintf(folder, sizeof(folder), "/proc/%d", (int)tid);
		name_task(sampler, tid, lm_tracefs_line(folder, "comm", name));
	}
	uint32_t id = lm_map_get(&sampler->task_ids, (uint32_t)tid, 0);
	return id == LM_NONE ? "" : sampler->tables.tasks.items[id].name;
}

struct address_chain {
	const uint64_t *at;
	size_t count;
};

static struct address_chain chain_after(const struct lm_ring_record *record, uint64_t mark)
{
	const uint64_t *at = record->words + 3, *end = at + record->words[2];
	while (at < end && *at++ != mark)
		;
	struct address_chain chain = { at };
	while (at + chain.count < end && at[chain.count] < PERF_CONTEXT_MAX)
		chain.count++;
	return chain;
}

static uint64_t within_call(struct address_chain chain, size_t depth)
{
#ifdef __arm__
	return (chain.at[depth] & ~UINT64_C(1)) - (depth > 0);
#else
	return chain.at[depth] - (depth > 0);
#endif
}

/* Goes on by the frame pointers that the kernel has followed, if they lead through the walk's last
 * address as often as the walk did. Where they leave the code they were no frame pointers, and what
 * they lead to is the program's data. */
static void extend(struct lm_stack_walk *walk, struct address_chain chain,
		   const struct lm_address_space *space)
{
	size_t depth = 0;
	for (size_t i = 0; i < walk->count; i++) {
		uint64_t last = walk->addresses[walk->count - 1];
		while (walk->addresses[i] == last && depth < chain.count &&
		       within_call(chain, depth++) != last)
			;
	}
	for (; depth < chain.count && walk->count < LM_DEEPEST_STACK &&
	       lm_code_map_at(space, within_call(chain, depth));
	     depth++)
		walk->addresses[walk->count++] = within_call(chain, depth);
}

static void take_user_stack(struct lm_sampler *sampler, const struct lm_ring_record *record,
			    struct address_chain chain, struct lm_stack_sample *sample)
{
	const struct lm_address_space *space = lm_code_maps_space(&sampler->maps, sample->pid);
	const uint64_t *rest = record->words + 3 + record->words[2];
	struct lm_stack_walk walk;
	walk.count = 0;
	if (!space)
		return;
	if (sampler->rings.stack_size && *rest++ == PERF_SAMPLE_REGS_ABI_64) {
		size_t registers = (size_t)__builtin_popcountll(LM_SAMPLED_REGISTERS);
		const uint64_t *size = rest + registers, *used = size + (*size ? *size / 8 + 1 : 0);
		sample->fault = sampler->request.tools->unwind(
			&sampler->maps, space,
			(struct lm_span){ (const char *)rest, 8 * registers },
			(struct lm_span){ (const char *)(size + 1), (size_t)*used }, &walk);
	}
	/* During an exec the registers are still those of the old program. */
	if (!walk.count && sample->in_kernel)
		sample->fault = LM_STACK_WHOLE;
	if (!walk.count || sample->fault == LM_STACK_PAST_COPY)
		extend(&walk, chain, space);
	while (walk.count--) {
		uint64_t address = walk.addresses[walk.count];
		const struct lm_code_map *map = lm_code_map_at(space, address);
		sample->callsite = lm_sampled_tables_call(
			&sampler->tables, sample->callsite,
			(struct lm_frame_address){ address + map->bias, map->file });
	}
}

static void take_sample(struct lm_sampler *sampler, const struct lm_ring_record *record,
			int32_t pid, int32_t tid)
{
	struct address_chain kernel = chain_after(record, PERF_CONTEXT_KERNEL);
	struct address_chain user = chain_after(record, PERF_CONTEXT_USER);
	struct lm_stack_sample sample = {
		record->ts,	  pid, tid, LM_NONE, record->ring->cpu, record->ring->kind,
		kernel.count > 0,
	};
	/* A waking is told to the woken thread as well, without the waker's own chain. */
	bool is_repeat = sample.kind == LM_SAMPLE_WAKING && !user.count &&
			 lm_map_get(&sampler->maps.space_ids, (uint32_t)pid, 0) != LM_NONE;
	if (tid <= 0 || is_repeat)
		return;
	name_of(sampler, pid);
	name_of(sampler, tid);
	if (user.count)
		take_user_stack(sampler, record, user, &sample);
	while (kernel.count--)
		sample.callsite = lm_sampled_tables_call(
			&sampler->tables, sample.callsite,
			(struct lm_frame_address){ within_call(kernel, kernel.count), LM_NONE });
	keep(sampler, sample);
}

static void take_record(void *context, const struct lm_ring_record *record)
{
	struct lm_sampler *sampler = context;
	const struct lm_perf_ring *ring = record->ring;
	const uint64_t *words = record->words;
	int32_t ids[4]; /* pid and tid; of a fork, pid, the parent's, tid, the parent's */
	memcpy(ids, words, sizeof(ids));
	uint64_t count = record->header.type == PERF_RECORD_LOST ? words[1] : 1;
	if (ring->kind != LM_SAMPLE_ON_CPU)
		sampler->credit -= (int64_t)count * sampler->rings.period / WAITS_PER_TICK;
	switch (record->header.type) {
	case PERF_RECORD_SAMPLE:
		take_sample(sampler, record, ids[0], ids[1]);
		break;
	case PERF_RECORD_MMAP2:
		lm_code_maps_add(&sampler->maps,
				 &(struct lm_mapped_code){ ids[0], words[1], words[1] + words[2],
							   words[3], words[5],
							   (const char *)(words + 8), record->ts });
		break;
	case PERF_RECORD_COMM:
		if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			lm_code_maps_begin(&sampler->maps, ids[0], 0);
		name_task(sampler, ids[1], (const char *)(words + 1));
		break;
	case PERF_RECORD_FORK:
		if (ids[0] != ids[1])
			lm_code_maps_begin(&sampler->maps, ids[0], ids[1]);
		name_task(sampler, ids[2], name_of(sampler, ids[3]));
		break;
	case PERF_RECORD_LOST:
		sampler->lost += count;
		sampler->maps.generation += ring->kind == LM_SAMPLE_ON_CPU;
		keep_loss(sampler, ring->kind, ring->cpu, record->ts, count);
		break;
	case PERF_RECORD_THROTTLE: /* at least one tick is left out */
		keep_loss(sampler, ring->kind, ring->cpu, record->ts, 1);
		break;
	default:
		break;
	}
}

static void count_unsampled(struct lm_sampler *sampler)
{
	uint64_t total = sampler->is_paused ? lm_perf_rings_count(&sampler->rings, true) : 0;
	if (total > sampler->unsampled) {
		keep_loss(sampler, LM_SAMPLE_SWITCH, 0, lm_now(), total - sampler->unsampled);
		sampler->unsampled = total;
	}
}

static void ration_waits(struct lm_sampler *sampler)
{
	int64_t now = lm_now(), credit = LM_MAX(sampler->credit, -MOST_CREDIT);
	sampler->credit = LM_MIN(credit + now - sampler->credited_at, MOST_CREDIT);
	sampler->credited_at = now;
	bool pauses = sampler->credit < (sampler->is_paused ? CREDIT_TO_RESUME : 0);
	if (pauses == sampler->is_paused)
		return;
	lm_perf_rings_pause_waits(&sampler->rings, pauses);
	count_unsampled(sampler);
	sampler->is_paused = pauses;
}

static void *sample_until_told(void *context)
{
	struct lm_sampler *sampler = context;
	struct lm_perf_rings *rings = &sampler->rings;
	pthread_setname_np(pthread_self(), "lagmap-stacks");
	while (!lm_vec_last(&rings->polled)->revents) {
		poll(rings->polled.items, rings->polled.count, LONGEST_SLEEP_MS);
		pthread_mutex_lock(&sampler->lock);
		lm_perf_rings_drain(rings, take_record, sampler);
		ration_waits(sampler);
		pthread_mutex_unlock(&sampler->lock);
	}
	return NULL;
}

static int open_sampling(struct lm_sampler *sampler, struct lm_error *err)
{
	const struct lm_sampling_request *request = &sampler->request;
	struct lm_perf_rings *rings = &sampler->rings;
	char id[LM_SETTING_SIZE] = "";
	if (request->tracefs)
		lm_tracefs_line(request->tracefs, "events/sched/sched_waking/id", id);
	lm_span_to_uint(lm_span_of(id), &rings->waking_id);
	rings->period = LM_SECOND / request->rate;
	rings->stack_size =
		request->tools && LM_SAMPLED_REGISTERS ? (uint32_t)request->stack_kb << 10 : 0;
	int rc = request->is_flight ? 0 : lm_scratch_open(request->scratch, err, &sampler->earlier);
	return rc ? rc : lm_perf_rings_init(rings, request->logger, err);
}

int lm_sampler_start(struct lm_sampler *sampler, int32_t pid, bool waits_for_exec,
		     struct lm_error *err)
{
	struct lm_perf_rings *rings = &sampler->rings;
	int rc = lm_perf_rings_attach(rings, pid, waits_for_exec, err);
	if (rc)
		return rc;
	if (!waits_for_exec) {
		lm_code_maps_space(&sampler->maps, pid);
		name_of(sampler, pid);
	}
	sampler->credit = MOST_CREDIT;
	sampler->credited_at = lm_now();
	sampler->bell = eventfd(0, EFD_CLOEXEC);
	sampler->is_running =
		sampler->bell >= 0 &&
		lm_vec_append(&rings->polled, (struct pollfd){ sampler->bell, POLLIN }) &&
		pthread_create(&sampler->thread, NULL, sample_until_told, sampler) == 0;
	return sampler->is_running ? 0 : lm_fail(err, LM_EUSAGE, "cannot start a thread");
}

int lm_sampler_create(const struct lm_sampling_request *request, struct lm_error *err,
		      struct lm_sampler **ret)
{
	struct lm_sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return lm_fail_memory(err);
	sampler->request = *request;
	sampler->bell = -1;
	pthread_mutex_init(&sampler->lock, NULL);
	int rc = open_sampling(sampler, err);
	if (rc)
		lm_sampler_destroy(sampler);
	else
		*ret = sampler;
	return rc;
}

static void free_tables(struct lm_sampled_tables *tables)
{
	lm_vec_deinit(&tables->frames);
	lm_vec_deinit(&tables->callsites);
	lm_vec_deinit(&tables->tasks);
	lm_map_deinit(&tables->frame_ids);
	lm_map_deinit(&tables->callsite_ids);
}

void lm_sampler_destroy(struct lm_sampler *sampler)
{
	if (!sampler)
		return;
	lm_sampler_stop(sampler);
	lm_perf_rings_deinit(&sampler->rings);
	for (size_t i = 0; sampler->request.tools && i < sampler->maps.files.count; i++)
		sampler->request.tools->close(sampler->maps.files.items[i]);
	lm_code_maps_deinit(&sampler->maps);
	free_tables(&sampler->tables);
	lm_map_deinit(&sampler->task_ids);
	lm_vec_deinit(&sampler->samples);
	if (sampler->earlier)
		fclose(sampler->earlier);
	if (sampler->bell >= 0)
		close(sampler->bell);
	pthread_mutex_destroy(&sampler->lock);
	free(sampler);
}

/* The kernel tells of a loss with the next record that fits, and there may be none. */
void lm_sampler_stop(struct lm_sampler *sampler)
{
	if (!sampler || !sampler->is_running)
		return;
	sampler->is_running = false;
	eventfd_write(sampler->bell, 1);
	pthread_join(sampler->thread, NULL);
	lm_perf_rings_stop(&sampler->rings);
	lm_perf_rings_drain(&sampler->rings, take_record, sampler);
	uint64_t lost = lm_perf_rings_count(&sampler->rings, false);
	keep_loss(sampler, LM_SAMPLE_ON_CPU, 0, lm_now(), lost - LM_MIN(lost, sampler->lost));
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define COPY(to, from) \
	(!(from).count || \
	 (lm_vec_reserve(&(to), (from).count) && \
	  memcpy((to).items, (from).items, ((to).count = (from).count) * sizeof(*(from).items))))

static int copy_samples(struct lm_sample_set *set, struct lm_sampler *sampler, struct lm_error *err)
{
	lm_perf_rings_drain(&sampler->rings, take_record, sampler);
	count_unsampled(sampler);
	struct lm_span held = { (const char *)sampler->samples.items,
				sampler->samples.count * sizeof(*set->samples) };
	if (!sampler->earlier)
		lm_buf_append(&set->copy, held);
	if (sampler->failed || sampler->tables.failed || sampler->maps.failed || set->copy.failed ||
	    !COPY(set->tables.frames, sampler->tables.frames) ||
	    !COPY(set->tables.callsites, sampler->tables.callsites) ||
	    !COPY(set->tables.tasks, sampler->tables.tasks) ||
	    !COPY(set->files, sampler->maps.files))
		return lm_fail_memory(err);
	if (!sampler->earlier)
		return 0;
	if (held.size)
		fwrite(held.at, 1, held.size, sampler->earlier);
	sampler->samples.count = 0;
	int rc = lm_scratch_flush(sampler->earlier, err);
	return rc ? rc : lm_scratch_map(fileno(sampler->earlier), err, &set->mapped);
}

static void tell_of_gaps(struct lm_sample_set *set, const struct lm_sampler *sampler)
{
	const struct lm_logger *logger = sampler->request.logger;
	uint64_t ticks = 0, waits = 0, cut = 0, stuck = 0;
	for (const struct lm_stack_sample *sample = set->samples;
	     sample < set->samples + set->count; sample++) {
		set->stacks += sample->tid != 0;
		*(sample->kind == LM_SAMPLE_ON_CPU ? &ticks : &waits) +=
			sample->tid || sample->is_wrap ? 0 : sample->callsite;
		*(sample->fault == LM_STACK_PAST_COPY ? &cut : &stuck) += sample->fault != 0;
	}
	if (ticks)
		logger->warn("%" PRIu64
			     " samples were lost; try a lower --sample-rate or --stack-kb",
			     ticks);
	if (waits)
		logger->warn("%" PRIu64
			     " waits and wakeups have no stack, as they came faster than "
			     "%" PRId64 " a second or in bursts; a higher --sample-rate takes more",
			     waits, WAITS_PER_TICK * sampler->request.rate);
	if (set->stacks >= FEW && (cut + stuck) * FEW > set->stacks)
		logger->note(
			"%" PRIu64 "%% of the stacks do not reach the start of their thread: %s",
			100 * (cut + stuck) / set->stacks,
			cut > stuck ? "they are deeper than --stack-kb"
				    : "some code has neither unwind tables nor frame pointers");
}

int lm_sample_set_init(struct lm_sample_set *set, struct lm_sampler *sampler, int64_t since,
		       struct lm_error *err)
{
	*set = (struct lm_sample_set){ sampler->request.tools, sampler->rings.period,
				       sampler->rings.stack_size > 0 };
	pthread_mutex_lock(&sampler->lock);
	int rc = copy_samples(set, sampler, err);
	pthread_mutex_unlock(&sampler->lock);
	if (rc)
		return rc;
	struct lm_span bytes = set->mapped.at ? set->mapped : lm_buf_span(&set->copy);
	set->samples = (const void *)bytes.at;
	for (set->count = bytes.size / sizeof(*set->samples);
	     set->count && set->samples->ts < since; set->count--)
		set->samples++;
	tell_of_gaps(set, sampler);
	return 0;
}

void lm_sample_set_deinit(struct lm_sample_set *set)
{
	free_tables(&set->tables);
	lm_vec_deinit(&set->files);
	lm_buf_deinit(&set->copy);
	lm_scratch_unmap(set->mapped);
}
