#include "record/kernel/addresses.h"

#include "record/kernel/tracefs.h"

#define LONGEST_FUNCTION (1u << 20)

void lm_addresses_init(struct lm_addresses *addresses, const char *tracefs)
{
	*addresses = (struct lm_addresses){
		.functions = { lm_tracefs_is_live(tracefs) ? "/proc" : NULL, "kallsyms" },
		.strings = { tracefs, "printk_formats" },
	};
}

void lm_addresses_deinit(struct lm_addresses *addresses)
{
	lm_buf_deinit(&addresses->functions.text);
	lm_vec_deinit(&addresses->functions.entries);
	lm_buf_deinit(&addresses->strings.text);
	lm_vec_deinit(&addresses->strings.entries);
}

static int64_t key_of(uint64_t address)
{
	return (int64_t)(address ^ (uint64_t)1 << 63);
}

/* Both files have an address, one more word and the text: "ffff81 t name" and "0xffff82 : "name"".
 * Without the right to see them, all addresses are 0. */
static void load(struct lm_address_table *table)
{
	struct lm_error ignored;
	bool ok = !lm_tracefs_read(table->folder, table->name, &ignored, &table->text);
	table->folder = NULL;
	for (struct lm_span rest = lm_buf_span(&table->text); ok && rest.size;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		uint64_t address = 0;
		lm_span_to_hex(lm_span_split(&line, ' '), &address);
		lm_span_split(&line, ' ');
		if (address && line.size)
			ok = lm_vec_append(
				&table->entries,
				(struct lm_keyed){ key_of(address),
						   (uint64_t)(line.at - table->text.data) });
	}
	if (!ok || !lm_sort_keyed(table->entries.items, table->entries.count))
		table->entries.count = 0;
}

/* The text of the last entry that lies at most `reach` below the address. */
static struct lm_span look_up(struct lm_address_table *table, uint64_t address, uint64_t reach)
{
	if (table->folder)
		load(table);
	size_t after = 0;
	for (size_t high = table->entries.count; after < high;) {
		size_t middle = after + (high - after) / 2;
		if (table->entries.items[middle].key <= key_of(address))
			after = middle + 1;
		else
			high = middle;
	}
	const struct lm_keyed *entry = after ? &table->entries.items[after - 1] : NULL;
	if (!entry || (uint64_t)key_of(address) - (uint64_t)entry->key > reach)
		return (struct lm_span){ 0 };
	struct lm_span rest = lm_span_after(lm_buf_span(&table->text), (size_t)entry->value);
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
