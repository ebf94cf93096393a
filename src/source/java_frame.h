/* java_frame.h - a call of a Java or Kotlin method, as a trace, a dump or a mapping names it. */
#ifndef LM_JAVA_FRAME_H
#define LM_JAVA_FRAME_H

#include "base/arena.h"
#include "wire/buf.h"

/* ART's line for a native method. */
#define LM_LINE_NATIVE (-2)

struct lm_java_frame {
	const char *symbol; /* "com.ex.Repo$Inner.load": the method follows the last dot */
	const char *file;   /* "Repo.kt"; NULL if there is none */
	int32_t line;	    /* positive if it is known */
};

/* Reads "Repo.kt:30", "SourceFile:-1", "Native method" and the like, which stand in parentheses
 * after the symbol, and copies both into the arena. False when out of memory. */
bool lm_java_frame_init(struct lm_java_frame *frame, struct lm_span symbol, struct lm_span position,
			struct lm_arena *arena);

/* "com.ex.Repo$Inner", "load" and "Repo$Inner.load" of the symbol above. */
struct lm_span lm_java_class(struct lm_span symbol);
struct lm_span lm_java_method(struct lm_span symbol);
struct lm_span lm_java_short_name(struct lm_span symbol);

/* The short name of a symbol, or of each of an ambiguous frame's: "Store.load | Store.save". */
void lm_put_short_names(struct lm_buf *out, struct lm_span symbols);

/* "a", "zk3" and "a$b": a few characters that begin in lower case, and as few for inner classes. */
bool lm_java_class_looks_minified(struct lm_span class_name);

/* A native unwinder names compiled and interpreted methods as it does C functions. This gives the
 * symbol in such a name, or an absent span if it is native code. `library` is the frame's file. */
struct lm_span lm_java_symbol_in(struct lm_span name, struct lm_span library);

/* Names the file of native code that has no name of its own: "[boot.oat]". */
void lm_put_library(struct lm_buf *out, const char *path);

#endif
