#include "source/native.h"

#include <ctype.h>

#include "base/path.h"
#include "base/words.h"
#include "source/checkout_parts.h"

struct lm_native {
	const struct lm_listed *file;
	uint32_t line;
	uint32_t next; /* with the same name, in the order of paths and lines; or LM_NONE */
};

struct function_name {
	struct lm_span scope, own;
};

static bool add_definition(struct lm_natives *natives, const struct lm_code_file *file,
			   const struct lm_declaration *function)
{
	const struct lm_declaration *parent = lm_outline_at(file->outline, function->parent);
	uint64_t scope = lm_hash_bytes(function->scope.size ? function->scope
				       : parent		    ? parent->name
							    : lm_span_of(""));
	uint64_t own = lm_hash_bytes(function->name);
	const struct lm_native added = { file->listed, function->line,
					 lm_map_get(&natives->first, scope, own) };
	return lm_vec_append(&natives->definitions, added) &&
	       lm_map_put(&natives->first, scope, own, (uint32_t)natives->definitions.count - 1);
}

bool lm_natives_init(struct lm_natives *natives, const struct lm_checkout *checkout)
{
	*natives = (struct lm_natives){ 0 };
	for (size_t i = checkout->listing.sources.count; i--;) {
		const struct lm_code_file *file = &checkout->files[i];
		for (uint32_t at = file->outline.count; file->listed->language == LM_C && at--;)
			if (file->outline.items[at].kind == LM_DECLARES_FUNCTION &&
			    !add_definition(natives, file, &file->outline.items[at]))
				return false;
	}
	return true;
}

void lm_natives_deinit(struct lm_natives *natives)
{
	lm_vec_deinit(&natives->definitions);
	lm_map_deinit(&natives->first);
}

bool lm_library_may_be_ours(const char *library)
{
	return !lm_span_starts_any(lm_span_of(library),
				   LM_WORDS("[", "/[", "/kernel", "/lib/", "/lib32/", "/lib64/",
					    "/usr/lib", "/system/", "/system_ext/", "/apex/",
					    "/vendor/"));
}

bool lm_is_system_source(const char *file)
{
	struct lm_span path = lm_span_of(file);
	return lm_span_starts_any(path, LM_WORDS("/usr/include/", "/usr/lib", "/usr/local/include/",
						 "/usr/local/go/", "/usr/share/go", "/rustc/",
						 "node:")) ||
	       lm_span_holds_any(path, LM_WORDS("/sysroot/", "/include/c++/", "/sysdeps/"));
}

/* Takes an identifier, with a destructor's tilde or an operator's signs. */
static struct lm_span take_identifier(struct lm_span *rest)
{
	const char *begin = rest->at;
	lm_span_skip(rest, "~");
	while (rest->size &&
	       (isalnum((unsigned char)*rest->at) || *rest->at == '_' || *rest->at & 0x80))
		*rest = lm_span_after(*rest, 1);
	if (lm_span_is(lm_span_between(begin, rest->at), "operator") && !lm_span_skip(rest, "()"))
		*rest = lm_span_after(*rest, strcspn(rest->at, "("));
	return lm_span_between(begin, rest->at);
}

/* Past template arguments and tags such as [abi:cxx11]. */
static void skip_brackets(struct lm_span *rest)
{
	for (int depth = 0; rest->size && (depth || strchr("<[", *rest->at));
	     *rest = lm_span_after(*rest, 1))
		depth += (strchr("<[", *rest->at) != NULL) - (strchr(">]", *rest->at) != NULL);
}

/* It ends at the parameters, so a lambda counts for the function that it is written in, and at a
 * compiler's suffix such as ".cold". */
static struct function_name read_name(const char *text)
{
	struct function_name name = { lm_span_of(""), lm_span_of("") };
	for (struct lm_span rest = lm_span_of(text);;) {
		lm_span_skip(&rest, "(anonymous namespace)::");
		struct lm_span word = take_identifier(&rest);
		if (!word.size)
			return name;
		name = (struct function_name){ name.own, word };
		skip_brackets(&rest);
		if (lm_span_skip(&rest, "::"))
			continue;
		/* What a space follows was a template's return type. */
		rest = lm_span_after(rest, strspn(rest.at, "*&"));
		if (!lm_span_skip(&rest, " ") || lm_span_starts(rest, "["))
			return name;
		name.own.size = 0;
	}
}

/* "gallery" of both "/bin/gallery" and "libgallery.so.1". */
static struct lm_span stem_of(const char *path)
{
	struct lm_span name = lm_span_of(lm_path_name(path));
	lm_span_skip(&name, "lib");
	return lm_span_split(&name, '.');
}

struct lm_place lm_natives_place(const struct lm_natives *natives, const char *name,
				 const char *library)
{
	struct lm_place place = { 0 };
	if (!lm_library_may_be_ours(library))
		return place;
	struct function_name parts = read_name(name);
	uint32_t at =
		lm_map_get(&natives->first, lm_hash_bytes(parts.scope), lm_hash_bytes(parts.own));
	for (bool is_namesake = false; at != LM_NONE; at = natives->definitions.items[at].next) {
		const struct lm_native *found = &natives->definitions.items[at];
		bool fits =
			lm_span_equal(stem_of(found->file->name), stem_of(library ? library : ""));
		if (!place.file || fits > is_namesake) {
			place = (struct lm_place){ found->file->path, found->line, true };
			is_namesake = fits;
		} else if (fits == is_namesake && found->file->path != place.file) {
			place.is_exact = false;
		}
	}
	return place;
}
