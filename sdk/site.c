#include "site.h"

#include <stdatomic.h>

#include "base/strings.h"
#include "emit.h"
#include "record.h"
#include "ring.h"

#define SLOTS (1u << 16)
#define MOST_PROBES 256

/* An id is an offset into `texts`, where the category and the name stand, each with a NUL. Only
 * the pages in use take memory. */
static char texts[4 << 20];
static _Atomic uint32_t used = 1;
static _Atomic uint32_t slots[SLOTS];
static _Atomic uint32_t chosen;

struct lm_span lm_site_category(uint32_t id)
{
	return lm_span_of(id ? texts + id : NULL);
}

struct lm_span lm_site_name(uint32_t id)
{
	return lm_span_of(id ? lm_span_end(lm_site_category(id)) + 1 : NULL);
}

/* Not memcpy, which ThreadSanitizer would see in a program built with it, without the atomics that
 * order the readers. */
static volatile char *store(volatile char *to, struct lm_span text)
{
	for (size_t i = 0; i < text.size; i++)
		*to++ = text.at[i];
	return to;
}

static uint32_t copy(struct lm_span category, struct lm_span name)
{
	size_t size = category.size + name.size + 2;
	uint32_t id = used;
	do {
		if (size > sizeof(texts) - id)
			return LM_NO_SITE;
	} while (!atomic_compare_exchange_weak(&used, &id, (uint32_t)(id + size)));
	store(store(texts + id, category) + 1, name);
	return id;
}

static uint32_t intern(struct lm_span category, struct lm_span name)
{
	uint64_t hash = lm_hash_bytes(category) * 31 + lm_hash_bytes(name);
	uint32_t own = LM_NO_SITE;
	for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
		_Atomic uint32_t *slot = &slots[(hash + probe) % SLOTS];
		uint32_t id = *slot;
		if (!id) {
			own = own ? own : copy(category, name);
			if (!own || atomic_compare_exchange_strong(slot, &id, own))
				return own;
		}
		if (lm_span_equal(lm_site_category(id), category) &&
		    lm_span_equal(lm_site_name(id), name))
			return id;
	}
	return own ? own : copy(category, name);
}

bool lm_sites_choose(const char *categories)
{
	chosen = intern(lm_span_of(categories ? categories : "*"), lm_span_of(""));
	return chosen != LM_NO_SITE;
}

static bool is_chosen(const char *category)
{
	struct lm_span wanted = lm_span_of(category);
	for (struct lm_span rest = lm_site_category(chosen); rest.at;) {
		struct lm_span item = lm_span_trim(lm_span_split(&rest, ',')), compared = wanted;
		if (lm_span_ends(item, "*") && wanted.size >= --item.size)
			compared.size = item.size;
		if (lm_span_equal(item, compared))
			return true;
	}
	return false;
}

int lagmap_resolve_(struct lagmap_site_ *site, uint32_t epoch)
{
	/* The caller's load was relaxed; this one makes the capture's choice visible. */
	if (__atomic_load_n(&lagmap_epoch_, __ATOMIC_ACQUIRE) != epoch)
		return false;
	bool is_on = is_chosen(site->category);
	if (is_on && !lm_site_id(site)) {
		uint32_t id = intern(lm_record_text(site->category),
				     lm_record_text(site->name ? site->name : ""));
		/* With no room left the event keeps its place in the nesting, but has no name. */
		if (!id)
			lm_rings_count_stray();
		__atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
	}
	__atomic_store_n(&site->seen, epoch + !is_on, __ATOMIC_RELEASE);
	return is_on;
}
