/* method_map.h - which method each id of instrumented bytecode stands for.
 *
 * The file is Matrix's methodMapping.txt, with one "id,access,class method descriptor" a line:
 *
 *	7,1,com.shop.Cart add (Ljava.lang.String;)V
 *
 * It is a stored format. A zeroed struct is an empty map; a loaded one never changes.
 */
#ifndef LM_METHOD_MAP_H
#define LM_METHOD_MAP_H

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "wire/buf.h"

#define LM_MOST_METHOD_ID 0xfffff

/* Names have dots, even where the file has slashes. */
struct lm_method {
	uint32_t id;
	int32_t access;
	struct lm_span class_name, name;
	struct lm_span descriptor; /* empty where the file gives none */
};

struct lm_method_map {
	struct lm_buf text;
	LM_VEC(struct lm_method) methods; /* in the file's order, each id once */
	struct lm_map positions;	  /* by id */
};

/* Both fail with LM_EINPUT unless the whole text is a map. Call deinit whatever the result. */
int lm_method_map_load(struct lm_method_map *map, const char *path, struct lm_error *err);
int lm_method_map_parse(struct lm_method_map *map, const char *name, struct lm_span text,
			struct lm_error *err);
void lm_method_map_deinit(struct lm_method_map *map);

/* NULL for an unknown id. The id that Matrix reserves for Handler.dispatchMessage is in every map.
 */
const struct lm_method *lm_method_map_find(const struct lm_method_map *map, uint32_t id);

/* Appends the map's lines, spelled in one way. */
void lm_method_map_put(const struct lm_method_map *map, struct lm_buf *out);

#endif
