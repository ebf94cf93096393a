#include "analysis/names.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "analysis/family.h"
#include "analysis/subject.h"

bool lm_names_init(struct lm_names *names, struct lm_strings *strings, const char *temp_prefix)
{
	*names = (struct lm_names){ .strings = strings,
				    .temp_prefix = temp_prefix,
				    .unnamed = lm_intern_text(strings, LM_UNNAMED) };
	uint32_t count = lm_strings_count(strings);
	names->families = calloc(count, sizeof(*names->families));
	names->count = names->families ? count : 0;
	return names->families && names->unnamed;
}

void lm_names_deinit(struct lm_names *names)
{
	free(names->families);
	lm_buf_deinit(&names->scratch);
}

lm_str lm_names_fold(struct lm_names *names, lm_str name)
{
	struct lm_span text = lm_str_span(names->strings, name);
	names->scratch.size = 0;
	lm_family(&names->scratch, text, names->temp_prefix);
	struct lm_span folded = lm_buf_span(&names->scratch);
	lm_str family = lm_span_equal(folded, text) ? name : lm_intern(names->strings, folded);
	if (name < names->count)
		names->families[name] = family;
	return family;
}

bool lm_names_failed(const struct lm_names *names)
{
	return names->scratch.failed || lm_strings_failed(names->strings);
}

bool lm_pattern_matches(const char *pattern, const char *text)
{
	return sqlite3_strglob(pattern, text) == 0 || strcmp(pattern, text) == 0;
}
