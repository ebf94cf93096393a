/* config_text.c - a trace's config in protobuf's text form.
 *
 * A schema lists fields between spaces, each as "number:name" and then ":b" for a bool, ":s" for a
 * string, or ':' and the name of a message's or an enum's schema. An enum's lists its values in the
 * same way, after any "=prefix". A field that no schema names is printed by its number.
 */
#include "read/proto/reader.h"

#define DEEPEST_MESSAGE 8

static const struct {
	const char *name, *fields;
} schemas[] = {
	{ "Trace",
	  "1:buffers:Buffer 2:data_sources:Source 3:duration_ms 4:enable_extra_guardrails:b "
	  "5:lockdown_mode:lockdown 6:producers:Producer 7:statsd_metadata:Statsd "
	  "8:write_into_file:b 9:file_write_period_ms 10:max_file_size_bytes 12:deferred_start:b "
	  "13:flush_period_ms 14:flush_timeout_ms 16:notify_traceur:b 17:trigger_config:Triggers "
	  "18:activate_triggers:s 19:allow_user_build_tracing:b 20:builtin_data_sources:BuiltIn "
	  "21:incremental_state_config:Incremental 22:unique_session_name:s "
	  "23:data_source_stop_timeout_ms 24:compression_type:compression 27:trace_uuid_msb "
	  "28:trace_uuid_lsb 29:output_path:s 30:bugreport_score 31:statsd_logging:logging "
	  "36:prefer_suspend_clock_for_duration:b 38:bugreport_filename:s "
	  "48:trace_attributes:Attributes" },
	{ "Buffer", "1:size_kb 4:fill_policy:fill 5:transfer_on_clone:b 6:clear_before_clone:b "
		    "7:name:s" },
	{ "fill", "0:UNSPECIFIED 1:RING_BUFFER 2:DISCARD" },
	{ "lockdown", "=LOCKDOWN_ 0:UNCHANGED 1:CLEAR 2:SET" },
	{ "compression", "=COMPRESSION_TYPE_ 0:UNSPECIFIED 1:DEFLATE" },
	{ "logging", "=STATSD_LOGGING_ 0:UNSPECIFIED 1:ENABLED 2:DISABLED" },
	{ "Producer", "1:producer_name:s 2:shm_size_kb 3:page_size_kb" },
	{ "Statsd", "1:triggering_alert_id 2:triggering_config_uid 3:triggering_config_id "
		    "4:triggering_subscription_id" },
	{ "Triggers", "1:trigger_mode:mode 2:triggers:Trigger 3:trigger_timeout_ms" },
	{ "mode", "0:UNSPECIFIED 1:START_TRACING 2:STOP_TRACING 4:CLONE_SNAPSHOT" },
	{ "Trigger", "1:name:s 2:producer_name_regex:s 3:stop_delay_ms 4:max_per_24_h" },
	{ "BuiltIn",
	  "1:disable_clock_snapshotting:b 2:disable_trace_config:b "
	  "3:disable_system_info:b 4:disable_service_events:b 5:primary_trace_clock:clock "
	  "6:snapshot_interval_ms 7:prefer_suspend_clock_for_snapshot:b" },
	{ "clock", "=BUILTIN_CLOCK_ 1:REALTIME 3:MONOTONIC 5:MONOTONIC_RAW 6:BOOTTIME" },
	{ "Incremental", "1:clear_period_ms" },
	{ "Attributes", "1:attribute:Attribute" },
	{ "Attribute", "1:key:s 2:long_value 3:string_value:s" },
	{ "Source", "1:config:Config 2:producer_name_filter:s 3:producer_name_regex_filter:s" },
	{ "Config",
	  "1:name:s 2:target_buffer 3:trace_duration_ms 4:tracing_session_id "
	  "6:enable_extra_guardrails:b 7:stop_timeout_ms 11:target_buffer_name:s "
	  "100:ftrace_config:Ftrace 101:chrome_config:Chrome 103:process_stats_config:Processes "
	  "104:sys_stats_config:System 105:heapprofd_config:Heap 106:android_power_config:Power "
	  "107:android_log_config:Log 108:gpu_counter_config:Gpu 109:packages_list_config:Packages "
	  "110:java_hprof_config:JavaHeap 111:perf_event_config:Perf "
	  "113:track_event_config:TrackEvents 1000:legacy_config:s" },
	{ "Ftrace",
	  "1:ftrace_events:s 2:atrace_categories:s 3:atrace_apps:s 10:buffer_size_kb "
	  "11:drain_period_ms 12:compact_sched:Compact 13:symbolize_ksyms:b 15:throttle_rss_stat:b "
	  "16:disable_generic_events:b 18:syscall_events:s 19:enable_function_graph:b "
	  "20:function_filters:s 21:function_graph_roots:s 23:preserve_ftrace_buffer:b "
	  "24:use_monotonic_raw_clock:b 25:instance_name:s 27:buffer_size_lower_bound:b "
	  "28:atrace_categories_prefer_sdk:s 29:drain_buffer_percent" },
	{ "Compact", "1:enabled:b" },
	{ "Chrome", "1:trace_config:s 2:privacy_filtering_enabled:b 3:convert_to_legacy_json:b" },
	{ "Processes", "1:quirks:quirk 2:scan_all_processes_on_start:b 3:record_thread_names:b "
		       "4:proc_stats_poll_ms 6:proc_stats_cache_ttl_ms 10:scan_smaps_rollup:b "
		       "11:record_process_age:b 12:record_process_runtime:b" },
	{ "quirk", "1:DISABLE_INITIAL_DUMP 2:DISABLE_ON_DEMAND" },
	{ "System", "1:meminfo_period_ms 2:meminfo_counters 3:vmstat_period_ms 4:vmstat_counters "
		    "5:stat_period_ms 6:stat_counters:stat 7:devfreq_period_ms 8:cpufreq_period_ms "
		    "9:buddyinfo_period_ms 10:diskstat_period_ms 11:psi_period_ms "
		    "12:thermal_period_ms 13:cpuidle_period_ms 14:gpufreq_period_ms" },
	{ "stat", "=STAT_ 1:CPU_TIMES 2:IRQ_COUNTS 3:SOFTIRQ_COUNTS 4:FORK_COUNT" },
	{ "Heap", "1:sampling_interval_bytes 2:process_cmdline:s 4:pid 5:all:b 8:shmem_size_bytes "
		  "9:block_client:b 20:heaps:s 21:all_heaps:b" },
	{ "JavaHeap", "1:process_cmdline:s 2:pid 5:dump_smaps:b" },
	{ "Power", "1:battery_poll_ms 2:battery_counters:battery 3:collect_power_rails:b "
		   "4:collect_energy_estimation_breakdown:b 5:collect_entity_state_residency:b" },
	{ "battery",
	  "=BATTERY_COUNTER_ 1:CHARGE 2:CAPACITY_PERCENT 3:CURRENT 4:CURRENT_AVG 5:VOLTAGE" },
	{ "Log", "1:log_ids:log 3:min_prio:priority 4:filter_tags:s" },
	{ "log", "=LID_ 0:DEFAULT 1:RADIO 2:EVENTS 3:SYSTEM 4:CRASH 5:STATS 6:SECURITY 7:KERNEL" },
	{ "priority", "=PRIO_ 0:UNSPECIFIED 2:VERBOSE 3:DEBUG 4:INFO 5:WARN 6:ERROR 7:FATAL" },
	{ "Gpu", "1:counter_period_ns 2:counter_ids 4:fix_gpu_clock:b 6:counter_names:s" },
	{ "Packages", "1:package_name_filter:s" },
	{ "Perf", "1:all_cpus:b 2:sampling_frequency 3:ring_buffer_pages 4:target_pid "
		  "5:target_cmdline:s 8:ring_buffer_read_period_ms 12:kernel_frames:b "
		  "15:timebase:Timebase 16:callstack_sampling:Sampling" },
	{ "Timebase", "1:period 2:frequency 4:counter 10:name:s 11:timestamp_clock" },
	{ "Sampling", "1:scope:Scope 2:kernel_frames:b 3:user_frames" },
	{ "Scope", "1:target_pid 2:target_cmdline:s 3:exclude_pid 4:exclude_cmdline:s" },
	{ "TrackEvents",
	  "1:disabled_categories:s 2:enabled_categories:s 3:disabled_tags:s 4:enabled_tags:s" },
};

static const char *schema_of(struct lm_span name)
{
	for (size_t i = 0; i < LM_COUNT(schemas); i++)
		if (lm_span_is(name, schemas[i].name))
			return schemas[i].fields;
	return NULL;
}

/* What follows the number in its entry; absent without one. */
static struct lm_span entry_of(const char *schema, uint64_t number)
{
	for (struct lm_span rest = lm_span_of(schema); rest.at;) {
		struct lm_span entry = lm_span_split(&rest, ' ');
		uint64_t own;
		if (lm_span_to_uint(lm_span_split(&entry, ':'), &own) && own == number)
			return entry;
	}
	return (struct lm_span){ 0 };
}

static void put_string(struct lm_span text, struct lm_buf *out)
{
	lm_buf_putc(out, '"');
	while (text.size) {
		size_t size = (unsigned char)*text.at < ' ' ? 0 : lm_utf8_length(text);
		if (*text.at == '"' || *text.at == '\\')
			lm_buf_putc(out, '\\');
		if (size)
			lm_buf_append(out, (struct lm_span){ text.at, size });
		else
			lm_buf_printf(out, "\\%03o", (unsigned char)*text.at);
		text = lm_span_after(text, LM_MAX(size, 1));
	}
	lm_buf_putc(out, '"');
}

static void put_number(struct lm_span type, uint64_t value, struct lm_buf *out)
{
	const char *values = schema_of(type);
	struct lm_span name = entry_of(values, value), prefix = lm_span_of(values);
	if (name.at && lm_span_skip(&prefix, "="))
		lm_buf_append(out, lm_span_split(&prefix, ' '));
	if (name.at)
		lm_buf_append(out, name);
	else if (lm_span_is(type, "b"))
		lm_buf_puts(out, value ? "true" : "false");
	else
		lm_buf_put_int(out, (int64_t)value);
}

static void put_message(const char *schema, struct lm_span message, int depth, struct lm_buf *out)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_next(&pb, &field);) {
		struct lm_span type = entry_of(schema, field.number);
		struct lm_span name = lm_span_split(&type, ':');
		lm_buf_printf(out, "%s%*s%.*s", out->size ? "\n" : "", 2 * depth, "",
			      LM_SPAN_ARG(name));
		if (!name.at)
			lm_buf_put_uint(out, field.number);
		if (field.bytes.at && schema_of(type) && depth < DEEPEST_MESSAGE) {
			lm_buf_puts(out, " {");
			put_message(schema_of(type), field.bytes, depth + 1, out);
			lm_buf_printf(out, "\n%*s}", 2 * depth, "");
			continue;
		}
		lm_buf_puts(out, ": ");
		if (field.bytes.at)
			put_string(field.bytes, out);
		else
			put_number(type, field.value, out);
	}
}

void lm_proto_put_config_text(struct lm_span config, struct lm_buf *out)
{
	put_message(schemas->fields, config, 0, out);
}
