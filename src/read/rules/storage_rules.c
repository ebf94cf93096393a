/* storage_rules.c - the life of a request at each layer between a file and the flash. */
#include "read/ftrace/fields.h"
#include "read/rules/rules.h"

#define SECTOR_SIZE 512

static struct lm_request_event *request(struct lm_event *event, enum lm_io_layer layer,
					enum lm_io_step step, lm_str name)
{
	event->kind = LM_EVENT_REQUEST;
	event->kernel.request = (struct lm_request_event){ .name = name,
							   .layer = (uint8_t)layer,
							   .step = (uint8_t)step };
	return &event->kernel.request;
}

static uint32_t size_of(int64_t count, uint64_t unit)
{
	return (uint32_t)LM_MIN(LM_MIN((uint64_t)LM_MAX(count, 0), UINT32_MAX) * unit, UINT32_MAX);
}

/* Text has "8,13" or "(8,13)", unless a print format has made a number of it. */
static uint32_t device_of(const struct lm_kernel_fields *fields)
{
	struct lm_span minor = text(fields, 0);
	lm_span_skip(&minor, "(");
	struct lm_span major = lm_span_split(&minor, ',');
	if (!minor.size)
		return lm_kernel_device((uint64_t)number(fields, 0));
	return (uint32_t)lm_ftrace_leading_number(major) << LM_MINOR_BITS |
	       (uint32_t)lm_ftrace_leading_number(minor);
}

/* An F in front asks for a flush first. The next letter is the operation, which may be one too. */
static enum lm_io_operation block_operation(struct lm_span letters, bool is_empty)
{
	bool has_flush = lm_span_skip(&letters, "F");
	char letter = letters.size ? *letters.at : 'N';
	return letter == 'F' || (is_empty && has_flush) ? LM_IO_FLUSH
	       : letter == 'R'				? LM_IO_READ
	       : letter == 'W'				? LM_IO_WRITE
	       : letter == 'D'				? LM_IO_DISCARD
							: LM_IO_COMMAND;
}

/* A request is known by its first sector, which kernels give as 0 or -1 if it has none. */
static void block(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
		  struct lm_event *event, enum lm_io_step step)
{
	struct lm_request_event *io =
		request(event, LM_IO_BLOCK, step, lm_label(decoder, "block_io"));
	io->device = device_of(fields);
	io->bytes = size_of(number(fields, 2), SECTOR_SIZE);
	io->id = number(fields, 1) || io->bytes ? number(fields, 1) : LM_NO_SECTOR;
	io->operation = (uint8_t)block_operation(text(fields, 3), !io->bytes);
}

#define BLOCK(rule, step) \
	RULE(rule) \
	{ \
		block(decoder, fields, event, step); \
	}

BLOCK(block_start, LM_IO_MADE)
BLOCK(block_insert, LM_IO_QUEUED)
BLOCK(block_issue, LM_IO_ISSUED)
BLOCK(block_requeue, LM_IO_REQUEUED)
BLOCK(block_front_merge, LM_IO_PREFIXED)
BLOCK(block_end, LM_IO_DONE)

/* A thread is in one such call at a time. An end gives the name of its begin's slice. */
static void file_call(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
		      struct lm_event *event, enum lm_io_operation operation, const char *pattern)
{
	struct lm_span name = lm_str_span(decoder->source->strings, event->name);
	bool is_begin = lm_span_ends(name, "_enter") || lm_span_ends(name, "_begin");
	bool is_ext4 = lm_span_starts(name, "ext4");
	struct lm_request_event *io = request(
		event, is_ext4 ? LM_IO_EXT4 : LM_IO_F2FS, is_begin ? LM_IO_ISSUED : LM_IO_DONE,
		lm_label_text(decoder, pattern, lm_span_split(&name, '_')));
	io->id = (int64_t)lm_pair((uint32_t)event->tid, io->name);
	io->device = device_of(fields);
	io->bytes = size_of(number(fields, 1), 1);
	io->operation = (uint8_t)operation;
}

RULE(file_sync)
{
	file_call(decoder, fields, event, LM_IO_SYNC, "%_sync_file");
}

RULE(file_write)
{
	file_call(decoder, fields, event, LM_IO_WRITE, "%_write");
}

RULE(file_direct)
{
	file_call(decoder, fields, event, number(fields, 2) ? LM_IO_WRITE : LM_IO_READ,
		  "%_direct_IO");
}

RULE(file_collect)
{
	file_call(decoder, fields, event, LM_IO_COLLECT, "%_gc");
}

/* Android's own events around the pages of a file, which end in whichever thread completes them. */
RULE(file_pages)
{
	struct lm_span name = lm_str_span(decoder->source->strings, event->name);
	bool is_read = lm_span_starts(name, "android_fs_dataread");
	struct lm_request_event *io = request(
		event, LM_IO_ANDROID_FS, lm_span_ends(name, "_start") ? LM_IO_ISSUED : LM_IO_DONE,
		lm_label(decoder, is_read ? "android_fs_data_read" : "android_fs_data_write"));
	io->id = (int64_t)((uint64_t)number(fields, 0) * 0x9e3779b97f4a7c15u +
			   (uint64_t)number(fields, 1) * 2 + is_read);
	io->bytes = size_of(number(fields, 2), 1);
	io->operation = is_read ? LM_IO_READ : LM_IO_WRITE;
}

/* Text has no field for the host, but begins with "mmc0: start struct ...". */
RULE(mmc_request)
{
	enum {
		WRITES = 1 << 8,
		READS = 1 << 9,
		ERASE = 38
	};
	struct lm_span host = text(fields, 0);
	bool is_begin = lm_span_ends(lm_str_span(decoder->source->strings, event->name), "_start");
	struct lm_request_event *io =
		request(event, LM_IO_MMC, is_begin ? LM_IO_ISSUED : LM_IO_DONE,
			lm_label(decoder, "mmc_request"));
	io->device = lm_kernel_intern(decoder, lm_span_split(&host, ':'));
	io->id = number(fields, 1);
	io->bytes = size_of(number(fields, 2), (uint16_t)number(fields, 3));
	io->operation = number(fields, 4) & READS    ? LM_IO_READ
			: number(fields, 4) & WRITES ? LM_IO_WRITE
			: number(fields, 5) == ERASE ? LM_IO_DISCARD
						     : LM_IO_COMMAND;
}

static const struct scsi_command {
	const char *name;
	enum lm_io_operation operation;
	uint8_t opcode;
} scsi_commands[] = {
	{ "TEST UNIT READY", LM_IO_COMMAND, 0x00 },
	{ "REQUEST SENSE", LM_IO_COMMAND, 0x03 },
	{ "READ (6)", LM_IO_READ, 0x08 },
	{ "WRITE (6)", LM_IO_WRITE, 0x0a },
	{ "INQUIRY", LM_IO_COMMAND, 0x12 },
	{ "START STOP UNIT", LM_IO_COMMAND, 0x1b },
	{ "READ (10)", LM_IO_READ, 0x28 },
	{ "WRITE (10)", LM_IO_WRITE, 0x2a },
	{ "SYNCHRONIZE CACHE", LM_IO_FLUSH, 0x35 },
	{ "WRITE BUFFER", LM_IO_COMMAND, 0x3b },
	{ "READ BUFFER", LM_IO_COMMAND, 0x3c },
	{ "UNMAP", LM_IO_DISCARD, 0x42 },
	{ "READ (16)", LM_IO_READ, 0x88 },
	{ "WRITE (16)", LM_IO_WRITE, 0x8a },
	{ "SYNCHRONIZE CACHE (16)", LM_IO_FLUSH, 0x91 },
	{ "UNDEFINED", LM_IO_COMMAND },
};

static const char *const ufs_steps[] = { "send_req", "complete_rsp", "dev_complete", NULL };

RULE(ufs_command)
{
	enum {
		STEP,
		HOST,
		TAG,
		DOORBELL,
		BYTES,
		OPCODE,
		GROUP,
		OLD_STEP
	};
	struct lm_span step = has(fields, STEP) ? text(fields, STEP) : text(fields, OLD_STEP);
	bool is_begin = step.size ? lm_span_find(step, "send") != NULL : !number(fields, STEP);
	const struct scsi_command *command = scsi_commands;
	while (command < scsi_commands + LM_COUNT(scsi_commands) - 1 &&
	       command->opcode != number(fields, OPCODE))
		command++;
	lm_str name = number(fields, GROUP)
			      ? lm_intern_printf(decoder->source->strings, "%s (GID=0x%x)",
						 command->name, (uint8_t)number(fields, GROUP))
			      : lm_label(decoder, command->name);
	struct lm_request_event *io =
		request(event, LM_IO_UFS, is_begin ? LM_IO_ISSUED : LM_IO_DONE, name);
	io->device = lm_kernel_intern(decoder, text(fields, HOST));
	io->id = (uint32_t)number(fields, TAG);
	io->bytes = size_of((int32_t)number(fields, BYTES), 1);
	io->operation = (uint8_t)command->operation;

	/* The doorbell has a bit for each command under way, but may be read before it is rung. */
	int under_way = __builtin_popcount((uint32_t)number(fields, DOORBELL));
	lm_kernel_follow_gauge(decoder, event, "ufs_command_count",
			       lm_label(decoder, "io.ufs.command.count"),
			       under_way ? under_way : is_begin);
}

#define BLOCK_FIELDS \
	{ \
		"+dev", "+sector", "nr_sector", "rwbs" \
	}
#define STARTED BLOCK_FIELDS, "{dev:D} {rwbs} {bytes} ({cmd}) {sector} + {nr_sector} [{comm}]"
#define ENDED BLOCK_FIELDS, "{dev:D} {rwbs} ({cmd}) {sector} + {nr_sector} [{error}]"

const struct lm_kernel_rule lm_storage_rules[] = {
	{ "block_io_start", block_start, STARTED },
	{ "block_rq_insert", block_insert, STARTED },
	{ "block_rq_issue", block_issue, STARTED },
	{ "block_rq_requeue", block_requeue, ENDED },
	{ "block_bio_frontmerge", block_front_merge, BLOCK_FIELDS,
	  "{dev:D} {rwbs} {sector} + {nr_sector} [{comm}]" },
	{ "block_rq_complete", block_end, ENDED },
	{ "block_io_done|block_rq_merge", block_end, STARTED },
	{ "ext4_sync_file_enter|ext4_sync_file_exit|f2fs_sync_file_enter|f2fs_sync_file_exit",
	  file_sync,
	  { "dev" } },
	{ "ext4_da_write_begin|ext4_da_write_end|ext4_write_begin|ext4_write_end|"
	  "ext4_journalled_write_end|f2fs_write_begin|f2fs_write_end",
	  file_write,
	  { "dev", "len" } },
	{ "ext4_direct_IO_enter|ext4_direct_IO_exit|f2fs_direct_IO_enter|f2fs_direct_IO_exit",
	  file_direct,
	  { "dev", "len", "rw" } },
	{ "f2fs_gc_begin|f2fs_gc_end", file_collect, { "dev" } },
	{ "android_fs_dataread_start|android_fs_dataread_end|android_fs_datawrite_start|"
	  "android_fs_datawrite_end",
	  file_pages,
	  { "ino", "offset", "bytes" } },
	{ "mmc_request_start|mmc_request_done",
	  mmc_request,
	  { "name", "tag", "blocks", "blksz|block_size", "data_flags", "cmd_opcode" } },
	{ "ufshcd_command",
	  ufs_command,
	  { "str_t", "dev_name", "tag", "doorbell", "transfer_len", "opcode", "group_id", "str" },
	  "{str_t:s}: {dev_name}: tag: {tag}, DB: {doorbell:#}, size: {transfer_len}, "
	  "IS: {intr}, LBA: {lba}, opcode: {opcode:#} group_id: {group_id:#},",
	  ufs_steps },
	{ 0 },
};
