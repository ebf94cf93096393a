/* sample_columns.c - callstack samples, and the tree of calls that they point into. */
#include <inttypes.h>

#include "page/parts.h"
#include "symbols/demangle.h"

struct namer {
	struct lm_strings *strings;
	const struct lm_stacks *stacks;
	struct lm_map symbols; /* a symbol set to its outermost function */
	struct lm_map names;   /* a frame to its name */
	struct lm_arena arena;
};

/* LM_STR_NULL when out of memory. */
static lm_str spell(struct namer *namer, uint32_t frame)
{
	struct lm_strings *strings = namer->strings;
	const struct lm_stack_frames *frames = &namer->stacks->frames;
	lm_str symbol = lm_map_get(&namer->symbols, frames->symbol_set_id[frame], 0);
	lm_str names[] = { frames->deobfuscated_name[frame],
			   symbol == LM_NONE ? LM_STR_NULL : symbol, frames->name[frame] };
	for (size_t i = 0; i < LM_COUNT(names); i++) {
		struct lm_span name = lm_str_span(strings, names[i]);
		if (lm_span_starts(name, "_Z"))
			return lm_intern_text(strings, lm_demangle(name.at, false, &namer->arena));
		if (name.size)
			return names[i];
	}
	uint32_t mapping = frames->mapping[frame];
	lm_str file = mapping == LM_NONE ? LM_STR_NULL : namer->stacks->mappings.name[mapping];
	return lm_intern_printf(strings, "%s+0x%" PRIx64,
				file ? basename(lm_str_text(strings, file)) : "",
				(uint64_t)frames->rel_pc[frame]);
}

static void pack_names(struct lm_pack *pack, const struct lm_stacks *stacks)
{
	struct namer namer = { pack->strings, stacks };
	for (uint32_t row = 0; row < stacks->symbols.table.count; row++)
		pack->failed |= !lm_map_put(&namer.symbols, stacks->symbols.symbol_set_id[row], 0,
					    stacks->symbols.name[row]);
	for (uint32_t row = 0; row < stacks->callsites.table.count; row++) {
		uint32_t frame = stacks->callsites.frame_id[row];
		lm_str name = lm_map_get(&namer.names, frame, 0);
		if (name == LM_NONE) {
			name = spell(&namer, frame);
			pack->failed |= !name || !lm_map_put(&namer.names, frame, 0, name);
		}
		lm_pack_put(pack, lm_pack_text(pack, name));
	}
	lm_pack_end(pack, "callsite.name", LM_CODING_DELTA);
	lm_map_deinit(&namer.symbols);
	lm_map_deinit(&namer.names);
	lm_arena_deinit(&namer.arena);
}

void lm_pack_samples(struct lm_pack *pack, const struct lm_trace *trace)
{
	const struct lm_stacks *stacks = &trace->source->stacks;
	lm_pack_table(pack, "sample", &trace->samples.table, "ts utid callsite_id");
	pack_names(pack, stacks);
	for (uint32_t row = 0; row < stacks->callsites.table.count; row++)
		lm_pack_put(pack, lm_pack_id(stacks->callsites.parent_id[row]));
	lm_pack_end(pack, "callsite.parent_id", LM_CODING_DELTA);
}
