#include "source/own_code.h"

#include "base/words.h"

static const char *const libraries[] = {
	"java.",    "javax.",	 "jdk.",	 "sun.",	  "libcore.", "dalvik.",
	"android.", "androidx.", "com.android.", "kotlin.",	  "kotlinx.", "com.google.",
	"okhttp3.", "okio.",	 "retrofit2.",	 "io.reactivex.", NULL,
};

/* Build variants add these to the application id, and not to the packages of the code. */
static const char *const variants[] = {
	".debug", ".release", ".benchmark", ".beta", ".dev", ".demo", ".staging",
};

struct lm_span lm_app_package(const char *app)
{
	struct lm_span process = lm_span_of(app);
	struct lm_span package = lm_span_split(&process, ':');
	for (size_t before = 0; before != package.size;) {
		before = package.size;
		for (size_t i = 0; i < LM_COUNT(variants); i++)
			if (lm_span_ends(package, variants[i]))
				package.size -= strlen(variants[i]);
	}
	return package;
}

bool lm_symbol_is_ours(struct lm_span symbol, const char *app)
{
	struct lm_span package = lm_app_package(app);
	if (package.size && symbol.size > package.size && symbol.at[package.size] == '.' &&
	    memcmp(symbol.at, package.at, package.size) == 0)
		return true;
	return !lm_span_starts_any(symbol, libraries);
}
