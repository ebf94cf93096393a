/* data_file.h - where things are in a perf.data, by perf.data-file-format.txt.
 *
 * A file has its events' attributes in front, then the records, then features such as names and
 * build ids. What was written to a pipe has all of those as records. Nothing here looks inside a
 * sample but for its time.
 */
#ifndef LM_PERF_DATA_FILE_H
#define LM_PERF_DATA_FILE_H

#include <linux/perf_event.h>

#include "base/sort.h"
#include "read/profile/cursor.h"
#include "read/source.h"

struct lm_perf_attr {
	uint64_t type, config, period, sample_type, read_format, branch_type, user_registers;
	bool has_trailer; /* other records than samples end with an id and a time */
	lm_str name;
};

struct lm_perf_record {
	uint32_t type;
	uint16_t misc;
	struct lm_span body;
};

/* What a sample begins with, and another record ends with. */
struct lm_perf_origin {
	const struct lm_perf_attr *attr;
	uint64_t ip, time, cpu;
	int32_t pid, tid;
};

/* Spans are of the input, or of what its compressed records unpack to. */
struct lm_perf_file {
	struct lm_source *source;
	struct lm_span bytes, unpacked;
	LM_VEC(struct lm_perf_attr) attrs;
	struct lm_map attr_ids;
	LM_VEC(struct lm_keyed) records; /* the kernel's, by time; each value is a place */
	LM_VEC(struct lm_perf_record) builds;
	struct lm_span tracing_data, kallsyms, host, release, machine;
	struct lm_span symbols, packed_symbols; /* simpleperf's; the latter in protobuf */
	bool has_thread_switches; /* the switches of the profiled threads alone, in and out */
	bool failed;
};

/* Also tells the source of losses. Call deinit whatever the result. */
int lm_perf_file_init(struct lm_perf_file *file, struct lm_source *source,
		      const struct lm_input *input, struct lm_span bytes, struct lm_error *err);
void lm_perf_file_deinit(struct lm_perf_file *file);

struct lm_perf_record lm_perf_record_at(const struct lm_perf_file *file, uint64_t place);

/* Takes the origin out of the record's body. False if it is not there, or of no known event. */
bool lm_perf_take_origin(const struct lm_perf_file *file, struct lm_perf_record *record,
			 struct lm_perf_origin *ret);

#endif
