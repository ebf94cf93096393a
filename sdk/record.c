#include "record.h"

#include <endian.h>
#include <stdio.h>

#include "site.h"

#define WORD sizeof(uint64_t)
#define FIXED_WORDS 3
/* In place of a name's size. */
#define NAMED_BY_SITE 0xfff

struct lm_span lm_record_cut(struct lm_span text)
{
	if (text.size <= LM_LONGEST_TEXT)
		return text;
	text.size = LM_LONGEST_TEXT;
	for (int i = 0; i < 3 && (text.at[text.size] & 0xc0) == 0x80; i++)
		text.size--;
	return text;
}

struct lm_span lm_record_text(const char *text)
{
	if (!text)
		return lm_span_of("(null)");
	return lm_record_cut((struct lm_span){ text, strnlen(text, LM_LONGEST_TEXT + 1) });
}

struct lm_span lm_method_name(uint32_t id, char room[LM_METHOD_NAME_SIZE])
{
	snprintf(room, LM_METHOD_NAME_SIZE, "#%u", (unsigned)id);
	return lm_span_of(room);
}

struct lm_span lm_brief_name(uint64_t header, char room[LM_METHOD_NAME_SIZE])
{
	uint64_t value = lm_header_value(header);
	switch (lm_header_kind(header)) {
	case LM_RECORD_METHOD_BEGIN:
	case LM_RECORD_METHOD_END:
		return lm_method_name((uint32_t)value, room);
	case LM_RECORD_SITE_BEGIN:
		return lm_site_name((uint32_t)value);
	case LM_RECORD_FUNCTION_BEGIN:
		return lm_span_of(
			(const char *)(uintptr_t)value); // NOLINT(performance-no-int-to-ptr)
	default:
		return lm_span_of(NULL);
	}
}

static size_t words_of(struct lm_span text)
{
	return (text.size + WORD - 1) / WORD;
}

size_t lm_record_words(const struct lm_record *record)
{
	size_t words = FIXED_WORDS + words_of(record->name);
	for (size_t i = 0; i < record->arg_count; i++) {
		const struct lm_record_arg *arg = &record->args[i];
		words += 1 + words_of(arg->key);
		words += arg->type == LAGMAP_STRING_ ? words_of(arg->text) : 1;
	}
	return words;
}

static uint64_t *store_text(uint64_t *to, struct lm_span text)
{
	uint64_t word;
	for (; text.size >= WORD; text = lm_span_after(text, WORD)) {
		memcpy(&word, text.at, WORD);
		lm_store_word(to++, word);
	}
	if (!text.size)
		return to;
	/* In a register: a word read back from single bytes in memory stalls the processor. */
	for (word = 0; text.size; text.size--)
		word = word << 8 | (unsigned char)text.at[text.size - 1];
	lm_store_word(to, htole64(word));
	return to + 1;
}

void lm_record_store(const struct lm_record *record, size_t words, uint64_t *to)
{
	uint64_t name_size = record->name.at ? record->name.size : NAMED_BY_SITE;
	lm_store_word(to,
		      (uint64_t)record->site << 32 | name_size << 20 | words << 8 | record->kind);
	lm_store_word(to + 2, record->number);
	to += FIXED_WORDS;
	if (record->name.at)
		to = store_text(to, record->name);
	for (size_t i = 0; i < record->arg_count; i++) {
		const struct lm_record_arg *arg = &record->args[i];
		lm_store_word(to, (uint64_t)arg->text.size << 32 | arg->key.size << 16 | arg->type);
		to = store_text(to + 1, arg->key);
		if (arg->type == LAGMAP_STRING_)
			to = store_text(to, arg->text);
		else
			lm_store_word(to++, arg->bits);
	}
}

static struct lm_span load_text(const uint64_t **from, size_t size)
{
	struct lm_span text = { (const char *)*from, size };
	*from += words_of(text);
	return text;
}

struct lm_record lm_record_load(const uint64_t *words, struct lm_record_arg *args)
{
	uint64_t header = words[0];
	const uint64_t *at = words + FIXED_WORDS, *end = words + lm_header_words(header);
	struct lm_record record = { lm_header_kind(header), (uint32_t)(header >> 32), words[2],
				    .args = args };
	size_t name_size = header >> 20 & 0xfff;
	record.name =
		name_size == NAMED_BY_SITE ? lm_site_name(record.site) : load_text(&at, name_size);
	while (at < end) {
		uint64_t sizes = *at++;
		struct lm_record_arg *arg = &args[record.arg_count++];
		*arg = (struct lm_record_arg){ (enum lagmap_type_)(sizes & 0xffff),
					       load_text(&at, sizes >> 16 & 0xffff) };
		if (arg->type == LAGMAP_STRING_)
			arg->text = load_text(&at, (size_t)(sizes >> 32));
		else
			arg->bits = *at++;
	}
	return record;
}
