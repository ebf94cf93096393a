#include "read/frame_symbols.h"

#include "base/host.h"
#include "symbols/demangle.h"
#include "symbols/image.h"

struct frame_namer {
	struct lm_source *source;
	const char *trace;
	struct lm_map image_ids; /* by path and build id */
	LM_VEC(struct lm_image *) images;
	struct lm_arena arena;
};

static bool open_image(struct frame_namer *namer, const char *path, const char *id,
		       struct lm_image **ret)
{
	const struct lm_read_options *options = &namer->source->options;
	struct lm_symbolize_job job = { .places = options->symbols,
					.place_count = options->symbol_count };
	struct lm_located found;
	bool has_memory =
		lm_locate_code(path, id && *id ? id : NULL, NULL, &job, &namer->arena, &found);
	if (found.binary && !(id && *id))
		lm_warn("%s: has no build id for %s, so only its name says that %s is the same "
			"build",
			namer->trace, path, found.path);
	else if (!found.binary && found.other_build)
		lm_warn("%s: %s is not the build that was profiled (%s), so it names nothing",
			namer->trace, found.other_build, id);
	return (!found.binary || (*ret = lm_image_create(&found))) && has_memory;
}

static struct lm_image *image_of(struct frame_namer *namer, uint32_t mapping)
{
	struct lm_stacks *stacks = &namer->source->stacks;
	lm_str path = stacks->mappings.name[mapping], id = stacks->mappings.build_id[mapping];
	uint32_t known = lm_map_get(&namer->image_ids, path, id);
	if (known != LM_NONE || !path)
		return path ? namer->images.items[known] : NULL;
	struct lm_image **image = lm_vec_push(&namer->images);
	stacks->failed |=
		!image ||
		!lm_map_put(&namer->image_ids, path, id, (uint32_t)namer->images.count - 1) ||
		!open_image(namer, lm_str_text(namer->source->strings, path),
			    lm_str_text(namer->source->strings, id), image);
	return image ? *image : NULL;
}

static void name_frame(struct frame_namer *namer, struct lm_image *image, uint32_t frame)
{
	struct lm_stacks *stacks = &namer->source->stacks;
	struct lm_stack_symbols *symbols = &stacks->symbols;
	struct lm_strings *strings = namer->source->strings;
	struct lm_code_place places[LM_MOST_PLACES];
	size_t count = lm_image_places(image, (uint64_t)stacks->frames.rel_pc[frame], places);
	stacks->failed |= !count;
	if (count && places->file)
		stacks->frames.symbol_set_id[frame] = symbols->table.count;
	for (size_t i = 0; i < count; i++) {
		stacks->failed |= !lm_demangle_frame(&places[i].function, &namer->arena);
		lm_str name = lm_intern(strings, places[i].function);
		if (i + 1 == count && !stacks->frames.name[frame])
			stacks->frames.name[frame] = name;
		if (!places->file)
			continue;
		uint32_t row = lm_table_add(&symbols->table);
		symbols->symbol_set_id[row] = stacks->frames.symbol_set_id[frame];
		symbols->name[row] = name;
		symbols->source_file[row] = lm_intern(strings, lm_span_of(places[i].file));
		symbols->line_number[row] = places[i].file ? places[i].line : LM_NULL_I32;
		symbols->inlined[row] = (int8_t)(i + 1 < count);
	}
	stacks->failed |= symbols->table.failed;
}

void lm_source_name_frames(struct lm_source *source, const char *trace)
{
	struct lm_stacks *stacks = &source->stacks;
	struct frame_namer namer = { source, trace };
	for (uint32_t frame = 0;
	     source->options.symbol_count && frame < stacks->frames.table.count && !stacks->failed;
	     frame++) {
		struct lm_image *image = stacks->frames.symbol_set_id[frame] == LM_NONE &&
							 stacks->frames.rel_pc[frame]
						 ? image_of(&namer, stacks->frames.mapping[frame])
						 : NULL;
		if (image)
			name_frame(&namer, image, frame);
	}
	lm_vec_for_each(struct lm_image *, image, &namer.images)
		lm_image_destroy(*image);
	lm_vec_deinit(&namer.images);
	lm_map_deinit(&namer.image_ids);
	lm_arena_deinit(&namer.arena);
}
