/* tables.h - the structs of the tables that tables.def declares. */
#ifndef LM_TABLES_H
#define LM_TABLES_H

#include "base/table.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define LM_PLAIN(type, name) LM_CELL_##type *name;
#define LM_SORTED LM_PLAIN
#define LM_OPTIONAL LM_PLAIN
#define LM_TABLE(tag, member, ...) \
	struct tag { \
		struct lm_table table; \
		__VA_ARGS__ \
	};
// NOLINTEND(bugprone-macro-parentheses)
#include "model/tables.def"

enum lm_sign {
	LM_SIGN_PAGE_FAULT,
	LM_SIGN_NEXT_PAGE_FAULT, /* at the page beside that of the CPU's fault before */
	LM_SIGN_COMPACTION_BEGIN,
	LM_SIGN_COMPACTION_END,
	LM_SIGN_NET_RX_RAISED, /* by the thread itself, outside any interrupt */
};

#endif
