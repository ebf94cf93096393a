#include "analysis/matching.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/family.h"
#include "base/map.h"

void lm_matching_deinit(struct lm_matching *matching)
{
	lm_vec_deinit(&matching->entries);
	lm_strings_destroy(matching->keys);
	lm_buf_deinit(&matching->identity);
	lm_buf_deinit(&matching->family);
}

void lm_matching_text(struct lm_matching *matching, const char *text, const char *name)
{
	lm_buf_puts(&matching->identity, text);
	lm_buf_putc(&matching->identity, '\0');
	if (name)
		lm_family(&matching->family, lm_span_of(name), matching->temp_prefix);
	else
		lm_buf_puts(&matching->family, text);
	lm_buf_putc(&matching->family, '\0');
}

void lm_matching_number(struct lm_matching *matching, double number)
{
	if (!isnan(number)) {
		lm_buf_put_double(&matching->identity, number);
		lm_buf_put_double(&matching->family, number);
	}
	lm_matching_text(matching, "", NULL);
}

static lm_str take_key(struct lm_matching *matching, struct lm_buf *text)
{
	if (!matching->keys)
		matching->keys = lm_strings_create();
	lm_buf_putc(text, '\0');
	lm_str key = matching->keys && !text->failed ? lm_intern(matching->keys, lm_buf_span(text))
						     : LM_STR_NULL;
	text->size = 0;
	matching->failed |= !key;
	return key;
}

void lm_matching_add(struct lm_matching *matching, size_t list, bool is_minor)
{
	struct lm_matched entry = { .list = (uint32_t)list, .is_minor = is_minor };
	entry.identity = take_key(matching, &matching->identity);
	entry.family = take_key(matching, &matching->family);
	matching->failed |= !lm_vec_append(&matching->entries, entry);
}

static bool match_identities(struct lm_matching *matching)
{
	struct lm_map taken = { 0 };  /* (identity, list) to the number of such entries so far */
	struct lm_map firsts = { 0 }; /* (identity, which of those) to the first entry */
	bool has_room = true;
	for (uint32_t i = 0; i < matching->entries.count && has_room; i++) {
		struct lm_matched *entry = &matching->entries.items[i];
		uint32_t earlier = lm_map_get(&taken, entry->identity, entry->list);
		earlier = earlier == LM_NONE ? 0 : earlier;
		entry->match = LM_MIN(lm_map_get(&firsts, entry->identity, earlier), i);
		has_room = lm_map_put(&firsts, entry->identity, earlier, entry->match) &&
			   lm_map_put(&taken, entry->identity, entry->list, earlier + 1);
	}
	lm_map_deinit(&taken);
	lm_map_deinit(&firsts);
	return has_room;
}

/* The entries that match one another so far. */
struct set {
	uint32_t size;
	bool has_major;
};

static bool match_families(struct lm_matching *matching, size_t lists, bool takes_minor)
{
	struct lm_matched *entries = matching->entries.items;
	size_t count = matching->entries.count;
	struct set *sets = calloc(count + 1, sizeof(*sets));
	if (!sets)
		return false;
	for (size_t i = 0; i < count; i++) {
		sets[entries[i].match].size++;
		sets[entries[i].match].has_major |= !entries[i].is_minor || takes_minor;
	}

	struct lm_map seen = { 0 };	 /* (family, list) */
	struct lm_map ambiguous = { 0 }; /* the families that some list has twice */
	struct lm_map firsts = { 0 };	 /* a family to its first entry */
	bool has_room = true;
	for (size_t i = 0; i < count && has_room; i++) {
		const struct set *set = &sets[entries[i].match];
		lm_str family = entries[entries[i].match].family;
		if (set->size == lists || !set->has_major)
			continue;
		if (lm_map_get(&seen, family, entries[i].list) != LM_NONE)
			has_room = lm_map_put(&ambiguous, family, 0, 0);
		uint32_t first = LM_MIN(lm_map_get(&firsts, family, 0), entries[i].match);
		has_room = has_room && lm_map_put(&seen, family, entries[i].list, 0) &&
			   lm_map_put(&firsts, family, 0, first);
	}
	for (size_t i = 0; i < count && has_room; i++) {
		const struct set *set = &sets[entries[i].match];
		lm_str family = entries[entries[i].match].family;
		if (set->size < lists && set->has_major &&
		    lm_map_get(&ambiguous, family, 0) == LM_NONE)
			entries[i].match = lm_map_get(&firsts, family, 0);
	}
	lm_map_deinit(&seen);
	lm_map_deinit(&ambiguous);
	lm_map_deinit(&firsts);
	free(sets);
	return has_room;
}

bool lm_matching_run(struct lm_matching *matching, size_t lists)
{
	bool has_minor = false;
	lm_vec_for_each(const struct lm_matched, entry, &matching->entries)
		has_minor |= entry->is_minor;
	return !matching->failed && match_identities(matching) &&
	       match_families(matching, lists, false) &&
	       (!has_minor || match_families(matching, lists, true));
}
