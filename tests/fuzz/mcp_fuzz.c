#include "support/messages.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	test_exercise_messages((struct lm_span){ (const char *)data, size });
	return 0;
}
