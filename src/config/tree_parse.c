/* tree_parse.c - libyaml's events into a tree, and its complaints into advice. */
#include <ctype.h>
#include <yaml.h>

#include "base/escape.h"
#include "base/vec.h"
#include "config/tree.h"

#define NO_BREAK_SPACE "\u00a0"
#define MOST_DEPTH 32
#define MOST_KEYS 1000 /* in one map */
#define MOST_ANCHORS 1000
#define MOST_VALUES 100000 /* an alias counts as all that it stands for */

struct anchor {
	const char *name;
	const struct lm_node *node;
	size_t values;
};

struct parse {
	const char *name;
	struct lm_span text;
	struct lm_arena *arena;
	struct lm_error *err;
	yaml_parser_t parser;
	yaml_event_t event;
	LM_VEC(struct anchor) anchors;
	size_t values;
};

#define fail_at(parse, line, format, ...) \
	lm_fail((parse)->err, LM_EUSAGE, "%s:%zu: " format, (parse)->name, line, __VA_ARGS__)

static size_t event_line(const struct parse *parse)
{
	return parse->event.start_mark.line + 1;
}

static struct lm_span line_text(struct lm_span text, size_t line)
{
	while (--line && text.at)
		lm_span_split(&text, '\n');
	return lm_span_split(&text, '\n');
}

static size_t line_at(struct lm_span text, size_t offset)
{
	size_t line = 1;
	for (size_t i = 0; i < LM_MIN(offset, text.size); i++)
		line += text.at[i] == '\n';
	return line;
}

static const char *advice(const yaml_parser_t *parser, struct lm_span line)
{
	if (parser->error == YAML_READER_ERROR)
		return "save the file as UTF-8 text";
	if (lm_span_starts(line, "\t") || lm_span_find(line, " \t"))
		return "indent with spaces, not tabs";
	if (lm_span_starts(line, "```"))
		return "remove the lines of Markdown that enclose it";
	if (strstr(parser->problem, "escape") || strstr(parser->problem, "hexdecimal"))
		return "put text that holds a backslash in single quotes";
	if (parser->context && strstr(parser->context, "alias"))
		return "put a glob that starts with * in quotes";
	return "check the indentation, and quote text that holds ': ' or starts with punctuation";
}

static int fail_syntax(const struct parse *parse)
{
	const yaml_parser_t *parser = &parse->parser;
	if (parser->error == YAML_MEMORY_ERROR)
		return lm_fail_memory(parse->err);
	size_t line = parser->error == YAML_READER_ERROR
			      ? line_at(parse->text, parser->problem_offset)
			      : parser->problem_mark.line + 1;
	/* An unclosed quote or bracket is only noticed further down. */
	size_t opened = parser->context_mark.line + 1;
	if (parser->context && opened < line && !strstr(parser->context, "block") &&
	    !strstr(parser->problem, "tab"))
		return fail_at(parse, opened, "not valid YAML: %s that starts here, %s",
			       parser->context, parser->problem);
	return fail_at(parse, line, "not valid YAML: %s; %s", parser->problem,
		       advice(parser, line_text(parse->text, line)));
}

static int advance(struct parse *parse)
{
	yaml_event_delete(&parse->event);
	return yaml_parser_parse(&parse->parser, &parse->event) ? 0 : fail_syntax(parse);
}

static int count_values(struct parse *parse, size_t values)
{
	parse->values += values;
	if (parse->values > MOST_VALUES)
		return fail_at(parse, event_line(parse), "more than %d values", MOST_VALUES);
	return 0;
}

static int read_alias(struct parse *parse, const struct lm_node **ret)
{
	const char *name = (const char *)parse->event.data.alias.anchor;
	for (size_t i = parse->anchors.count; i--;) {
		if (strcmp(parse->anchors.items[i].name, name) == 0) {
			*ret = parse->anchors.items[i].node;
			return count_values(parse, parse->anchors.items[i].values);
		}
	}
	return fail_at(parse, event_line(parse),
		       "*%s refers to no YAML anchor; put a glob that starts with * in quotes",
		       name);
}

static int read_scalar(struct parse *parse, struct lm_node *node)
{
	struct lm_span text = { (const char *)parse->event.data.scalar.value,
				parse->event.data.scalar.length };
	bool is_plain = parse->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	if (is_plain && (!text.size || lm_span_is(text, "~") || strcasecmp(text.at, "null") == 0))
		return 0;
	if (strlen(text.at) != text.size)
		return fail_at(parse, event_line(parse), "'%s' is followed by a NUL character",
			       text.at);
	if (lm_span_find(text, "\ufffd"))
		return fail_at(parse, event_line(parse),
			       "'%.80s' is not UTF-8; save the file as that", text.at);
	if (is_plain && (lm_span_starts(text, "\u201c") || lm_span_starts(text, "\u2018")))
		return fail_at(parse, event_line(parse),
			       "%.80s has curly quotes; use straight ones", text.at);
	/* A block scalar ends with its line's end, which no name or glob means. */
	while (lm_span_ends(text, "\n"))
		text.size--;
	node->kind = LM_NODE_TEXT;
	node->text = lm_arena_copy(parse->arena, text);
	return node->text ? 0 : lm_fail_memory(parse->err);
}

static int read_node(struct parse *parse, int depth, const struct lm_node **ret);

/* Reads a list's item, or a map's key and value. */
static int read_member(struct parse *parse, bool has_key, int depth, struct lm_member *member)
{
	size_t line = event_line(parse);
	member->origin = lm_arena_printf(parse->arena, "%s:%zu", parse->name, line);
	if (!member->origin)
		return lm_fail_memory(parse->err);
	int rc = read_node(parse, depth, &member->value);
	if (rc || !has_key)
		return rc;
	member->key = member->value->text;
	if (!member->key)
		return fail_at(parse, line, "%s", "a key must be a name");
	rc = advance(parse);
	return rc ? rc : read_node(parse, depth, &member->value);
}

/* A key that the map already has is an error, unless the member is only inherited. */
static int add_to_map(struct parse *parse, struct lm_node *map, const struct lm_member *member,
		      bool is_inherited)
{
	struct lm_member **slot = &map->members;
	size_t keys = 0;
	for (; *slot && strcmp((*slot)->key, member->key) != 0; slot = &(*slot)->next)
		keys++;
	if (*slot && is_inherited)
		return 0;
	if (*slot)
		return lm_fail(parse->err, LM_EUSAGE, "%s: '%s' was already given at %s; keep one",
			       member->origin, member->key, (*slot)->origin);
	if (keys == MOST_KEYS)
		return lm_fail(parse->err, LM_EUSAGE, "%s: more than %d keys in one section",
			       member->origin, MOST_KEYS);
	if (!(*slot = lm_arena_alloc(parse->arena, sizeof(**slot))))
		return lm_fail_memory(parse->err);
	**slot = (struct lm_member){ member->key, member->origin, member->value };
	return 0;
}

/* `merge` is the "<<" key, whose value is a map or a list of maps. */
static int inherit(struct parse *parse, struct lm_node *map, const struct lm_member *merge)
{
	const struct lm_node *from = merge->value;
	if (from->kind != LM_NODE_MAP && (from->kind != LM_NODE_LIST || !merge->key))
		return lm_fail(parse->err, LM_EUSAGE, "%s: '<<' takes an alias of a section",
			       merge->origin);
	int rc = 0;
	for (const struct lm_member *at = from->members; at && !rc; at = at->next)
		rc = at->key ? add_to_map(parse, map, at, true) : inherit(parse, map, at);
	return rc;
}

static int read_map(struct parse *parse, int depth, struct lm_node *map)
{
	map->kind = LM_NODE_MAP;
	struct lm_member merge = { 0 };
	int rc;
	while (!(rc = advance(parse)) && parse->event.type != YAML_MAPPING_END_EVENT) {
		struct lm_member member = { 0 };
		if ((rc = read_member(parse, true, depth, &member)))
			return rc;
		if (strcmp(member.key, "<<") == 0 && !merge.key)
			merge = member;
		else if (member.key[0] != '_' && (rc = add_to_map(parse, map, &member, false)))
			return rc;
	}
	return rc || !merge.key ? rc : inherit(parse, map, &merge);
}

static int read_list(struct parse *parse, int depth, struct lm_node *list)
{
	list->kind = LM_NODE_LIST;
	struct lm_member **slot = &list->members;
	int rc;
	while (!(rc = advance(parse)) && parse->event.type != YAML_SEQUENCE_END_EVENT) {
		if (!(*slot = lm_arena_alloc(parse->arena, sizeof(**slot))))
			return lm_fail_memory(parse->err);
		if ((rc = read_member(parse, false, depth, *slot)))
			return rc;
		slot = &(*slot)->next;
	}
	return rc;
}

static const char *anchor_name(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return (const char *)event->data.scalar.anchor;
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return (const char *)event->data.sequence_start.anchor;
	return (const char *)event->data.mapping_start.anchor;
}

/* Starts at the node's first event and stops at its last. */
static int read_node(struct parse *parse, int depth, const struct lm_node **ret)
{
	yaml_event_type_t type = parse->event.type;
	if (type == YAML_ALIAS_EVENT)
		return read_alias(parse, ret);
	if (depth == MOST_DEPTH)
		return fail_at(parse, event_line(parse), "nested more than %d deep", MOST_DEPTH);

	struct lm_node *node = lm_arena_alloc(parse->arena, sizeof(*node));
	const char *name = anchor_name(&parse->event);
	if (!node || (name && !(name = lm_arena_copy(parse->arena, lm_span_of(name)))))
		return lm_fail_memory(parse->err);
	*ret = node;

	size_t values_before = parse->values;
	int rc = count_values(parse, 1);
	if (!rc && type == YAML_SCALAR_EVENT)
		rc = read_scalar(parse, node);
	else if (!rc && type == YAML_SEQUENCE_START_EVENT)
		rc = read_list(parse, depth + 1, node);
	else if (!rc)
		rc = read_map(parse, depth + 1, node);
	if (rc || !name)
		return rc;

	if (parse->anchors.count == MOST_ANCHORS)
		return fail_at(parse, event_line(parse), "more than %d anchors", MOST_ANCHORS);
	struct anchor anchor = { name, node, parse->values - values_before };
	return lm_vec_append(&parse->anchors, anchor) ? 0 : lm_fail_memory(parse->err);
}

/* A stray "---" makes an empty document, which is harmless. */
static int read_documents(struct parse *parse, const struct lm_node **ret)
{
	int rc;
	while (!(rc = advance(parse)) && parse->event.type != YAML_STREAM_END_EVENT) {
		if (parse->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		size_t line = event_line(parse);
		const struct lm_node *root;
		if ((rc = advance(parse)) || (rc = read_node(parse, 0, &root)))
			return rc;
		if (root->kind == LM_NODE_EMPTY)
			continue;
		if (*ret)
			return fail_at(parse, line, "%s", "a second document; remove the '---'");
		if (root->kind != LM_NODE_MAP)
			return fail_at(parse, line, "%s",
				       "expected lines of the form 'key: value'");
		*ret = root;
	}
	return rc;
}

/* libyaml would refuse two harmless things: a comment in an older encoding, and the no-break spaces
 * that text copied from a web page has in its indentation and after its keys. */
static void mend(struct lm_span text, struct lm_buf *out)
{
	while (text.at) {
		struct lm_span line = lm_span_split(&text, '\n');
		for (bool is_key = true; is_key && line.size;) {
			if (lm_span_skip(&line, NO_BREAK_SPACE) || lm_span_skip(&line, " ")) {
				lm_buf_putc(out, ' ');
				continue;
			}
			size_t size = 0;
			while (size < line.size &&
			       (isalnum((unsigned char)line.at[size]) || line.at[size] == '_'))
				size++;
			is_key = size < line.size && line.at[size] == (size ? ':' : '-');
			lm_buf_append(out, (struct lm_span){ line.at, size + is_key });
			line = lm_span_after(line, size + is_key);
		}
		lm_escape_utf8(out, line);
		lm_buf_puts(out, text.at ? "\n" : "");
	}
}

int lm_tree_parse(const char *name, struct lm_span text, struct lm_arena *arena,
		  struct lm_error *err, const struct lm_node **ret)
{
	struct lm_buf valid = { 0 };
	mend(text, &valid);
	struct parse parse = {
		.name = name, .text = lm_buf_span(&valid), .arena = arena, .err = err
	};
	if (valid.failed || !yaml_parser_initialize(&parse.parser)) {
		lm_buf_deinit(&valid);
		return lm_fail_memory(err);
	}
	yaml_parser_set_input_string(&parse.parser, (const unsigned char *)parse.text.at,
				     parse.text.size);
	*ret = NULL;
	int rc = read_documents(&parse, ret);
	yaml_event_delete(&parse.event);
	yaml_parser_delete(&parse.parser);
	lm_vec_deinit(&parse.anchors);
	lm_buf_deinit(&valid);
	return rc;
}
