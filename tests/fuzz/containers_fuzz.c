#include "read/detect.h"
#include "support/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Bare traces have targets of their own. */
	struct lm_span bytes = { (const char *)data, size };
	if (lm_detect_content(bytes) <= LM_CONTENT_LAST_CONTAINER)
		test_exercise(NULL, bytes);
	return 0;
}
