/* call_tree_formats.c - a call tree as folded stacks, and as pprof's profile.proto. */
#include <stdlib.h>

#include "export/call_tree.h"
#include "wire/proto_writer.h"

static void flush(struct lm_buf *out, FILE *stream)
{
	fwrite(lm_buf_span(out).at, 1, out->size, stream);
	out->size = 0;
}

/* The format has no way to escape its separators. */
static void put_folded_name(struct lm_buf *out, struct lm_span name)
{
	lm_buf_puts(out, name.size ? "" : "[unknown]");
	for (size_t i = 0; i < name.size; i++)
		lm_buf_putc(out, name.at[i] == ';'		   ? ':'
				 : (unsigned char)name.at[i] < ' ' ? ' '
								   : name.at[i]);
}

/* Folded stacks have no lines, so the nodes that differ only in those are summed. */
int lm_call_tree_write_folded(const struct lm_call_tree *tree, FILE *stream, struct lm_error *err)
{
	const struct lm_call_node *nodes = tree->nodes.items;
	struct merged {
		uint32_t into;
		uint64_t weight;
	} *merged = calloc(tree->nodes.count + 1, sizeof(*merged));
	struct lm_map firsts = { 0 };
	LM_VEC(uint32_t) path = { 0 };
	struct lm_buf out = { 0 };
	bool has_memory = merged;
	for (uint32_t at = 0; has_memory && at < tree->nodes.count; at++) {
		uint32_t parent =
			nodes[at].parent == LM_NONE ? LM_NONE : merged[nodes[at].parent].into;
		uint32_t first = lm_map_get(&firsts, parent, nodes[at].name);
		if (first == LM_NONE)
			has_memory = lm_map_put(&firsts, parent, nodes[at].name, first = at);
		merged[at].into = first;
		merged[first].weight += (uint64_t)nodes[at].weight;
	}
	for (uint32_t at = 0; has_memory && at < tree->nodes.count; at++) {
		if (!merged[at].weight)
			continue;
		for (uint32_t node = at; node != LM_NONE; node = nodes[node].parent)
			has_memory &= lm_vec_append(&path, node);
		while (path.count) {
			put_folded_name(&out, lm_str_span(tree->trace->strings,
							  nodes[path.items[--path.count]].name));
			lm_buf_putc(&out, path.count ? ';' : ' ');
		}
		lm_buf_put_uint(&out, merged[at].weight);
		lm_buf_putc(&out, '\n');
		flush(&out, stream);
	}
	has_memory &= !out.failed;
	lm_buf_deinit(&out);
	lm_vec_deinit(&path);
	lm_map_deinit(&firsts);
	free(merged);
	return has_memory ? 0 : lm_fail_memory(err);
}

enum profile_field {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	DURATION = 10,
};

/* Strings, functions and locations are each written when first needed, and numbered from 1. */
struct pprof {
	struct lm_strings *strings;
	struct lm_buf out;
	struct lm_map string_ids, function_ids, location_ids;
	bool failed;
};

/* Sets *id, and returns whether it is a new one. */
static bool claim(struct pprof *pprof, struct lm_map *ids, uint64_t a, uint64_t b, uint32_t *id)
{
	if ((*id = lm_map_get(ids, a, b)) != LM_NONE)
		return false;
	pprof->failed |= !lm_map_put(ids, a, b, *id = (uint32_t)ids->count + 1);
	return true;
}

static uint32_t string_id(struct pprof *pprof, lm_str text)
{
	uint32_t id = 0;
	if (text && claim(pprof, &pprof->string_ids, text, 0, &id))
		lm_pb_put_bytes(&pprof->out, STRING, lm_str_span(pprof->strings, text));
	return id;
}

static uint32_t word_id(struct pprof *pprof, const char *word)
{
	return string_id(pprof, lm_intern_text(pprof->strings, word));
}

static void put_pair(struct lm_buf *out, uint32_t number, uint64_t first, uint64_t second)
{
	size_t message = lm_pb_begin(out, number);
	lm_pb_put_uint(out, 1, first);
	lm_pb_put_uint(out, 2, second);
	lm_pb_end(out, message);
}

static uint32_t location_id(struct pprof *pprof, const struct lm_call_node *node)
{
	struct lm_buf *out = &pprof->out;
	uint32_t name = string_id(pprof, node->name), file = string_id(pprof, node->file);
	uint32_t function, location;
	if (claim(pprof, &pprof->function_ids, name, file, &function)) {
		size_t message = lm_pb_begin(out, FUNCTION);
		lm_pb_put_uint(out, 1, function);
		lm_pb_put_uint(out, 2, name);
		lm_pb_put_uint(out, 4, file);
		lm_pb_end(out, message);
	}
	if (claim(pprof, &pprof->location_ids, function, (uint64_t)node->line, &location)) {
		size_t message = lm_pb_begin(out, LOCATION);
		lm_pb_put_uint(out, 1, location);
		lm_pb_put_uint(out, 2, 1);
		put_pair(out, 4, function, (uint64_t)node->line);
		lm_pb_end(out, message);
	}
	return location;
}

static void put_header(struct pprof *pprof, const struct lm_call_tree *tree)
{
	struct lm_buf *out = &pprof->out;
	lm_pb_put_text(out, STRING, "");
	const char *const types[] = { "samples", "count", tree->what, tree->unit };
	for (size_t i = 0; i < LM_COUNT(types); i += 2) {
		uint32_t type = word_id(pprof, types[i]), unit = word_id(pprof, types[i + 1]);
		put_pair(out, SAMPLE_TYPE, type, unit);
	}
	lm_pb_put_int(out, DURATION, tree->trace->end_ts - tree->trace->start_ts);
	/* One that has its functions, files and lines keeps pprof from looking for a binary. */
	size_t mapping = lm_pb_begin(out, MAPPING);
	lm_pb_put_uint(out, 1, 1);
	for (uint32_t has = 7; has <= 10; has++)
		lm_pb_put_uint(out, has, true);
	lm_pb_end(out, mapping);
}

/* The thread is a label, and also the stack of the time that has no other. */
int lm_call_tree_write_pprof(const struct lm_call_tree *tree, FILE *stream, struct lm_error *err)
{
	struct pprof pprof = { tree->trace->strings };
	struct lm_buf *out = &pprof.out, stack = { 0 };
	put_header(&pprof, tree);
	lm_vec_for_each(const struct lm_call_node, leaf, &tree->nodes) {
		const struct lm_call_node *node = leaf;
		if (!leaf->count)
			continue;
		stack.size = 0;
		for (; node->parent != LM_NONE; node = &tree->nodes.items[node->parent])
			lm_pb_put_varint(&stack, location_id(&pprof, node));
		if (node == leaf)
			lm_pb_put_varint(&stack, location_id(&pprof, node));
		uint32_t key = word_id(&pprof, "thread"), thread = string_id(&pprof, node->name);
		size_t sample = lm_pb_begin(out, SAMPLE);
		lm_pb_put_bytes(out, 1, lm_buf_span(&stack));
		lm_pb_put_int(out, 2, leaf->count);
		lm_pb_put_int(out, 2, leaf->weight);
		put_pair(out, 3, key, thread);
		lm_pb_end(out, sample);
		flush(out, stream);
	}
	bool failed =
		pprof.failed || out->failed || stack.failed || lm_strings_failed(pprof.strings);
	lm_buf_deinit(out);
	lm_buf_deinit(&stack);
	lm_map_deinit(&pprof.string_ids);
	lm_map_deinit(&pprof.function_ids);
	lm_map_deinit(&pprof.location_ids);
	return failed ? lm_fail_memory(err) : 0;
}
