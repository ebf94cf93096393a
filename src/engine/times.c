#include "engine/times.h"

#include <math.h>

int lm_call_moment(const struct lm_call *call, const char *option, struct lm_error *err,
		   struct lm_moment *ret)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },   { "us", 1e3 }, { "µs", 1e3 },
		      { "ms", 1e6 }, { "s", 1e9 },  { "min", 6e10 } };
	const char *text = lm_call_value(call, option);
	if (!text)
		return 0;
	int64_t ts;
	if (lm_span_to_int(lm_span_trim(lm_span_of(text)), &ts)) {
		*ret = (struct lm_moment){ true, ts != 0,
					   LM_MAX(LM_MIN(ts, LM_LATEST_TIME), -LM_LATEST_TIME) };
		return 0;
	}
	struct lm_span digits = { text, strspn(text, "0123456789.") };
	struct lm_span unit = lm_span_trim(lm_span_of(text + digits.size));
	double count;
	for (size_t i = 0; i < LM_COUNT(units) && lm_span_to_double(digits, &count); i++) {
		if (lm_span_is(unit, units[i].name) || (!unit.size && count == 0)) {
			*ret = (struct lm_moment){ true, false,
						   llround(fmin(count * units[i].ns,
								(double)LM_LATEST_TIME / 2)) };
			return 0;
		}
	}
	return lm_fail(err, LM_EUSAGE,
		       "--%s: '%s' is not a time; give one from the start of the trace with a unit "
		       "(ns, us, ms, s or min), such as 1.5s, or a whole ts as SQL shows it",
		       option, text);
}
