#include "source/symbol.h"

#include <ctype.h>

#include "base/sort.h"
#include "base/words.h"

enum wanted {
	TYPE = 1 << LM_DECLARES_CLASS | 1 << LM_DECLARES_OBJECT | 1 << LM_DECLARES_COMPANION,
	FUNCTION = 1 << LM_DECLARES_FUNCTION,
	PROPERTY = 1 << LM_DECLARES_VAL | 1 << LM_DECLARES_VAR,
};

/* A search among the declarations directly within `scope`, which is NULL for the file. */
struct symbol_search {
	struct lm_outline outline;
	const struct lm_declaration *scope;
};

struct lm_symbol lm_symbol_of_class(struct lm_span name)
{
	struct lm_symbol symbol = { .package = lm_java_class(name),
				    .nested = lm_java_method(name) };
	/* Classes that hold the lambdas of another. */
	if (!lm_span_skip(&symbol.nested, "ComposableSingletons$"))
		lm_span_skip(&symbol.nested, "-$$Lambda$");
	symbol.outer = lm_span_split(&symbol.nested, '$');
	return symbol;
}

struct lm_symbol lm_symbol_of_method(struct lm_span name)
{
	struct lm_symbol symbol = lm_symbol_of_class(lm_java_class(name));
	symbol.method = lm_java_method(name);
	return symbol;
}

/* `initial` stands for the first letter of `name`. */
static const struct lm_declaration *find_as(struct symbol_search search, enum wanted wanted,
					    char initial, struct lm_span name)
{
	const struct lm_declaration *scope = search.scope, *items = search.outline.items;
	uint32_t parent = scope ? (uint32_t)(scope - items) : LM_NONE;
	bool takes_locals = scope && !lm_declares_type(scope);
	for (uint32_t i = lm_outline_seek(search.outline, initial, name, parent);
	     i < search.outline.count; i++) {
		const struct lm_declaration *item = &items[search.outline.by_name[i]];
		if (item->parent != parent || item->name.size != name.size ||
		    *item->name.at != initial ||
		    memcmp(item->name.at + 1, name.at + 1, name.size - 1) != 0)
			break;
		if ((wanted >> item->kind & 1) && (item->is_member || takes_locals))
			return item;
	}
	return NULL;
}

static const struct lm_declaration *find(struct symbol_search search, enum wanted wanted,
					 struct lm_span name)
{
	return name.size ? find_as(search, wanted, *name.at, name) : NULL;
}

const struct lm_declaration *
lm_outline_type(struct lm_outline outline, const struct lm_declaration *parent, struct lm_span name)
{
	return find((struct symbol_search){ outline, parent }, TYPE, name);
}

/* "getDb" and "setDb" are of `db`, "getURL" of `URL` and "setOpen" perhaps of `isOpen`. */
static const struct lm_declaration *find_accessed(struct symbol_search search, struct lm_span name)
{
	if (!(lm_span_skip(&name, "get") || lm_span_skip(&name, "set")) || !name.size)
		return NULL;
	const struct lm_declaration *found =
		find_as(search, PROPERTY, (char)tolower((unsigned char)*name.at), name);
	if (!found)
		found = find(search, PROPERTY, name);
	char question[128] = "is";
	if (found || name.size > sizeof(question) - strlen("is"))
		return found;
	memcpy(question + strlen("is"), name.at, name.size);
	return find(search, PROPERTY, (struct lm_span){ question, strlen("is") + name.size });
}

static const struct lm_declaration *find_own_member(struct symbol_search search,
						    struct lm_span name)
{
	const struct lm_declaration *found = find(search, FUNCTION, name);
	if (!found)
		found = find(search, PROPERTY, name);
	return found ? found : find_accessed(search, name);
}

/* A companion's static members are compiled into the class around it. */
static const struct lm_declaration *find_member(struct symbol_search search, struct lm_span name)
{
	const struct lm_declaration *found = find_own_member(search, name);
	if (found || !search.scope)
		return found;
	search.scope = find(search, TYPE, lm_span_of("Companion"));
	return search.scope ? find_own_member(search, name) : NULL;
}

/* What a generated method is named after: "load" of "lambda$load$1" and "load-8Mi8wO0". */
static struct lm_span stem_of(struct lm_span method)
{
	static const char *const prefixes[] = { "-$$Nest$m", "-$$Nest$sm", "access$", "lambda$" };
	for (size_t i = 0; i < LM_COUNT(prefixes); i++)
		lm_span_skip(&method, prefixes[i]);
	struct lm_span stem = lm_span_split(&method, '$');
	stem = lm_span_split(&stem, '-');
	stem.size -= lm_span_ends(stem, "_delegate") ? strlen("_delegate") : 0;
	return stem;
}

/* Whether a part of a generated name tells no more than the class does. */
static bool is_nameless(struct lm_span part)
{
	return !part.size || isdigit((unsigned char)*part.at) || *part.at == '<' ||
	       lm_span_is_any(part, LM_WORDS("new", "static", "_init_", "special"));
}

const struct lm_declaration *lm_symbol_declaration(struct lm_outline outline,
						   const struct lm_symbol *symbol)
{
	struct symbol_search search = { outline, lm_outline_type(outline, NULL, symbol->outer) };
	for (struct lm_span rest = symbol->nested; rest.at;) {
		struct lm_span part = lm_span_split(&rest, '$');
		if (lm_span_is(part, "DefaultImpls"))
			continue;
		const struct lm_declaration *inner = find(search, TYPE, part);
		bool is_in_member = search.scope && !lm_declares_type(search.scope);
		if (!inner && (is_in_member || is_nameless(part)))
			return search.scope;
		if (!(search.scope = inner ? inner : find_member(search, stem_of(part))))
			return NULL;
	}
	if (!symbol->method.at || (search.scope && !lm_declares_type(search.scope)))
		return search.scope;
	const struct lm_declaration *as_written = find(search, FUNCTION, symbol->method);
	struct lm_span stem = stem_of(symbol->method);
	return as_written	   ? as_written
	       : is_nameless(stem) ? search.scope
				   : find_member(search, stem);
}

/* The last declaration that has some of the line, or NULL. */
static const struct lm_declaration *last_around(struct lm_outline outline, uint32_t line)
{
	uint32_t begun = 0;
	lm_bisect(begun, outline.count, outline.items[middle].first_line <= line);
	const struct lm_declaration *item = begun ? &outline.items[begun - 1] : NULL;
	while (item && item->last_line < line)
		item = lm_outline_at(outline, item->parent);
	return item;
}

enum lm_landing lm_symbol_landing(struct lm_outline outline, const struct lm_symbol *symbol,
				  uint32_t line, const struct lm_declaration **function)
{
	const struct lm_declaration *declared = lm_symbol_declaration(outline, symbol),
				    *inner = last_around(outline, line);
	bool is_within = declared && declared->first_line <= line && line <= declared->last_line;
	/* Or within an overload. */
	for (const struct lm_declaration *item = inner; item && declared;
	     item = lm_outline_at(outline, item->parent))
		is_within |= item->parent == declared->parent &&
			     lm_span_equal(item->name, declared->name);
	*function = lm_outline_function(outline, inner);
	if (!inner)
		return LM_LANDING_ASTRAY;
	/* Generated methods and bridges bear the line of their class. */
	if (!is_within)
		return *function || (declared && line != inner->line) ? LM_LANDING_ASTRAY
								      : LM_LANDING_UNKNOWN;
	/* A method that only its class stands for is a constructor, a lambda or an anonymous one.
	 */
	bool is_another = *function && lm_declares_type(declared) && (*function)->is_member &&
			  lm_span_starts(symbol->method, "<") &&
			  !lm_span_equal((*function)->name, declared->name);
	return is_another ? LM_LANDING_ASTRAY : LM_LANDING_FITS;
}
