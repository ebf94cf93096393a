#include "retrace/retraced.h"

json_t *lm_report_retraced(const struct lm_retrace *batch, const char *mapping)
{
	if (!batch->changed)
		return json_null();
	return json_pack("{so sI sI}", "mapping", lm_json_text(mapping), "frames",
			 (json_int_t)batch->changed, "unplaced", (json_int_t)batch->unplaced);
}
