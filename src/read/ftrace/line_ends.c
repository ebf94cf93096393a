#include "read/ftrace/line_ends.h"

#define BLOCK ((size_t)16 << 10)

static int write_mended(struct lm_spill *spill, struct lm_span bytes, struct lm_error *err)
{
	int rc = 0;
	while (!rc && bytes.size) {
		char block[BLOCK];
		size_t size = LM_MIN(bytes.size, BLOCK);
		for (size_t i = 0; i < size; i++)
			block[i] = bytes.at[i] == '\r' ? '\n' : bytes.at[i];
		rc = lm_spill_write(spill, (struct lm_span){ block, size }, err);
		bytes = lm_span_after(bytes, size);
	}
	return rc;
}

int lm_ftrace_mend_line_ends(struct lm_source *source, const struct lm_input **input,
			     struct lm_span *bytes, struct lm_error *err)
{
	struct lm_span head =
		lm_span_trim((struct lm_span){ bytes->at, LM_MIN(bytes->size, BLOCK) });
	if (!lm_span_find(head, "\r") || lm_span_find(head, "\n"))
		return 0;

	struct lm_spill *spill = NULL;
	int rc = lm_spill_create(lm_input_name(*input), source->options.max_size, err, &spill);
	if (!rc)
		rc = write_mended(spill, *bytes, err);
	rc = lm_source_add_spill(source, spill, rc, err, input);
	if (!rc)
		*bytes = lm_input_bytes(*input);
	return rc;
}
