/* art.c - method traces of Android's runtime, as Debug.startMethodTracing() writes them.
 *
 * A plain one is a text of options, threads and methods, and then a header and records. A streamed
 * one begins with the header, has the methods and threads among its records, and the text last.
 * From version 4 on all are like that, and their records come in blocks of one thread.
 */
#include "base/sort.h"
#include "read/formats.h"
#include "read/profile/cursor.h"
#include "read/profile/profile.h"

#define MAGIC "SLOW"
#define STREAMING 0xf0
#define ACTION_BITS 3u
#define ENTER 0
#define FIRST_BLOCK_VERSION 4
#define BLOCK_HEADER_SIZE 32

enum streamed_item {
	NEW_METHOD = 1,
	NEW_THREAD,
	SUMMARY,
};

enum block_kind {
	BLOCK_THREAD,
	BLOCK_METHOD,
	BLOCK_CALLS,
	BLOCK_SUMMARY,
};

struct method {
	lm_str name;
	lm_args_ref args;
};

struct art_pass {
	struct lm_profile *profile;
	LM_VEC(struct method) methods;
	struct lm_map method_ids;
	LM_VEC(struct lm_keyed) threads; /* ids and names */
	struct lm_buf text;
	int64_t pid, main_id;
	uint64_t version, start, record_size;
	uint64_t tick_rate; /* of blocks, each second; 0 if they count nanoseconds */
	bool is_streamed, has_only_thread_clock, has_end;
};

bool lm_art_detect(struct lm_span bytes)
{
	return lm_span_starts(bytes, "*version\n") ||
	       (lm_span_starts(bytes, MAGIC) && bytes.size > 5 && !bytes.at[5]);
}

/* "class method signature file", with tabs between. */
static void add_method(struct art_pass *pass, uint64_t id, struct lm_span line)
{
	struct lm_profile *profile = pass->profile;
	lm_args_ref args = profile->reader->first_ref + (size_t)(line.at - profile->bytes.at);
	pass->text.size = 0;
	lm_buf_append(&pass->text, lm_span_split(&line, '\t'));
	for (size_t i = 0; i < pass->text.size; i++) /* Dalvik's way of writing a class */
		if (pass->text.data[i] == '/')
			pass->text.data[i] = '.';
	lm_buf_putc(&pass->text, '.');
	lm_buf_append(&pass->text, lm_span_trim(lm_span_split(&line, '\t')));
	struct method method = { lm_profile_intern(profile, lm_buf_span(&pass->text)), args };
	profile->failed |= !lm_vec_append(&pass->methods, method) ||
			   !lm_map_put(&pass->method_ids, id, 0, (uint32_t)pass->methods.count - 1);
}

static void read_method(struct art_pass *pass, struct lm_span line)
{
	uint64_t id;
	if (lm_span_to_hex(lm_span_split(&line, '\t'), &id) && line.at)
		add_method(pass, id, line);
}

static void put_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	struct lm_span rest = lm_span_after(((struct lm_profile_reader *)base)->bytes, place);
	struct lm_span line = lm_span_split(&rest, '\n');
	static const char *const keys[] = { NULL, NULL, "signature", "pathname" };
	for (size_t i = 0; i < LM_COUNT(keys); i++) {
		struct lm_span value = lm_span_split(&line, '\t');
		if (keys[i] && value.size)
			lm_arg_put_text(out, lm_span_of(keys[i]), LM_ARG_STRING, value);
	}
}

static void add_thread(struct art_pass *pass, int64_t id, struct lm_span name)
{
	if (lm_span_is(name, "main") && !pass->main_id)
		pass->main_id = id;
	pass->profile->failed |= !lm_vec_append(
		&pass->threads, (struct lm_keyed){ id, lm_profile_intern(pass->profile, name) });
}

static void read_option(struct art_pass *pass, struct lm_span line)
{
	pass->has_only_thread_clock |= lm_span_is(line, "clock=thread-cpu");
	if (lm_span_is(line, "data-file-overflow=true"))
		lm_profile_count(pass->profile, LM_STAT_METHOD_TRACE_FULL);
	int64_t pid;
	if (lm_span_skip(&line, "pid=") && lm_span_to_int(line, &pid) && pid > 0 && pid < INT32_MAX)
		pass->pid = pid;
}

/* Leaves *rest after the text. */
static void read_text(struct art_pass *pass, struct lm_span *rest)
{
	struct lm_span section = { 0 };
	while (rest->at && !lm_span_is(section, "*end")) {
		struct lm_span line = lm_span_split(rest, '\n');
		int64_t id;
		if (!rest->at)
			return;
		if (lm_span_starts(line, "*"))
			section = line;
		else if (lm_span_is(section, "*methods"))
			read_method(pass, line);
		else if (!lm_span_is(section, "*threads"))
			read_option(pass, line);
		else if (lm_span_to_int(lm_span_split(&line, '\t'), &id) && id > 0 &&
			 id < INT32_MAX)
			add_thread(pass, id, line);
	}
	pass->has_end = rest->at;
}

/* Records have 16 bits for a thread, and some runtimes number the threads themselves. */
static int32_t tid_of(const struct art_pass *pass, int64_t id)
{
	if (pass->version >= FIRST_BLOCK_VERSION)
		return (int32_t)(id & INT32_MAX);
	bool is_main = pass->main_id && (uint16_t)id == (uint16_t)pass->main_id;
	return (int32_t)(is_main ? pass->pid : (uint16_t)id);
}

static void read_item(struct art_pass *pass, struct lm_span *rest, bool is_learning)
{
	uint64_t kind = lm_take_number(rest, 1);
	uint64_t id = kind == NEW_THREAD ? lm_take_number(rest, 2) : 0;
	struct lm_span text = lm_take_bytes(rest, lm_take_number(rest, kind == SUMMARY ? 4 : 2));
	if (!is_learning || !text.at)
		return;
	if (kind == NEW_METHOD)
		read_method(pass, text);
	else if (kind == NEW_THREAD)
		add_thread(pass, (int64_t)id, text);
	else if (kind == SUMMARY)
		read_text(pass, &text);
	else
		lm_profile_count(pass->profile, LM_STAT_BAD_PACKETS);
}

/* The action is in the low bits of `word`. */
static void emit_call(struct art_pass *pass, int32_t tid, uint64_t word, uint64_t ts,
		      int64_t thread_ts)
{
	struct lm_profile *profile = pass->profile;
	bool is_entry = (word & ACTION_BITS) == ENTER;
	struct lm_event *event = lm_profile_emit(profile, is_entry ? LM_EVENT_BEGIN : LM_EVENT_END,
						 ts, tid, (int32_t)pass->pid);
	event->slice.thread_ts = thread_ts;
	event->slice.thread_dur = LM_NO_THREAD_TIME;
	uint64_t id = word & ~(uint64_t)ACTION_BITS;
	uint32_t at = lm_map_get(&pass->method_ids, id, 0);
	if (at != LM_NONE) {
		event->name = pass->methods.items[at].name;
		event->args = is_entry ? pass->methods.items[at].args : 0;
	} else if (id || pass->version < FIRST_BLOCK_VERSION) {
		event->name =
			lm_intern_printf(profile->source->strings, "method 0x%jx", (uintmax_t)id);
	}
}

/* With two clocks, the thread's own comes first. */
static void read_call(struct art_pass *pass, int32_t tid, struct lm_span record)
{
	uint64_t word = lm_take_number(&record, 4), first = lm_take_number(&record, 4);
	bool is_dual = record.size >= 4;
	uint64_t time = is_dual ? lm_take_number(&record, 4) : first;
	emit_call(pass, tid, word, (pass->start + time) * 1000,
		  is_dual || pass->has_only_thread_clock ? (int64_t)first * 1000
							 : LM_NO_THREAD_TIME);
}

static uint64_t take_leb128(struct lm_span *rest, bool is_signed)
{
	uint64_t value = 0, byte = 0x80;
	unsigned shift = 0;
	for (; byte & 0x80 && shift < 64; shift += 7)
		value |= ((byte = lm_take_number(rest, 1)) & 0x7f) << shift;
	return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

/* Each number is the change from the record before. Android 15 and 16 write the method with the
 * action, and then the clocks. Later runtimes write the time with the action, the thread's clock,
 * and for an entry the method, under the same version: only the first number tells them apart. */
static void read_calls(struct art_pass *pass, int32_t tid, struct lm_span rest)
{
	struct lm_span first = rest;
	uint64_t word = 0, time = 0, thread_time = 0;
	bool is_dual = pass->version > FIRST_BLOCK_VERSION;
	bool has_method_first =
		!pass->tick_rate &&
		(!pass->methods.count ||
		 lm_map_get(&pass->method_ids, take_leb128(&first, true) & ~(uint64_t)ACTION_BITS,
			    0) != LM_NONE);
	while (rest.size && has_method_first) {
		word += take_leb128(&rest, true);
		time += take_leb128(&rest, false);
		thread_time += is_dual ? take_leb128(&rest, false) : 0;
		if (rest.at)
			emit_call(pass, tid, word, pass->start + time,
				  is_dual ? (int64_t)(thread_time % LM_LATEST_TIME)
					  : LM_NO_THREAD_TIME);
	}
	while (rest.size) {
		time += take_leb128(&rest, true);
		if (is_dual)
			take_leb128(&rest, true);
		uint64_t action = time & ACTION_BITS, ticks = time >> 2, rate = pass->tick_rate;
		word += action == ENTER ? take_leb128(&rest, true) : 0;
		uint64_t ns =
			rate ? ticks / rate * 1000000000 + ticks % rate * 1000000000 / rate : ticks;
		if (rest.at)
			emit_call(pass, tid,
				  action == ENTER ? word & ~(uint64_t)ACTION_BITS : action,
				  pass->start + ns, LM_NO_THREAD_TIME);
	}
}

/* False if they end within one. */
static bool read_blocks(struct art_pass *pass, struct lm_span rest, bool is_learning)
{
	while (rest.size) {
		uint64_t kind = lm_take_number(&rest, 1);
		if (kind >= BLOCK_SUMMARY) {
			const char *text =
				kind == BLOCK_SUMMARY ? lm_span_find(rest, "*version") : NULL;
			rest = text ? lm_span_between(text, lm_span_end(rest))
				    : (struct lm_span){ 0 };
			if (is_learning)
				read_text(pass, &rest);
			return true;
		}
		uint64_t id = lm_take_number(&rest, kind == BLOCK_METHOD ? 8 : 4);
		lm_take_bytes(&rest, kind == BLOCK_CALLS ? 3 : 0); /* how many */
		uint64_t size = lm_take_number(&rest, kind == BLOCK_CALLS ? 4 : 2);
		struct lm_span part = { rest.at, LM_MIN(size, rest.size) };
		lm_take_bytes(&rest, size);
		if (kind == BLOCK_CALLS && !is_learning)
			read_calls(pass, tid_of(pass, (int64_t)id), part);
		else if (kind == BLOCK_METHOD && is_learning && rest.at)
			add_method(pass, id, part);
		else if (kind == BLOCK_THREAD && is_learning && rest.at)
			add_thread(pass, tid_of(pass, (int64_t)id), lm_span_trim(part));
	}
	return rest.at;
}

/* False if they end within one. */
static bool read_records(struct art_pass *pass, struct lm_span rest, bool is_learning)
{
	if (pass->version >= FIRST_BLOCK_VERSION)
		return read_blocks(pass, rest, is_learning);
	size_t id_size = pass->version == 1 ? 1 : 2;
	while (rest.size) {
		uint64_t id = lm_take_number(&rest, id_size);
		if (!id && pass->is_streamed) {
			read_item(pass, &rest, is_learning);
			continue;
		}
		struct lm_span record = lm_take_bytes(&rest, pass->record_size - id_size);
		if (record.at && !is_learning)
			read_call(pass, tid_of(pass, (int64_t)id), record);
	}
	return rest.at;
}

/* Leaves *rest at the records, or absent if the header is cut short. */
static int read_header(struct art_pass *pass, struct lm_span *rest, struct lm_error *err)
{
	struct lm_span header = *rest, magic = lm_take_bytes(&header, strlen(MAGIC));
	uint64_t version = lm_take_number(&header, 2);
	pass->is_streamed = (version & STREAMING) == STREAMING;
	pass->version = version & ~(uint64_t)STREAMING;
	bool has_blocks = pass->version >= FIRST_BLOCK_VERSION;
	uint64_t size = has_blocks ? BLOCK_HEADER_SIZE : lm_take_number(&header, 2);
	pass->is_streamed |= has_blocks;
	pass->start = lm_take_number(&header, 8);
	pass->record_size = pass->version == 3 ? lm_take_number(&header, 2) : 8 + pass->version;
	lm_take_bytes(&header, has_blocks ? 8 : 0); /* the first tick */
	pass->tick_rate = has_blocks ? lm_take_number(&header, 8) : 0;
	lm_take_bytes(rest, header.at ? size : UINT64_MAX);
	if (!header.at)
		return 0;
	if (pass->version > 5 && lm_span_is(magic, MAGIC))
		return lm_fail(err, LM_EINPUT,
			       "%s: is an ART method trace of version %u; versions 1 to 5 are read",
			       pass->profile->name, (unsigned)pass->version);
	if (!lm_span_is(magic, MAGIC) || !pass->version ||
	    pass->record_size < (pass->version == 1 ? 9 : 10))
		return lm_fail(err, LM_EINPUT,
			       "%s: byte %zu: the header of the method trace's records is damaged",
			       pass->profile->name, (size_t)(magic.at - pass->profile->bytes.at));
	return 0;
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	struct art_pass pass = { profile };
	struct lm_span rest = profile->bytes;
	if (!lm_span_starts(rest, MAGIC))
		read_text(&pass, &rest);
	int rc = read_header(&pass, &rest, err);
	if (!rc && pass.is_streamed)
		read_records(&pass, rest, true);
	if (!pass.pid)
		pass.pid = pass.main_id ? pass.main_id : 1;
	lm_vec_for_each(const struct lm_keyed, thread, &pass.threads)
		lm_profile_name_thread(profile, 0, tid_of(&pass, thread->key), (int32_t)pass.pid,
				       (lm_str)thread->value);
	if (!rc && (!read_records(&pass, rest, false) || !pass.has_end))
		lm_profile_count(profile, LM_STAT_TRUNCATED);
	profile->failed |= pass.text.failed;
	lm_vec_deinit(&pass.methods);
	lm_vec_deinit(&pass.threads);
	lm_map_deinit(&pass.method_ids);
	lm_buf_deinit(&pass.text);
	return rc;
}

int lm_art_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		struct lm_error *err)
{
	int rc = lm_profile_open("art", parse, source, input, bytes, err);
	if (!rc)
		(*lm_vec_last(&source->readers))->args = put_args;
	return rc;
}
