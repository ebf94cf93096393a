#include "page_trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "analysis/recorded.h"

/* Each returns a length, or -1 if the page has no such column, and copies only if that fits. */
LM_FROM_PAGE(column) int32_t page_column(const char *name, double *values, size_t room);
LM_FROM_PAGE(text) int32_t page_text(int32_t number, char *text, size_t room);

#define SITE_FIELDS 10

enum place_field {
	PLACE_NAME,
	PLACE_ROLE,
	PLACE_SYMBOL,
	PLACE_FILE,
	PLACE_LINE,
	PLACE_EXACT,
	PLACE_FIELDS,
};

struct lm_page_trace lm_page_trace;
static struct lm_source page_source;
static LM_VEC(lm_str) texts; /* by the page's number; LM_STR_NULL until one is met */
static LM_VEC(double) column;
static uint32_t *origins; /* by slice: the number of a text, or LM_NONE */
static size_t origin_count;

/* These stand in for what needs the system, or parts of the trace that a page lacks. */

void *lm_block_grow(void *block, size_t old_size, size_t new_size)
{
	(void)old_size;
	return lm_needed(realloc(block, new_size + 1));
}

void *lm_block_grow_ahead(void *block, size_t old_size, size_t new_size)
{
	return lm_block_grow(block, old_size, new_size);
}

void lm_block_free(void *block, size_t size)
{
	(void)size;
	free(block);
}

bool lm_is_android(const struct lm_subject *subject)
{
	(void)subject;
	return lm_page_trace.is_android;
}

void lm_arg_sets_destroy(struct lm_arg_sets *sets)
{
	(void)sets;
}

void lm_source_destroy(struct lm_source *source)
{
	(void)source;
}

static lm_str intern(double number)
{
	static LM_VEC(char) text;
	if (number < 0)
		return LM_STR_NULL;
	while (texts.count <= (size_t)number)
		lm_need(lm_vec_append(&texts, LM_STR_NULL));
	lm_str *known = &texts.items[(size_t)number];
	while (!*known) {
		size_t size = (size_t)page_text((int32_t)number, text.items, text.capacity);
		if (size < text.capacity)
			lm_need(*known = lm_intern(page_source.strings,
						   (struct lm_span){ text.items, size }));
		lm_need(lm_vec_reserve(&text, size + 1));
	}
	return *known;
}

/* Leaves it in `column`. False if the page has none. */
static bool pull(const char *table, const char *name)
{
	char whole[64];
	snprintf(whole, sizeof(whole), "%s%s%s", table, name ? "." : "", name ? name : "");
	for (;;) {
		int32_t count = page_column(whole, column.items, column.capacity);
		column.count = (size_t)LM_MAX(count, 0);
		if (column.count <= column.capacity)
			return count >= 0;
		lm_need(lm_vec_reserve(&column, column.count));
	}
}

/* The same, for the caller to free. */
static double *take(const char *table, const char *name)
{
	pull(table, name);
	double *copy = lm_needed(calloc(column.count + 1, sizeof(*copy)));
	return column.count ? memcpy(copy, column.items, column.count * sizeof(*copy)) : copy;
}

static uint32_t id_of(double value)
{
	return value < 0 ? LM_NONE : (uint32_t)value;
}

static int64_t time_of(double value)
{
	return value < 0 ? LM_NULL_I64 : (int64_t)value;
}

static void fill_column(const struct lm_column *spec, void *data)
{
	bool is_signed = !strcmp(spec->name, "dur") || !strcmp(spec->name, "priority");
	for (size_t row = 0; row < column.count; row++) {
		double value = column.items[row];
		bool is_null = value < 0 && !is_signed;
		switch (spec->type) {
		case LM_COLUMN_I64:
			((int64_t *)data)[row] = is_null ? LM_NULL_I64 : (int64_t)value;
			break;
		case LM_COLUMN_I32:
			((int32_t *)data)[row] = is_null ? LM_NULL_I32 : (int32_t)value;
			break;
		case LM_COLUMN_I16:
			((int16_t *)data)[row] = (int16_t)(is_null ? LM_NULL_I16 : value);
			break;
		case LM_COLUMN_I8:
			((int8_t *)data)[row] = (int8_t)(is_null ? LM_NULL_I8 : value);
			break;
		case LM_COLUMN_ID:
			((uint32_t *)data)[row] = id_of(value);
			break;
		case LM_COLUMN_STR:
			((lm_str *)data)[row] = intern(value);
			break;
		case LM_COLUMN_F64:
			((double *)data)[row] = value;
			break;
		}
	}
}

/* The walk reads none of the columns that the page lacks. */
static void fill_table(const char *name, struct lm_table *table)
{
	for (const struct lm_column *spec = table->columns;
	     spec < table->columns + table->column_count; spec++) {
		if (!pull(name, spec->name))
			continue;
		if (column.count > table->capacity)
			lm_need(lm_table_reserve(table, column.count));
		lm_need(lm_table_enable(table, (char *)table + spec->offset));
		table->count = (uint32_t)column.count;
		fill_column(spec, lm_column_data(table, spec));
	}
}

/* Makes the list as long as the column, and sets a member of each item from its `value`. */
#define FILL(table, name, list, member, expression) \
	do { \
		pull(table, name); \
		while ((list)->count < column.count) \
			lm_needed(lm_vec_push(list)); \
		for (size_t row = 0; row < column.count; row++) { \
			double value = column.items[row]; \
			(list)->items[row].member = expression; \
		} \
	} while (0)

static void fill_facts(struct lm_trace *trace)
{
	pull("facts", NULL);
	const double *fact = column.items;
	trace->start_ts = lm_page_trace.subject.start_ts = (int64_t)*fact++;
	trace->end_ts = (int64_t)*fact++;
	trace->sample_period = (int64_t)*fact++;
	lm_page_trace.is_android = *fact++ > 0;
	const struct lm_stat_count overwritten = { LM_STAT_FTRACE_OVERWRITTEN,
						   .value = (int64_t)*fact++ };
	lm_need(lm_vec_append(&page_source.stats.counts, overwritten));
	lm_page_trace.episodes.has_unplaced_misses = *fact++ > 0;
	for (size_t kind = 0; kind < LM_EVENT_KINDS; kind++)
		trace->event_counts[kind] = (uint64_t)*fact++;
	FILL("gap", "from", &page_source.stats.gaps, from, time_of(value));
	FILL("gap", "to", &page_source.stats.gaps, to, time_of(value));
	FILL("gap", "cpu", &page_source.stats.gaps, index, (int32_t)value);
}

static void fill_subject(struct lm_subject *subject)
{
	FILL("load", "process", &subject->threads, process, id_of(value));
	FILL("load", "name", &subject->processes, name,
	     lm_str_text(page_source.strings, intern(value)));
	FILL("load", "pid", &subject->processes, pid, (int32_t)value);
	FILL("load", "upid", &subject->processes, upid, id_of(value));
	FILL("load", "main_utid", &subject->processes, main_utid, id_of(value));
	FILL("launch", "ts", &subject->launches, ts, (int64_t)value);
	FILL("launch", "dur", &subject->launches, dur, (int64_t)value);
	FILL("launch", "process", &subject->launches, process,
	     value < 0 ? NULL : &subject->processes.items[(size_t)value]);
}

static void read_legs(const double **legs, const double **times, struct lm_occurrence *ret)
{
	ret->count = (size_t) * (*legs)++;
	for (size_t i = 0; i < ret->count; i++, *legs += 6, *times += 2) {
		const double *leg = *legs;
		ret->legs[i] = (struct lm_leg){
			.utid = id_of(leg[0]),
			.ts = (int64_t)(*times)[0],
			.end = (int64_t)(*times)[1],
			.awaits_work = leg[1] > 0,
			.is_handed_over = leg[2] > 0,
			.is_settled = leg[3] > 0,
			.verdict = { (uint8_t)leg[4], (uint8_t)leg[5], LM_NULL_I16 },
		};
	}
}

static void fill_episodes(const struct lm_subject *subject, struct lm_episodes *episodes)
{
	FILL("episode", "kind", &episodes->list, kind, (enum lm_episode_kind)value);
	FILL("episode", "name", &episodes->list, name, intern(value));
	FILL("episode", "slice", &episodes->list, slice, id_of(value));
	FILL("episode", "id", &episodes->list, id, time_of(value));
	FILL("episode", "lost", &episodes->list, lost, (int64_t)value);
	FILL("episode", "launch", &episodes->list, launch,
	     value < 0 ? NULL : &subject->launches.items[(size_t)value]);
	FILL("episode", "period", &episodes->list, beat.period, (int64_t)value);
	FILL("episode", "p90", &episodes->list, beat.p90, (int64_t)value);
	FILL("episode", "p99", &episodes->list, beat.p99, (int64_t)value);
	FILL("episode", "max", &episodes->list, beat.max, (int64_t)value);
	FILL("episode", "cycles", &episodes->list, beat.cycles, (uint32_t)value);
	FILL("episode", "late", &episodes->list, beat.late, (uint32_t)value);
	double *all_legs = take("episode", "legs");
	pull("episode", "times");
	const double *legs = all_legs, *times = column.items;
	lm_vec_for_each(struct lm_episode, episode, &episodes->list) {
		read_legs(&legs, &times, &episode->slow);
		read_legs(&legs, &times, &episode->usual);
	}
	free(all_legs);
}

static uint32_t *take_ids(const char *table, const char *name)
{
	pull(table, name);
	uint32_t *ids = lm_needed(calloc(column.count + 1, sizeof(*ids)));
	fill_column(&(struct lm_column){ name, .type = LM_COLUMN_ID }, ids);
	return ids;
}

/* The page has them ready, with their real names and their places in the checkout. */
struct lm_frame_site *lm_sites_create(const struct lm_trace *trace, const char *app)
{
	(void)trace, (void)app;
	page_source.stacks.callsites.parent_id = take_ids("callsites", "parent_id");
	page_source.stacks.callsites.frame_id = take_ids("callsites", "frame_id");
	page_source.stacks.callsites.table.count = (uint32_t)column.count;
	pull("sites", NULL);
	size_t count = column.count / SITE_FIELDS;
	struct lm_frame_site *sites = lm_needed(calloc(count + 1, sizeof(*sites)));
	for (size_t frame = 0; frame < count; frame++) {
		const double *site = &column.items[frame * SITE_FIELDS];
		sites[frame] = (struct lm_frame_site){ .outermost = { intern(site[0]) },
						       .caller = { intern(site[1]) },
						       .name = { intern(site[2]) },
						       .callee = { intern(site[3]) },
						       .library = intern(site[4]),
						       .file = intern(site[5]),
						       .line = (int32_t)site[6],
						       .claim = (uint8_t)site[7],
						       .is_named = site[8] > 0,
						       .is_java = site[9] > 0 };
	}
	return sites;
}

static void fill_places(struct lm_page_trace *page)
{
	origins = take_ids("slice", "origin");
	origin_count = column.count;
	page->places = take("places", NULL);
	page->place_count = column.count / PLACE_FIELDS;
	for (size_t row = page->place_count; row--;)
		lm_need(lm_map_put(&page->first_places, intern(page->places[row * PLACE_FIELDS]), 0,
				   (uint32_t)row));
}

/* The path is the key of its places. */
int lm_origin_read(struct lm_trace *trace, uint32_t slice, struct lm_arg_list *args,
		   struct lm_arena *arena, struct lm_error *err, struct lm_origin *ret)
{
	(void)args, (void)arena, (void)err;
	if (slice < origin_count && origins[slice] != LM_NONE)
		*ret = (struct lm_origin){ lm_str_text(trace->strings, trace->slices.name[slice]),
					   lm_str_text(trace->strings, intern(origins[slice])) };
	return 0;
}

static json_t *text_of(double number)
{
	return lm_json_text(lm_str_text(page_source.strings, intern(number)));
}

void lm_page_places(const char *name, const char *role, json_t *places)
{
	const struct lm_page_trace *page = &lm_page_trace;
	lm_str id = lm_strings_find(page_source.strings, lm_span_of(name));
	for (size_t row = lm_map_get(&page->first_places, id, 0); row < page->place_count; row++) {
		const double *place = &page->places[row * PLACE_FIELDS];
		if (intern(place[PLACE_NAME]) != id)
			break;
		if (strcmp(lm_str_text(page_source.strings, intern(place[PLACE_ROLE])), role) == 0)
			lm_json_push(&places, json_pack("{ss so so sI sb}", "role", role, "symbol",
							text_of(place[PLACE_SYMBOL]), "file",
							text_of(place[PLACE_FILE]), "line",
							(json_int_t)place[PLACE_LINE], "exact",
							place[PLACE_EXACT] > 0));
	}
}

LM_TO_PAGE(load) void lm_page_load(void);
void lm_page_load(void)
{
	struct lm_page_trace *page = &lm_page_trace;
	page_source.strings = lm_needed(lm_strings_create());
	struct lm_trace *trace = page->subject.trace =
		lm_needed(lm_trace_create_empty(&page_source));
#define LM_TABLE(tag, member, ...) fill_table(#member, &trace->member.table);
#include "model/tables.def"
	fill_facts(trace);
	fill_subject(&page->subject);
	fill_episodes(&page->subject, &page->episodes);
	fill_places(page);
	pull("temp_prefix", NULL);
	const struct lm_settings settings = { .temp_prefix = lm_str_text(page_source.strings,
									 intern(*column.items)) };
	struct lm_error err;
	lm_need(!lm_why_init(&page->why, &page->subject, &settings, &err));
	lm_vec_deinit(&column);
}
