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
	if (found.other_build && !(id && *id))
		lm_warn("%s: has no build id for %s, so %s may be another build and names nothing; "
			"link it with -Wl,--build-id",
			namer->trace, path, found.other_build);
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

void lm_frame_set_places(struct lm_source *source, uint32_t frame, struct lm_image *image,
			 uint64_t address, struct lm_arena *arena)
{
	struct lm_stacks *stacks = &source->stacks;
	struct lm_code_place found[LM_MOST_PLACES];
	struct lm_stack_place places[LM_MOST_PLACES];
	size_t count = lm_image_places(image, address, found);
	stacks->failed |= !count;
	for (size_t i = 0; i < count; i++) {
		stacks->failed |= !lm_demangle_frame(&found[i].function, arena);
		places[i] = (struct lm_stack_place){
			lm_intern(source->strings, found[i].function),
			lm_intern(source->strings, lm_span_of(found[i].file)), found[i].line
		};
	}
	if (count && !stacks->frames.name[frame])
		stacks->frames.name[frame] = places[count - 1].name;
	lm_stacks_place(stacks, frame, places, count);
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
			lm_frame_set_places(source, frame, image,
					    (uint64_t)stacks->frames.rel_pc[frame], &namer.arena);
	}
	lm_vec_for_each(struct lm_image *, image, &namer.images)
		lm_image_destroy(*image);
	lm_vec_deinit(&namer.images);
	lm_map_deinit(&namer.image_ids);
	lm_arena_deinit(&namer.arena);
}
