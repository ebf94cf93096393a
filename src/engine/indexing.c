#include "engine/indexing.h"

#include "base/host.h"

const struct lm_checkout_progress lm_indexing_progress = { lm_progress, "indexing" };

int lm_indexing_load(const char *root, struct lm_error *err, struct lm_checkout **ret)
{
	int rc = lm_checkout_create(root, &lm_indexing_progress, err, ret);
	if (!rc && lm_checkout_gaps(*ret))
		lm_warn("%s", lm_checkout_gaps(*ret));
	return rc;
}
