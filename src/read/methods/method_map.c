#include "read/methods/method_map.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/text.h"

#define LARGEST_FILE ((size_t)512 << 20)
#define LONGEST_QUOTE 80
#define REMEDY "give the methodMapping.txt that 'lagmap instrument' or Matrix wrote"

#define DISPATCH_ID 1048574
#define SPAN(literal) \
	{ \
		literal, sizeof(literal) - 1 \
	}

static const struct lm_method dispatch = { DISPATCH_ID, 1, SPAN("android.os.Handler"),
					   SPAN("dispatchMessage"),
					   SPAN("(Landroid.os.Message;)V") };

/* Kotlin allows spaces and brackets in a method's name, so the descriptor is found from the end. */
static bool split_signature(struct lm_span rest, struct lm_method *method)
{
	method->class_name = lm_span_split(&rest, ' ');
	const char *open = rest.size ? memrchr(rest.at, '(', rest.size) : NULL;
	if (open) {
		method->descriptor = lm_span_between(open, lm_span_end(rest));
		const char *close = memchr(open, ')', method->descriptor.size);
		if (!close || close + 1 == lm_span_end(rest))
			return false;
		rest = lm_span_between(rest.at, open);
	}
	method->name = lm_span_trim(rest);
	return method->class_name.size && method->name.size;
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_line(struct lm_span rest, struct lm_method *ret)
{
	int64_t id, access;
	struct lm_method method = { 0 };
	if (memchr(rest.at, '\0', rest.size) ||
	    !lm_span_to_int(lm_span_trim(lm_span_split(&rest, ',')), &id) ||
	    !lm_span_to_int(lm_span_trim(lm_span_split(&rest, ',')), &access) ||
	    access != (int32_t)access || !split_signature(lm_span_trim(rest), &method))
		return "is not 'id,access,class method descriptor'";
	if (id < 1 || id > LM_MOST_METHOD_ID)
		return "has an id outside 1 to 1048575";
	method.id = (uint32_t)id;
	method.access = (int32_t)access;
	*ret = method;
	return NULL;
}

static bool is_same(const struct lm_method *a, const struct lm_method *b)
{
	return lm_span_equal(a->class_name, b->class_name) && lm_span_equal(a->name, b->name) &&
	       lm_span_equal(a->descriptor, b->descriptor);
}

static int fail_line(const char *name, size_t number, struct lm_span line, const char *fault,
		     struct lm_error *err)
{
	struct lm_buf quote = { 0 };
	lm_escape_terminal(&quote, (struct lm_span){ line.at, LM_MIN(line.size, LONGEST_QUOTE) });
	lm_error_set(err, LM_EINPUT, "%s:%zu: '%s%s' %s; " REMEDY, name, number,
		     lm_buf_text(&quote), line.size > LONGEST_QUOTE ? "..." : "", fault);
	lm_buf_deinit(&quote);
	return LM_EINPUT;
}

static int add_line(struct lm_method_map *map, const char *name, size_t number, struct lm_span line,
		    struct lm_error *err)
{
	struct lm_method method;
	const char *fault = parse_line(line, &method);
	if (fault)
		return fail_line(name, number, line, fault, err);
	uint32_t earlier = lm_map_get(&map->positions, method.id, 0);
	if (earlier != LM_NONE)
		return is_same(&map->methods.items[earlier], &method)
			       ? 0
			       : fail_line(name, number, line,
					   "has the id of another method, as if the maps of two "
					   "builds were joined",
					   err);
	if (!lm_map_put(&map->positions, method.id, 0, (uint32_t)map->methods.count) ||
	    !lm_vec_append(&map->methods, method))
		return lm_fail_memory(err);
	return 0;
}

static int parse_own_text(struct lm_method_map *map, const char *name, struct lm_error *err)
{
	if (map->text.failed)
		return lm_fail_memory(err);
	for (size_t i = 0; i < map->text.size; i++)
		if (map->text.data[i] == '/')
			map->text.data[i] = '.';

	int rc = 0;
	struct lm_span rest = lm_buf_span(&map->text);
	for (size_t number = 1; !rc && rest.size; number++) {
		struct lm_span line = lm_span_trim(lm_span_split(&rest, '\n'));
		if (line.size && *line.at != '#')
			rc = add_line(map, name, number, line, err);
	}
	if (!rc && !map->methods.count)
		rc = lm_fail(err, LM_EINPUT, "%s: the method map is empty; " REMEDY, name);
	return rc;
}

int lm_method_map_load(struct lm_method_map *map, const char *path, struct lm_error *err)
{
	int rc = lm_file_read_text(path, LARGEST_FILE, err, &map->text);
	return rc ? rc : parse_own_text(map, path, err);
}

int lm_method_map_parse(struct lm_method_map *map, const char *name, struct lm_span text,
			struct lm_error *err)
{
	lm_buf_append(&map->text, text);
	return parse_own_text(map, name, err);
}

void lm_method_map_deinit(struct lm_method_map *map)
{
	lm_map_deinit(&map->positions);
	lm_vec_deinit(&map->methods);
	lm_buf_deinit(&map->text);
}

const struct lm_method *lm_method_map_find(const struct lm_method_map *map, uint32_t id)
{
	uint32_t at = lm_map_get(&map->positions, id, 0);
	if (at != LM_NONE)
		return &map->methods.items[at];
	return id == DISPATCH_ID ? &dispatch : NULL;
}

void lm_method_map_put(const struct lm_method_map *map, struct lm_buf *out)
{
	lm_vec_for_each(const struct lm_method, method, &map->methods)
		lm_buf_printf(out, "%" PRIu32 ",%" PRId32 ",%.*s %.*s%s%.*s\n", method->id,
			      method->access, LM_SPAN_ARG(method->class_name),
			      LM_SPAN_ARG(method->name), method->descriptor.size ? " " : "",
			      LM_SPAN_ARG(method->descriptor));
}
