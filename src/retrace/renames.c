#include "retrace/renames.h"

#include "base/sort.h"
#include "base/text.h"
#include "source/java_frame.h"

#define R8_ID(name) "com.android.tools.r8." name

struct loader {
	struct lm_renames *renames;
	/* R8 comments only on the first line of a method, and means all of them. */
	struct lm_map origins; /* by (method, real signature) */
	bool is_mapping, names_files;
	uint32_t class;	 /* LM_NONE inside one that is not wanted */
	uint32_t method; /* of the member above; LM_NONE if that is not wanted */
	bool has_member; /* so a comment is no longer about the class */
};

bool lm_renames_init(struct lm_renames *renames)
{
	*renames = (struct lm_renames){ .strings = lm_strings_create() };
	return renames->strings;
}

void lm_renames_deinit(struct lm_renames *renames)
{
	lm_vec_for_each(struct lm_renamed_method, method, &renames->methods) {
		lm_vec_deinit(&method->lines);
		lm_vec_deinit(&method->chains);
	}
	lm_vec_deinit(&renames->classes);
	lm_vec_deinit(&renames->methods);
	lm_vec_deinit(&renames->traits);
	lm_map_deinit(&renames->class_places);
	lm_map_deinit(&renames->method_places);
	lm_map_deinit(&renames->positions);
	lm_map_deinit(&renames->files);
	lm_strings_destroy(renames->strings);
}

/* The key's place, which is `next` if the key is new. LM_NONE when out of memory. */
static uint32_t place_of(struct lm_map *places, uint64_t a, uint64_t b, size_t next)
{
	uint32_t place = lm_map_get(places, a, b);
	if (place == LM_NONE && lm_map_put(places, a, b, (uint32_t)next))
		return (uint32_t)next;
	return place;
}

uint32_t lm_renames_want(struct lm_renames *renames, struct lm_span symbol)
{
	lm_str class_name = lm_intern(renames->strings, lm_java_class(symbol));
	lm_str name = lm_intern(renames->strings, lm_java_method(symbol));
	uint32_t class = place_of(&renames->class_places, class_name, 0, renames->classes.count);
	if (!class_name || !name || class == LM_NONE ||
	    (class == renames->classes.count && !lm_vec_push(&renames->classes)))
		return LM_NONE;
	uint32_t method = place_of(&renames->method_places, class, name, renames->methods.count);
	if (method == renames->methods.count &&
	    !lm_vec_append(&renames->methods, (struct lm_renamed_method){ class }))
		return LM_NONE;
	return method;
}

/* A class may begin with a dollar sign. */
static struct lm_span outer_class(struct lm_span class)
{
	struct lm_span simple = lm_java_method(class);
	const char *dollar = simple.size ? memchr(simple.at + 1, '$', simple.size - 1) : NULL;
	return dollar ? lm_span_between(class.at, dollar) : class;
}

static bool want_file(struct lm_renames *renames, struct lm_span class)
{
	lm_str own = lm_intern(renames->strings, class);
	lm_str outer = lm_intern(renames->strings, outer_class(class));
	return own && outer && lm_map_put(&renames->files, own, 0, LM_STR_NULL) &&
	       lm_map_put(&renames->files, outer, 0, LM_STR_NULL);
}

static bool take_class(struct loader *loader, const struct lm_class_line *line)
{
	struct lm_renames *renames = loader->renames;
	loader->class = lm_map_get(&renames->class_places,
				   lm_strings_find(renames->strings, line->minified), 0);
	loader->method = LM_NONE;
	loader->has_member = false;
	loader->is_mapping = true;
	if (loader->class == LM_NONE)
		return true;
	renames->classes.items[loader->class].real = lm_intern(renames->strings, line->real);
	return want_file(renames, line->real);
}

/* Counts the method's last line into a chain. */
static bool extend_chains(struct lm_renamed_method *method, struct lm_line_range runtime,
			  bool follows_its_own)
{
	uint32_t end = (uint32_t)method->lines.count;
	struct lm_inline_chain *above = follows_its_own ? lm_vec_last(&method->chains) : NULL;
	if (!above || runtime.first < 0 || above->runtime.first != runtime.first ||
	    above->runtime.last != runtime.last)
		return lm_vec_append(&method->chains,
				     (struct lm_inline_chain){ end - 1, end, runtime });
	above->end = end;
	return true;
}

static bool add_line(struct loader *loader, const struct lm_method_line *line, bool follows_its_own)
{
	struct lm_renames *renames = loader->renames;
	struct lm_renamed_method *method = &renames->methods.items[loader->method];
	const struct lm_renamed_class *class = &renames->classes.items[loader->class];
	struct lm_span other_class = lm_java_class(line->real);
	struct lm_rename rename = { .original = line->original };
	rename.symbol = other_class.size
				? lm_intern(renames->strings, line->real)
				: lm_intern_printf(renames->strings, "%s.%.*s",
						   lm_str_text(renames->strings, class->real),
						   LM_SPAN_ARG(line->real));
	rename.origin =
		place_of(&loader->origins, loader->method,
			 lm_intern(renames->strings, line->signature), renames->traits.count);
	if (rename.origin == renames->traits.count &&
	    !lm_vec_append(&renames->traits, other_class.size ? 0 : class->traits))
		return false;
	return rename.origin != LM_NONE && lm_vec_append(&method->lines, rename) &&
	       extend_chains(method, line->runtime, follows_its_own) &&
	       (!other_class.size || want_file(renames, other_class));
}

static bool take_member(struct loader *loader, struct lm_span text)
{
	const struct lm_renames *renames = loader->renames;
	uint32_t above = loader->method;
	struct lm_method_line line;
	loader->has_member = true;
	loader->method = LM_NONE;
	if (!lm_parse_method_line(text, &line))
		return true;
	loader->method = lm_map_get(&renames->method_places, loader->class,
				    lm_strings_find(renames->strings, line.minified));
	return loader->method == LM_NONE || add_line(loader, &line, above == loader->method);
}

static bool take_positions(struct loader *loader, struct lm_span comment)
{
	struct lm_renames *renames = loader->renames;
	size_t line = renames->methods.items[loader->method].lines.count - 1;
	struct lm_span rest = lm_comment_after(comment, "positions");
	int32_t from, to;
	while (lm_parse_line_number(lm_comment_next(&rest), &from) &&
	       lm_parse_line_number(lm_comment_next(&rest), &to))
		if (!lm_map_put(&renames->positions, lm_pair(loader->method, (uint32_t)line),
				(uint64_t)from, (uint32_t)to))
			return false;
	return true;
}

/* rewriteFrame is left out: it is about the top frame of an exception, and none is retraced. */
static bool take_comment(struct loader *loader, struct lm_span comment)
{
	struct lm_renames *renames = loader->renames;
	struct lm_span id = lm_comment_value(comment, "id");
	unsigned trait = lm_span_is(id, R8_ID("synthesized")) ? LM_RENAME_SYNTHESIZED
			 : lm_span_is(id, R8_ID("outline"))   ? LM_RENAME_OUTLINE
							      : 0;
	if (!loader->has_member)
		renames->classes.items[loader->class].traits |= trait;
	if (loader->method == LM_NONE)
		return true;
	const struct lm_renamed_method *method = &renames->methods.items[loader->method];
	renames->traits.items[lm_vec_last(&method->lines)->origin] |= trait;
	return !lm_span_is(id, R8_ID("outlineCallsite")) || take_positions(loader, comment);
}

static void take_header(struct loader *loader, struct lm_span comment)
{
	struct lm_span text = lm_span_trim(lm_span_after(comment, 1));
	if (lm_span_skip(&text, "pg_map_id:"))
		loader->renames->id = lm_intern(loader->renames->strings, lm_span_trim(text));
	loader->is_mapping |= lm_span_starts(text, "compiler:");
}

static bool take_line(void *context, struct lm_span line)
{
	struct loader *loader = context;
	struct lm_class_line class;
	if (lm_parse_class_line(line, &class))
		return take_class(loader, &class);
	if (line.at[0] != '#')
		return loader->class == LM_NONE || take_member(loader, line);
	take_header(loader, line);
	loader->names_files = loader->names_files || lm_span_find(line, "sourceFile");
	return loader->class == LM_NONE || take_comment(loader, line);
}

struct file_loader {
	struct lm_renames *renames;
	lm_str class; /* LM_STR_NULL inside one whose file is not wanted */
};

static bool take_file_line(void *context, struct lm_span line)
{
	struct file_loader *loader = context;
	struct lm_renames *renames = loader->renames;
	struct lm_class_line class;
	if (lm_parse_class_line(line, &class)) {
		lm_str name = lm_strings_find(renames->strings, class.real);
		loader->class =
			lm_map_get(&renames->files, name, 0) == LM_NONE ? LM_STR_NULL : name;
	}
	if (!loader->class || line.at[0] != '#' ||
	    !lm_span_is(lm_comment_value(line, "id"), "sourceFile"))
		return true;
	struct lm_span file = lm_comment_value(line, "fileName");
	return !file.size || lm_span_ends(file, "$$SyntheticClass") ||
	       lm_map_put(&renames->files, loader->class, 0, lm_intern(renames->strings, file));
}

static int compare_chains(const void *left, const void *right)
{
	const struct lm_inline_chain *a = left, *b = right;
	if (a->runtime.first != b->runtime.first)
		return a->runtime.first < b->runtime.first ? -1 : 1;
	return LM_ORDER(a->begin, b->begin);
}

static void order_chains(struct lm_renamed_method *method)
{
	lm_vec_sort(&method->chains, compare_chains);
	int32_t reach = -1;
	lm_vec_for_each(struct lm_inline_chain, chain, &method->chains) {
		chain->reach = reach = LM_MAX(reach, chain->runtime.last);
		/* Without an original range the lines were kept, and 0 is the compiler's own code.
		 */
		int32_t first = method->lines.items[chain->end - 1].original.first;
		first = first < 0 ? chain->runtime.first : first;
		if (first && (!method->first_source_line || first < method->first_source_line))
			method->first_source_line = first;
	}
}

int lm_renames_load(struct lm_renames *renames, const char *path, struct lm_error *err)
{
	struct loader loader = { renames, .class = LM_NONE, .method = LM_NONE };
	int rc = lm_read_lines(path, take_line, &loader, err);
	lm_map_deinit(&loader.origins);
	lm_vec_for_each(struct lm_renamed_method, method, &renames->methods)
		order_chains(method);
	if (!rc && !loader.is_mapping)
		return lm_fail(err, LM_EINPUT,
			       "%s: not an R8 or ProGuard mapping: no line reads like "
			       "'com.example.Name -> a.b:'; --mapping or project.mapping must name "
			       "the build's "
			       "mapping.txt, uncompressed",
			       path);
	/* A class that was inlined from may stand anywhere in the file, so its name is known only
	 * now. Reading again is cheaper than remembering the file of every class. */
	if (!rc && loader.names_files && renames->files.count)
		rc = lm_read_lines(path, take_file_line, &(struct file_loader){ renames }, err);
	return !rc && lm_strings_failed(renames->strings) ? lm_fail_memory(err) : rc;
}

static lm_str listed_file(const struct lm_renames *renames, struct lm_span class)
{
	uint32_t file = lm_map_get(&renames->files, lm_strings_find(renames->strings, class), 0);
	return file == LM_NONE ? LM_STR_NULL : file;
}

lm_str lm_renames_file(const struct lm_renames *renames, struct lm_span class)
{
	struct lm_span outer = outer_class(class), simple = lm_java_method(outer);
	lm_str file = listed_file(renames, class);
	file = file ? file : listed_file(renames, outer);
	return file ? file : lm_intern_printf(renames->strings, "%.*s.java", LM_SPAN_ARG(simple));
}
