/* machine.c - the rows that come from what a trace says of its machine, and not from events. */
#include "base/sort.h"
#include "model/trackers.h"
#include "read/notes.h"

/* CPUs of one capacity, or failing that of one top frequency, are a cluster. The weakest is 0. */
static void number_clusters(struct lm_model *model, const struct lm_machine *machine)
{
	bool by_capacity = true, by_frequency = true;
	lm_vec_for_each(const struct lm_cpu_facts, cpu, &machine->cpus) {
		by_capacity &= cpu->capacity >= 0;
		by_frequency &= cpu->top_khz > 0;
	}
	LM_VEC(struct lm_keyed) order = { 0 };
	for (size_t i = 0; (by_capacity || by_frequency) && i < machine->cpus.count; i++) {
		const struct lm_cpu_facts *cpu = &machine->cpus.items[i];
		struct lm_keyed strength = { by_capacity ? cpu->capacity : cpu->top_khz, i };
		lm_model_kept(model, lm_vec_append(&order, strength));
	}
	lm_model_kept(model, lm_sort_keyed(order.items, order.count));
	int16_t cluster = 0;
	for (size_t i = 1; !model->failed && i < order.count; i++) {
		cluster += order.items[i].key != order.items[i - 1].key;
		model->trace->cpus.cluster_id[order.items[i].value] = cluster;
	}
	lm_vec_deinit(&order);
}

static void add_cpus(struct lm_model *model, const struct lm_machine *machine)
{
	struct lm_trace *trace = model->trace;
	bool has_track[LM_MOST_CPUS] = { 0 };
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		if (trace->tracks.cpu[track] >= 0 && trace->tracks.cpu[track] < LM_MOST_CPUS)
			has_track[trace->tracks.cpu[track]] = true;
	for (uint32_t row = 0; row < trace->samples.table.count; row++)
		if (trace->samples.cpu[row] >= 0)
			has_track[trace->samples.cpu[row]] = true;

	struct lm_cpus *cpus = &trace->cpus;
	for (uint32_t cpu = 0; cpu < LM_MOST_CPUS; cpu++) {
		if (cpu >= machine->cpus.count && !has_track[cpu] &&
		    model->cpus[cpu].utid == LM_NONE && !model->cpus[cpu].has_events)
			continue;
		uint32_t row = lm_table_add_null(&cpus->table);
		cpus->cpu[row] = (int16_t)cpu;
		cpus->cluster_id[row] = 0;
		if (cpu >= machine->cpus.count)
			continue;
		const struct lm_cpu_facts *facts = &machine->cpus.items[cpu];
		cpus->processor[row] = facts->processor;
		cpus->capacity[row] = facts->capacity < 0 ? LM_NULL_I64 : facts->capacity;
		lm_model_note(model, &cpus->arg_set_id[row], facts->notes);
	}
	lm_model_kept(model, !cpus->table.failed);
	number_clusters(model, machine);

	lm_vec_for_each(const struct lm_cpu_frequency, frequency, &machine->frequencies) {
		uint32_t row = lm_model_row(model, &trace->cpu_frequencies.table);
		trace->cpu_frequencies.cpu[row] = (int16_t)frequency->cpu;
		trace->cpu_frequencies.freq[row] = frequency->khz;
	}
}

static void add_clock_sample(struct lm_model *model, struct lm_clock_samples *samples, int64_t ts,
			     const struct lm_clock_sample *sample)
{
	static const char *const names[] = { NULL,	  "REALTIME",	      "REALTIME_COARSE",
					     "MONOTONIC", "MONOTONIC_COARSE", "MONOTONIC_RAW",
					     "BOOTTIME" };
	uint32_t row = lm_model_row(model, &samples->table);
	samples->ts[row] = ts;
	samples->clock_id[row] = sample->clock_id;
	samples->clock_name[row] =
		lm_intern_text(model->trace->strings,
			       sample->clock_id < LM_COUNT(names) ? names[sample->clock_id] : NULL);
	samples->clock_value[row] = sample->ns;
	samples->snapshot_id[row] = sample->snapshot;
}

static void add_clocks(struct lm_model *model, const struct lm_machine *machine)
{
	struct lm_trace *trace = model->trace;
	int64_t shift = lm_stats_total(&trace->source->stats, LM_STAT_TIME_SHIFT);
	LM_VEC(struct lm_keyed) order = { 0 };
	for (size_t i = 0; i < machine->clock_samples.count; i++)
		lm_model_kept(
			model,
			lm_vec_append(&order,
				      (struct lm_keyed){ machine->clock_samples.items[i].ts, i }));
	lm_model_kept(model, lm_sort_keyed(order.items, order.count));
	lm_vec_for_each(const struct lm_keyed, item, &order) {
		const struct lm_clock_sample *sample = &machine->clock_samples.items[item->value];
		int64_t ts = item->key + LM_MIN(shift, LM_LATEST_TIME - item->key);
		add_clock_sample(model, &trace->clock_samples, ts, sample);
		if (sample->clock_id == LM_CLOCK_MONOTONIC)
			add_clock_sample(model, &trace->monotonic_samples, ts, sample);
		else if (sample->clock_id == LM_CLOCK_REALTIME)
			add_clock_sample(model, &trace->realtime_samples, ts, sample);
	}
	lm_vec_deinit(&order);
}

void lm_machine_finish(struct lm_model *model)
{
	struct lm_source *source = model->trace->source;
	struct lm_tracks *tracks = &model->trace->tracks;
	lm_described_finish(model);
	lm_vec_for_each(const struct lm_meter, meter, &source->machine.meters) {
		struct lm_track_key key = { meter->type, meter->name,
					    0,		 LM_SCOPE_GLOBAL,
					    true,	 .variant = meter->dimensions };
		uint32_t track = lm_track_with(model, &key);
		tracks->unit[track] = meter->unit;
		tracks->description[track] = meter->description;
		lm_model_note(model, &tracks->source_arg_set_id[track], meter->origin);
	}
	for (uint32_t track = 0; track < tracks->table.count; track++)
		lm_model_note(model, &tracks->dimension_arg_set_id[track],
			      tracks->dimensions[track]);
	for (uint32_t upid = 0; upid < model->processes.count; upid++) {
		uint8_t is_kernel = model->processes.items[upid].is_kernel;
		if (is_kernel)
			lm_model_note(
				model, &model->trace->processes.arg_set_id[upid],
				LM_NOTES(source, { "is_kthread", LM_ARG_BOOL, is_kernel - 1 }));
	}
	add_cpus(model, &source->machine);
	add_clocks(model, &source->machine);
}
