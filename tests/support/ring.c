#include "support/ring.h"

#include <stdlib.h>

#include "record/program_file.h"
#include "ring/print_format.h"

#define PAGE_SIZE 256

static void print_page(const struct lm_event_format *format, const struct lm_ring_layout *layout,
		       struct lm_span bytes)
{
	struct lm_addresses addresses = { 0 };
	struct lm_buf text = { 0 };
	char *copy = calloc(1, layout->size);
	if (!copy)
		abort();
	memcpy(copy, bytes.at, LM_MIN(bytes.size, layout->size));
	struct lm_ring_page page =
		lm_ring_page_open(layout, (struct lm_span){ copy, layout->size });
	for (struct lm_span record; lm_ring_page_next(&page, &record);)
		lm_print_event(format, record, &addresses, &text);
	lm_print_event(format, bytes, &addresses, &text);
	lm_buf_deinit(&text);
	free(copy);
}

void test_exercise_ring(struct lm_span bytes)
{
	for (int is_perfetto = 0; is_perfetto < 2; is_perfetto++) {
		struct lm_program_file file = { bytes };
		lm_program_file_survey(&file, is_perfetto);
		if (file.bytes.size > bytes.size)
			abort();
	}
	struct lm_span text = lm_span_split(&bytes, '\0');
	struct lm_ring_layout layout = { 0, 8, 8, 16, PAGE_SIZE, bytes.size & 1 };
	lm_format_parse_page(text, &layout);
	struct lm_arena arena = { 0 };
	struct lm_error err;
	struct lm_event_format format;
	if (bytes.size && lm_format_parse(text, &layout, &arena, &err, &format) == 0) {
		lm_print_compile(&format, layout.word_size, &arena);
		print_page(&format, &layout, bytes);
	}
	lm_arena_deinit(&arena);
}
