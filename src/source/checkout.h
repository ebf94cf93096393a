/* checkout.h - the index of a project's Kotlin, Java, C and C++ sources.
 *
 * Every file under the root is lexed once, on all cores. What is kept is its outline, its tracing
 * calls and its constants, never its text. An index does not change; any thread may read it.
 */
#ifndef LM_CHECKOUT_H
#define LM_CHECKOUT_H

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

struct lm_checkout;

/* Told the share of the files that is done. */
struct lm_checkout_progress {
	void (*tell)(void *context, double share);
	void *context;
};

/* Fails only when out of memory: what cannot be read is left out, and lm_checkout_gaps() says so.
 * A NULL root is an empty checkout. `progress` may be NULL. */
int lm_checkout_create(const char *root, const struct lm_checkout_progress *progress,
		       struct lm_error *err, struct lm_checkout **ret);

/* Accepts NULL. */
void lm_checkout_destroy(struct lm_checkout *checkout);

/* A sentence on what could not be read, or NULL if all was. */
const char *lm_checkout_gaps(const struct lm_checkout *checkout);

/* An index that is made when first asked for, by whichever thread asks. Must not move. */
struct lm_lazy_checkout {
	const char *root;
	struct lm_checkout_progress progress;
	pthread_mutex_t lock;
	struct lm_checkout *checkout;
	/* For an owner who takes the index away and offers it to a later one, as `earlier`. That
	 * is used if no source has changed, come or gone, and is otherwise destroyed. */
	bool is_kept;
	struct lm_checkout *earlier;
};

void lm_lazy_checkout_init(struct lm_lazy_checkout *lazy, const char *root);
void lm_lazy_checkout_deinit(struct lm_lazy_checkout *lazy);

int lm_lazy_checkout_get(struct lm_lazy_checkout *lazy, struct lm_error *err,
			 const struct lm_checkout **ret);

#endif
