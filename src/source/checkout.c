#include <stdlib.h>
#include <sys/stat.h>

#include "source/checkout_parts.h"
#include "source/syntax/quoted.h"

/* The arrays are by worker. */
struct indexing {
	struct lm_checkout *checkout;
	const struct lm_checkout_progress *progress;
	struct lm_unit units[LM_MOST_WORKERS];
	struct lm_calls found[LM_MOST_WORKERS];
	struct lm_gaps gaps[LM_MOST_WORKERS];
};

/* The package, and the annotations that may precede it. */
static void read_heading(struct lm_code_file *file, struct lm_calls *found)
{
	const struct lm_lexeme *t = found->unit->lexemes.items + 1;
	for (;
	     t->kind && t->kind != '{' && !lm_lexeme_is(t, "package") && !lm_lexeme_is(t, "import");
	     t++) {
		if (!lm_lexeme_is(t, "JvmName") || t[1].kind != '(' ||
		    t[2].kind != LM_LEXEME_STRING || t[-1].kind == '@')
			continue;
		found->text.size = 0;
		lm_string_decode(t + 2, LM_KOTLIN, &found->text);
		file->jvm_name = lm_intern(found->strings, lm_buf_span(&found->text));
	}
	found->text.size = 0;
	if (lm_lexeme_is(t, "package"))
		lm_lexeme_put_dotted(t + 1, &found->text);
	file->package = lm_intern(found->strings, lm_buf_span(&found->text));
	found->failed |= found->text.failed;
}

/* A copy whose names outlive the unit's text. */
static bool keep_outline(struct lm_code_file *file, const struct lm_unit *unit,
			 struct lm_arena *arena)
{
	struct lm_outline outline = lm_outline_of(unit);
	struct lm_declaration *copies = lm_arena_alloc(arena, outline.count * sizeof(*copies));
	uint8_t *code_lines = lm_arena_alloc(arena, (unit->lines + 1) / 8 + 1);
	uint32_t *by_name = lm_arena_alloc(arena, outline.count * sizeof(*by_name));
	if (!copies || !by_name || !code_lines)
		return false;
	for (uint32_t i = 0; i < outline.count; i++) {
		struct lm_declaration *copy = &copies[i];
		*copy = outline.items[i];
		by_name[i] = outline.by_name[i];
		if (!(copy->name.at = lm_arena_copy(arena, copy->name)) ||
		    (copy->scope.at && !(copy->scope.at = lm_arena_copy(arena, copy->scope))))
			return false;
	}
	lm_unit_for_each(t, unit)
		code_lines[t->line / 8] |= 1 << t->line % 8;
	file->outline = (struct lm_outline){ copies, by_name, outline.count };
	file->code_lines = code_lines;
	return true;
}

static void index_file(void *context, size_t job, unsigned worker)
{
	struct indexing *indexing = context;
	struct lm_checkout *checkout = indexing->checkout;
	struct lm_code_file *file = &checkout->files[job];
	struct lm_unit *unit = &indexing->units[worker];
	struct lm_calls *found = &indexing->found[worker];
	file->listed = &checkout->listing.sources.items[job];
	if (!worker && indexing->progress && indexing->progress->tell)
		indexing->progress->tell(indexing->progress->context,
					 (double)job / (double)checkout->listing.sources.count);

	struct lm_error err;
	if (found->failed)
		return;
	if (lm_listing_load(&checkout->listing, file->listed, &err, unit)) {
		found->failed =
			lm_gaps_take(&indexing->gaps[worker], &checkout->arenas[worker], &err) != 0;
		return;
	}
	file->lines = unit->lines;
	found->failed = !keep_outline(file, unit, &checkout->arenas[worker]);
	found->strings = checkout->strings;
	found->unit = unit;
	found->file = (uint32_t)job;
	if (unit->language == LM_C) {
		lm_calls_find_c(found);
	} else {
		read_heading(file, found);
		lm_calls_find_jvm(found);
	}
}

static const struct lm_code_file *first_of(const struct lm_checkout *checkout,
					   const struct lm_map *map, lm_str key, lm_str package)
{
	uint32_t first = lm_map_get(map, key, package);
	return first == LM_NONE ? NULL : &checkout->files[first];
}

static bool link_files(struct lm_checkout *checkout)
{
	for (uint32_t i = (uint32_t)checkout->listing.sources.count; i--;) {
		struct lm_code_file *file = &checkout->files[i];
		lm_str name = lm_intern_text(checkout->strings, file->listed->name);
		file->next_of_name = first_of(checkout, &checkout->by_name, name, LM_STR_NULL);
		file->next_twin =
			file->package ? first_of(checkout, &checkout->by_name, name, file->package)
				      : NULL;
		file->next_of_package =
			first_of(checkout, &checkout->by_package, file->package, LM_STR_NULL);
		if (!lm_map_put(&checkout->by_name, name, 0, i) ||
		    !lm_map_put(&checkout->by_name, name, file->package, i) ||
		    (file->package && !lm_map_put(&checkout->by_package, file->package, 0, i)))
			return false;
	}
	return true;
}

static bool index_files(struct lm_checkout *checkout, const struct lm_checkout_progress *progress)
{
	size_t count = checkout->listing.sources.count;
	checkout->files = calloc(count + 1, sizeof(*checkout->files));
	checkout->strings = lm_strings_create();
	if (!checkout->files || !checkout->strings)
		return false;
	struct indexing indexing = { .checkout = checkout, .progress = progress };
	unsigned workers = lm_worker_count(0);
	lm_parallel_for(count, workers, index_file, &indexing);

	bool has_room = true;
	for (unsigned i = 0; i < workers; i++) {
		has_room &= !indexing.found[i].failed;
		lm_gaps_add(&checkout->listing.gaps, indexing.gaps[i].count,
			    indexing.gaps[i].first);
		lm_unit_deinit(&indexing.units[i]);
	}
	has_room = has_room && link_files(checkout) && !lm_strings_failed(checkout->strings) &&
		   lm_checkout_resolve(checkout, indexing.found, workers) &&
		   lm_listing_describe_gaps(&checkout->listing, &checkout->gaps);
	for (unsigned i = 0; i < workers; i++)
		lm_calls_deinit(&indexing.found[i]);
	return has_room;
}

static void take_stamp(struct lm_checkout *checkout)
{
	const struct lm_listing *listing = &checkout->listing;
	struct lm_buf path = { 0 };
	lm_buf_printf(&checkout->stamp, "%zu %zu %zu", listing->gaps.count,
		      listing->manifests.count, listing->scripts.count);
	lm_vec_for_each(const struct lm_listed, file, &listing->sources) {
		struct stat st = { 0 };
		stat(lm_listing_path(listing, file->path, &path), &st);
		const int64_t facts[] = { (int64_t)st.st_ino, st.st_size, st.st_ctim.tv_sec,
					  st.st_ctim.tv_nsec };
		lm_buf_append(&checkout->stamp, lm_buf_span(&path));
		lm_buf_puts(&checkout->stamp, file->module);
		lm_buf_append(&checkout->stamp,
			      (struct lm_span){ (const char *)facts, sizeof(facts) });
	}
	checkout->stamp.failed |= path.failed;
	lm_buf_deinit(&path);
}

/* `earlier` may be NULL. If it is returned, it is set to NULL. */
static int create_or_reuse(const char *root, const struct lm_checkout_progress *progress,
			   struct lm_checkout **earlier, struct lm_error *err,
			   struct lm_checkout **ret)
{
	struct lm_checkout *checkout = calloc(1, sizeof(*checkout));
	int rc = checkout ? lm_listing_init(&checkout->listing, root, err) : lm_fail_memory(err);
	if (!rc && earlier)
		take_stamp(checkout);
	if (!rc && earlier && *earlier && !checkout->stamp.failed &&
	    lm_span_equal(lm_buf_span(&checkout->stamp), lm_buf_span(&(*earlier)->stamp))) {
		lm_checkout_destroy(checkout);
		checkout = *earlier;
		*earlier = NULL;
	} else if (!rc && (checkout->stamp.failed || !index_files(checkout, progress))) {
		rc = lm_fail_memory(err);
	}
	if (rc)
		lm_checkout_destroy(checkout);
	else
		*ret = checkout;
	return rc;
}

int lm_checkout_create(const char *root, const struct lm_checkout_progress *progress,
		       struct lm_error *err, struct lm_checkout **ret)
{
	return create_or_reuse(root, progress, NULL, err, ret);
}

void lm_checkout_destroy(struct lm_checkout *checkout)
{
	if (!checkout)
		return;
	for (size_t i = 0; i < LM_COUNT(checkout->arenas); i++)
		lm_arena_deinit(&checkout->arenas[i]);
	lm_strings_destroy(checkout->strings);
	lm_vec_deinit(&checkout->sites);
	lm_map_deinit(&checkout->by_name);
	lm_map_deinit(&checkout->by_package);
	lm_listing_deinit(&checkout->listing);
	lm_buf_deinit(&checkout->stamp);
	free(checkout->files);
	free(checkout);
}

const char *lm_checkout_gaps(const struct lm_checkout *checkout)
{
	return checkout->gaps;
}

const struct lm_code_file *lm_checkout_named(const struct lm_checkout *checkout,
					     struct lm_span name)
{
	return first_of(checkout, &checkout->by_name, lm_strings_find(checkout->strings, name),
			LM_STR_NULL);
}

const struct lm_code_file *lm_checkout_named_in(const struct lm_checkout *checkout,
						struct lm_span name, struct lm_span package)
{
	lm_str known = lm_strings_find(checkout->strings, package.at ? package : lm_span_of(""));
	return known ? first_of(checkout, &checkout->by_name,
				lm_strings_find(checkout->strings, name), known)
		     : NULL;
}

const struct lm_code_file *lm_checkout_package(const struct lm_checkout *checkout,
					       struct lm_span package)
{
	return first_of(checkout, &checkout->by_package,
			lm_strings_find(checkout->strings, package), LM_STR_NULL);
}

void lm_lazy_checkout_init(struct lm_lazy_checkout *lazy, const char *root)
{
	*lazy = (struct lm_lazy_checkout){ .root = root, .lock = PTHREAD_MUTEX_INITIALIZER };
}

void lm_lazy_checkout_deinit(struct lm_lazy_checkout *lazy)
{
	lm_checkout_destroy(lazy->checkout);
	lm_checkout_destroy(lazy->earlier);
	pthread_mutex_destroy(&lazy->lock);
}

int lm_lazy_checkout_get(struct lm_lazy_checkout *lazy, struct lm_error *err,
			 const struct lm_checkout **ret)
{
	pthread_mutex_lock(&lazy->lock);
	int rc = lazy->checkout ? 0
				: create_or_reuse(lazy->root, &lazy->progress,
						  lazy->is_kept ? &lazy->earlier : NULL, err,
						  &lazy->checkout);
	if (!rc)
		*ret = lazy->checkout;
	pthread_mutex_unlock(&lazy->lock);
	return rc;
}
