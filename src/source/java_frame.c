#include "source/java_frame.h"

#include "base/path.h"

#include <ctype.h>
#include <strings.h>

static bool is_word(struct lm_span text, const char *word)
{
	return text.size == strlen(word) && strncasecmp(text.at, word, text.size) == 0;
}

/* A file may be a library's coordinate, with colons of its own. */
static int32_t take_line(struct lm_span *position)
{
	const char *colon = position->size ? memrchr(position->at, ':', position->size) : NULL;
	int64_t line;
	struct lm_span number =
		colon ? lm_span_between(colon + 1, lm_span_end(*position)) : lm_span_of("");
	lm_span_skip(&number, "~"); /* Dalvik's mark for a line that it is not sure of */
	if (!lm_span_to_int(number, &line))
		return -1;
	*position = lm_span_between(position->at, colon);
	return line >= LM_LINE_NATIVE && line <= INT32_MAX ? (int32_t)line : -1;
}

bool lm_java_frame_init(struct lm_java_frame *frame, struct lm_span symbol, struct lm_span position,
			struct lm_arena *arena)
{
	bool is_native = is_word(position, "Native method");
	frame->line = is_native ? LM_LINE_NATIVE : take_line(&position);
	bool has_file = position.size && !is_native && !is_word(position, "Unknown Source") &&
			!is_word(position, "unavailable") && !is_word(position, "null");
	frame->symbol = lm_arena_copy(arena, symbol);
	frame->file = has_file ? lm_arena_copy(arena, position) : NULL;
	return frame->symbol && (frame->file || !has_file);
}

struct lm_span lm_java_class(struct lm_span symbol)
{
	const char *dot = symbol.size ? memrchr(symbol.at, '.', symbol.size) : NULL;
	return lm_span_between(symbol.at, dot ? dot : symbol.at);
}

struct lm_span lm_java_method(struct lm_span symbol)
{
	const char *dot = symbol.size ? memrchr(symbol.at, '.', symbol.size) : NULL;
	return dot ? lm_span_between(dot + 1, lm_span_end(symbol)) : symbol;
}

struct lm_span lm_java_short_name(struct lm_span symbol)
{
	struct lm_span package = lm_java_class(lm_java_class(symbol));
	return lm_span_after(symbol, package.size ? package.size + 1 : 0);
}

void lm_put_short_names(struct lm_buf *out, struct lm_span symbols)
{
	while (symbols.at) {
		lm_buf_append(out, lm_java_short_name(lm_span_trim(lm_span_split(&symbols, '|'))));
		lm_buf_puts(out, symbols.at ? " | " : "");
	}
}

bool lm_java_class_looks_minified(struct lm_span class_name)
{
	struct lm_span simple = lm_java_method(class_name);
	for (bool is_outer = true; simple.at; is_outer = false) {
		struct lm_span part = lm_span_split(&simple, '$');
		if (!part.size || part.size > 3 || (is_outer && !islower((unsigned char)*part.at)))
			return false;
		for (size_t i = 0; i < part.size; i++)
			if (!isalnum((unsigned char)part.at[i]) ||
			    (is_outer && isupper((unsigned char)part.at[i])))
				return false;
	}
	return true;
}

static bool is_managed_code(struct lm_span library)
{
	static const char *const signs[] = { ".oat", ".odex", ".vdex", ".dex",	".jar",
					     ".apk", ".art",  "jit",   "dalvik" };
	if (!library.at)
		return false;
	struct lm_span name = library;
	for (struct lm_span rest = library; rest.at && !lm_span_starts(library, "[");)
		name = lm_span_split(&rest, '/');
	for (size_t i = 0; i < LM_COUNT(signs) && !lm_span_ends(name, ".so"); i++)
		if (lm_span_find(name, signs[i]))
			return true;
	return false;
}

/* C compilers put dots in names too: "sort.cold", "copy.part.0". An unwinder writes "?" for a
 * class that it cannot name. */
static bool is_dotted_name(struct lm_span name)
{
	struct lm_span method = lm_java_method(name);
	return lm_java_class(name).size && method.size && !isdigit((unsigned char)*method.at) &&
	       !lm_span_is(method, "cold") && !lm_span_starts(name, "_Z") &&
	       !lm_span_starts(name, "?") && !memchr(name.at, ':', name.size);
}

struct lm_span lm_java_symbol_in(struct lm_span name, struct lm_span library)
{
	/* Compiled code may be named "void com.ex.Repo.load(int) [DEDUPED]". */
	const char *note = lm_span_find(name, " [");
	struct lm_span rest = note ? lm_span_between(name.at, note) : name;
	rest = lm_span_split(&rest, '(');
	struct lm_span symbol = rest;
	while (rest.at)
		symbol = lm_span_split(&rest, ' ');
	if (!is_dotted_name(symbol))
		return (struct lm_span){ 0 };
	bool has_capital = isupper((unsigned char)*lm_java_short_name(symbol).at);
	bool is_java = !library.size || is_managed_code(library) ||
		       (has_capital && !lm_span_find(library, ".so"));
	return is_java ? symbol : (struct lm_span){ 0 };
}

void lm_put_library(struct lm_buf *out, const char *path)
{
	path = path && *path ? path + (*path == '/') : "unknown";
	/* Memory that is no file's has brackets already: "[anon:dalvik-jit-code-cache]". */
	if (*path == '[')
		lm_buf_puts(out, path);
	else
		lm_buf_printf(out, "[%s]", lm_path_name(path));
}
