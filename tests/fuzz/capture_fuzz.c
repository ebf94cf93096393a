/* Each line is what a program wrote to the marker that liblagmap diverts. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "emit.h"
#include "session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lagmap_config config = { sizeof(config), .ring_kb = 32 };
	if (lagmap_start(&config))
		abort();
	for (struct lm_span rest = { (const char *)data, size }; rest.at;)
		lm_emit_marker_text(lm_span_split(&rest, '\n'));
	static const struct lm_format *const formats[] = { &lm_perfetto_format,
							   &lm_systrace_format };
	int sink = open("/dev/null", O_WRONLY);
	struct lm_error err;
	for (size_t i = 0; i < LM_COUNT(formats); i++)
		if (lm_session_dump(&(struct lm_given_file){ sink, formats[i] }, &err))
			abort();
	close(sink);
	return lagmap_stop();
}
