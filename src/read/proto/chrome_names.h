/* chrome_names.h - what Chrome calls the process and thread types that its traces give as
 * numbers. NULL for a type without a name. */
#ifndef LM_PROTO_CHROME_NAMES_H
#define LM_PROTO_CHROME_NAMES_H

#include <stdint.h>

const char *lm_chrome_process_name(uint64_t type);
const char *lm_chrome_thread_name(uint64_t type);

#endif
