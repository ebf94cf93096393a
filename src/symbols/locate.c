#include "symbols/locate.h"

#include <dirent.h>

#include "base/path.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define DEEPEST_FOLDER 16

struct binary_search {
	const char *file_name, *build_id;
	struct lm_arena *arena;
	struct lm_located *best;
	bool wants_code, failed;
};

static bool is_over(const struct binary_search *search)
{
	struct lm_binary *best = search->best->binary;
	return search->failed || (best && lm_binary_detail(best) == LM_BINARY_LINES &&
				  (search->best->code_path || !search->wants_code));
}

static bool has_build_id(const struct binary_search *search)
{
	return search->build_id && strcmp(search->build_id, LM_NO_BUILD_ID) != 0;
}

/* Profilers pad a short id with zeros. */
static bool is_the_build(const struct binary_search *search, const struct lm_binary *binary)
{
	struct lm_span rest = lm_span_of(search->build_id);
	return rest.at && (lm_span_skip(&rest, lm_binary_build_id(binary).text) &&
			   strspn(rest.at, "0") == rest.size);
}

/* The module's own name, or the usual ones of its debug file. */
static bool has_likely_name(const struct binary_search *search, const char *path)
{
	struct lm_span rest = lm_span_of(lm_path_name(path));
	return lm_span_skip(&rest, search->file_name) &&
	       (!rest.size || lm_span_is(rest, ".debug") || lm_span_is(rest, ".dbg") ||
		lm_span_is(rest, ".sym"));
}

/* `path` is NULL if memory ran out. */
static void try_file(struct binary_search *search, const char *path)
{
	struct lm_binary *binary = NULL;
	if (!is_over(search))
		search->failed = !path || !lm_binary_open(path, &binary);
	if (!binary)
		return;
	struct lm_located *best = search->best;
	bool is_right = is_the_build(search, binary);
	if (is_right && !best->code_path && lm_binary_has_code(binary))
		best->code_path = path;
	if (!is_right) {
		if (!best->other_build && has_likely_name(search, path))
			best->other_build = path;
	} else if (!best->binary || lm_binary_detail(binary) > lm_binary_detail(best->binary)) {
		struct lm_binary *worse = best->binary;
		best->binary = binary;
		best->path = path;
		binary = worse;
	}
	lm_binary_destroy(binary);
}

static void try_by_build_id(struct binary_search *search, const char *folder)
{
	if (has_build_id(search) && strlen(search->build_id) > 2)
		try_file(search, lm_arena_printf(search->arena, "%s/.build-id/%.2s/%s.debug",
						 folder, search->build_id, search->build_id + 2));
}

/* Build tools keep a library of one name for each ABI and variant, at depths of their own. Links
 * to folders are not followed. */
static void try_folder(struct binary_search *search, const char *folder, int depth)
{
	DIR *entries = depth < DEEPEST_FOLDER ? opendir(folder) : NULL;
	if (!entries)
		return;
	for (const struct dirent *entry; !is_over(search) && (entry = readdir(entries));) {
		bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
		bool is_likely = has_likely_name(search, entry->d_name);
		if (*entry->d_name == '.' || !(may_be_folder || is_likely))
			continue;
		const char *path = lm_path_from(folder, entry->d_name, search->arena);
		if (is_likely || !path)
			try_file(search, path);
		if (may_be_folder && path)
			try_folder(search, path, depth + 1);
	}
	closedir(entries);
}

static void try_debug_link(struct binary_search *search)
{
	const struct lm_located *best = search->best;
	const char *link = best->binary ? lm_binary_debug_link(best->binary) : NULL;
	if (!link)
		return;
	int folder = (int)(lm_path_name(best->path) - best->path);
	/* Both are made first: the link lies in the binary, which a better one replaces. */
	const char *beside = lm_arena_printf(search->arena, "%.*s%s", folder, best->path, link);
	const char *below =
		lm_arena_printf(search->arena, "%.*s.debug/%s", folder, best->path, link);
	try_file(search, beside);
	try_file(search, below);
}

static bool locate(struct binary_search *search, const char *recorded_path, const char *copy,
		   const struct lm_symbolize_job *job)
{
	*search->best = (struct lm_located){ 0 };
	/* Files without a build id are all alike, so none of the user's is known to be the one. */
	const char *build_id = search->build_id;
	if (search->wants_code && !has_build_id(search))
		search->build_id = NULL;
	for (size_t i = 0; i < job->place_count; i++) {
		const char *place = job->places[i];
		if (lm_path_is_directory(place)) {
			try_by_build_id(search, place);
			try_folder(search, place, 0);
		} else if (has_build_id(search) || has_likely_name(search, place)) {
			try_file(search, place);
		}
	}
	if (!(search->build_id = build_id))
		return !search->failed;
	try_file(search, recorded_path);
	if (copy)
		try_file(search, copy);
	if (has_build_id(search) || !search->wants_code)
		try_debug_link(search);
	try_by_build_id(search, SYSTEM_DEBUG_FOLDER);
	return !search->failed;
}

bool lm_locate(const char *recorded_path, const char *build_id, const struct lm_symbolize_job *job,
	       struct lm_arena *arena, struct lm_located *ret)
{
	struct binary_search search = { lm_path_name(recorded_path), build_id, arena, ret };
	return locate(&search, recorded_path, NULL, job);
}

bool lm_locate_code(const char *recorded_path, const char *build_id, const char *copy,
		    const struct lm_symbolize_job *job, struct lm_arena *arena,
		    struct lm_located *ret)
{
	struct binary_search search = { lm_path_name(recorded_path), build_id, arena, ret, true };
	return locate(&search, recorded_path, copy, job);
}
