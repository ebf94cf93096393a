#include "analysis/domains.h"

#include "analysis/names.h"
#include "base/sort.h"

static int compare_domains(const void *a, const void *b)
{
	return strcmp(((const struct lm_indexed_domain *)a)->slice,
		      ((const struct lm_indexed_domain *)b)->slice);
}

bool lm_domain_index_init(struct lm_domain_index *index, const struct lm_settings *settings)
{
	*index = (struct lm_domain_index){ .temp_prefix = settings->temp_prefix };
	for (size_t place = 0; place < settings->domains.count; place++) {
		struct lm_indexed_domain domain = { settings->domains.items[place].slice, place };
		if (!(strpbrk(domain.slice, "*?[") ? lm_vec_append(&index->globs, domain)
						   : lm_vec_append(&index->sorted, domain)))
			return false;
	}
	lm_vec_sort(&index->sorted, compare_domains);
	return true;
}

void lm_domain_index_deinit(struct lm_domain_index *index)
{
	lm_vec_deinit(&index->sorted);
	lm_vec_deinit(&index->globs);
}

static bool see(const struct lm_indexed_domain *domain, bool *was_seen)
{
	if (was_seen)
		was_seen[domain->place] = true;
	return true;
}

bool lm_is_marker(const struct lm_domain_index *index, const char *name, bool *was_seen)
{
	const struct lm_indexed_domain *sorted = index->sorted.items;
	size_t first = 0;
	lm_bisect(first, index->sorted.count, strcmp(sorted[middle].slice, name) < 0);
	bool found = lm_span_starts(lm_span_of(name), index->temp_prefix);
	for (; first < index->sorted.count && strcmp(sorted[first].slice, name) == 0; first++)
		found = see(&sorted[first], was_seen);
	lm_vec_for_each(const struct lm_indexed_domain, domain, &index->globs)
		if (lm_pattern_matches(domain->slice, name))
			found = see(domain, was_seen);
	return found;
}
