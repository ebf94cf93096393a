#include "report/survey/domain_list.h"

#include <stdlib.h>

#include "base/sort.h"
#include "config/quoting.h"
#include "source/checkout_parts.h"

#define MOST_FURTHER_SITES 3

/* The sites of one name, and the texts of its entry. */
struct entry {
	const struct lm_site *first;
	size_t count;
	struct lm_buf slice, hint;
};

static const char *kind_of(const struct lm_site *site)
{
	static const char *const functions[] = {
		[LM_KOTLIN] = "fun", [LM_JAVA] = "method", [LM_C] = "function"
	};
	switch (site->within->kind) {
	case LM_DECLARES_FUNCTION:
		return functions[site->file->listed->language];
	case LM_DECLARES_OBJECT:
		return "object";
	case LM_DECLARES_VAL:
		return "val";
	case LM_DECLARES_VAR:
		return "var";
	default:
		return "class";
	}
}

/* Moves to the next name. A zeroed entry is before the first; past the last it is freed. */
static bool next_entry(const struct lm_checkout *checkout, struct entry *entry)
{
	size_t at =
		entry->first ? (size_t)(entry->first - checkout->sites.items) + entry->count : 0;
	if (at == checkout->sites.count) {
		lm_buf_deinit(&entry->slice);
		lm_buf_deinit(&entry->hint);
		return false;
	}
	const struct lm_site *site = entry->first = &checkout->sites.items[at];
	for (entry->count = 1; at + entry->count < checkout->sites.count; entry->count++)
		if (site[entry->count].name != site->name)
			break;
	entry->slice.size = entry->hint.size = 0;
	lm_glob_escape(&entry->slice, lm_span_of(site->name));
	lm_buf_printf(&entry->hint, "%s:%u", site->file->listed->name, site->line);
	if (site->within)
		lm_buf_printf(&entry->hint, " — %s %s", kind_of(site), site->within->name.at);
	if (site->via)
		lm_buf_printf(&entry->hint, ", via %s", site->via);
	return true;
}

static size_t count_lines(const struct lm_checkout *checkout)
{
	size_t lines = 0;
	for (size_t i = 0; i < checkout->listing.sources.count; i++)
		lines += checkout->files[i].lines;
	return lines;
}

bool lm_domain_list_is_empty(const struct lm_checkout *checkout)
{
	return !checkout->sites.count;
}

json_t *lm_domain_list_json(const struct lm_checkout *checkout)
{
	json_t *domains = json_array();
	for (struct entry entry = { 0 }; next_entry(checkout, &entry);) {
		const struct lm_listed *file = entry.first->file->listed;
		lm_json_push(&domains,
			     json_pack("{so so so so sI}", "slice", lm_json_buf(&entry.slice),
				       "module", lm_json_text(file->module), "hint",
				       lm_json_buf(&entry.hint), "file", lm_json_text(file->path),
				       "line", (json_int_t)entry.first->line));
	}
	return json_pack("{so sI sI sI}", "domains", domains, "dynamic",
			 (json_int_t)checkout->dynamic, "calls", (json_int_t)checkout->sites.count,
			 "lines", (json_int_t)count_lines(checkout));
}

static void put_key(struct lm_buf *out, const char *key, struct lm_span value)
{
	lm_buf_printf(out, "%s: \"", key);
	lm_yaml_escape(out, value);
	lm_buf_puts(out, "\"\n");
}

static void put_entry(const struct entry *entry, struct lm_buf *out)
{
	put_key(out, "  - slice", lm_buf_span(&entry->slice));
	put_key(out, "    module", lm_span_of(entry->first->file->listed->module));
	put_key(out, "    hint", lm_buf_span(&entry->hint));
	out->failed |= entry->slice.failed || entry->hint.failed;
	size_t further = entry->count - 1;
	if (!further)
		return;
	lm_buf_printf(out, "    # %zu more: ", further);
	for (size_t i = 1; i <= LM_MIN(further, MOST_FURTHER_SITES); i++) {
		lm_buf_puts(out, i > 1 ? ", " : "");
		lm_yaml_escape(out, lm_span_of(entry->first[i].file->listed->path));
		lm_buf_printf(out, ":%u", entry->first[i].line);
	}
	lm_buf_puts(out, further > MOST_FURTHER_SITES ? ", …\n" : "\n");
}

struct build_module {
	const char *name;
	size_t lines, files;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct build_module *)a)->name,
		      ((const struct build_module *)b)->name);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct build_module *a = left, *b = right;
	return a->lines != b->lines ? LM_ORDER(b->lines, a->lines) : compare_names(a, b);
}

static void put_modules(const struct lm_checkout *checkout, size_t top, struct lm_buf *out)
{
	size_t files = checkout->listing.sources.count, count = 0;
	struct build_module *modules = calloc(files + 1, sizeof(*modules));
	if (!modules) {
		out->failed = true;
		return;
	}
	for (size_t i = 0; i < files; i++)
		modules[i] = (struct build_module){ checkout->files[i].listed->module,
						    checkout->files[i].lines, 1 };
	qsort(modules, files, sizeof(*modules), compare_names);
	for (size_t i = 0; i < files; i++) {
		if (!count || compare_names(&modules[count - 1], &modules[i])) {
			modules[count++] = modules[i];
			continue;
		}
		modules[count - 1].lines += modules[i].lines;
		modules[count - 1].files++;
	}
	qsort(modules, count, sizeof(*modules), compare_sizes);

	size_t shown = LM_MIN(count, top), widest = 0;
	for (size_t i = 0; i < shown; i++)
		widest = LM_MAX(widest, strlen(modules[i].name));
	lm_buf_puts(
		out,
		count ? "# The largest modules:\n"
		      : "# There is no Kotlin, Java, C or C++ here; --root names the checkout.\n");
	for (size_t i = 0; i < shown; i++) {
		lm_buf_puts(out, "#   ");
		lm_yaml_escape(out, lm_span_of(modules[i].name));
		lm_buf_printf(out, "%*s   %zu lines, %zu files\n",
			      (int)(widest - strlen(modules[i].name)), "", modules[i].lines,
			      modules[i].files);
	}
	if (shown < count)
		lm_buf_printf(out, "#   … and %zu more\n", count - shown);
	free(modules);
}

void lm_domain_list_put_yaml(const struct lm_checkout *checkout, size_t top, struct lm_buf *out)
{
	lm_buf_printf(out, "# Instrumentation: %zu tracing calls across %zu lines of source.\n",
		      checkout->sites.count, count_lines(checkout));
	if (checkout->dynamic)
		lm_buf_printf(out,
			      "# Another %zu calls build the name at runtime: in the trace, not in "
			      "this map.\n",
			      checkout->dynamic);
	if (lm_domain_list_is_empty(checkout)) {
		lm_buf_puts(out, "# No instrumentation. 'lagmap mark' shows where the first "
				 "markers should go.\n");
		put_modules(checkout, top, out);
		return;
	}
	lm_buf_puts(out, "domains:\n");
	for (struct entry entry = { 0 }; next_entry(checkout, &entry);)
		put_entry(&entry, out);
}
