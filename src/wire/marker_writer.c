#include "wire/marker_writer.h"

#include "wire/load.h"

static bool put_name(struct lm_buf *out, struct lm_span name, bool is_last)
{
	lm_buf_putc(out, '|');
	if (!name.at || (!name.size && !is_last)) {
		lm_buf_puts(out, "(null)");
		return false;
	}
	size_t start = out->size;
	lm_buf_append(out, name);
	bool is_intact = true;
	for (size_t i = start; i < out->size; i++) {
		while (is_last && i + 8 < out->size && !lm_has_control(lm_load64(out->data + i)))
			i += 8;
		char c = out->data[i];
		if (c == '\n' || c == '\r' || c == '\0' || (c == '|' && !is_last)) {
			out->data[i] = c == '|' ? '_' : ' ';
			is_intact = false;
		}
	}
	return is_intact;
}

bool lm_marker_put(struct lm_buf *out, const struct lm_marker *marker)
{
	char phase = marker->phase;
	lm_buf_putc(out, phase);
	if (phase == 'E' && !marker->pid)
		return true;
	lm_buf_putc(out, '|');
	lm_buf_put_uint(out, (uint32_t)marker->pid);

	bool is_intact = true;
	if (phase == 'G' || phase == 'H' || phase == 'N')
		is_intact &= put_name(out, marker->track, false);
	if (phase != 'E' && phase != 'H')
		is_intact &= put_name(out, marker->name, phase == 'B');
	if (phase == 'S' || phase == 'F' || phase == 'G' || phase == 'H' || phase == 'C') {
		lm_buf_putc(out, '|');
		if (phase == 'C' && marker->value != (double)marker->number)
			lm_buf_put_double(out, marker->value);
		else
			lm_buf_put_int(out, marker->number);
	}
	return is_intact;
}

void lm_marker_set_value(struct lm_marker *marker, double value)
{
	marker->value = value;
	if (value >= 0x1p63)
		marker->number = INT64_MAX;
	else
		marker->number = value < -0x1p63 ? INT64_MIN : (int64_t)value;
}
