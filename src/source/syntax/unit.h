/* unit.h - one source file, cut into lexemes and outlined.
 *
 * Comments, preprocessor lines and what `#if 0` hides leave no lexeme, and a literal is one lexeme
 * whatever it holds. Brackets are paired. Any bytes are accepted: what is not well formed spoils
 * only its own surroundings. The list begins and ends with LM_LEXEME_EDGE, so the neighbour of any
 * other lexeme may be looked at.
 *
 * A zeroed struct is an empty unit, and a unit may be used for one file after another.
 */
#ifndef LM_SYNTAX_UNIT_H
#define LM_SYNTAX_UNIT_H

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "wire/buf.h"

#define LM_LARGEST_SOURCE ((size_t)32 << 20)

enum lm_language {
	LM_KOTLIN,
	LM_JAVA,
	LM_C, /* and C++ */
};

/* Any other kind is the punctuation character itself. */
enum lm_lexeme_kind {
	LM_LEXEME_EDGE,
	LM_LEXEME_WORD,
	LM_LEXEME_NUMBER,
	LM_LEXEME_CHARACTER,
	LM_LEXEME_STRING,
	LM_LEXEME_TEMPLATE, /* a Kotlin string with an expression in it */
	LM_LEXEME_ARROW,    /* -> */
	LM_LEXEME_SCOPE,    /* :: */
	LM_LEXEME_STRAY,    /* a bracket with no partner, an unfinished literal, a control byte */
};

struct lm_lexeme {
	const char *at;
	uint32_t size, line;
	int32_t partner; /* how far away the other bracket is; else 0 */
	uint16_t depth;	 /* the brackets around it */
	uint8_t kind;
	bool is_declared; /* the name in a function's declaration */
};

enum lm_declaration_kind {
	LM_DECLARES_CLASS, /* interfaces, enums and structs too */
	LM_DECLARES_OBJECT,
	LM_DECLARES_COMPANION, /* one without a name of its own */
	LM_DECLARES_NAMESPACE,
	LM_DECLARES_FUNCTION,
	LM_DECLARES_VAL,
	LM_DECLARES_VAR,
};

struct lm_declaration {
	struct lm_span name;
	struct lm_span scope; /* the `Store` of a C++ function `Store::save`; else absent */
	uint32_t parent;      /* the declaration around it, or LM_NONE */
	uint32_t first, last; /* lexemes, with modifiers and annotations */
	uint32_t head, body;  /* the lexemes of its name and its `{`; the second may be 0 */
	uint32_t line;	      /* of its name */
	uint32_t first_line, last_line;
	uint8_t kind;
	bool is_member; /* directly within its parent or the file, and not in a block */
	bool is_composable;
};

/* A file's declarations, in the order in which they begin. Local variables are not among them. */
struct lm_outline {
	const struct lm_declaration *items;
	const uint32_t *by_name; /* their places, by name, then by parent, then in order */
	uint32_t count;
};

struct lm_unit {
	enum lm_language language;
	struct lm_buf text;
	uint32_t lines;
	LM_VEC(struct lm_lexeme) lexemes;
	/* Each `#define NAME "text"`: its name, its strings, then an edge. */
	LM_VEC(struct lm_lexeme) defines;
	LM_VEC(struct lm_declaration) declarations;
	LM_VEC(uint32_t) by_name;
};

void lm_unit_deinit(struct lm_unit *unit);

/* Reads a file as text, with "\n" for line ends, then lexes and outlines it. */
int lm_unit_load(struct lm_unit *unit, const char *path, enum lm_language language,
		 struct lm_error *err);

/* The two steps on `text`, which must be within LM_LARGEST_SOURCE. False when out of memory. */
bool lm_unit_lex(struct lm_unit *unit);
bool lm_unit_outline(struct lm_unit *unit);

static inline struct lm_outline lm_outline_of(const struct lm_unit *unit)
{
	return (struct lm_outline){ unit->declarations.items, unit->by_name.items,
				    (uint32_t)unit->declarations.count };
}

/* NULL for LM_NONE. */
static inline const struct lm_declaration *lm_outline_at(struct lm_outline outline, uint32_t number)
{
	return number == LM_NONE ? NULL : &outline.items[number];
}

/* Fills the unit's `by_name`. False when out of memory. */
bool lm_unit_sort_names(struct lm_unit *unit);

/* The first place in `by_name` that is not before this name and parent. `initial` stands for the
 * first letter of the name, which has one. */
uint32_t lm_outline_seek(struct lm_outline outline, char initial, struct lm_span name,
			 uint32_t parent);

/* The innermost declaration around a lexeme of the unit, or NULL. */
const struct lm_declaration *lm_unit_enclosing(const struct lm_unit *unit,
					       const struct lm_lexeme *lexeme);

/* That declaration or the nearest around it that is a function; NULL for none and for NULL. */
const struct lm_declaration *lm_outline_function(struct lm_outline outline,
						 const struct lm_declaration *from);

static inline bool lm_declares_type(const struct lm_declaration *declaration)
{
	return declaration->kind <= LM_DECLARES_COMPANION;
}

/* Every lexeme but the edges. */
// NOLINTBEGIN(bugprone-macro-parentheses): `t` is a declaration
#define lm_unit_for_each(t, unit) \
	for (struct lm_lexeme *t = (unit)->lexemes.items + 1; t->kind; t++)
// NOLINTEND(bugprone-macro-parentheses)

static inline struct lm_span lm_lexeme_text(const struct lm_lexeme *t)
{
	return (struct lm_span){ t->at, t->size };
}

/* A word without Kotlin's backticks. */
static inline struct lm_span lm_lexeme_name(const struct lm_lexeme *t)
{
	return t->size > 2 && *t->at == '`' ? (struct lm_span){ t->at + 1, t->size - 2 }
					    : lm_lexeme_text(t);
}

static inline bool lm_is_word(const struct lm_lexeme *t)
{
	return t->kind == LM_LEXEME_WORD;
}

LM_ALWAYS_INLINE bool lm_lexeme_is(const struct lm_lexeme *t, const char *text)
{
	return t->size == strlen(text) && memcmp(t->at, text, strlen(text)) == 0;
}

/* `words` ends with NULL. */
bool lm_lexeme_is_any(const struct lm_lexeme *t, const char *const *words);

/* Whether it is one of these punctuation characters. */
static inline bool lm_lexeme_among(const struct lm_lexeme *t, const char *characters)
{
	return t->kind > LM_LEXEME_STRAY && strchr(characters, t->kind);
}

/* The next lexeme at the same depth: past the whole group if `t` opens one. */
static inline const struct lm_lexeme *lm_lexeme_next(const struct lm_lexeme *t)
{
	const struct lm_lexeme *last = t->partner > 0 ? t + t->partner : t;
	return last->kind ? last + 1 : last;
}

/* Whether there are no more lexemes at this depth. */
static inline bool lm_lexeme_closes(const struct lm_lexeme *t)
{
	return !t->kind || t->partner < 0;
}

/* Appends the dotted name that starts at `t`, and returns the lexeme after it. */
const struct lm_lexeme *lm_lexeme_put_dotted(const struct lm_lexeme *t, struct lm_buf *out);

#endif
