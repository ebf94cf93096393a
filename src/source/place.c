#include "source/place.h"

#include <ctype.h>

#include "base/sort.h"
#include "source/class_files.h"
#include "source/own_code.h"
#include "source/slice_names.h"

static struct lm_place place_at(struct lm_class_file located, uint32_t line)
{
	if (!located.file)
		return (struct lm_place){ 0 };
	return (struct lm_place){ located.file->listed->path, line, located.is_exact };
}

bool lm_checkout_owns(const struct lm_checkout *checkout, struct lm_span symbol, const char *app)
{
	if (!checkout->by_package.count)
		return lm_symbol_is_ours(symbol, app);
	struct lm_symbol parts = lm_symbol_of_method(symbol);
	return lm_locate_is_ours(checkout, &parts);
}

struct composable {
	struct lm_span package, file;
	uint32_t line;
	bool is_ours;
};

/* Nothing marks the end of the package in "com.ex.Main.onCreate.<anonymous> (Main.kt:33)". It is
 * all but the last name, or else all before the first capital. */
static struct composable read_composable(const struct lm_checkout *checkout, struct lm_span name)
{
	const char *open = memrchr(name.at, '(', name.size);
	if (!open || open == name.at || !lm_span_ends(name, ")"))
		return (struct composable){ 0 };
	struct lm_span symbol = lm_span_between(name.at, open - 1);
	struct lm_span position = lm_span_between(open + 1, lm_span_end(name) - 1);
	while (lm_span_ends(symbol, ">"))
		symbol = lm_java_class(symbol);
	struct composable composable = { lm_java_class(symbol), lm_span_split(&position, ':') };
	int64_t line;
	if (lm_span_to_int(position, &line) && line > 0 && line <= INT32_MAX)
		composable.line = (uint32_t)line;

	if (!lm_checkout_package(checkout, composable.package))
		for (struct lm_span rest = symbol; rest.size; rest = lm_java_class(rest))
			if (isupper((unsigned char)*lm_java_method(rest).at))
				composable.package = lm_java_class(rest);
	composable.is_ours =
		lm_checkout_package(checkout, composable.package) &&
		(composable.package.size || lm_checkout_named(checkout, composable.file));
	return composable;
}

bool lm_checkout_owns_composable(const struct lm_checkout *checkout, struct lm_span name)
{
	return read_composable(checkout, name).is_ours;
}

struct lm_place lm_place_composable(const struct lm_checkout *checkout, struct lm_span name)
{
	struct composable composable = read_composable(checkout, name);
	if (!composable.is_ours)
		return (struct lm_place){ 0 };
	return place_at(lm_locate_named(checkout, composable.file, composable.package),
			composable.line);
}

static uint32_t declaration_line(const struct lm_code_file *file, const struct lm_symbol *symbol)
{
	const struct lm_declaration *declared =
		file ? lm_symbol_declaration(file->outline, symbol) : NULL;
	return declared ? declared->line : 0;
}

struct lm_place lm_place_frame(const struct lm_checkout *checkout,
			       const struct lm_java_frame *frame)
{
	struct lm_class_file located = lm_locate_frame(checkout, frame);
	struct lm_symbol symbol = lm_symbol_of_method(lm_span_of(frame->symbol));
	return place_at(located, frame->line > 0 ? (uint32_t)frame->line
						 : declaration_line(located.file, &symbol));
}

struct lm_place lm_place_class(const struct lm_checkout *checkout, struct lm_span name)
{
	struct lm_symbol symbol = lm_symbol_of_class(name);
	struct lm_class_file located = lm_locate_declared(checkout, &symbol, NULL);
	return place_at(located, declaration_line(located.file, &symbol));
}

struct lm_place lm_place_section(const struct lm_checkout *checkout, struct lm_span name)
{
	size_t low = 0;
	lm_bisect(low, checkout->sites.count,
		  strncmp(checkout->sites.items[middle].name, name.at, name.size) < 0);
	if (low == checkout->sites.count)
		return (struct lm_place){ 0 };
	const struct lm_site *site = &checkout->sites.items[low];
	bool is_found = strncmp(site->name, name.at, name.size) == 0 &&
			(!site->name[name.size] || name.size == LM_LONGEST_SECTION);
	return place_at((struct lm_class_file){ is_found ? site->file : NULL, true }, site->line);
}

/* How many parts two paths share at their ends. */
static size_t shared_parts(struct lm_span a, struct lm_span b)
{
	size_t parts = 0;
	for (; a.size && b.size && a.at[a.size - 1] == b.at[b.size - 1]; a.size--, b.size--)
		parts += a.at[a.size - 1] == '/';
	bool a_ends = !a.size || a.at[a.size - 1] == '/',
	     b_ends = !b.size || b.at[b.size - 1] == '/';
	return parts + (a_ends && b_ends);
}

struct lm_place lm_place_path(const struct lm_checkout *checkout, struct lm_span path,
			      uint32_t line)
{
	const char *slash = memrchr(path.at, '/', path.size);
	struct lm_span name = slash ? lm_span_between(slash + 1, lm_span_end(path)) : path;
	bool is_systems = lm_span_starts(path, "/usr/") || lm_span_find(path, "/sysroot/");
	struct lm_class_file best = { 0 };
	size_t most = is_systems;
	const struct lm_code_file *file = lm_checkout_named(checkout, name);
	for (; file; file = file->next_of_name) {
		size_t parts = shared_parts(path, lm_span_of(file->listed->path));
		if (parts == most)
			best.is_exact = false;
		if (parts > most) {
			best = (struct lm_class_file){ file, true };
			most = parts;
		}
	}
	return place_at(best, line);
}

enum lm_landing lm_place_landing(const struct lm_checkout *checkout,
				 const struct lm_java_frame *frame)
{
	const struct lm_code_file *file = lm_locate_frame(checkout, frame).file;
	if (!file || !file->code_lines || frame->line <= 0)
		return LM_LANDING_UNKNOWN;
	uint32_t line = (uint32_t)frame->line;
	/* Kotlin numbers the lines that it inlines from past the end of the file. */
	if (line > file->lines)
		return file->listed->language == LM_KOTLIN ? LM_LANDING_UNKNOWN : LM_LANDING_ASTRAY;
	if (!(file->code_lines[line / 8] >> line % 8 & 1))
		return LM_LANDING_ASTRAY;
	struct lm_symbol symbol = lm_symbol_of_method(lm_span_of(frame->symbol));
	const struct lm_declaration *function;
	return lm_symbol_landing(file->outline, &symbol, line, &function);
}
