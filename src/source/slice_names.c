#include "source/slice_names.h"

#include <ctype.h>

#include "source/java_frame.h"

static bool is_identifier(struct lm_span part, const char *also)
{
	for (size_t i = 0; i < part.size; i++) {
		unsigned char c = (unsigned char)part.at[i];
		if (!isalnum(c) && c < 0x80 && !(c && strchr(also, c)))
			return false;
	}
	return part.size && !isdigit((unsigned char)*part.at);
}

/* How many parts of a package precede the class; -1 if the name is not that of a class. */
static int count_package(struct lm_span name)
{
	for (int parts = 0;; parts++) {
		struct lm_span part = lm_span_split(&name, '.');
		if (!is_identifier(part, "_$") ||
		    (isupper((unsigned char)*part.at) != 0) == (name.at != NULL))
			return -1;
		if (!name.at)
			return parts;
	}
}

bool lm_names_class(struct lm_span name)
{
	return count_package(name) >= 2;
}

bool lm_names_method(struct lm_span name, bool needs_no_package)
{
	return is_identifier(lm_java_method(name), "_$-<>") &&
	       count_package(lm_java_class(name)) >= (needs_no_package ? 0 : 1);
}
