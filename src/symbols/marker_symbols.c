#include "symbols/marker_symbols.h"

#include "wire/marker.h"
#include "wire/proto.h"
#include "wire/proto_writer.h"
#include "wire/systrace_writer.h"

/* The way from a bundle to a marker: its events, their `print`, and that one's `buf`. */
static const uint32_t marker_path[] = { 2, 3, 2 };

static void put_marker(struct lm_resolver *resolver, struct lm_span text, struct lm_buf *out)
{
	struct lm_marker marker;
	const struct lm_function *function = NULL;
	if (lm_marker_parse(lm_span_trim(text), &marker) && marker.name.at)
		function = lm_function_of(resolver, marker.name);
	if (function && function->signature) {
		size_t start = (size_t)(marker.name.at - text.at);
		lm_buf_append(out, (struct lm_span){ text.at, start });
		lm_systrace_put_text(out, lm_span_of(function->name));
		text = lm_span_after(text, start + marker.name.size);
	}
	lm_buf_append(out, text);
}

void lm_symbols_put_line(struct lm_resolver *resolver, struct lm_span line, struct lm_buf *out)
{
	static const char event[] = ": tracing_mark_write: ";
	const char *found = lm_span_find(line, event);
	size_t start = found ? (size_t)(found - line.at) + strlen(event) : line.size;
	lm_buf_append(out, (struct lm_span){ line.at, start });
	put_marker(resolver, lm_span_after(line, start), out);
}

static void put_fields(struct lm_resolver *resolver, struct lm_span message, size_t depth,
		       struct lm_buf *out)
{
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	const char *copied = pb.at;
	for (const char *start = pb.at; lm_pb_next(&pb, &field); start = pb.at) {
		if (field.number != marker_path[depth] || !field.bytes.size)
			continue;
		lm_buf_append(out, lm_span_between(copied, start));
		size_t begun = lm_pb_begin(out, field.number);
		if (depth + 1 < LM_COUNT(marker_path))
			put_fields(resolver, field.bytes, depth + 1, out);
		else
			put_marker(resolver, field.bytes, out);
		lm_pb_end(out, begun);
		copied = pb.at;
	}
	lm_buf_append(out, lm_span_between(copied, pb.end));
}

void lm_symbols_put_bundle(struct lm_resolver *resolver, struct lm_span bundle, struct lm_buf *out)
{
	put_fields(resolver, bundle, 0, out);
}
