#include "export/kernel_record.h"
#include "export/writers.h"

const char *const lm_omission_descriptions[LM_OMISSIONS] = {
#define LM_OMISSION(id, description) description,
#include "export/omissions.def"
#undef LM_OMISSION
};

int lm_write_feed(const struct lm_feed *feed, struct lm_export *export, struct lm_error *err)
{
	static const struct lm_writer *const writers[] = {
		[LM_EXPORT_PERFETTO] = &lm_perfetto_writer,
		[LM_EXPORT_SYSTRACE] = &lm_systrace_writer,
		[LM_EXPORT_JSON] = &lm_json_writer,
	};
	const struct lm_writer *writer = writers[export->format];
	struct lm_plan plan;
	int rc = lm_plan_init(&plan, feed, export, writer->passes, true, err);
	if (rc == LM_ERESTART) {
		lm_plan_deinit(&plan);
		rc = lm_plan_init(&plan, feed, export, writer->passes, false, err);
	}
	if (!rc && !(rc = writer->write(&plan, err)))
		rc = lm_plan_finish(&plan, err);
	/* Arguments are read from the input until the very end. */
	if (!rc)
		rc = lm_source_check(feed->source, err);
	lm_plan_deinit(&plan);
	return rc;
}

int lm_convert(struct lm_source *source, struct lm_export *export, struct lm_error *err)
{
	return lm_write_feed(&(struct lm_feed){ source, .until = INT64_MAX }, export, err);
}

void lm_omit_beyond_text(struct lm_plan *plan)
{
	const struct lm_trace *trace = plan->trace;
	const struct lm_metadata *metadata = &trace->source->metadata;
	lm_plan_omit(plan, LM_OMIT_SAMPLES, trace->samples.table.count);
	lm_plan_omit(plan, LM_OMIT_CLOCKS, trace->clock_samples.table.count);
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		lm_plan_omit(plan, LM_OMIT_METERS,
			     lm_plan_has_own_type(plan, track) &&
				     !lm_plan_is_frequency(plan, track));
	lm_plan_omit(plan, LM_OMIT_LOGS, trace->logs.table.count);
	lm_plan_omit(plan, LM_OMIT_FRAMES, trace->actual_frames.table.count);
	lm_plan_omit(plan, LM_OMIT_SYSTEM_FACTS, trace->source->machine.cpus.count);
	lm_plan_omit(plan, LM_OMIT_PACKAGES, trace->source->packages.table.count);
	for (uint32_t upid = 0; upid < trace->processes.table.count; upid++)
		lm_plan_omit(plan, LM_OMIT_PROCESS_DETAILS,
			     trace->processes.cmdline[upid] ||
				     trace->processes.uid[upid] != LM_NULL_I32);
	for (uint32_t row = 0; row < metadata->table.count; row++) {
		struct lm_span name = lm_plan_text(plan, metadata->name[row]);
		lm_plan_omit(plan, LM_OMIT_SYSTEM_FACTS,
			     lm_span_starts(name, "android_") ||
				     lm_span_is(name, "system_version"));
	}
}
