#include "report/survey/probe.h"

#include "base/sort.h"
#include "report/report_json.h"

static json_t *make_sources(const struct lm_trace *trace, const struct lm_recorded *recorded)
{
	json_t *present = json_array(), *missing = json_array();
	for (enum lm_data kind = 0; kind < LM_DATA_KINDS; kind++) {
		const struct lm_data_info *info = &lm_data_infos[kind];
		if (recorded->has[kind] && kind != LM_DATA_MAIN_THREAD)
			lm_json_push(&present, json_string(info->name));
		else if (!recorded->has[kind] && lm_how_to_record(recorded, kind))
			lm_json_push(&missing,
				     json_pack("{ss ss}", "name", info->name, "how_to_record",
					       lm_how_to_record(recorded, kind)));
	}
	if (trace->counters.table.count)
		lm_json_push(&present, json_string("counters"));
	if (trace->samples.table.count)
		lm_json_push(&present, json_string("samples"));
	return json_pack("{so so}", "present", present, "missing", missing);
}

/* What the trace holds beyond what lagmap reads. That is no loss: the tables are whole. */
static json_t *make_unread(const struct lm_source *source)
{
	json_t *unread = json_array();
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts) {
		if (!count->value ||
		    !lm_span_ends(lm_span_of(lm_stat_infos[count->stat].name), "_not_read"))
			continue;
		struct lm_buf text = { 0 };
		lm_stat_describe(count, &text);
		lm_json_push(&unread, lm_json_from(&text));
	}
	return unread;
}

static json_t *make_launches(const struct lm_subject *subject)
{
	json_t *launches = json_array();
	lm_vec_for_each(const struct lm_launch, launch, &subject->launches)
		lm_json_push(&launches,
			     json_pack("{so so so so}", "package", lm_json_text(launch->package),
				       "type", lm_json_text(launch->type), "offset_ms",
				       lm_json_ms(launch->ts - subject->start_ts), "dur_ms",
				       lm_json_ms(launch->dur)));
	return launches;
}

static json_t *make_cpu_ms(const struct lm_subject *subject, int64_t running)
{
	return subject->trace->thread_states.table.count ? lm_json_ms(running) : json_null();
}

static json_t *make_processes(const struct lm_subject *subject)
{
	json_t *processes = json_array();
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes)
		if (lm_process_is_active(process))
			lm_json_push(&processes,
				     json_pack("{si so so sI sI}", "pid", process->pid, "name",
					       lm_json_text(process->name), "cpu_ms",
					       make_cpu_ms(subject, process->running), "slices",
					       (json_int_t)process->slices, "async",
					       (json_int_t)process->async_slices));
	return processes;
}

static json_t *make_thread(const struct lm_subject *subject, uint32_t utid)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_thread_load *load = &subject->threads.items[utid];
	return json_pack(
		"{si so sb so sI}", "tid", trace->threads.tid[utid], "name",
		lm_json_text(lm_str_text(trace->strings, lm_subject_thread_name(subject, utid))),
		"main", utid == subject->process->main_utid, "cpu_ms",
		make_cpu_ms(subject, load->running), "slices", (json_int_t)load->slices);
}

/* By CPU time, then by slices. */
static json_t *make_threads(const struct lm_subject *subject)
{
	LM_VEC(struct lm_keyed) order = { 0 };
	bool has_room = true;
	for (uint32_t utid = 0; utid < subject->threads.count && has_room; utid++) {
		const struct lm_thread_load *load = &subject->threads.items[utid];
		if (lm_subject_has_thread(subject, utid) && (load->running || load->slices))
			has_room = lm_vec_append(&order,
						 (struct lm_keyed){ -(int64_t)load->slices, utid });
	}
	has_room = has_room && lm_sort_keyed(order.items, order.count);
	lm_vec_for_each(struct lm_keyed, item, &order)
		item->key = -subject->threads.items[item->value].running;
	json_t *threads = has_room && lm_sort_keyed(order.items, order.count) ? json_array() : NULL;
	lm_vec_for_each(const struct lm_keyed, item, &order)
		lm_json_push(&threads, make_thread(subject, (uint32_t)item->value));
	lm_vec_deinit(&order);
	return threads;
}

static json_t *make_anchors(const struct lm_subject *subject,
			    const struct lm_anchor_candidates *list)
{
	json_t *anchors = json_array();
	for (const struct lm_anchor_candidate *at = list->items; at < list->items + list->count;
	     at++) {
		json_t *made = json_pack("{so so so so}", "name", lm_json_text(at->name),
					 "offset_ms", lm_json_ms(at->ts - subject->start_ts),
					 "dur_ms", lm_json_ms(at->dur), "thread",
					 lm_json_text(at->thread ? at->thread : LM_ASYNC_THREAD));
		if (at->is_unfinished)
			lm_json_set(&made, "unfinished", json_true());
		lm_json_push(&anchors, made);
	}
	return anchors;
}

int lm_probe_create(const struct lm_subject *subject, const struct lm_settings *settings,
		    struct lm_error *err, json_t **ret)
{
	struct lm_anchor_candidates anchors;
	struct lm_recorded recorded;
	int rc = lm_anchor_candidates(subject, settings, err, &anchors);
	if (rc)
		return rc;
	if (!lm_recorded_find(subject, &recorded))
		return lm_fail_memory(err);

	const struct lm_trace *trace = subject->trace;
	const struct lm_source *source = trace->source;
	json_t *probe = json_object();
	lm_json_set(&probe, "trace", lm_json_text(source->name));
	lm_json_set(&probe, "format",
		    lm_json_text(source->readers.count ? source->readers.items[0]->format : NULL));
	lm_json_set(&probe, "containers",
		    lm_json_texts(source->containers.items, source->containers.count));
	lm_json_set(&probe, "dur_ms", lm_json_ms(trace->end_ts - subject->start_ts));
	lm_json_set(&probe, "data_loss", lm_report_losses_of(source));
	lm_json_set(&probe, "not_read", make_unread(source));
	lm_json_set(&probe, "sources", make_sources(trace, &recorded));
	lm_json_set(&probe, "launches", make_launches(subject));
	lm_json_set(&probe, "processes", make_processes(subject));
	lm_json_set(&probe, "process", lm_report_process(subject));
	lm_json_set(&probe, "threads", make_threads(subject));
	lm_json_set(&probe, "anchors", make_anchors(subject, &anchors));
	return lm_json_return(probe, err, ret);
}
