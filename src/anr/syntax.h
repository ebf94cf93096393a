/* syntax.h - the lines of a thread dump, as ART, Crashlytics and the Play Console write them.
 *
 * Each parser takes one trimmed line, borrows from it, and is false for any other kind of line.
 */
#ifndef LM_ANR_SYNTAX_H
#define LM_ANR_SYNTAX_H

#include "base/words.h"

enum lm_dump_format {
	LM_DUMP_ART,
	LM_DUMP_CRASHLYTICS,
	LM_DUMP_PLAY,
	LM_DUMP_WAIT_CHANNELS, /* where in the kernel each thread sleeps, and no more */
	LM_DUMP_STACK,	       /* the main thread's frames, with no header */
	LM_DUMP_FORMATS,
};

/* Stands on both sides of the title of a bug report's section. */
#define LM_TITLE_RULE "------"

/* Of a thread or a process. */
#define LM_NO_ID (-1)

enum lm_lock_verb {
	LM_LOCK_NO_NOTE,
	LM_LOCK_WANTS,
	LM_LOCK_HOLDS,
	LM_LOCK_WAITS_ON, /* for a notification or a time, having let go of it */
};

struct lm_lock_note {
	enum lm_lock_verb verb;
	uint64_t address;   /* 0 if it is not known */
	int address_digits; /* as many as the dump has, so that it can be searched for */
	struct lm_span class_name;
	int64_t holder; /* ART's tid */
};

struct lm_thread_line {
	enum lm_dump_format format;
	struct lm_span name, state;
	int64_t tid, sys_tid; /* ART's own number, and the kernel's */
	struct lm_lock_note lock;
	struct lm_span wait_channel;
};

struct lm_cpu_line {
	double percent;
	int64_t pid; /* LM_NO_ID for the total */
	struct lm_span name, detail;
};

/* The line without what logcat, Android Studio, a quoting mail or Markdown put around it. */
struct lm_span lm_dump_unwrap(struct lm_span line);

bool lm_parse_thread_line(struct lm_span line, struct lm_thread_line *ret);
bool lm_parse_lock_note(struct lm_span line, struct lm_lock_note *ret);
bool lm_parse_cpu_line(struct lm_span line, struct lm_cpu_line *ret);

/* "at com.ex.Repo.load(Repo.kt:12)". A console's page leaves out either the "at" or the position.
 */
bool lm_parse_java_line(struct lm_span line, struct lm_span *symbol, struct lm_span *position);

/* "#00 pc 4c35c /lib/libc.so (read+4)". The symbol, without its offset, may be absent. */
bool lm_parse_native_line(struct lm_span line, struct lm_span *symbol, struct lm_span *library);

/* "Subject: text" and "# Application: text" */
bool lm_parse_field(struct lm_span line, struct lm_span *key, struct lm_span *value);

/* What follows the first `needle`, or an absent span. */
struct lm_span lm_text_after(struct lm_span text, const char *needle);

/* The decimal number that follows the first `label` in the line, or LM_NO_ID. */
int64_t lm_number_after(struct lm_span line, const char *label);

#endif
