#include "retrace/sampled.h"

#include <stdlib.h>

#include "base/places.h"
#include "base/sort.h"
#include "base/strings.h"
#include "base/words.h"
#include "symbols/demangle.h"

/* A stack that holds one of these, or clone, is whole. */
static const char *const thread_entries[] = {
	"__start_thread", "__pthread_start", "start_thread",	"__libc_init",
	"_start",	  "Thread.run",	     "ZygoteInit.main",
};

/* A frame under its real name. */
struct known_frame {
	struct lm_share share;
	bool is_ours, is_entry;
};

/* Of a call and its callers, the nearest frame of each kind; NULL if there is none. */
struct nearest {
	const struct known_frame *java, *named, *ours;
	bool is_whole;
	uint32_t our_line;
	const char *named_library;
};

struct share_tally {
	struct lm_shares *shares;
	struct lm_map places; /* by the hash and the length of the whole name */
};

static bool needs_retracing(const struct lm_sampled_frame *frame)
{
	return frame->is_java && !frame->is_real;
}

bool lm_sampled_request(const struct lm_sampled *sampled, struct lm_retrace *retrace)
{
	for (size_t i = 0; i < sampled->frame_count; i++) {
		const struct lm_java_frame frame = { sampled->frames[i].name, .line = -1 };
		if (needs_retracing(&sampled->frames[i]) &&
		    lm_retrace_add_caller(retrace, &frame, LM_NONE) == LM_NONE)
			return false;
	}
	return true;
}

bool lm_is_thread_entry(struct lm_span name)
{
	struct lm_span bare = lm_span_split(&name, '(');
	for (size_t i = 0; i < LM_COUNT(thread_entries); i++)
		if (lm_span_is(bare, thread_entries[i]))
			return true;
	lm_span_skip(&bare, "__");
	return lm_span_is_any(bare, LM_WORDS("clone", "clone3", "bionic_clone"));
}

bool lm_sampled_frame_init(struct lm_sampled_frame *frame, struct lm_span name,
			   struct lm_span library, bool is_real, struct lm_arena *arena)
{
	/* Android's profiler makes up a frame where unwinding failed. */
	if (lm_span_starts(name, "ERROR "))
		name.size = 0;
	struct lm_span method = lm_java_symbol_in(name, is_real ? lm_span_of("") : library);
	name = method.at ? method : name;
	*frame = (struct lm_sampled_frame){ name.size ? lm_arena_copy(arena, name) : NULL,
					    library.size ? lm_arena_copy(arena, library) : NULL,
					    method.at, is_real };
	if (frame->name && lm_span_starts(name, "_Z"))
		frame->name = lm_demangle(frame->name, false, arena);
	return (frame->name || !name.size) && (frame->library || !library.size);
}

void lm_put_frame(struct lm_buf *out, const struct lm_sampled_frame *frame, const char *symbol)
{
	if (frame->is_java)
		lm_put_short_names(out, lm_span_of(symbol));
	else if (frame->name)
		lm_buf_puts(out, frame->name);
	else
		lm_put_library(out, frame->library);
}

static const char *name_of(const struct lm_sampled_frame *frame, const struct lm_retraced *method,
			   struct lm_arena *arena)
{
	struct lm_buf text = { 0 };
	lm_put_frame(&text, frame, method->symbol);
	const char *name = text.failed ? NULL : lm_arena_copy(arena, lm_buf_span(&text));
	lm_buf_deinit(&text);
	return name;
}

static bool take_as_real(const char *symbol, struct lm_arena *arena, struct lm_retraced *ret)
{
	struct lm_java_frame *frame = lm_arena_alloc(arena, sizeof(*frame));
	if (frame)
		*frame = (struct lm_java_frame){ symbol, .line = -1 };
	*ret = (struct lm_retraced){ LM_RETRACE_UNCHANGED, frame, 1, symbol };
	return frame;
}

static struct lm_place definition_of(const struct lm_sampled_frame *frame,
				     const struct lm_evidence_sources *sources)
{
	if (!frame->file || !lm_library_may_be_ours(frame->library) ||
	    lm_is_system_source(frame->file))
		return frame->file
			       ? (struct lm_place){ 0 }
			       : lm_natives_place(sources->natives, frame->name, frame->library);
	return sources->is_checkout_named
		       ? lm_place_path(sources->checkout, lm_span_of(frame->file), 0)
		       : (struct lm_place){ frame->file, 0, true };
}

static bool know_frames(struct lm_evidence *evidence, const struct lm_sampled *sampled,
			const struct lm_evidence_sources *sources, struct known_frame *frames)
{
	uint32_t request = sources->first_request;
	for (size_t i = 0; i < sampled->frame_count; i++) {
		const struct lm_sampled_frame *frame = &sampled->frames[i];
		struct known_frame *known = &frames[i];
		struct lm_retraced *method = &known->share.method;
		if (needs_retracing(frame))
			*method = *lm_retrace_result(sources->retrace, request++);
		else if (frame->is_java && !take_as_real(frame->name, &evidence->arena, method))
			return false;
		known->share.name = name_of(frame, method, &evidence->arena);
		if (!known->share.name)
			return false;
		known->is_entry = lm_is_thread_entry(lm_span_of(known->share.name));
		if (frame->name && !frame->is_java)
			known->share.definition = definition_of(frame, sources);
		known->is_ours =
			frame->is_java
				? lm_checkout_owns(sources->checkout,
						   lm_span_of(method->frames->symbol), sources->app)
				: known->share.definition.file != NULL;
	}
	return true;
}

static bool count(struct share_tally *tally, const struct lm_share *share, size_t samples,
		  uint32_t line)
{
	struct lm_span key = lm_span_of(share->method.symbol ? share->method.symbol : share->name);
	uint64_t hash = lm_hash_bytes(key);
	uint32_t place = lm_vec_place(&tally->places, hash, key.size, &tally->shares->list, *share);
	if (place == LM_NONE)
		return false;
	struct lm_share *sum = &tally->shares->list.items[place];
	sum->samples += samples;
	if (line && samples > sum->samples_at_line) {
		sum->samples_at_line = samples;
		sum->definition.line = line;
	}
	return true;
}

static struct nearest descend(struct nearest around, const struct lm_sampled_frame *frame,
			      const struct known_frame *known, uint32_t line)
{
	if (known->share.method.is_outline && around.java)
		return around;
	/* A stripped program does not run in the C library's function that started it. */
	bool is_astray = !frame->name && lm_library_may_be_ours(frame->library) &&
			 (!around.named_library || !frame->library ||
			  strcmp(around.named_library, frame->library) != 0);
	return (struct nearest){ frame->is_java ? known : around.java,
				 frame->name || is_astray ? known : around.named,
				 known->is_ours ? known : around.ours,
				 around.is_whole || known->is_entry,
				 known->is_ours ? line : around.our_line,
				 frame->name ? frame->library : around.named_library };
}

static bool count_calls(struct lm_evidence *evidence, const struct lm_sampled *sampled,
			const struct known_frame *frames, struct nearest *nearests)
{
	static const struct lm_share none = { "none" }, cut = { "cut" };
	struct share_tally ran = { &evidence->ran }, ours = { &evidence->ours };
	bool has_room = true;
	for (size_t i = 0; i < sampled->call_count && has_room; i++) {
		const struct lm_sampled_call *call = &sampled->calls[i];
		const struct known_frame *top = &frames[call->frame];
		struct nearest near = nearests[i] = descend(
			call->caller == LM_NONE ? (struct nearest){ 0 } : nearests[call->caller],
			&sampled->frames[call->frame], top, call->line);
		if (!call->samples)
			continue;
		top = near.java ? near.java : near.named ? near.named : top;
		const struct lm_share *own = near.ours	     ? &near.ours->share
					     : near.is_whole ? &none
							     : &cut;
		evidence->samples += call->samples;
		has_room = count(&ran, &top->share, call->samples, 0) &&
			   count(&ours, own, call->samples, near.our_line);
	}
	lm_map_deinit(&ran.places);
	lm_map_deinit(&ours.places);
	return has_room;
}

struct presence {
	double weight, depths;
};

static bool recurs(const struct lm_sampled_call *calls, uint32_t call)
{
	uint32_t outer = calls[call].caller;
	while (outer != LM_NONE && calls[outer].frame != calls[call].frame)
		outer = calls[outer].caller;
	return outer != LM_NONE;
}

/* A frame counts once for a stack, however often it recurs there. Only those that may have enough
 * are looked at for that. Returns the weight of all stacks. */
static double weigh_frames(const struct lm_sampled *sampled, struct presence *below,
			   struct presence *all)
{
	const struct lm_sampled_call *calls = sampled->calls;
	double total = 0;
	for (size_t at = sampled->call_count; at--;) {
		below[at].weight += calls[at].weight;
		all[calls[at].frame].weight += below[at].weight;
		*(calls[at].caller == LM_NONE ? &total : &below[calls[at].caller].weight) +=
			below[at].weight;
	}
	for (uint32_t at = 0; at < sampled->call_count; at++) {
		struct presence *frame = &all[calls[at].frame];
		if (calls[at].caller != LM_NONE)
			below[at].depths = below[calls[at].caller].depths + 1;
		if (frame->weight > total / 2 && recurs(calls, at))
			frame->weight -= below[at].weight;
		else
			frame->depths += below[at].depths * below[at].weight;
	}
	return total;
}

static bool find_common(struct lm_evidence *evidence, const struct lm_sampled *sampled,
			const struct known_frame *frames)
{
	struct presence *all = calloc(sampled->frame_count + sampled->call_count + 1, sizeof(*all));
	double total = all ? weigh_frames(sampled, all + sampled->frame_count, all) : 0;
	LM_VEC(struct lm_keyed) common = { 0 };
	bool has_room = all;
	for (size_t i = 0; has_room && i < sampled->frame_count; i++)
		if (all[i].weight > total / 2)
			has_room = lm_vec_append(
				&common,
				(struct lm_keyed){ (int64_t)(1000 * all[i].depths / all[i].weight),
						   i });
	has_room = has_room && lm_sort_keyed(common.items, common.count);
	lm_vec_for_each(const struct lm_keyed, frame, &common)
		has_room = has_room &&
			   lm_vec_append(&evidence->common.list, frames[frame->value].share);
	lm_vec_deinit(&common);
	free(all);
	return has_room;
}

static int compare_shares(const void *left, const void *right)
{
	const struct lm_share *a = left, *b = right;
	int order = LM_ORDER(b->samples, a->samples);
	order = order ? order : strcmp(a->name, b->name);
	return order || !a->method.symbol || !b->method.symbol
		       ? order
		       : strcmp(a->method.symbol, b->method.symbol);
}

static void sort_shares(struct lm_shares *shares)
{
	lm_vec_sort(&shares->list, compare_shares);
}

bool lm_evidence_init(struct lm_evidence *evidence, const struct lm_sampled *sampled,
		      const struct lm_evidence_sources *sources)
{
	*evidence = (struct lm_evidence){ 0 };
	struct known_frame *frames = calloc(sampled->frame_count + 1, sizeof(*frames));
	struct nearest *nearests = calloc(sampled->call_count + 1, sizeof(*nearests));
	bool has_room = frames && nearests && know_frames(evidence, sampled, sources, frames) &&
			count_calls(evidence, sampled, frames, nearests) &&
			find_common(evidence, sampled, frames);
	free(frames);
	free(nearests);
	sort_shares(&evidence->ran);
	sort_shares(&evidence->ours);
	return has_room;
}

void lm_evidence_deinit(struct lm_evidence *evidence)
{
	lm_vec_deinit(&evidence->ran.list);
	lm_vec_deinit(&evidence->ours.list);
	lm_vec_deinit(&evidence->common.list);
	lm_arena_deinit(&evidence->arena);
}
