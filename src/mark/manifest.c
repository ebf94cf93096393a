#include "mark/manifest.h"

#include <expat.h>

#include "base/escape.h"
#include "base/text.h"

#define LARGEST_MANIFEST ((size_t)16 << 20)

struct xml_reader {
	struct lm_manifest *manifest;
	struct lm_arena *arena;
	const char *activity;	     /* the one whose element is open, unless it is disabled */
	bool has_main, has_launcher; /* in the latest filter */
	bool failed;
};

/* The prefix of Android's own attributes is the author's to choose. */
static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2) {
		const char *colon = strchr(*attributes, ':');
		if (strcmp(colon ? colon + 1 : *attributes, name) == 0 &&
		    !lm_span_starts(lm_span_of(*attributes), "tools:"))
			return attributes[1];
	}
	return NULL;
}

static bool says(const char **attributes, const char *name, const char *value)
{
	return lm_span_is(lm_span_of(attribute(attributes, name)), value);
}

/* A name with no dot, or with one in front, is within the package. So is one after the placeholder
 * for the application id, in nearly every app. */
static const char *resolve(struct xml_reader *reader, const char *written)
{
	struct lm_span name = lm_span_of(written);
	if (!name.size)
		return NULL;
	lm_span_skip(&name, "${applicationId}");
	bool is_relative = lm_span_skip(&name, ".") || !strchr(name.at, '.');
	const char *package = is_relative ? reader->manifest->package : NULL;
	const char *full = lm_arena_printf(reader->arena, "%s%s%s", package ? package : "",
					   is_relative ? "." : "", name.at);
	reader->failed |= !full;
	return full;
}

static void open_element(void *context, const char *element, const char **attributes)
{
	struct xml_reader *reader = context;
	struct lm_manifest *manifest = reader->manifest;
	bool is_alias = strcmp(element, "activity-alias") == 0;
	if (strcmp(element, "manifest") == 0 && attribute(attributes, "package")) {
		manifest->package =
			lm_arena_copy(reader->arena, lm_span_of(attribute(attributes, "package")));
		reader->failed |= !manifest->package;
	} else if (strcmp(element, "application") == 0) {
		manifest->application = resolve(reader, attribute(attributes, "name"));
	} else if ((is_alias || strcmp(element, "activity") == 0) &&
		   !says(attributes, "enabled", "false")) {
		reader->activity = resolve(
			reader, attribute(attributes, is_alias ? "targetActivity" : "name"));
	} else if (strcmp(element, "intent-filter") == 0) {
		reader->has_main = reader->has_launcher = false;
	} else if (strcmp(element, "action") == 0) {
		reader->has_main |= says(attributes, "name", "android.intent.action.MAIN");
	} else if (strcmp(element, "category") == 0) {
		reader->has_launcher |=
			says(attributes, "name", "android.intent.category.LAUNCHER");
	}
}

static void close_element(void *context, const char *element)
{
	struct xml_reader *reader = context;
	if (lm_span_starts(lm_span_of(element), "activity"))
		reader->activity = NULL;
	if (strcmp(element, "intent-filter") != 0 || !reader->activity || !reader->has_main ||
	    !reader->has_launcher)
		return;
	lm_vec_for_each(const char *const, launcher, &reader->manifest->launchers)
		if (strcmp(*launcher, reader->activity) == 0)
			return;
	reader->failed |= !lm_vec_append(&reader->manifest->launchers, reader->activity);
}

/* The text is UTF-8 by now, whatever it declares. Blank lines before that declaration are forgiven.
 */
static int parse(struct xml_reader *reader, const char *path, struct lm_span text,
		 struct lm_error *err)
{
	unsigned long skipped = 0;
	for (; text.size && strchr(" \t\n", *text.at); text = lm_span_after(text, 1))
		skipped += *text.at == '\n';
	XML_Parser parser = XML_ParserCreate("UTF-8");
	if (!parser)
		return lm_fail_memory(err);
	XML_SetUserData(parser, reader);
	XML_SetElementHandler(parser, open_element, close_element);
	bool is_whole = XML_Parse(parser, text.at, (int)text.size, true) == XML_STATUS_OK;
	int rc = 0;
	if (reader->failed || XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY)
		rc = lm_fail_memory(err);
	else if (!is_whole)
		rc = lm_fail(err, LM_EINPUT, "%s:%lu: not a well-formed manifest: %s", path,
			     skipped + XML_GetCurrentLineNumber(parser),
			     XML_ErrorString(XML_GetErrorCode(parser)));
	XML_ParserFree(parser);
	return rc;
}

/* `namespace = "a"`, `namespace 'a'`, `namespace("a")` or `namespace.set("a")`. */
static bool find_setting(const struct lm_unit *script, const char *key, struct lm_arena *arena,
			 const char **ret)
{
	lm_unit_for_each(t, script) {
		if (!lm_lexeme_is(t, key))
			continue;
		const struct lm_lexeme *value =
			t[1].kind == '.' && lm_lexeme_is(t + 2, "set") ? t + 3 : t + 1;
		value += lm_lexeme_among(value, "=(");
		if (value->kind == LM_LEXEME_STRING || value->kind == LM_LEXEME_CHARACTER)
			return (*ret = lm_arena_copy(
					arena, (struct lm_span){ value->at + 1, value->size - 2 }));
	}
	return true;
}

static int read_script(struct lm_manifest *manifest, const struct lm_listing *listing,
		       struct lm_arena *arena, struct lm_error *err)
{
	struct lm_unit script = { 0 };
	int rc = 0;
	lm_vec_for_each(const struct lm_listed, file, &listing->scripts) {
		if (rc || strcmp(file->module, manifest->file->module) != 0)
			continue;
		rc = lm_listing_load(listing, file, err, &script);
		if (!rc &&
		    !(find_setting(&script, "namespace", arena, &manifest->package) &&
		      find_setting(&script, "applicationId", arena, &manifest->application_id)))
			rc = lm_fail_memory(err);
	}
	lm_unit_deinit(&script);
	return rc;
}

int lm_manifest_init(struct lm_manifest *manifest, const struct lm_listing *listing,
		     const struct lm_listed *file, struct lm_arena *arena, struct lm_error *err)
{
	*manifest = (struct lm_manifest){ .file = file };
	struct lm_buf path = { 0 }, text = { 0 }, repaired = { 0 };
	lm_listing_path(listing, file->path, &path);
	int rc = path.failed ? lm_fail_memory(err) : read_script(manifest, listing, arena, err);
	if (!rc)
		rc = lm_file_read_text(lm_buf_text(&path), LARGEST_MANIFEST, err, &text);
	lm_escape_utf8(&repaired, lm_buf_span(&text));
	struct xml_reader reader = { manifest, arena, .failed = repaired.failed };
	if (!rc)
		rc = parse(&reader, lm_buf_text(&path), lm_buf_span(&repaired), err);
	lm_buf_deinit(&path);
	lm_buf_deinit(&text);
	lm_buf_deinit(&repaired);
	return rc;
}

void lm_manifest_deinit(struct lm_manifest *manifest)
{
	lm_vec_deinit(&manifest->launchers);
}
