#include "wire/contention.h"

/* Removes the digits at the start. -1 if there are none, or too many. */
static int32_t take_number(struct lm_span *text)
{
	size_t size = 0;
	while (size < text->size && text->at[size] >= '0' && text->at[size] <= '9')
		size++;
	int64_t number;
	bool is_number = size && lm_span_to_int((struct lm_span){ text->at, size }, &number);
	*text = lm_span_after(*text, size);
	return is_number && number <= INT32_MAX ? (int32_t)number : -1;
}

/* As lm_span_split, for a separator of several characters. */
static struct lm_span split_at(struct lm_span *rest, const char *separator)
{
	struct lm_span whole = *rest;
	const char *hit = lm_span_find(whole, separator);
	*rest = hit ? lm_span_between(hit + strlen(separator), lm_span_end(whole))
		    : (struct lm_span){ 0 };
	return hit ? lm_span_between(whole.at, hit) : whole;
}

static struct lm_call_site parse_site(struct lm_span text)
{
	struct lm_span rest = text;
	lm_span_split(&rest, ' ');
	struct lm_call_site site = { .symbol = lm_span_split(&rest, '(') };
	if (!rest.at)
		return (struct lm_call_site){ 0 };
	site.method = lm_span_between(text.at, lm_span_end(lm_span_split(&rest, '(')));
	struct lm_span position = lm_span_split(&rest, ')');
	if (rest.at)
		site.position = position;
	return site;
}

/* Returns what follows " (tid)". The thread's name is free text, and may hold the like. */
static struct lm_span take_owner(struct lm_span text, struct lm_contention *contention)
{
	for (struct lm_span rest = text; rest.at;) {
		const char *end = lm_span_end(split_at(&rest, " ("));
		int32_t tid = take_number(&rest);
		if (tid >= 0 && lm_span_skip(&rest, ")") &&
		    (!rest.size || lm_span_starts(rest, " at ") ||
		     lm_span_starts(rest, " waiters="))) {
			contention->owner_name = lm_span_between(text.at, end);
			contention->owner_tid = tid;
			return rest;
		}
	}
	return (struct lm_span){ 0 };
}

struct lm_contention lm_contention_parse(struct lm_span name)
{
	struct lm_contention contention = { .is_wait = true, .waiters = -1 };
	if (lm_span_skip(&name, "Lock contention on ")) {
		contention.lock = split_at(&name, " (owner tid: ");
		int32_t tid = take_number(&name);
		contention.owner_tid = lm_span_starts(name, ")") ? LM_MAX(tid, 0) : 0;
		return contention;
	}
	if (!lm_span_skip(&name, "monitor contention with owner "))
		return (struct lm_contention){ 0 };
	contention.lock = lm_span_of("a monitor lock");
	struct lm_span blocked = take_owner(name, &contention);
	struct lm_span waiters = split_at(&blocked, " blocking from ");
	struct lm_span owner = split_at(&waiters, " waiters=");
	if (lm_span_skip(&owner, " at "))
		contention.owner = parse_site(owner);
	contention.waiters = take_number(&waiters);
	contention.blocked = parse_site(blocked);
	return contention;
}
