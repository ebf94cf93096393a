#include "config/runner.h"

#include "base/path.h"

#define USUAL_HZ 100

static const char *const usual_categories[] = { "am",	"wm",	    "gfx",
						"view", "dalvik",   "binder_driver",
						"res",	"database", NULL };

static const char *text_or(const struct lm_node *section, const char *key, const char *otherwise)
{
	const char *text = lm_tree_text(section, key);
	return text ? text : otherwise;
}

static int64_t number_or(const struct lm_node *section, const char *key, int64_t otherwise)
{
	lm_span_to_int(lm_span_of(text_or(section, key, "")), &otherwise);
	return otherwise;
}

static bool boolean_or(const struct lm_node *section, const char *key, bool otherwise)
{
	const struct lm_node *node = lm_tree_get(section, key);
	bool value;
	return node && lm_tree_boolean(node, &value) ? value : otherwise;
}

static const char *const *words_of(const struct lm_node *list, struct lm_arena *arena)
{
	size_t count = 0;
	for (const struct lm_member *item = lm_tree_first(list); item; item = item->next)
		count++;
	const char **words = lm_arena_alloc(arena, (count + 1) * sizeof(*words)), **next = words;
	for (const struct lm_member *item = lm_tree_first(list); words && item; item = item->next)
		*next++ = item->value->text;
	return words;
}

static const char *find_recording_key(const struct lm_node *section)
{
	static const char *const keys[] = { "iterations", "duration_ms", "reset_policy",
					    "buffer_kb",  "environment", "atrace_categories",
					    "sampling" };
	for (size_t i = 0; i < LM_COUNT(keys); i++)
		if (lm_tree_get(section, keys[i]))
			return keys[i];
	return NULL;
}

bool lm_runner_take(const struct lm_node *section, const char *directory, struct lm_arena *arena,
		    struct lm_runner *ret)
{
	const char *mode = text_or(section, "mode", "launch");
	const struct lm_node *categories = lm_tree_get(section, "atrace_categories");
	const char *root = lm_tree_text(section, "project_root");
	*ret = (struct lm_runner){
		.mode = strcmp(mode, "gradle") == 0    ? LM_RUNNER_GRADLE
			: strcmp(mode, "command") == 0 ? LM_RUNNER_COMMAND
						       : LM_RUNNER_LAUNCH,
		.iterations = number_or(section, "iterations", 5),
		.duration_ms = number_or(section, "duration_ms", 12000),
		.buffer_kb = number_or(section, "buffer_kb", 131072),
		.timeout_s = number_or(section, "timeout_s", 3600),
		.sampling_hz = boolean_or(section, "sampling", false)
				       ? USUAL_HZ
				       : number_or(section, "sampling", 0),
		.force_stops = strcmp(text_or(section, "reset_policy", ""), "none") != 0,
		.environment = boolean_or(section, "environment", true),
		.compose_names = boolean_or(section, "compose_names", false),
		.atrace_categories = categories ? words_of(categories, arena) : usual_categories,
		.activity = lm_tree_text(section, "activity"),
		.device = lm_tree_text(section, "device"),
		.command = lm_tree_text(section, "command"),
		.gradle = text_or(section, "gradle", "./gradlew"),
		.gradle_task = lm_tree_text(section, "gradle_task"),
		.project_root = root ? lm_path_from(directory, root, arena) : directory,
		.gradle_args = words_of(lm_tree_get(section, "gradle_args"), arena),
		.gradle_line = lm_tree_text(section, "gradle_args"),
		.recording_key = find_recording_key(section),
	};
	return ret->atrace_categories && ret->project_root && ret->gradle_args;
}
