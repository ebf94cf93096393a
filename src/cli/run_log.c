#include "cli/run_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/version.h"
#include "cli/inputs.h"
#include "config/files.h"

#define MOST_ERROR_CHARACTERS 800

struct lm_run_start lm_run_log_start(void)
{
	return (struct lm_run_start){ time(NULL), lm_seconds(CLOCK_MONOTONIC) };
}

static struct lm_span first_characters(struct lm_span text, size_t count)
{
	size_t size = 0;
	for (; count && size < text.size; count--) {
		size_t length = lm_utf8_length(lm_span_after(text, size));
		size += LM_MAX(length, 1);
	}
	return (struct lm_span){ text.at, size };
}

/* `lead` is the JSON that goes before it. */
static void put_text(struct lm_buf *line, const char *lead, const char *text)
{
	lm_buf_puts(line, lead);
	if (text)
		lm_escape_json(line, lm_span_of(text));
	else
		lm_buf_puts(line, "null");
}

static void put_call(struct lm_buf *line, const struct lm_run_start *start,
		     const struct lm_call *call)
{
	struct tm utc;
	char stamp[32];
	bool has_stamp =
		gmtime_r(&start->wall, &utc) && strftime(stamp, sizeof(stamp), "%FT%TZ", &utc);
	put_text(line, "{\"ts\":", has_stamp ? stamp : NULL);
	put_text(line, ",\"cmd\":", call->command->name);
	for (int i = 1; i < call->argc; i++)
		put_text(line, i == 1 ? ",\"argv\":[" : ",", call->argv[i]);
	char *cwd = getcwd(NULL, 0);
	put_text(line, "],\"cwd\":", cwd);
	free(cwd);
}

static void put_outcome(struct lm_buf *line, const struct lm_run_start *start,
			const struct lm_config_files *config, int status, const char *error)
{
	lm_buf_printf(line, ",\"exit\":%d,\"ms\":%" PRId64, status,
		      (int64_t)((lm_seconds(CLOCK_MONOTONIC) - start->steady) * 1000));
	put_text(line, ",\"version\":", LM_VERSION);
	if (config->shared.path) {
		put_text(line, ",\"config\":{\"path\":", config->shared.path);
		put_text(line, ",\"sha\":", config->sha);
		lm_buf_putc(line, '}');
	} else {
		put_text(line, ",\"config\":", NULL);
	}
	if (error) {
		lm_buf_puts(line, ",\"error\":");
		lm_escape_json(line, first_characters(lm_span_of(error), MOST_ERROR_CHARACTERS));
	}
	lm_buf_puts(line, "}\n");
}

/* One write to a file opened for appending, so that runs side by side never mix their lines. */
static bool append_line(const struct lm_call *call, const char *state_directory,
			const struct lm_buf *line, struct lm_arena *arena)
{
	struct lm_error ignored;
	const char *directory = lm_path_from(state_directory, "log", arena);
	const char *path = directory ? lm_path_from(directory, "runs.jsonl", arena) : NULL;
	struct lm_output_terms terms; /* an error may quote an input */
	if (!path || line->failed || lm_make_directories(directory, &ignored) ||
	    lm_inputs_spare(&(struct lm_inputs){ call }, path, &ignored, &terms))
		return false;
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
		      0666 & ~terms.withheld);
	if (fd < 0)
		return false;
	struct stat st;
	bool is_whole = fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink == 1 &&
			lm_output_terms_apply(&terms, fd) &&
			write(fd, line->data, line->size) == (ssize_t)line->size;
	return close(fd) == 0 && is_whole;
}

/* Whether this run was in a project. A config that came through a pipe is not read again. */
static bool find_project(const struct lm_call *call, struct lm_arena *arena,
			 struct lm_config_files *config)
{
	struct lm_error ignored;
	if (!lm_config_files_locate(config, lm_call_value(call, "config"), arena))
		return false;
	if (!config->shared.path || !lm_path_is_file(config->shared.path))
		return lm_path_is_directory(config->state_directory);
	lm_config_files_read(config, arena, &ignored);
	return true;
}

/* After `sudo lagmap record`, a .lagmap that root had made would shut the project's owner out. */
static bool would_take_over(const struct lm_config_files *config)
{
	struct stat st;
	return geteuid() == 0 && getenv("SUDO_UID") && stat(config->directory, &st) == 0 &&
	       st.st_uid != 0;
}

void lm_run_log_append(const struct lm_run_start *start, const struct lm_call *call, int status,
		       const char *error)
{
	const char *no_log = getenv("LAGMAP_NO_LOG");
	if (no_log && *no_log && strcmp(no_log, "0") != 0)
		return;

	struct lm_arena arena = { 0 };
	struct lm_buf line = { 0 };
	struct lm_config_files config;
	if (find_project(call, &arena, &config) && !would_take_over(&config)) {
		put_call(&line, start, call);
		put_outcome(&line, start, &config, status, error);
		append_line(call, config.state_directory, &line, &arena);
	}
	lm_buf_deinit(&line);
	lm_arena_deinit(&arena);
}
