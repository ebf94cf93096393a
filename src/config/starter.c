#include "config/starter.h"

#include "config/quoting.h"

#define SERIAL_DIGITS 3

/* A quoted glob that matches the name. A long number in a slice's name, such as a frame's, is
 * likely to differ next time. */
static void put_glob(struct lm_buf *out, const char *name, bool folds_numbers)
{
	lm_buf_putc(out, '"');
	for (struct lm_span rest = lm_span_of(name); rest.size;) {
		size_t digits = strspn(rest.at, "0123456789"), length = lm_yaml_printable(rest);
		if (folds_numbers && digits >= SERIAL_DIGITS) {
			length = digits;
			lm_buf_putc(out, '*');
		} else if (!length) {
			length = LM_MAX(lm_utf8_length(rest), 1);
			lm_buf_putc(out, '*');
		} else if (strchr("*?[", *rest.at)) {
			lm_buf_printf(out, "[%c]", *rest.at);
		} else {
			lm_buf_puts(out, strchr("\"\\", *rest.at) ? "\\" : "");
			lm_buf_append(out, (struct lm_span){ rest.at, length });
		}
		rest = lm_span_after(rest, length);
	}
	lm_buf_putc(out, '"');
}

static void put_key(struct lm_buf *out, const char *key, const char *name)
{
	lm_buf_printf(out, "  %s: ", key);
	put_glob(out, name, false);
	lm_buf_putc(out, '\n');
}

static void put_project(struct lm_buf *out, const struct lm_starter *starter)
{
	lm_buf_puts(out, "project:\n");
	if (starter->package && *starter->package)
		put_key(out, "package", starter->package);
	if (starter->process && *starter->process)
		put_key(out, "process", starter->process);
	else
		lm_buf_puts(out,
			    "  # process: GLOB   (the trace does not name its busiest process)\n");
	if (starter->package && *starter->package)
		lm_buf_puts(out, "  # For a minified build:\n"
				 "  # mapping: app/build/outputs/mapping/release/mapping.txt\n");
}

static void put_scenario(struct lm_buf *out, const struct lm_starter *starter)
{
	lm_buf_puts(out, "\nscenario:\n");
	lm_buf_puts(
		out,
		starter->has_launch
			? "  window: launch\n"
			  "  # Or, in its place, name the slices that open and close the window:\n"
			: "  # The window is the whole trace until slices open and close it:\n");
	lm_buf_puts(out, "  # start: GLOB\n  # end: GLOB\n");
	if (starter->candidate_count)
		lm_buf_puts(out, "  #\n  # The longest slices in the trace:\n");
	for (size_t i = 0; i < starter->candidate_count; i++) {
		lm_buf_printf(out, "  # %10.2f ms  ", starter->candidates[i].dur_ms);
		put_glob(out, starter->candidates[i].name, true);
		lm_buf_putc(out, '\n');
	}
}

void lm_starter_put(const struct lm_starter *starter, struct lm_buf *out)
{
	lm_buf_puts(out,
		    "# lagmap's settings for this project; see 'lagmap guide setup'.\n"
		    "# Every key is optional. A local.yml beside this file is laid over it.\n\n");
	put_project(out, starter);
	put_scenario(out, starter);
	lm_buf_puts(out,
		    "\n# Sections of your own to measure in every report; see 'lagmap domains'.\n");
	lm_buf_puts(out,
		    starter->domains ? starter->domains : "# domains:\n#   - {slice: feed_load}\n");
	lm_buf_puts(out, "\n# Thresholds; 'lagmap calibrate' suggests them:\n"
			 "# detectors:\n"
			 "#   main_thread_block: {min_slice_ms: 24}\n");
}
