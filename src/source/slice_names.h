/* slice_names.h - the code that a slice's name speaks of, as far as the name alone tells. */
#ifndef LM_SLICE_NAMES_H
#define LM_SLICE_NAMES_H

#include "wire/span.h"

/* Android takes no more characters than this in the name of an app's section. */
#define LM_LONGEST_SECTION 127

/* "com.ex.ui.Card": two or more lower-case parts, then a capitalised one. */
bool lm_names_class(struct lm_span name);

/* "com.ex.Repo.load", and if `needs_no_package` also "Repo.load". */
bool lm_names_method(struct lm_span name, bool needs_no_package);

#endif
