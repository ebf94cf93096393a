/* method_filter.h - a sink that turns the probes of instrumented methods into ordinary sections.
 *
 * It stands between a source's readers and any other sink, so tables, cuts and converted files
 * all agree. A section called "#id", or by a number that the map knows, gets the name
 * "class.method". An end that carries an id closes the innermost section with that id, after a
 * made-up end for each section above it, whose own end was lost. If no such section is open, the
 * end is left out. What comes out has ends that pair with begins by position alone.
 */
#ifndef LM_METHOD_FILTER_H
#define LM_METHOD_FILTER_H

#include "read/source.h"

/* Passes events on to `next`, naming them from source->methods. NULL when out of memory. */
struct lm_sink *lm_method_filter_create(struct lm_source *source, struct lm_sink *next);

/* Accepts NULL. */
void lm_method_filter_destroy(struct lm_sink *filter);

#endif
