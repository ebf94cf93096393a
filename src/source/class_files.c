#include "source/class_files.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

/* The first of the files that score highest. It is exact if no other scores as well. */
struct contest {
	struct lm_class_file best;
	int score;
};

enum score {
	NOT_A_TEST = 1,
	IN_MAIN = 2,
	IN_MODULE = 4,
	IN_FOLDER = 8,
	IN_PACKAGE = 16,
};

static void enter(struct contest *contest, const struct lm_code_file *file, int score)
{
	if (!contest->best.file || score > contest->score)
		*contest = (struct contest){ { file, true }, score };
	else if (score == contest->score)
		contest->best.is_exact = false;
}

static bool lies_in_folder(const struct lm_listed *file, struct lm_span package)
{
	size_t folder = (size_t)(file->name - file->path);
	if (!package.size || folder <= package.size)
		return false;
	const char *at = file->name - package.size - 1;
	for (size_t i = 0; i < package.size; i++)
		if (at[i] != (package.at[i] == '.' ? '/' : package.at[i]))
			return false;
	return at == file->path || at[-1] == '/';
}

static struct contest among_named(const struct lm_checkout *checkout, struct lm_span name,
				  struct lm_span package)
{
	struct contest contest = { 0 };
	const struct lm_code_file *file = lm_checkout_named_in(checkout, name, package);
	for (; file; file = file->next_twin)
		enter(&contest, file, IN_PACKAGE + (file->listed->is_test ? 0 : NOT_A_TEST));
	if (contest.best.file)
		return contest;
	for (file = lm_checkout_named(checkout, name); file; file = file->next_of_name) {
		int score = lies_in_folder(file->listed, package) ? IN_FOLDER : 0;
		enter(&contest, file, score + (score && !file->listed->is_test ? NOT_A_TEST : 0));
	}
	return contest;
}

struct lm_class_file lm_locate_named(const struct lm_checkout *checkout, struct lm_span name,
				     struct lm_span package)
{
	return among_named(checkout, name, package).best;
}

/* Kotlin puts the top-level functions of foo.kt into the class FooKt. */
static bool is_facade_of(const struct lm_listed *file, struct lm_span class)
{
	size_t stem = strlen(file->name) - strlen(".kt");
	return file->language == LM_KOTLIN && stem && class.size == stem + strlen("Kt") &&
	       lm_span_ends(class, "Kt") && *class.at == toupper((unsigned char)*file->name) &&
	       memcmp(class.at + 1, file->name + 1, stem - 1) == 0;
}

struct lm_class_file lm_locate_declared(const struct lm_checkout *checkout,
					const struct lm_symbol *symbol, const char *module)
{
	struct contest contest = { 0 };
	const struct lm_code_file *file = lm_checkout_package(checkout, symbol->package);
	for (; file && symbol->outer.size; file = file->next_of_package) {
		const struct lm_listed *listed = file->listed;
		if (!lm_outline_type(file->outline, NULL, symbol->outer) &&
		    !lm_span_equal(lm_str_span(checkout->strings, file->jvm_name), symbol->outer) &&
		    !is_facade_of(listed, symbol->outer))
			continue;
		int score = listed->is_test ? 0 : NOT_A_TEST;
		if (module && strcmp(listed->module, module) == 0)
			score += IN_MODULE + (strstr(listed->path, "src/main/") ? IN_MAIN : 0);
		enter(&contest, file, score);
	}
	return contest.best;
}

bool lm_locate_is_ours(const struct lm_checkout *checkout, const struct lm_symbol *symbol)
{
	return symbol->package.size ? lm_checkout_package(checkout, symbol->package)
				    : lm_locate_declared(checkout, symbol, NULL).file;
}

/* A file that is named after the class but lies in another package is the last resort. */
static struct lm_class_file locate_class(const struct lm_checkout *checkout,
					 const struct lm_symbol *symbol)
{
	struct lm_span stem = symbol->outer;
	stem.size -= lm_span_ends(stem, "Kt") ? strlen("Kt") : 0;
	const struct lm_span stems[] = { symbol->outer, symbol->outer, stem };
	static const char *const extensions[] = { "kt", "java", "kt" };
	struct lm_class_file elsewhere = { 0 };
	for (size_t i = 0; i < LM_COUNT(stems); i++) {
		char name[NAME_MAX + 2];
		snprintf(name, sizeof(name), "%.*s.%s", LM_SPAN_ARG(stems[i]), extensions[i]);
		struct contest contest = among_named(checkout, lm_span_of(name), symbol->package);
		if (contest.score)
			return contest.best;
		elsewhere = elsewhere.file ? elsewhere : contest.best;
	}
	struct lm_class_file declared = lm_locate_declared(checkout, symbol, NULL);
	return declared.file ? declared : elsewhere;
}

struct lm_class_file lm_locate_frame(const struct lm_checkout *checkout,
				     const struct lm_java_frame *frame)
{
	struct lm_symbol symbol = lm_symbol_of_method(lm_span_of(frame->symbol));
	if (!lm_locate_is_ours(checkout, &symbol))
		return (struct lm_class_file){ 0 };
	struct lm_span name = lm_span_of(frame->file), extension = name;
	struct contest contest = among_named(checkout, name, symbol.package);
	/* "Repo.java" may be a mapping's guess at Repo.kt. */
	bool may_be_guess = lm_span_equal(lm_span_split(&extension, '.'), symbol.outer) &&
			    lm_span_is(extension, "java");
	return contest.score || (contest.best.file && !may_be_guess)
		       ? contest.best
		       : locate_class(checkout, &symbol);
}
