#include "engine/times.h"

int lm_call_moment(const struct lm_call *call, const char *option, struct lm_error *err,
		   struct lm_moment *ret)
{
	const char *text = lm_call_value(call, option);
	if (!text)
		return 0;
	int64_t ts;
	if (lm_span_to_int(lm_span_trim(lm_span_of(text)), &ts)) {
		*ret = (struct lm_moment){ true, ts != 0,
					   LM_MAX(LM_MIN(ts, LM_LATEST_TIME), -LM_LATEST_TIME) };
		return 0;
	}
	if (lm_call_parse_length(text, &ts)) {
		*ret = (struct lm_moment){ true, false, ts };
		return 0;
	}
	return lm_fail(err, LM_EUSAGE,
		       "--%s: '%s' is not a time; give one from the start of the trace with a unit "
		       "(ns, us, ms, s or min), such as 1.5s, or a whole ts as SQL shows it",
		       option, text);
}
