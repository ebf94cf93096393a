#include "record/kernel/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/scratch.h"
#include "record/signals.h"
#include "ring/event_format.h"
#include "wire/limits.h"

#define CLOCK_READINGS 8

struct statistics {
	uint64_t overwritten, dropped;
	int64_t oldest, now;
};

static int open_cpu_file(const struct lm_spool *spool, const struct lm_spooled_cpu *cpu,
			 const char *file)
{
	char name[64], path[PATH_MAX];
	snprintf(name, sizeof(name), "per_cpu/cpu%u/%s", cpu->number, file);
	return open(lm_tracefs_path(spool->folder, name, path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static int64_t nanoseconds(struct lm_span seconds)
{
	double value = 0;
	lm_span_to_double(seconds, &value);
	return value > 0 && value < (double)LM_LATEST_TIME / LM_SECOND
		       ? (int64_t)(value * 1e6 + 0.5) * 1000
		       : 0;
}

static struct statistics parse_statistics(struct lm_span text)
{
	struct statistics found = { 0 };
	while (text.size) {
		struct lm_span value = lm_span_split(&text, '\n'), key = lm_span_split(&value, ':');
		uint64_t count = 0;
		value = lm_span_trim(value);
		lm_span_to_uint(value, &count);
		if (lm_span_is(key, "overrun"))
			found.overwritten = count;
		else if (lm_span_is(key, "commit overrun") || lm_span_is(key, "dropped events"))
			found.dropped += count;
		else if (lm_span_is(key, "oldest event ts"))
			found.oldest = nanoseconds(value);
		else if (lm_span_is(key, "now ts"))
			found.now = nanoseconds(value);
	}
	return found;
}

static struct statistics read_statistics_from(int fd)
{
	char text[1024];
	ssize_t size = fd < 0 ? 0 : pread(fd, text, sizeof(text), 0);
	return parse_statistics((struct lm_span){ text, (size_t)LM_MAX(size, 0) });
}

static struct statistics read_statistics(const struct lm_spool *spool,
					 const struct lm_spooled_cpu *cpu)
{
	int fd = open_cpu_file(spool, cpu, "stats");
	struct statistics found = read_statistics_from(fd);
	if (fd >= 0)
		close(fd);
	return found;
}

struct lm_clock_pair lm_spool_read_clocks(const struct lm_spool *spool)
{
	struct lm_clock_pair best = { 0 };
	int fd = spool->cpus.count ? open_cpu_file(spool, spool->cpus.items, "stats") : -1;
	if (fd < 0)
		return best;
	int64_t shortest = INT64_MAX;
	for (int i = 0; i < CLOCK_READINGS; i++) {
		int64_t before = lm_now(), kernel = read_statistics_from(fd).now;
		int64_t took = lm_now() - before;
		if (kernel && took < shortest) {
			shortest = took;
			best = (struct lm_clock_pair){ kernel, before + took / 2 };
		}
	}
	close(fd);
	return best;
}

static int by_number(const void *a, const void *b)
{
	return (int)((const struct lm_spooled_cpu *)a)->number -
	       (int)((const struct lm_spooled_cpu *)b)->number;
}

int lm_spool_init(struct lm_spool *spool, const char *folder, FILE *file, size_t buffer_size,
		  struct lm_error *err)
{
	*spool = (struct lm_spool){ folder, true, .buffer_size = buffer_size, .file = file };
	char path[PATH_MAX];
	DIR *directory = opendir(lm_tracefs_path(folder, "per_cpu", path));
	if (!directory)
		return 0;
	bool ok = true;
	for (const struct dirent *entry; ok && (entry = readdir(directory));) {
		struct lm_span name = lm_span_of(entry->d_name);
		uint64_t number;
		if (lm_span_skip(&name, "cpu") && lm_span_to_uint(name, &number) &&
		    number < LM_MOST_CPUS)
			ok = lm_vec_append(&spool->cpus,
					   (struct lm_spooled_cpu){ (unsigned)number, .pipe = -1 });
	}
	closedir(directory);
	if (spool->cpus.count)
		qsort(spool->cpus.items, spool->cpus.count, sizeof(*spool->cpus.items), by_number);
	return ok ? 0 : lm_fail_memory(err);
}

void lm_spool_close_pipes(struct lm_spool *spool)
{
	lm_vec_for_each(struct lm_spooled_cpu, cpu, &spool->cpus) {
		if (cpu->pipe >= 0)
			close(cpu->pipe);
		cpu->pipe = -1;
	}
}

void lm_spool_deinit(struct lm_spool *spool)
{
	lm_spool_close_pipes(spool);
	lm_vec_for_each(struct lm_spooled_cpu, cpu, &spool->cpus)
		lm_vec_deinit(&cpu->pages);
	lm_vec_deinit(&spool->cpus);
	lm_vec_deinit(&spool->gaps);
	free(spool->page);
	if (spool->file)
		fclose(spool->file);
}

static int read_layout(struct lm_spool *spool, struct lm_error *err)
{
	struct lm_buf text = { 0 };
	int rc = lm_tracefs_read(spool->folder, "events/header_page", err, &text);
	if (!rc && !lm_format_parse_page(lm_buf_span(&text), &spool->layout))
		rc = lm_fail(err, LM_EUSAGE, "%s/events/header_page: an unknown kind of page",
			     spool->folder);
	lm_buf_deinit(&text);
	return rc;
}

int lm_spool_open_pipes(struct lm_spool *spool, struct lm_error *err)
{
	int rc = read_layout(spool, err);
	if (rc)
		return rc;
	if (!(spool->page = malloc(spool->layout.size)))
		return lm_fail_memory(err);
	int cause = ENOENT;
	bool any = false, all = true;
	lm_vec_for_each(struct lm_spooled_cpu, cpu, &spool->cpus) {
		cpu->pipe = open_cpu_file(spool, cpu, "trace_pipe_raw");
		any |= cpu->pipe >= 0;
		if (cpu->pipe < 0 && errno != ENODEV && errno != ENOENT) {
			all = false;
			cause = errno;
		}
	}
	spool->is_text = !any || !all;
	if (!spool->is_text)
		return 0;
	lm_spool_close_pipes(spool);
	return lm_fail(err, LM_EUSAGE, "%s/per_cpu/cpuN/trace_pipe_raw: cannot open: %s",
		       spool->folder, strerror(cause));
}

static int add_gap(struct lm_spool *spool, struct lm_spooled_cpu *cpu, int64_t after,
		   uint64_t count, struct lm_error *err)
{
	cpu->accounted += count;
	cpu->lost += count;
	return lm_vec_append(&spool->gaps, (struct lm_gap){ after, cpu->number, count })
		       ? 0
		       : lm_fail_memory(err);
}

/* The kernel counts more than its pages tell of. The rest belongs to a page that could not say how
 * many it had missed, if gaps from `first_gap` on have one, and else to the time `after`. */
static int account(struct lm_spool *spool, struct lm_spooled_cpu *cpu, uint64_t total,
		   size_t first_gap, int64_t after, struct lm_error *err)
{
	if (total <= cpu->accounted)
		return 0;
	for (size_t i = first_gap; i < spool->gaps.count; i++) {
		if (!spool->gaps.items[i].count) {
			spool->gaps.items[i].count = total - cpu->accounted;
			cpu->lost += total - cpu->accounted;
			cpu->accounted = total;
			return 0;
		}
	}
	return add_gap(spool, cpu, after, total - cpu->accounted, err);
}

static int keep(struct lm_spool *spool, const char *bytes, size_t size, struct lm_error *err)
{
	spool->size += size;
	return fwrite(bytes, 1, size, spool->file) == size ? 0 : lm_scratch_flush(spool->file, err);
}

/* Each CPU has a ring of slots in the file. The oldest pages go some at a time, and one gap stands
 * for all before. */
static int roll(struct lm_spool *spool, struct lm_spooled_cpu *cpu, struct lm_error *err,
		uint64_t *offset)
{
	size_t slots = LM_MAX(spool->buffer_size / spool->layout.size, 2), kept = 0;
	*offset = ((uint64_t)(cpu - spool->cpus.items) * slots + cpu->taken++ % slots) *
		  spool->layout.size;
	if (fseeko(spool->file, (off_t)*offset, SEEK_SET) != 0)
		return lm_scratch_flush(spool->file, err);
	if (cpu->pages.count < slots)
		return 0;
	struct lm_spooled_page *pages = cpu->pages.items;
	cpu->pages.count -= slots / 8 + 1;
	int64_t after = pages[LM_MIN(slots / 8 + 1, slots - 1)].ts - 1;
	memmove(pages, pages + slots / 8 + 1, cpu->pages.count * sizeof(*pages));
	lm_vec_for_each(const struct lm_gap, gap, &spool->gaps)
		if (gap->cpu != cpu->number || gap->after > after)
			spool->gaps.items[kept++] = *gap;
	spool->gaps.count = kept;
	return add_gap(spool, cpu, after, 0, err);
}

/* Returns 1 if there was a page, 0 if not, or a negative code. */
static int take_page(struct lm_spool *spool, struct lm_spooled_cpu *cpu, struct lm_error *err,
		     struct lm_ring_page *ret)
{
	const struct lm_ring_layout *layout = &spool->layout;
	ssize_t size = read(cpu->pipe, spool->page, layout->size);
	if (size < 0 && errno != EAGAIN && errno != ENODEV)
		return lm_fail(err, LM_EINPUT, "%s/per_cpu/cpu%u/trace_pipe_raw: cannot read: %s",
			       spool->folder, cpu->number, strerror(errno));
	if (size <= 0)
		return 0;
	memset(spool->page + size, 0, layout->size - (size_t)size);
	*ret = lm_ring_page_open(layout, (struct lm_span){ spool->page, layout->size });
	struct lm_spooled_page kept = { spool->size, layout->data_offset + ret->rest.size,
					(int64_t)LM_MIN(ret->ts, LM_LATEST_TIME) };
	int rc = spool->watch ? roll(spool, cpu, err, &kept.offset) : 0;
	if (spool->watch)
		spool->watch(spool->watcher, *ret);
	if (!rc)
		rc = lm_vec_append(&cpu->pages, kept) ? keep(spool, spool->page, kept.size, err)
						      : lm_fail_memory(err);
	if (!rc && ret->follows_gap)
		rc = add_gap(spool, cpu, kept.ts - 1, ret->missed, err);
	return rc ? rc : 1;
}

/* While tracing is on there may be no last page, if only because reading makes events. So the
 * first that was begun after `until` is taken as the last. */
static int take_pages(struct lm_spool *spool, struct lm_spooled_cpu *cpu, int64_t until,
		      struct lm_error *err)
{
	uint64_t start = spool->size;
	struct lm_ring_page page = { 0 };
	int rc;
	while ((rc = take_page(spool, cpu, err, &page)) > 0 && page.ts <= (uint64_t)until)
		;
	spool->fullness =
		LM_MAX(spool->fullness, (double)(spool->size - start) / (double)spool->buffer_size);
	return LM_MIN(rc, 0);
}

/* With overwrite off, a full buffer drops the newest events: they come after all that it holds.
 * Those that are overwritten during the drain are left for the next page to tell of. */
static int drain_cpu(struct lm_spool *spool, struct lm_spooled_cpu *cpu, bool is_tracing,
		     struct lm_error *err)
{
	struct statistics before = read_statistics(spool, cpu);
	int64_t now = before.now ? before.now : LM_LATEST_TIME;
	size_t first_gap = spool->gaps.count;
	if (!spool->is_text && cpu->pipe < 0)
		cpu->pipe = open_cpu_file(spool, cpu, "trace_pipe_raw");
	int rc = cpu->pipe >= 0 ? take_pages(spool, cpu, is_tracing ? now : INT64_MAX, err) : 0;
	if (!rc)
		rc = account(spool, cpu, before.overwritten, first_gap, before.oldest - 1000, err);
	if (before.overwritten && spool->gaps.count > first_gap) {
		spool->covered_from = LM_MAX(spool->covered_from, before.oldest);
		spool->covered_to = before.now;
	}
	struct statistics after = is_tracing ? read_statistics(spool, cpu) : before;
	return rc ? rc
		  : account(spool, cpu, before.overwritten + after.dropped, first_gap, now, err);
}

static int copy_text(struct lm_spool *spool, struct lm_error *err)
{
	char path[PATH_MAX], bytes[1 << 16];
	FILE *trace = fopen(lm_tracefs_path(spool->folder, "trace", path), "rbe");
	if (!trace)
		return lm_tracefs_fail(path, "read", err);
	int rc = 0;
	for (size_t size; !rc && (size = fread(bytes, 1, sizeof(bytes), trace));)
		rc = keep(spool, bytes, size, err);
	if (!rc && ferror(trace))
		rc = lm_tracefs_fail(path, "read", err);
	fclose(trace);
	return rc;
}

int lm_spool_drain(struct lm_spool *spool, bool is_tracing, struct lm_error *err)
{
	int rc = 0;
	spool->fullness = 0;
	for (size_t i = 0; !rc && i < spool->cpus.count; i++)
		rc = drain_cpu(spool, &spool->cpus.items[i], is_tracing, err);
	if (!rc && spool->is_text)
		rc = copy_text(spool, err);
	return rc ? rc : lm_scratch_flush(spool->file, err);
}

void lm_spool_look_back(struct lm_spool *spool, int64_t since, int64_t now)
{
	spool->since = since;
	spool->covered_from = 0;
	spool->covered_to = now;
	lm_vec_for_each(struct lm_spooled_cpu, cpu, &spool->cpus) {
		cpu->lost = 0;
		lm_vec_for_each(const struct lm_gap, gap, &spool->gaps) {
			if (gap->cpu != cpu->number || gap->after < since)
				continue;
			cpu->lost += gap->count;
			spool->covered_from = LM_MAX(spool->covered_from, gap->after);
		}
	}
}

int lm_spool_empty(struct lm_spool *spool, struct lm_error *err)
{
	lm_vec_for_each(struct lm_spooled_cpu, cpu, &spool->cpus) {
		cpu->pages.count = 0;
		cpu->lost = 0;
		if (spool->is_text)
			cpu->accounted = 0;
	}
	spool->gaps.count = 0;
	spool->size = 0;
	spool->covered_from = spool->covered_to = 0;
	rewind(spool->file);
	if (ftruncate(fileno(spool->file), 0) != 0)
		return lm_fail(err, LM_EOUTPUT, "cannot empty a temporary file: %s",
			       strerror(errno));
	return 0;
}
