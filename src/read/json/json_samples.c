#include "read/json/json_samples.h"

struct frame_node {
	struct lm_json_value object;
	uint32_t callsite, callee; /* `callee` is the way back down while callers are sought */
	bool is_visited;
};

struct frame_tree {
	struct lm_source *source;
	struct lm_json_decoder *decoder;
	LM_VEC(struct frame_node) nodes;
	struct lm_map by_id;
};

/* An id may be a number in one place and a string in another. */
static uint32_t node_named(const struct frame_tree *tree, const struct lm_json_value *object,
			   const char *key)
{
	struct lm_json_value id = lm_json_find(object, key);
	return id.type ? lm_map_get(&tree->by_id, lm_hash_bytes(id.text), 0) : LM_NONE;
}

static lm_str text_of(const struct frame_tree *tree, const struct lm_json_value *object,
		      const char *key)
{
	struct lm_json_value value = lm_json_find(object, key);
	if (value.type != LM_JSON_STRING)
		return LM_STR_NULL;
	return lm_intern(tree->source->strings, lm_json_text(&value, &tree->decoder->scratch));
}

/* A frame's category is its mapping. A loop of parents is broken where it closes. */
static uint32_t callsite_of(struct frame_tree *tree, uint32_t at)
{
	struct lm_stacks *stacks = &tree->source->stacks;
	struct frame_node *nodes = tree->nodes.items;
	uint32_t callee = LM_NONE;
	for (; at != LM_NONE && !nodes[at].is_visited;
	     at = node_named(tree, &nodes[at].object, "parent")) {
		nodes[at].is_visited = true;
		nodes[at].callee = callee;
		callee = at;
	}
	uint32_t callsite = at == LM_NONE ? LM_NONE : nodes[at].callsite;
	for (at = callee; at != LM_NONE; at = nodes[at].callee) {
		struct lm_mapping mapping = { .name = text_of(tree, &nodes[at].object,
							      "category") };
		uint32_t frame = lm_stacks_frame(stacks, lm_stacks_mapping(stacks, &mapping), 0,
						 text_of(tree, &nodes[at].object, "name"));
		callsite = nodes[at].callsite = lm_stacks_callsite(stacks, callsite, frame);
	}
	return callsite;
}

static void read_sample(struct frame_tree *tree, const struct lm_json_value *sample)
{
	struct lm_json_record record;
	struct lm_json json = lm_json_open(sample->text);
	struct lm_json_value cpu = lm_json_find(sample, "cpu");
	uint64_t number;
	bool has_cpu = cpu.type && lm_span_to_uint(cpu.text, &number) && number < LM_MOST_CPUS;
	uint32_t callsite = callsite_of(tree, node_named(tree, sample, "sf"));
	if (callsite == LM_NONE)
		lm_stats_count(&tree->source->stats, LM_STAT_STACK_ERRORS);
	lm_json_record_read(&json, &record);
	lm_json_decode_sample(tree->decoder, &record, callsite,
			      has_cpu ? (uint16_t)number : LM_NO_CPU);
}

bool lm_json_read_samples(struct lm_source *source, struct lm_json_decoder *decoder,
			  const struct lm_json_value *samples, const struct lm_json_value *frames)
{
	struct frame_tree tree = { .source = source, .decoder = decoder };
	struct lm_json_value key, value;
	bool has_memory = true;
	if (frames->type == LM_JSON_OBJECT)
		for (struct lm_json json = lm_json_enter(frames);
		     has_memory && lm_json_member(&json, &key, &value);)
			has_memory =
				lm_map_put(&tree.by_id, lm_hash_bytes(key.text), 0,
					   (uint32_t)tree.nodes.count) &&
				lm_vec_append(&tree.nodes, (struct frame_node){ value, LM_NONE });
	for (struct lm_json json = lm_json_enter(samples);
	     has_memory && lm_json_element(&json) && lm_json_value(&json, &value);)
		read_sample(&tree, &value);
	lm_vec_deinit(&tree.nodes);
	lm_map_deinit(&tree.by_id);
	return has_memory;
}
