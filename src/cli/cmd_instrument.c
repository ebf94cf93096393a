/* cmd_instrument.c - lagmap instrument: runs the rewriter in instrument/jvm, and speaks for it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "read/methods/method_map.h"

#define REWRITER "lagmap-instrument.jar"
#define RUNTIME "lagmap.jar"
#define NEEDS_JAVA "instrument needs Java 17 or later (on Debian, default-jre-headless)"

typedef LM_VEC(const char *) word_vec;

/* It lies beside the program in a build, and in lib/lagmap once installed. */
static int find_rewriter(struct lm_arena *arena, struct lm_error *err, const char **ret)
{
	static const char *const places[] = { REWRITER, "../lib/lagmap/" REWRITER };
	char program[PATH_MAX] = "";
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return lm_fail(err, LM_EUSAGE, "cannot tell where lagmap is installed: %s",
			       strerror(errno));
	const char *directory = lm_path_directory(program, arena);
	for (size_t i = 0; i < LM_COUNT(places); i++) {
		if (!directory || !(*ret = lm_path_from(directory, places[i], arena)))
			return lm_fail_memory(err);
		if (lm_path_is_file(*ret))
			return 0;
	}
	return lm_fail(err, LM_EUSAGE,
		       "%s is missing, as when lagmap is built without Java; install a JDK and ASM "
		       "(on Debian, default-jdk-headless and libasm-java), then make and install "
		       "it again",
		       *ret);
}

static bool add_pair(word_vec *words, const char *first, const char *second)
{
	return lm_vec_append(words, first) && lm_vec_append(words, second);
}

/* Request.java describes the rewriter's arguments. A short run is quicker without the optimiser. */
static int make_command(const struct lm_call *call, const char *rewriter, struct lm_arena *arena,
			struct lm_error *err, word_vec *words)
{
	const char *home = getenv("JAVA_HOME");
	const char *java = home && *home ? lm_path_from(home, "bin/java", arena) : "java";
	bool has_room = java && add_pair(words, java, "-XX:TieredStopAtLevel=1") &&
			add_pair(words, "-jar", rewriter);
	lm_vec_for_each(const char *const, input, &call->operands)
		has_room &= add_pair(words, "input", *input);
	lm_vec_for_each(const struct lm_given_option, given, &call->options)
		has_room &= add_pair(words, given->option->name, given->value);
	return has_room && lm_vec_append(words, NULL) ? 0 : lm_fail_memory(err);
}

/* The rewriter gets it checked and spelled in one way, so that one parser knows the format. */
static int write_base_map(const char *path, int fd, struct lm_error *err)
{
	struct lm_method_map map = { 0 };
	struct lm_buf text = { 0 };
	int rc = lm_method_map_load(&map, path, err);
	if (!rc)
		lm_method_map_put(&map, &text);
	if (!rc && (text.failed || !lm_write_all(fd, lm_buf_span(&text)) || lseek(fd, 0, SEEK_SET)))
		rc = lm_fail_memory(err);
	lm_buf_deinit(&text);
	lm_method_map_deinit(&map);
	return rc;
}

/* Java takes the encoding of file names from the locale, and without one mangles all but ASCII. */
static int start(const word_vec *words, int input, int output, struct lm_error *err, pid_t *ret)
{
	posix_spawn_file_actions_t actions;
	if (setenv("LC_ALL", "C.UTF-8", true) || posix_spawn_file_actions_init(&actions))
		return lm_fail_memory(err);
	int error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	if (!error)
		error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (!error)
		error = posix_spawnp(ret, words->items[0], &actions, NULL,
				     (char *const *)words->items, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		return lm_fail(err, LM_EUSAGE,
			       "cannot run %s: %s; " NEEDS_JAVA
			       ", in JAVA_HOME or else on the PATH",
			       words->items[0], strerror(error));
	return 0;
}

/* Acts on a line from Console.java. The last one of a run sets *rc; any other is Java's own. */
static void hear(struct lm_span line, struct lm_error *err, int *rc)
{
	static const struct {
		const char *kind;
		int code;
	} failures[] = { { "usage ", LM_EUSAGE },
			 { "input ", LM_EINPUT },
			 { "output ", LM_EOUTPUT } };
	for (size_t i = 0; i < LM_COUNT(failures); i++) {
		if (lm_span_skip(&line, failures[i].kind)) {
			*rc = lm_fail(err, failures[i].code, "%.*s", LM_SPAN_ARG(line));
			return;
		}
	}
	double share;
	if (lm_span_skip(&line, "progress ") && lm_span_to_double(line, &share)) {
		lm_console_progress("instrumenting", share);
	} else if (lm_span_skip(&line, "warning ")) {
		lm_warn("%.*s", LM_SPAN_ARG(line));
	} else {
		if (lm_span_skip(&line, "done "))
			*rc = 0;
		else
			lm_span_skip(&line, "note ");
		lm_note("%.*s", LM_SPAN_ARG(line));
	}
}

static int follow(pid_t child, FILE *messages, struct lm_error *err)
{
	int rc = lm_fail(err, LM_EUSAGE, "Java ended before the rewriter did; " NEEDS_JAVA);
	char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, messages) >= 0;)
		hear(lm_span_trim(lm_span_of(line)), err, &rc);
	free(line);
	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	return rc;
}

static int run_rewriter(const word_vec *words, int base_map, struct lm_error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return lm_fail(err, LM_EOUTPUT, "cannot make a pipe: %s", strerror(errno));
	pid_t child = 0;
	FILE *messages = fdopen(ends[0], "r");
	int rc = messages ? start(words, base_map, ends[1], err, &child) : lm_fail_memory(err);
	close(ends[1]);
	if (!rc)
		rc = follow(child, messages, err);
	if (messages)
		fclose(messages);
	else
		close(ends[0]);
	return rc;
}

static void name_runtime(const struct lm_call *call, const char *rewriter)
{
	const char *target = lm_call_value(call, "target");
	char real[PATH_MAX];
	if ((!target || strcmp(target, "lagmap") == 0) && realpath(rewriter, real))
		lm_note("the output needs %.*s" RUNTIME " on its class path",
			(int)(strrchr(real, '/') + 1 - real), real);
}

static int check_call(const struct lm_call *call, struct lm_error *err)
{
	static const char *const targets[] = { "lagmap", "android", NULL };
	const char *output = lm_call_value(call, "output");
	if (!output || !*output || strcmp(output, "-") == 0)
		return lm_fail(err, LM_EUSAGE, "instrument needs -o OUTPUT, a jar or a directory");
	lm_vec_for_each(const char *const, input, &call->operands)
		if (!**input)
			return lm_fail(err, LM_EUSAGE,
				       "instrument was given an empty name as INPUT");
	int target;
	return lm_call_choice(call, "target", targets, err, &target);
}

/* The rewriter guards the classes itself, and makes its files under this program's umask. */
static int respect_inputs(const struct lm_call *call, struct lm_error *err)
{
	struct lm_output_terms terms;
	int rc = lm_inputs_spare(&(struct lm_inputs){ call, .may_replace_operand = true },
				 lm_call_value(call, "output"), err, &terms);
	if (terms.withheld)
		umask(umask(0) | terms.withheld | (terms.group == getegid() ? 0 : S_IRWXG));
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	int rc = check_call(call, err);
	if (rc || (rc = respect_inputs(call, err)))
		return rc;
	int base_map = memfd_create("base map", MFD_CLOEXEC);
	if (base_map < 0)
		return lm_fail(err, LM_EOUTPUT, "cannot make a temporary file: %s",
			       strerror(errno));

	struct lm_arena arena = { 0 };
	word_vec words = { 0 };
	const char *rewriter = NULL;
	if (lm_call_has(call, "base-map"))
		rc = write_base_map(lm_call_value(call, "base-map"), base_map, err);
	if (!rc)
		rc = find_rewriter(&arena, err, &rewriter);
	if (!rc)
		rc = make_command(call, rewriter, &arena, err, &words);
	if (!rc)
		rc = run_rewriter(&words, base_map, err);
	if (!rc)
		name_runtime(call, rewriter);
	lm_vec_deinit(&words);
	lm_arena_deinit(&arena);
	close(base_map);
	return rc;
}

static const struct lm_option options[] = {
	{ "output", 'o', "OUTPUT", "the new jar or directory, which holds all inputs if several" },
	{ "include", 0, "PREFIX", "trace only classes whose names start so; may be repeated" },
	{ "exclude", 0, "PREFIX", "never trace classes whose names start so; may be repeated" },
	{ "base-map", 0, "FILE", "keep the ids of this earlier methodMapping.txt" },
	{ "mapping", 0, "FILE", "restore names from the mapping.txt of R8 or ProGuard" },
	{ "map-dir", 0, "DIR", "where to write methodMapping.txt; default beside the outputs" },
	{ "target", 0, "lagmap|android", "call lagmap.Trace (default) or android.os.Trace" },
	{ 0 },
};

const struct lm_command lm_command_instrument = {
	.name = "instrument",
	.operands = "INPUT... -o OUTPUT",
	.fewest = 1,
	.most = SIZE_MAX,
	.summary = "give the methods of a jar or a class directory a slice each",
	.description =
		"Copies JVM bytecode, adding a begin and an end to every method that calls, loops\n"
		"or locks. The slices carry ids, which --method-map turns into names when a trace\n"
		"is read. The ids are in methodMapping.txt, and the methods that were skipped in\n"
		"ignoreMethodMapping.txt. The input is never changed. Needs Java 17 or later.",
	.examples = "lagmap instrument app.jar -o traced/app.jar --include com.shop.\n"
		    "lagmap instrument classes lib.jar -o traced --base-map v1/methodMapping.txt\n"
		    "lagmap analyze app.pftrace --method-map traced/methodMapping.txt",
	.options = { options },
	.run = run,
};
