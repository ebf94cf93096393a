#include "read/formats.h"
#include "support/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	test_exercise(lm_funcgraph_open, (struct lm_span){ (const char *)data, size });
	return 0;
}
