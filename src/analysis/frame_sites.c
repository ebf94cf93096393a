#include "analysis/frame_sites.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/words.h"
#include "retrace/sampled.h"
#include "source/own_code.h"

struct site_maker {
	const struct lm_trace *trace;
	const char *app;
	LM_VEC(struct lm_frame_site) functions; /* without their lines */
	struct lm_map places;
	struct lm_buf text;
	struct lm_arena arena;
	bool failed;
};

static enum lm_site_claim claim_of(struct lm_span name, const char *library, const char *file)
{
	struct lm_span base = lm_span_of(library ? lm_path_name(library) : NULL);
	if (lm_span_starts_any(base, LM_WORDS("[kernel", "vmlinux")) ||
	    lm_span_is_any(lm_span_of(library), LM_WORDS("kernel", "/kernel")) ||
	    lm_span_ends(base, ".ko") || lm_span_find(base, ".ko."))
		return LM_SITE_KERNEL;
	if (lm_span_starts_any(base, LM_WORDS("[", "libc.so", "libc-", "ld-", "libpthread",
					      "libm.so", "libstdc++", "libc++", "libgcc")) ||
	    lm_span_ends(name, "@plt") || lm_is_thread_entry(name) || lm_is_system_source(file))
		return LM_SITE_RUNTIME;
	return !lm_library_may_be_ours(library) ? LM_SITE_LIBRARY
	       : file				? LM_SITE_SOURCE
						: LM_SITE_PROGRAM;
}

static struct lm_frame_site describe(struct site_maker *maker, struct lm_frame_texts texts,
				     bool is_real)
{
	struct lm_strings *strings = maker->trace->strings;
	struct lm_sampled_frame frame;
	maker->failed |=
		!lm_sampled_frame_init(&frame, lm_str_span(strings, texts.name),
				       lm_str_span(strings, texts.library), is_real, &maker->arena);
	struct lm_span symbol = lm_span_of(frame.name);
	struct lm_frame_site site = { .library = texts.library,
				      .file = texts.file,
				      .is_named = frame.name,
				      .is_java = frame.is_java };
	maker->text.size = 0;
	lm_put_frame(&maker->text, &frame, frame.name);
	struct lm_span shown = lm_span_of(lm_buf_text(&maker->text));
	/* Its debug file has glibc's inner aliases: __GI___pthread_mutex_lock. */
	if (frame.library && lm_span_starts(lm_span_of(lm_path_name(frame.library)), "libc.so"))
		while (lm_span_skip(&shown, "__GI_") || lm_span_skip(&shown, "_"))
			;
	/* The parts and copies that a compiler makes of a function differ from build to build. */
	for (const char *const *mark =
		     LM_WORDS(".cold", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.");
	     *mark && !frame.is_java; mark++) {
		const char *at = lm_span_find(shown, *mark);
		if (at && at > shown.at && !isalpha((unsigned char)at[strlen(*mark)]))
			shown = lm_span_between(shown.at, at);
	}
	site.name.shown = lm_intern(strings, shown);
	if (frame.is_java && !is_real)
		site.name.symbol = lm_intern(strings, symbol);
	site.claim = !frame.is_java
			     ? claim_of(symbol, frame.library, lm_str_text(strings, site.file))
		     : lm_symbol_is_ours(symbol, maker->app) ? LM_SITE_SOURCE
							     : LM_SITE_PROGRAM;
	return site;
}

struct lm_frame_texts lm_frame_texts_of(const struct lm_trace *trace, uint32_t frame,
					uint32_t symbol)
{
	const struct lm_stacks *stacks = &trace->source->stacks;
	lm_str real = stacks->frames.deobfuscated_name[frame];
	struct lm_frame_texts texts = { real ? real : stacks->frames.name[frame],
					stacks->mappings.name[stacks->frames.mapping[frame]] };
	if (symbol != LM_NONE && lm_str_span(trace->strings, stacks->symbols.name[symbol]).size)
		texts.name = stacks->symbols.name[symbol];
	if (symbol != LM_NONE &&
	    lm_str_span(trace->strings, stacks->symbols.source_file[symbol]).size)
		texts.file = stacks->symbols.source_file[symbol];
	return texts;
}

static struct lm_frame_site function_at(struct site_maker *maker, uint32_t frame, uint32_t symbol)
{
	const struct lm_stacks *stacks = &maker->trace->source->stacks;
	const struct lm_frame_texts texts = lm_frame_texts_of(maker->trace, frame, symbol);
	uint64_t key = lm_pair(texts.name, texts.library);
	uint32_t place = lm_map_get(&maker->places, key, texts.file);
	if (place == LM_NONE) {
		place = (uint32_t)maker->functions.count;
		struct lm_frame_site made =
			describe(maker, texts, stacks->frames.deobfuscated_name[frame]);
		if (!lm_vec_append(&maker->functions, made) ||
		    !lm_map_put(&maker->places, key, texts.file, place)) {
			maker->failed = true;
			return made;
		}
	}
	struct lm_frame_site site = maker->functions.items[place];
	site.line = symbol == LM_NONE ? 0 : LM_MAX(stacks->symbols.line_number[symbol], 0);
	return site;
}

static struct lm_frame_site site_of(struct site_maker *maker, uint32_t frame)
{
	const struct lm_stacks *stacks = &maker->trace->source->stacks;
	uint32_t set = stacks->frames.symbol_set_id[frame];
	struct lm_frame_site best = function_at(maker, frame, set);
	struct lm_site_name inner = best.name;
	for (uint32_t i = 1, count = lm_stacks_symbol_count(stacks, frame); i < count; i++) {
		struct lm_frame_site outer = function_at(maker, frame, set + i);
		if (outer.claim > best.claim) {
			best = outer;
			best.callee = inner;
		} else if (!best.caller.shown) {
			best.caller = outer.name;
		}
		inner = outer.name;
	}
	/* The kernel's ways in say nothing more than that. */
	best.outermost =
		best.claim == LM_SITE_KERNEL
			? (struct lm_site_name){ lm_intern_text(maker->trace->strings, "[kernel]") }
			: inner;
	return best;
}

struct lm_frame_site *lm_sites_create(const struct lm_trace *trace, const char *app)
{
	uint32_t count = trace->source->stacks.frames.table.count;
	struct lm_frame_site *sites = calloc((size_t)count + 1, sizeof(*sites));
	struct site_maker maker = { trace, app, .failed = !sites };
	for (uint32_t frame = 0; sites && frame < count && !maker.failed; frame++)
		sites[frame] = site_of(&maker, frame);
	if (maker.failed || maker.text.failed || lm_strings_failed(trace->strings)) {
		free(sites);
		sites = NULL;
	}
	lm_vec_deinit(&maker.functions);
	lm_map_deinit(&maker.places);
	lm_buf_deinit(&maker.text);
	lm_arena_deinit(&maker.arena);
	return sites;
}
