/* hunt_view.h - hunts, laid out for someone who returns to them. */
#ifndef LM_HUNT_VIEW_H
#define LM_HUNT_VIEW_H

#include "hunt/hunts.h"
#include "render/text_page.h"

/* The gist of a saved report: its `path`, and `traces`, `process`, `window_ms`, `lost_data`,
 * `fired` and `worst`, or else the `error` that kept it from being read. NULL when out of memory.
 */
json_t *lm_report_gist(const char *path);
void lm_report_gist_render(const json_t *gist, const struct lm_page *page);

/* The stored hunt, with each round's `folder` and the gist of its `report`. NULL when out of
 * memory. */
json_t *lm_hunt_describe(struct lm_hunts *hunts, const json_t *hunt);
lm_render_fn lm_hunt_render;

/* Of an object with the stored hunts as `hunts`. */
lm_render_fn lm_hunt_list_render;

#endif
