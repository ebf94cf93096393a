#include "read/kernel_labels.h"

#include <inttypes.h>

#include "wire/syscalls.h"
#include "wire/task_state.h"

static lm_str recall(const struct lm_kernel_decoder *decoder, const void *pattern, uint64_t key)
{
	return lm_map_get(&decoder->labels, (uintptr_t)pattern, key);
}

/* A label that cannot be remembered is merely made again. */
static lm_str remember(struct lm_kernel_decoder *decoder, const void *pattern, uint64_t key,
		       lm_str label)
{
	lm_map_put(&decoder->labels, (uintptr_t)pattern, key, label);
	return label;
}

static lm_str fill(struct lm_kernel_decoder *decoder, const char *pattern, const char *text)
{
	int before = (int)strcspn(pattern, "%");
	return lm_intern_printf(decoder->source->strings, "%.*s%s%s", before, pattern, text,
				pattern + before + 1);
}

lm_str lm_label(struct lm_kernel_decoder *decoder, const char *constant)
{
	lm_str label = recall(decoder, constant, 0);
	if (label != LM_NONE)
		return label;
	return remember(decoder, constant, 0, lm_intern_text(decoder->source->strings, constant));
}

lm_str lm_label_text(struct lm_kernel_decoder *decoder, const char *pattern, struct lm_span text)
{
	lm_str key = lm_kernel_intern(decoder, text);
	lm_str label = recall(decoder, pattern, key);
	if (label != LM_NONE)
		return label;
	const char *filling = key ? lm_str_text(decoder->source->strings, key) : "";
	return remember(decoder, pattern, key, fill(decoder, pattern, filling));
}

lm_str lm_label_number(struct lm_kernel_decoder *decoder, const char *pattern, uint64_t number)
{
	lm_str label = recall(decoder, pattern, number);
	if (label != LM_NONE)
		return label;
	decoder->scratch.size = 0;
	lm_buf_printf(&decoder->scratch, strstr(pattern, "0x%") ? "%" PRIx64 : "%" PRIu64, number);
	return remember(decoder, pattern, number,
			fill(decoder, pattern, lm_buf_text(&decoder->scratch)));
}

lm_str lm_label_syscall(struct lm_kernel_decoder *decoder, uint64_t number)
{
	static const char by_number;
	if (number >= LM_MOST_SYSCALLS)
		return LM_STR_NULL;
	lm_str label = recall(decoder, &by_number, number);
	if (label != LM_NONE)
		return label;
	struct lm_span name = lm_syscall_name(decoder->machine, number);
	return remember(decoder, &by_number, number,
			name.at ? lm_label_text(decoder, "sys_%", name)
				: lm_label_number(decoder, "sys_%", number));
}

lm_str lm_kernel_task_state(struct lm_kernel_decoder *decoder, int64_t bits, struct lm_span letters)
{
	static const char by_bits, by_letters;
	bool has_letters = letters.size && (unsigned)(letters.at[0] - '0') > 9;
	const char *pattern = has_letters ? &by_letters : &by_bits;
	uint64_t key = has_letters ? lm_interner_get(&decoder->interner, letters) : (uint16_t)bits;
	lm_str label = recall(decoder, pattern, key);
	if (label != LM_NONE)
		return label;

	char state[LM_TASK_STATE_SIZE];
	bool is_valid = has_letters
				? lm_task_state_from_text(letters, state)
				: lm_task_state_from_bits((uint16_t)bits, decoder->version, state);
	return remember(decoder, pattern, key,
			lm_intern_text(decoder->source->strings, is_valid ? state : NULL));
}
