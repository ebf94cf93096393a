/* why_tables.h - the table `episode` and the function critical_path(), for SQL.
 *
 * They cost nothing until a query reads one.
 */
#ifndef LM_WHY_TABLES_H
#define LM_WHY_TABLES_H

#include "sql/sql.h"

struct lm_why_tables;

/* Adds them to a connection over `trace`. No query may run there once they are destroyed, or if
 * this fails. */
int lm_why_tables_create(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err,
			 struct lm_why_tables **ret);

/* Accepts NULL. */
void lm_why_tables_destroy(struct lm_why_tables *tables);

#endif
