/* engine.h - what every front builds on: ask a command, and get its reply.
 *
 *	struct lm_call call;		the command, its operands and its flags; see call.h
 *	struct lm_host host = { ... };	messages, progress, cancellation and the check of paths
 *	lm_engine_run(&(struct lm_engine_request){ &call, &host }, &err, &reply);
 *	lm_reply_document(reply), or lm_reply_print(reply, 0, &text)
 *
 * The engine only reads. It never prints, exits, forks or takes a signal unasked, and it keeps no
 * state but in its handles. A handle is for one thread at a time; different ones are independent.
 */
#ifndef LM_ENGINE_H
#define LM_ENGINE_H

#include <jansson.h>
#include <stdio.h>

#include "base/host.h"
#include "engine/call.h"
#include "sql/results.h"

/* A trace in memory, with what has been computed from it. */
struct lm_loaded;

/* Traces that stay loaded from one request to the next. */
struct lm_cache;

struct lm_reply;
struct lm_settings;

/* The commands that the engine answers, ended by NULL. */
extern const struct lm_command *const lm_engine_commands[];

#define LM_COMMAND(name) extern const struct lm_command lm_command_##name;
#include "engine/commands.def"
#undef LM_COMMAND

/* All but the call may be left out. */
struct lm_engine_request {
	const struct lm_call *call;
	const struct lm_host *host; /* by default the calling thread's */
	struct lm_cache *cache;
	/* Stands for the file that it was loaded from, whatever has become of that since, unless
	 * the call asks for other counters or another method map. */
	struct lm_loaded *trace;

	void *context; /* for the next two */
	/* May refuse the request before any trace is read, as for an output that cannot be written.
	 */
	int (*on_settings)(void *context, const struct lm_settings *settings, struct lm_error *err);

	/* A query's rows go to `on_row`; else, as text of that width, to `write`; else into the
	 * reply. */
	lm_sql_row_fn *on_row;
	int (*write)(const struct lm_buf *part, bool is_raw, struct lm_error *err);
	size_t width;
	double query_seconds; /* its time limit */
};

/* Lets the engine map traces instead of copying them, which is faster and takes less memory. For
 * that it handles SIGBUS, which a mapped file raises when another program truncates it. */
void lm_engine_take_sigbus(void);

/* Answers the call, whose command is one of lm_engine_commands. The call and the host must outlive
 * the reply. */
int lm_engine_run(const struct lm_engine_request *request, struct lm_error *err,
		  struct lm_reply **ret);

/* Accepts NULL. */
void lm_reply_destroy(struct lm_reply *reply);

/* With the flag `json`, what that prints; without it, it may hold only what people are shown. NULL
 * for rows and for a reply that is only text. It belongs to the reply. */
json_t *lm_reply_document(struct lm_reply *reply);

/* Appends what the command prints: JSON with the flag `json`, else text that fits `width`, of which
 * 0 cuts nothing. Running out of memory shows in *out. */
void lm_reply_print(const struct lm_reply *reply, size_t width, struct lm_buf *out);

/* For analyze and compare: the same as Markdown. */
void lm_reply_print_markdown(const struct lm_reply *reply, struct lm_buf *out);

/* For view and compare, and for analyze with the flag `html`: the page for a browser. A NULL
 * `title` stands for the trace's file name. */
int lm_reply_write_page(struct lm_reply *reply, const char *title, FILE *out, struct lm_error *err);

/* LM_EXIT_DONE, unless the reply is a verdict, as lifecycle's is. */
enum lm_exit lm_reply_status(const struct lm_reply *reply);

/* For a front that saves it: the settings that were in force, and an input that the call does not
 * name, or NULL. */
const struct lm_settings *lm_reply_settings(const struct lm_reply *reply);
const char *lm_reply_found_input(const struct lm_reply *reply);

/* Loads the call's first operand under its flags for reading, or finds it in the cache. The call
 * is not needed afterwards. */
int lm_loaded_open(const struct lm_engine_request *request, struct lm_error *err,
		   struct lm_loaded **ret);

/* The trace goes once no reply or cache holds it either. Accepts NULL. */
void lm_loaded_close(struct lm_loaded *loaded);

/* The connection that `query` uses, for a front that steps through rows itself. It belongs to the
 * trace, and keeps the tables that were created in it. Each call starts a new time limit; 0
 * is none. Once a host that checks paths has asked for it, its SQL can reach no file. */
int lm_loaded_sql(struct lm_loaded *loaded, double seconds, struct lm_error *err,
		  struct lm_sql **ret);

/* Keeps the latest trace, and earlier ones while all fit in `budget` bytes. One whose file has
 * changed is read again. NULL when out of memory. */
struct lm_cache *lm_cache_create(size_t budget);

/* Accepts NULL. */
void lm_cache_destroy(struct lm_cache *cache);

#endif
