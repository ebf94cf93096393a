#include "retrace/retrace.h"

#include <stdlib.h>

#include "retrace/resolve.h"
#include "source/own_code.h"

/* R8 may write this and the mapping's id in place of every file name. */
#define MAP_ID_PREFIX "r8-map-id-"
#define SHOWN_ID_DIGITS 12

struct retrace_run {
	struct lm_retrace *retrace;
	const char *mapping;
	struct lm_renames renames;
	struct lm_lookup *lookups; /* by request */
	struct lm_map resolved;	   /* (method, (line, outline's line)) to the first such request */
	bool id_matches;
	const char *other_id; /* one that a frame names and the mapping does not have */
	bool is_minified;
	int64_t renumbered; /* how many more frames bear the mapping's lines than the source's */
};

void lm_retrace_deinit(struct lm_retrace *retrace)
{
	lm_vec_deinit(&retrace->requests);
	lm_vec_deinit(&retrace->warnings);
	lm_arena_deinit(&retrace->arena);
}

static uint32_t add(struct lm_retrace *retrace, struct lm_retrace_request request)
{
	return lm_vec_append(&retrace->requests, request) ? (uint32_t)retrace->requests.count - 1
							  : LM_NONE;
}

uint32_t lm_retrace_add(struct lm_retrace *retrace, const struct lm_java_frame *frame)
{
	return add(retrace, (struct lm_retrace_request){ *frame, LM_REQUEST_LONE_FRAME, LM_NONE });
}

uint32_t lm_retrace_add_caller(struct lm_retrace *retrace, const struct lm_java_frame *frame,
			       uint32_t callee)
{
	return add(retrace, (struct lm_retrace_request){ *frame, LM_REQUEST_STACK_FRAME, callee });
}

uint32_t lm_retrace_add_class(struct lm_retrace *retrace, struct lm_span name)
{
	struct lm_java_frame frame = { lm_arena_printf(&retrace->arena, "%.*s.", LM_SPAN_ARG(name)),
				       .line = -1 };
	return frame.symbol ? add(retrace,
				  (struct lm_retrace_request){ frame, LM_REQUEST_CLASS, LM_NONE })
			    : LM_NONE;
}

static bool warn(struct lm_retrace *retrace, const char *id, const char *text)
{
	return text && lm_vec_append(&retrace->warnings, (struct lm_warning){ id, text });
}

enum naming {
	NAMES_NONE, /* or the mapping has no id */
	NAMES_THIS,
	NAMES_ANOTHER,
};

static enum naming mapping_named_by(const struct retrace_run *run,
				    const struct lm_java_frame *frame)
{
	struct lm_span named = lm_span_of(frame->file);
	struct lm_span id = lm_str_span(run->renames.strings, run->renames.id);
	if (!id.size || !lm_span_skip(&named, MAP_ID_PREFIX) || !named.size)
		return NAMES_NONE;
	return memcmp(named.at, id.at, LM_MIN(named.size, id.size)) ? NAMES_ANOTHER : NAMES_THIS;
}

/* Absent if the mapping does not list the frame's class. */
static struct lm_span real_class(const struct retrace_run *run, const struct lm_lookup *lookup)
{
	const struct lm_renames *renames = &run->renames;
	uint32_t class = renames->methods.items[lookup->method].class;
	return lm_str_span(renames->strings, renames->classes.items[class].real);
}

/* Samples and native methods have neither file nor line in any build. */
static bool lost_its_file(const struct lm_java_frame *frame)
{
	struct lm_span file = lm_span_of(frame->file);
	return file.at ? !lm_span_ends(file, ".kt") && !lm_span_ends(file, ".java")
		       : frame->line >= 0;
}

static void weigh_frame(struct retrace_run *run, const struct lm_lookup *lookup)
{
	const struct lm_java_frame *frame = lookup->recorded;
	enum naming naming = mapping_named_by(run, frame);
	if (naming == NAMES_ANOTHER) {
		run->other_id = run->other_id ? run->other_id : frame->file + strlen(MAP_ID_PREFIX);
		return;
	}
	run->id_matches |= naming == NAMES_THIS;
	run->renumbered += lm_numbering_of(&run->renames, lookup);
	struct lm_span real = real_class(run, lookup);
	run->is_minified =
		run->is_minified || run->id_matches ||
		(real.at && (!lm_span_equal(real, lm_java_class(lm_span_of(frame->symbol))) ||
			     lm_span_is(lm_span_of(frame->file), "SourceFile") ||
			     lm_is_renamed(&run->renames, lookup)));
}

/* A class that kept its name has the same one in a debug build, where its lines are real. */
static bool applies_to(const struct retrace_run *run, const struct lm_lookup *lookup,
		       enum lm_request_kind kind)
{
	return real_class(run, lookup).at &&
	       mapping_named_by(run, lookup->recorded) != NAMES_ANOTHER &&
	       (run->is_minified || kind == LM_REQUEST_CLASS || lost_its_file(lookup->recorded));
}

/* Threads share most of their frames, and a method may have thousands of lines to search. */
static bool resolve_once(struct retrace_run *run, uint32_t number)
{
	const struct lm_lookup *lookup = &run->lookups[number];
	struct lm_retrace_request *requests = run->retrace->requests.items;
	uint64_t lines = lm_pair((uint32_t)lookup->recorded->line, (uint32_t)lookup->outline_line);
	uint32_t earlier = lm_map_get(&run->resolved, lookup->method, lines);
	if (earlier != LM_NONE) {
		requests[number].result = requests[earlier].result;
		return true;
	}
	return lm_resolve(&run->renames, lookup, &run->retrace->arena, &requests[number].result) &&
	       lm_map_put(&run->resolved, lookup->method, lines, number);
}

static bool resolve_all(struct retrace_run *run)
{
	struct lm_retrace *retrace = run->retrace;
	struct lm_retrace_request *requests = retrace->requests.items;
	for (size_t i = 0; i < retrace->requests.count; i++) {
		struct lm_lookup *lookup = &run->lookups[i];
		if (!applies_to(run, lookup, requests[i].kind))
			continue;
		uint32_t callee = requests[i].callee;
		if (callee != LM_NONE && requests[callee].result.is_outline)
			lookup->outline_line = requests[callee].recorded.line;
		if (!resolve_once(run, (uint32_t)i))
			return false;
		if (requests[i].kind == LM_REQUEST_CLASS)
			continue;
		retrace->changed++;
		retrace->unplaced += requests[i].result.outcome == LM_RETRACE_UNPLACED;
	}
	return true;
}

/* A lock's class is no sign of minified frames: a crash console retraces those and not it. */
static bool apply(struct retrace_run *run)
{
	struct lm_retrace *retrace = run->retrace;
	for (size_t i = 0; i < retrace->requests.count; i++)
		if (retrace->requests.items[i].kind != LM_REQUEST_CLASS)
			weigh_frame(run, &run->lookups[i]);
	run->is_minified |= run->renumbered > 0;
	if (run->other_id && !run->id_matches)
		return warn(retrace, "mapping_id_differs",
			    lm_arena_printf(
				    &retrace->arena,
				    "nothing was retraced: the app was built with the mapping "
				    "%.*s, and %s is %.*s; set project.mapping to that "
				    "build's file",
				    SHOWN_ID_DIGITS, run->other_id, run->mapping, SHOWN_ID_DIGITS,
				    lm_str_text(run->renames.strings, run->renames.id)));
	if (!resolve_all(run))
		return false;
	if (run->id_matches || retrace->unplaced < 2 || retrace->unplaced * 10 < retrace->changed)
		return true;
	return warn(
		retrace, "wrong_mapping",
		lm_arena_printf(&retrace->arena,
				"%zu of %zu retraced frames fit no entry of %s: it is probably "
				"another build's mapping, and the other names may be wrong too; "
				"check --mapping or project.mapping",
				retrace->unplaced, retrace->changed, run->mapping));
}

static int use_mapping(struct lm_retrace *retrace, const char *mapping, struct lm_error *err)
{
	size_t count = retrace->requests.count;
	struct retrace_run run = { retrace, mapping,
				   .lookups = calloc(count, sizeof(*run.lookups)) };
	bool has_room = lm_renames_init(&run.renames) && run.lookups;
	for (size_t i = 0; i < count && has_room; i++) {
		const struct lm_java_frame *frame = &retrace->requests.items[i].recorded;
		uint32_t method = lm_renames_want(&run.renames, lm_span_of(frame->symbol));
		run.lookups[i] = (struct lm_lookup){ method, frame, -1 };
		has_room = method != LM_NONE;
	}
	int rc = has_room ? lm_renames_load(&run.renames, mapping, err) : lm_fail_memory(err);
	if (!rc && !apply(&run))
		rc = lm_fail_memory(err);
	lm_renames_deinit(&run.renames);
	lm_map_deinit(&run.resolved);
	free(run.lookups);
	return rc;
}

static bool warn_if_minified(struct lm_retrace *retrace, const char *mapping, const char *app)
{
	struct lm_map seen = { 0 };
	size_t minified = 0;
	const char *example = NULL;
	bool has_room = true;
	lm_vec_for_each(const struct lm_retrace_request, request, &retrace->requests) {
		struct lm_span symbol = lm_span_of(request->result.frames->symbol);
		uint64_t hash = lm_hash_bytes(symbol);
		if (request->kind != LM_REQUEST_STACK_FRAME || !lm_symbol_is_ours(symbol, app) ||
		    lm_map_get(&seen, hash, symbol.size) != LM_NONE)
			continue;
		has_room = has_room && lm_map_put(&seen, hash, symbol.size, 0);
		if (lm_java_class_looks_minified(lm_java_class(symbol)) && !minified++)
			example = symbol.at;
	}
	size_t methods = seen.count;
	lm_map_deinit(&seen);
	if (!has_room || !minified || minified * 10 < methods)
		return has_room;
	return warn(retrace, "still_minified",
		    lm_arena_printf(&retrace->arena,
				    "%zu of the app's %zu methods in the stacks %s minified names, "
				    "such as %s; name this build's mapping.txt with --mapping or "
				    "project.mapping",
				    minified, methods, mapping ? "still have" : "have", example));
}

int lm_retrace_run(struct lm_retrace *retrace, const char *mapping, const char *app,
		   struct lm_error *err)
{
	lm_vec_for_each(struct lm_retrace_request, request, &retrace->requests)
		request->result = (struct lm_retraced){ LM_RETRACE_UNCHANGED, &request->recorded, 1,
							request->recorded.symbol };
	int rc = mapping && retrace->requests.count ? use_mapping(retrace, mapping, err) : 0;
	return rc || warn_if_minified(retrace, mapping, app) ? rc : lm_fail_memory(err);
}
