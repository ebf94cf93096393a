#include "read/tracedat/symbols.h"

#include <stdlib.h>

#include "base/sort.h"
#include "base/vec.h"
#include "wire/span.h"

struct symbols {
	LM_VEC(struct lm_keyed) starts; /* an address, and where its name is in `text` */
	char text[];
};

/* Kernel addresses have their top bit set, and must still sort after all others. */
static int64_t key_of(uint64_t address)
{
	return (int64_t)(address ^ (uint64_t)1 << 63);
}

/* How many symbols start below the key. */
static size_t count_below(const struct symbols *symbols, int64_t key)
{
	size_t low = 0;
	for (size_t high = symbols->starts.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (symbols->starts.items[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A function runs up to the next symbol. Of several names for it, the first counts. */
static char *resolve(void *context, unsigned long long *address, char **module)
{
	struct symbols *symbols = context;
	const struct lm_keyed *starts = symbols->starts.items;
	int64_t key = key_of(*address);
	size_t at = count_below(symbols, key);
	if (at == symbols->starts.count || (starts[at].key != key && !at))
		return NULL;
	if (starts[at].key != key)
		at = count_below(symbols, starts[at - 1].key);
	*address = (uint64_t)key_of((uint64_t)starts[at].key);
	*module = NULL;
	return symbols->text + starts[at].value;
}

/* A line is "address type name", then perhaps a tab and the module. */
static bool add_line(struct symbols *symbols, struct lm_span line)
{
	uint64_t address;
	bool has_address = lm_span_to_hex(lm_span_split(&line, ' '), &address);
	struct lm_span type = lm_span_split(&line, ' '), name = lm_span_split(&line, '\t');
	/* Absolute symbols are constants, and ARM marks stretches of code and data with '$'. */
	if (!has_address || !address || !name.size || *name.at == '$' || lm_span_is(type, "A") ||
	    lm_span_is(type, "a"))
		return true;
	size_t offset = (size_t)(name.at - symbols->text);
	symbols->text[offset + name.size] = '\0';
	return lm_vec_append(&symbols->starts, (struct lm_keyed){ key_of(address), offset });
}

bool lm_dat_use_symbols(struct tep_handle *tep, const char *kallsyms)
{
	size_t size = strlen(kallsyms);
	struct symbols *symbols = calloc(1, sizeof(*symbols) + size + 1);
	if (!symbols)
		return false;
	memcpy(symbols->text, kallsyms, size + 1);
	bool has_memory = true;
	for (struct lm_span rest = { symbols->text, size }; has_memory && rest.size;)
		has_memory = add_line(symbols, lm_span_split(&rest, '\n'));
	if (has_memory && lm_sort_keyed(symbols->starts.items, symbols->starts.count) &&
	    tep_set_function_resolver(tep, resolve, symbols) == 0)
		return true;
	lm_vec_deinit(&symbols->starts);
	free(symbols);
	return false;
}
