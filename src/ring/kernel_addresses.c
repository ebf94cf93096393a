#include "ring/kernel_addresses.h"

#include "base/file.h"
#include "base/sort.h"

#define LONGEST_FUNCTION (1u << 20)
#define LARGEST_FILE ((size_t)64 << 20)

void lm_addresses_deinit(struct lm_addresses *addresses)
{
	lm_buf_deinit(&addresses->functions.file);
	lm_vec_deinit(&addresses->functions.entries);
	lm_buf_deinit(&addresses->strings.file);
	lm_vec_deinit(&addresses->strings.entries);
}

static int64_t key_of(uint64_t address)
{
	return (int64_t)(address ^ (uint64_t)1 << 63);
}

/* Both files have an address, one more word and the text: "ffff81 t name" and "0xffff82 : "name"".
 * Without the right to see them, all addresses are 0. */
static void index_lines(struct lm_address_table *table)
{
	struct lm_error ignored;
	if (*table->path && !lm_file_read(table->path, LARGEST_FILE, &ignored, &table->file))
		table->text = lm_buf_span(&table->file);
	table->is_indexed = true;
	for (struct lm_span rest = table->text; !table->failed && rest.size;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		uint64_t address = 0;
		lm_span_to_hex(lm_span_split(&line, ' '), &address);
		struct lm_span type = lm_span_split(&line, ' ');
		/* Absolute symbols are constants, and ARM marks stretches of code and data with
		 * '$'. */
		if (address && line.size && *line.at != '$' && !lm_span_is(type, "A") &&
		    !lm_span_is(type, "a"))
			table->failed = !lm_vec_append(
				&table->entries,
				(struct lm_keyed){ key_of(address),
						   (uint64_t)(line.at - table->text.at) });
	}
	table->failed |= !lm_sort_keyed(table->entries.items, table->entries.count);
	/* Of several names for an address, the first counts. */
	struct lm_keyed *entries = table->entries.items;
	size_t kept = 0;
	for (size_t i = 0; !table->failed && i < table->entries.count; i++)
		if (!kept || entries[i].key != entries[kept - 1].key)
			entries[kept++] = entries[i];
	table->entries.count = kept;
}

/* The text of the last entry that lies at most `reach` below the address. */
static struct lm_span look_up(struct lm_address_table *table, uint64_t address, uint64_t reach)
{
	if (!table->is_indexed)
		index_lines(table);
	size_t after = 0;
	lm_bisect(after, table->entries.count, table->entries.items[middle].key <= key_of(address));
	const struct lm_keyed *entry = after ? &table->entries.items[after - 1] : NULL;
	if (!entry || (uint64_t)key_of(address) - (uint64_t)entry->key > reach)
		return (struct lm_span){ 0 };
	struct lm_span rest = lm_span_after(table->text, (size_t)entry->value);
	return lm_span_split(&rest, '\n');
}

struct lm_span lm_addresses_function(struct lm_addresses *addresses, uint64_t address)
{
	struct lm_span name_and_module = look_up(&addresses->functions, address, LONGEST_FUNCTION);
	return lm_span_split(&name_and_module, '\t');
}

struct lm_span lm_addresses_string(struct lm_addresses *addresses, uint64_t address)
{
	struct lm_span text = look_up(&addresses->strings, address, 0);
	if (lm_span_skip(&text, "\"") && lm_span_ends(text, "\""))
		text.size--;
	if (lm_span_ends(text, "\\n"))
		text.size -= 2;
	return text;
}
