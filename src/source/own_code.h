/* own_code.h - whether a Java or Kotlin symbol is the project's own code, judged by its package. */
#ifndef LM_OWN_CODE_H
#define LM_OWN_CODE_H

#include "wire/span.h"

/* Ours is what lies under the app's package, or under none of the well-known libraries'. `app` is
 * the application id or the name of its process, and may be NULL. */
bool lm_symbol_is_ours(struct lm_span symbol, const char *app);

/* The package of the code of an application id or a process: "com.ex" of "com.ex.debug:sync". */
struct lm_span lm_app_package(const char *app);

#endif
