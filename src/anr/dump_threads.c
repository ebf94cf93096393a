/* dump_threads.c - the threads of one process: their headers, frames and lock notes. */
#include <ctype.h>

#include "anr/dump.h"
#include "base/words.h"
#include "symbols/demangle.h"

enum dump_section {
	SECTION_ASIDE, /* the runtime's statistics, which stand around the threads; a later report
			*/
	SECTION_THREAD,
	SECTION_FOREIGN, /* a thread in another source's words, quoted from elsewhere */
};

struct dump_reader {
	struct lm_dump *dump;
	enum dump_section section;
	size_t main_threads;
};

/* A line of a thread that says nothing about the ANR. */
static bool is_remark(struct lm_span line)
{
	return lm_span_is_any(line, LM_WORDS("Thread", "Triggered ANR", "Root blocking")) ||
	       lm_span_starts_any(line, LM_WORDS("|", "(no managed stack frames)", "native: ",
						 "kernel: ", "NOTE: ", "DumpLatencyMs:"));
}

static bool ends_threads(struct lm_span line)
{
	return lm_span_starts(line, "Zygote loaded classes") ||
	       (lm_span_starts(line, "--") && lm_span_find(line, "- end "));
}

/* "TimedWaiting", "Timed Waiting" and "TIMED_WAITING" are one state. */
static const char *fold_state(struct lm_span state, struct lm_arena *arena)
{
	char *folded = lm_arena_alloc(arena, 2 * state.size + 1), *at = folded;
	for (size_t i = 0; folded && i < state.size; i++) {
		unsigned char c = (unsigned char)state.at[i];
		if (i && isupper(c) && islower((unsigned char)state.at[i - 1]))
			*at++ = ' ';
		*at++ = (char)(c == '_' ? ' ' : tolower(c));
	}
	return folded;
}

static bool add_note(struct lm_dump *dump, struct lm_dump_thread *thread, struct lm_lock_note note)
{
	dump->has_lock_notes |= note.verb == LM_LOCK_HOLDS;
	if (note.verb == LM_LOCK_WAITS_ON)
		thread->waits_on = note.address;
	if (note.verb == LM_LOCK_WANTS) {
		thread->wanted = note;
		thread->wanted.class_name.at = lm_arena_copy(&dump->arena, note.class_name);
		return thread->wanted.class_name.at;
	}
	/* The frame that entered a monitor says "locked" even while its thread waits on it. */
	bool holds = note.verb == LM_LOCK_HOLDS && note.address &&
		     note.address != thread->waits_on && note.address != thread->wanted.address;
	return !holds || lm_vec_append(&thread->held,
				       (struct lm_held_lock){ note.address, thread->frames.count });
}

/* The Play Console once put a header of its own above each of ART's. */
static bool repeats_last_header(const struct lm_dump *dump, const struct lm_thread_line *line)
{
	const struct lm_dump_thread *last =
		dump->threads.count ? lm_vec_last(&dump->threads) : NULL;
	return last && !last->frames.count && line->tid != LM_NO_ID && last->tid == line->tid &&
	       lm_span_is(line->name, last->name);
}

static bool add_thread(struct lm_dump *dump, const struct lm_thread_line *line)
{
	struct lm_dump_thread *thread = repeats_last_header(dump, line)
						? lm_vec_last(&dump->threads)
						: lm_vec_push(&dump->threads);
	if (!thread)
		return false;
	thread->name = lm_arena_copy(&dump->arena, line->name);
	thread->state = line->state.size ? fold_state(line->state, &dump->arena) : NULL;
	thread->tid = line->tid;
	thread->sys_tid = line->sys_tid;
	return thread->name && (thread->state || !line->state.size) &&
	       add_note(dump, thread, line->lock);
}

static bool add_native(struct lm_dump *dump, struct lm_dump_thread *thread, struct lm_span symbol,
		       struct lm_span library)
{
	struct lm_dump_frame frame = { .library = lm_arena_copy(&dump->arena, library) };
	frame.function = symbol.size ? lm_arena_copy(&dump->arena, symbol) : NULL;
	if (frame.function && lm_span_starts(symbol, "_Z"))
		frame.function = lm_demangle(frame.function, false, &dump->arena);
	return frame.library && (frame.function || !symbol.size) &&
	       lm_vec_append(&thread->frames, frame);
}

static bool read_body_line(struct lm_dump *dump, struct lm_span line)
{
	struct lm_dump_thread *thread = lm_vec_last(&dump->threads);
	struct lm_span symbol, place;
	struct lm_lock_note note;
	if (lm_parse_java_line(line, &symbol, &place)) {
		struct lm_dump_frame *frame = lm_vec_push(&thread->frames);
		return frame && lm_java_frame_init(&frame->java, symbol, place, &dump->arena);
	}
	if (lm_parse_native_line(line, &symbol, &place))
		return add_native(dump, thread, symbol, place);
	if (lm_parse_lock_note(line, &note))
		return add_note(dump, thread, note);
	if (lm_span_starts(line, "| sysTid="))
		thread->sys_tid = lm_number_after(line, "sysTid=");
	dump->unread_lines += !is_remark(line);
	return true;
}

/* Where the runtime did not answer, Java methods stand among the native frames. Where it did,
 * those only repeat the first of its own. */
static bool find_unwound_methods(struct lm_dump *dump, struct lm_dump_thread *thread)
{
	lm_vec_for_each(const struct lm_dump_frame, frame, &thread->frames)
		if (frame->java.symbol)
			return true;
	lm_vec_for_each(struct lm_dump_frame, frame, &thread->frames) {
		struct lm_span symbol =
			lm_java_symbol_in(lm_span_of(frame->function), lm_span_of(frame->library));
		if (!symbol.at)
			continue;
		*frame = (struct lm_dump_frame){ 0 };
		if (!lm_java_frame_init(&frame->java, symbol, lm_span_of(""), &dump->arena))
			return false;
	}
	return true;
}

/* Dalvik said "MONITOR". Android 7 calls its heap daemon blocked, on an unknown object, while that
 * only waits for a task. */
static void judge_blocking(struct lm_dump *dump, struct lm_dump_thread *thread)
{
	const char *top = NULL;
	lm_vec_for_each(const struct lm_dump_frame, frame, &thread->frames)
		top = top ? top : frame->java.symbol;
	struct lm_lock_note *note = &thread->wanted;
	if (lm_span_ends(lm_span_of(top), "VMRuntime.runHeapTasks") &&
	    !(note->verb && (note->address || note->holder != LM_NO_ID))) {
		*note = (struct lm_lock_note){ 0 };
		return;
	}
	struct lm_span state = lm_span_of(thread->state);
	thread->is_blocked =
		note->verb || lm_span_is(state, "blocked") || lm_span_is(state, "monitor");
	dump->has_lock_notes |= note->verb != LM_LOCK_NO_NOTE;
}

static bool take_header(struct dump_reader *reader, const struct lm_thread_line *header)
{
	struct lm_dump *dump = reader->dump;
	if ((header->format == LM_DUMP_CRASHLYTICS) != (dump->format == LM_DUMP_CRASHLYTICS)) {
		reader->section = SECTION_FOREIGN;
		return true;
	}
	/* Reports that were pasted one after the other each begin with a main thread. */
	reader->main_threads += header->tid == 1 && !repeats_last_header(dump, header);
	reader->section = reader->main_threads > 1 ? SECTION_ASIDE : SECTION_THREAD;
	if (reader->section == SECTION_ASIDE)
		return true;
	return add_thread(dump, header) &&
	       (!header->wait_channel.size ||
		add_native(dump, lm_vec_last(&dump->threads), header->wait_channel,
			   lm_span_of(LM_KERNEL_LIBRARY)));
}

static bool take_line(struct dump_reader *reader, struct lm_span line)
{
	struct lm_thread_line header;
	if (lm_parse_thread_line(line, &header))
		return take_header(reader, &header);
	if (ends_threads(line))
		reader->section = SECTION_ASIDE;
	if (!reader->dump->threads.count && lm_span_starts(line, "DALVIK THREADS ("))
		reader->dump->announced_threads = lm_number_after(line, "(");
	return reader->section != SECTION_THREAD || read_body_line(reader->dump, line);
}

bool lm_dump_read_threads(struct lm_dump *dump, struct lm_dump_lines lines)
{
	struct dump_reader reader = { dump, SECTION_ASIDE };
	bool has_room =
		dump->format != LM_DUMP_STACK ||
		take_header(&reader,
			    &(struct lm_thread_line){ LM_DUMP_STACK, lm_span_of("main"),
						      .tid = LM_NO_ID, .sys_tid = LM_NO_ID });
	for (const struct lm_span *line = lines.begin; line != lines.end && has_room; line++) {
		has_room = take_line(&reader, *line);
		dump->unread_lines += reader.section == SECTION_FOREIGN;
	}
	dump->other_entries += reader.main_threads ? reader.main_threads - 1 : 0;
	lm_vec_for_each(struct lm_dump_thread, thread, &dump->threads) {
		has_room = has_room && find_unwound_methods(dump, thread);
		judge_blocking(dump, thread);
	}
	return has_room;
}
