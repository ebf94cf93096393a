/* samples.c - callstack samples, and the tree of calls that they point into. */
#include <inttypes.h>

#include "page/parts.h"

/* `symbols` gives the outermost function of each symbol set. */
static lm_str frame_name(struct lm_strings *strings, const struct lm_stacks *stacks,
			 const struct lm_map *symbols, uint32_t frame)
{
	const struct lm_stack_frames *frames = &stacks->frames;
	lm_str symbol = lm_map_get(symbols, frames->symbol_set_id[frame], 0);
	lm_str names[] = { frames->deobfuscated_name[frame],
			   symbol == LM_NONE ? LM_STR_NULL : symbol, frames->name[frame] };
	for (size_t i = 0; i < LM_COUNT(names); i++)
		if (lm_str_span(strings, names[i]).size)
			return names[i];

	uint32_t mapping = frames->mapping[frame];
	const char *file =
		mapping == LM_NONE ? NULL : lm_str_text(strings, stacks->mappings.name[mapping]);
	return lm_intern_printf(strings, "%s+0x%" PRIx64, file ? basename(file) : "",
				(uint64_t)frames->rel_pc[frame]);
}

void lm_pack_samples(struct lm_pack *pack, const struct lm_trace *trace)
{
	const struct lm_stacks *stacks = &trace->source->stacks;
	lm_pack_table(pack, "sample", &trace->samples.table, "ts utid callsite_id");

	struct lm_map symbols = { 0 };
	for (uint32_t row = 0; row < stacks->symbols.table.count; row++)
		pack->failed |= !lm_map_put(&symbols, stacks->symbols.symbol_set_id[row], 0,
					    stacks->symbols.name[row]);
	const struct lm_stack_callsites *callsites = &stacks->callsites;
	for (uint32_t row = 0; row < callsites->table.count; row++)
		lm_pack_put(pack, lm_pack_text(pack, frame_name(pack->strings, stacks, &symbols,
								callsites->frame_id[row])));
	lm_pack_end(pack, "callsite.name", LM_CODING_DELTA);
	for (uint32_t row = 0; row < callsites->table.count; row++)
		lm_pack_put(pack, lm_pack_id(callsites->parent_id[row]));
	lm_pack_end(pack, "callsite.parent_id", LM_CODING_DELTA);
	lm_map_deinit(&symbols);
}
