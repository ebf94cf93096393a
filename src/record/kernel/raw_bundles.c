#include "record/kernel/raw_bundles.h"

#include <sys/sysmacros.h>

#include "ring/print_argument.h"
#include "wire/ftrace_schema.h"
#include "wire/marker_writer.h"

#define KERNEL_MINOR_BITS 20

#define PRINT_EVENT 3
#define PRINT_TEXT 2

struct lm_binding {
	const struct lm_ftrace_schema *schema; /* NULL if the event goes by name */
	struct lm_ftrace_field *fields;	       /* for each of the format's; numbered 0 if by name */
	bool may_be_counter;
};

/* A vendor's event that only shares its name with a schema has none of its fields. */
static void bind_schema(const struct lm_event_format *format, const struct lm_ftrace_schema *schema,
			struct lm_binding *binding)
{
	if (!format->field_count)
		binding->schema = schema;
	struct lm_ftrace_field known = { 0 };
	for (const char *cursor = schema->fields; lm_ftrace_schema_next(&cursor, &known);) {
		const struct lm_event_field *field = lm_format_field(format, known.name);
		if (field && (field->shape != LM_SHAPE_TEXT || known.type == 's')) {
			binding->fields[field - format->fields] = known;
			binding->schema = schema;
		}
	}
}

static bool bind(const struct lm_event_format *format, struct lm_arena *arena,
		 struct lm_binding *ret)
{
	*ret = (struct lm_binding){
		NULL,
		lm_arena_alloc(arena, (format->field_count + 1) * sizeof(*ret->fields)),
	};
	if (!ret->fields)
		return false;
	const struct lm_ftrace_schema *schema = lm_ftrace_schema_by_name(format->name);
	if (schema && !format->is_probe)
		bind_schema(format, schema, ret);
	ret->may_be_counter = !ret->schema && (lm_span_find(format->print_fmt, "state=%") ||
					       lm_format_field(format, lm_span_of("state")));
	return true;
}

bool lm_bundles_init(struct lm_bundles *bundles, struct lm_replay *replay,
		     struct lm_packet_writer *packets)
{
	const struct lm_tracing *tracing = replay->tracing;
	size_t cpu_count = lm_vec_last(&tracing->spool.cpus)->number + 1;
	*bundles = (struct lm_bundles){ replay, packets };
	bundles->by_cpu = lm_arena_alloc(&bundles->arena, cpu_count * sizeof(*bundles->by_cpu));
	bundles->bindings = lm_arena_alloc(&bundles->arena, tracing->formats.list.count *
								    sizeof(*bundles->bindings));
	if (!bundles->by_cpu || !bundles->bindings)
		return false;
	for (; bundles->cpu_count < cpu_count; bundles->cpu_count++)
		bundles->by_cpu[bundles->cpu_count].cpu = (uint32_t)bundles->cpu_count;
	for (size_t i = 0; i < tracing->formats.list.count; i++)
		if (!bind(&tracing->formats.list.items[i], &bundles->arena, &bundles->bindings[i]))
			return false;
	return true;
}

void lm_bundles_deinit(struct lm_bundles *bundles)
{
	for (size_t cpu = 0; cpu < bundles->cpu_count; cpu++)
		lm_bundle_deinit(&bundles->by_cpu[cpu]);
	lm_map_deinit(&bundles->symbols);
	lm_buf_deinit(&bundles->text);
	lm_arena_deinit(&bundles->arena);
}

static struct lm_span text_of(struct lm_bundles *bundles, const struct lm_event_field *field)
{
	struct lm_replay *replay = bundles->replay;
	if (field->shape == LM_SHAPE_TEXT)
		return lm_field_bytes(field, replay->record);
	bundles->text.size = 0;
	lm_field_put(field, replay->record, &replay->addresses, &bundles->text);
	return lm_buf_span(&bundles->text);
}

/* An address whose function is unknown stays as it is. */
static uint64_t intern_symbol(struct lm_bundles *bundles, uint64_t address)
{
	struct lm_span name = lm_addresses_function(&bundles->replay->addresses, address);
	if (!name.at)
		return address;
	uint32_t iid = lm_map_get(&bundles->symbols, (uintptr_t)name.at, 0);
	if (iid == LM_NONE) {
		iid = (uint32_t)bundles->symbols.count + 1;
		lm_packet_put_interned(bundles->packets, LM_INTERNED_KERNEL_SYMBOL, iid, name);
		bundles->text.failed |= !lm_map_put(&bundles->symbols, (uintptr_t)name.at, 0, iid);
	}
	return iid;
}

static struct lm_bundle_writer *current(const struct lm_bundles *bundles)
{
	return &bundles->by_cpu[bundles->replay->line.cpu];
}

static void put_field(struct lm_bundles *bundles, const struct lm_event_field *field,
		      const struct lm_ftrace_field *known)
{
	struct lm_span record = bundles->replay->record;
	if (known->number ? known->type == 's' : field->shape != LM_SHAPE_NUMBER) {
		lm_bundle_put_text(current(bundles), known->number, field->name,
				   text_of(bundles, field));
	} else if (field->shape == LM_SHAPE_ARRAY) {
		for (size_t i = 0; i < lm_field_element_count(field, record); i++)
			lm_bundle_put_number(current(bundles), known->number, field->name,
					     (int64_t)lm_field_element(field, record, i),
					     field->is_signed);
	} else if (!lm_field_is_probe_place(field)) {
		uint64_t value = lm_field_number(field, record);
		if (known->type == 'k')
			value = intern_symbol(bundles, value);
		else if (known->number &&
			 lm_span_is(field->type, "dev_t")) /* Perfetto has it as stat() does */
			value = makedev(value >> KERNEL_MINOR_BITS,
					value % (1u << KERNEL_MINOR_BITS));
		lm_bundle_put_number(current(bundles), known->number, field->name, (int64_t)value,
				     field->is_signed);
	}
}

static struct lm_bundle_writer *begin_event(const struct lm_bundles *bundles,
					    const struct lm_ftrace_schema *schema)
{
	const struct lm_systrace_line *line = &bundles->replay->line;
	lm_bundle_begin_event(current(bundles), line->ts, line->tid, line->common_flags, schema,
			      line->event);
	return current(bundles);
}

static void put_marker(const struct lm_bundles *bundles, struct lm_span text)
{
	struct lm_bundle_writer *bundle =
		begin_event(bundles, lm_ftrace_schema_by_number(PRINT_EVENT));
	lm_bundle_put_text(bundle, PRINT_TEXT, lm_span_of("buf"), text);
	lm_bundle_end_event(bundle);
}

static void put_counter(struct lm_bundles *bundles, const struct lm_marker *marker)
{
	bundles->text.size = 0;
	lm_marker_put(&bundles->text, marker);
	lm_buf_putc(&bundles->text, '\n');
	put_marker(bundles, lm_buf_span(&bundles->text));
}

/* It is the print format that makes an event a counter, whatever the field behind it is called. */
static void put_state(struct lm_bundles *bundles, double state)
{
	struct lm_bundle_writer *bundle = begin_event(bundles, NULL);
	uint64_t bits = state < 0	 ? (uint64_t)(int64_t)state
			: state < 0x1p64 ? (uint64_t)state
					 : UINT64_MAX;
	lm_bundle_put_number(bundle, 0, lm_span_of("state"), (int64_t)bits, state < 0);
	lm_bundle_end_event(bundle);
	struct lm_marker marker = lm_replay_counter(bundles->replay->format->name, state);
	put_counter(bundles, &marker);
}

static void put_fields(struct lm_bundles *bundles, const struct lm_binding *binding)
{
	const struct lm_event_format *format = bundles->replay->format;
	struct lm_bundle_writer *bundle = begin_event(bundles, binding->schema);
	for (size_t i = 0; i < format->field_count; i++)
		put_field(bundles, &format->fields[i], &binding->fields[i]);
	lm_bundle_end_event(bundle);
}

static void put_printk(const struct lm_bundles *bundles)
{
	struct lm_span message = bundles->replay->body, caller = lm_span_split(&message, ':');
	struct lm_bundle_writer *bundle = begin_event(bundles, NULL);
	lm_span_skip(&message, " ");
	lm_bundle_put_text(bundle, 0, lm_span_of("ip"), caller);
	lm_bundle_put_text(bundle, 0, lm_span_of("buf"), message);
	lm_bundle_end_event(bundle);
}

static void put_event(struct lm_bundles *bundles)
{
	struct lm_replay *replay = bundles->replay;
	const struct lm_binding *binding =
		&bundles->bindings[replay->format - replay->tracing->formats.list.items];
	const struct lm_event_field *text = lm_format_marker(replay->format);
	double state;
	if (text)
		put_marker(bundles, lm_field_bytes(text, replay->record));
	else if (lm_span_is(replay->line.event, LM_MARKER_EVENT))
		put_marker(bundles, replay->body);
	else if (lm_format_is_printk(replay->format))
		put_printk(bundles);
	else if (binding->may_be_counter && lm_replay_state(replay, &state))
		put_state(bundles, state);
	else
		put_fields(bundles, binding);
	struct lm_marker marker;
	for (size_t cursor = 0; lm_replay_next_counter(replay, &cursor, &marker);)
		put_counter(bundles, &marker);
}

void lm_bundles_add(struct lm_bundles *bundles)
{
	const struct lm_gap *gap = bundles->replay->gap;
	struct lm_bundle_writer *bundle =
		&bundles->by_cpu[gap ? gap->cpu : bundles->replay->line.cpu];
	if (gap || lm_bundle_is_full(bundle))
		lm_bundle_flush(bundle, bundles->packets);
	if (gap)
		bundle->lost_events = true;
	else
		put_event(bundles);
	bundles->packets->bytes.failed |= bundles->text.failed;
}

void lm_bundles_flush(struct lm_bundles *bundles)
{
	for (size_t cpu = 0; cpu < bundles->cpu_count; cpu++)
		lm_bundle_flush(&bundles->by_cpu[cpu], bundles->packets);
}
