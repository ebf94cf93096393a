/* symbols.h - the names of kernel functions, from a copy of /proc/kallsyms. */
#ifndef LM_TRACEDAT_SYMBOLS_H
#define LM_TRACEDAT_SYMBOLS_H

#include <event-parse.h>

/* Has `tep` look addresses up in these symbols for the rest of the process's life. False when out
 * of memory. */
bool lm_dat_use_symbols(struct tep_handle *tep, const char *kallsyms);

#endif
