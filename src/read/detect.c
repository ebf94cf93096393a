#include "read/detect.h"

#include "base/text.h"
#include "read/container/container.h"
#include "read/container/inflate.h"
#include "read/formats.h"
#include "read/json/json_scan.h"
#include "read/proto/framing.h"
#include "wire/systrace.h"

#define HEAD_SIZE 4096
#define LINES_SIZE 16384
#define PACKETS_AS_PROOF 8

static struct lm_span head_of(struct lm_span bytes)
{
	return (struct lm_span){ bytes.at, LM_MIN(bytes.size, HEAD_SIZE) };
}

static bool is_text(struct lm_span bytes)
{
	bytes = head_of(bytes);
	for (size_t i = 0; i < bytes.size; i++) {
		unsigned char c = (unsigned char)bytes.at[i];
		if (c < ' ' && !(c >= '\t' && c <= '\r') && c != '\033')
			return false;
	}
	return true;
}

static enum lm_content detect_container(struct lm_span bytes)
{
	enum lm_codec codec = lm_codec_detect(bytes);
	if (lm_tar_detect(bytes))
		return LM_CONTENT_TAR;
	if (lm_span_starts(bytes, "PK\3\4") || lm_span_starts(bytes, "PK\5\6"))
		return LM_CONTENT_ZIP;
	if (codec == LM_CODEC_GZIP)
		return LM_CONTENT_GZIP;
	if (codec == LM_CODEC_ZSTD)
		return LM_CONTENT_ZSTD;
	if (codec == LM_CODEC_ZLIB && *bytes.at == 'x' && !is_text(bytes))
		return LM_CONTENT_ZLIB;
	if (lm_span_starts(bytes, "\3757zXZ"))
		return LM_CONTENT_XZ;
	if (lm_span_starts(bytes, "BZh") && bytes.size > 4 &&
	    lm_span_starts(lm_span_after(bytes, 4), "1AY"))
		return LM_CONTENT_BZIP2;
	if (lm_span_starts(bytes, "\4\"M\30"))
		return LM_CONTENT_LZ4;
	if (lm_atrace_z_detect(bytes))
		return LM_CONTENT_ATRACE_Z;
	if (lm_text_is_utf16(bytes))
		return LM_CONTENT_UTF16;
	struct lm_span lines =
		lm_span_trim((struct lm_span){ bytes.at, LM_MIN(bytes.size, LINES_SIZE) });
	return is_text(bytes) && lm_span_find(lines, "\r") && !lm_span_find(lines, "\n")
		       ? LM_CONTENT_BARE_CR
		       : LM_CONTENT_FOREIGN;
}

/* Many a protobuf message and some texts begin like a trace, but they do not go on like one. */
static bool starts_with_packets(struct lm_span bytes)
{
	struct lm_pb pb = lm_pb_open(bytes);
	struct lm_span packet;
	int count = 0;
	for (; count < PACKETS_AS_PROOF && lm_take_packet(&pb, &packet); count++) {
		struct lm_pb_record fields;
		if (!lm_pb_read(packet, &fields))
			return false;
	}
	return count && (lm_pb_done(&pb) || *pb.at == LM_PACKET_TAG);
}

enum tested_part {
	BYTES,
	PACKETS, /* a protobuf trace starts with a line feed, and its strings may hold any text */
	TEXT,	 /* past any byte order marks */
	PLAIN,	 /* the same, for a test that binary data might pass */
};

static const struct format_test {
	enum lm_content content;
	enum tested_part what;
	bool (*detect)(struct lm_span bytes);
	size_t turn;
} tests[] = {
#define LM_FORMAT(name, detect, open, what, turn) { LM_CONTENT_##name, what, detect, turn },
#include "read/formats.def"
};

static bool passes(const struct format_test *test, struct lm_span bytes)
{
	if (test->what == PACKETS)
		return test->detect(bytes) && !is_text(bytes) && starts_with_packets(bytes);
	bytes = test->what == BYTES ? bytes : lm_text_past_marks(bytes);
	return (test->what != PLAIN || is_text(bytes)) && test->detect(bytes);
}

enum lm_content lm_detect_content(struct lm_span bytes)
{
	enum lm_content container = detect_container(bytes);
	if (container)
		return container;
	for (size_t turn = 0; turn < LM_COUNT(tests); turn++)
		for (size_t i = 0; i < LM_COUNT(tests); i++)
			if (tests[i].turn == turn && passes(&tests[i], bytes))
				return tests[i].content;
	/* Its reader says what is wrong with a damaged one. */
	return lm_proto_detect(bytes) && !is_text(bytes) ? LM_CONTENT_PROTO : LM_CONTENT_FOREIGN;
}

enum lm_content lm_detect_content_strictly(struct lm_span bytes)
{
	enum lm_content content = lm_detect_content(bytes);
	if (content == LM_CONTENT_PROTO && !starts_with_packets(bytes))
		return LM_CONTENT_FOREIGN;
	if (content != LM_CONTENT_FTRACE)
		return content;
	struct lm_ftrace_line parsed;
	for (bytes = lm_text_past_marks(bytes); bytes.size;) {
		struct lm_span line = lm_ftrace_take_line(&bytes);
		if (lm_span_starts(line, "# tracer:") || lm_ftrace_line_parse(line, &parsed))
			return content;
	}
	return LM_CONTENT_FOREIGN;
}

#define WHAT_OPENS \
	"lagmap reads Perfetto, ftrace, systrace, Chrome JSON and trace.dat traces, " \
	"and profiles of perf, simpleperf, ART and V8"

static const char *describe_by_magic(struct lm_span bytes)
{
	static const struct {
		const char *magic, *description;
	} kinds[] = {
		{ "version https://git-lfs", "is a Git LFS pointer, not the trace that it stands "
					     "for; fetch that with 'git lfs pull'" },
		{ "JAVA PROFILE", "is a Java heap dump, not a trace; open it in Android Studio" },
		{ "7z\274\257", "is a 7-Zip archive; unpack it first" },
		{ "Rar!", "is a RAR archive; unpack it first" },
		{ "\177ELF", "is a program or a library, not a trace" },
		{ "SQLite format 3", "is an SQLite database, not a trace; open it with sqlite3" },
	};
	for (size_t i = 0; i < LM_COUNT(kinds); i++)
		if (lm_span_starts(bytes, kinds[i].magic))
			return kinds[i].description;
	return NULL;
}

_Static_assert(LM_JSON_MOST_DEPTH == 512, "the message below states the limit");

static const char *describe_json(struct lm_span head)
{
	struct lm_json json = lm_json_open(head);
	struct lm_json_value value;
	if (!lm_json_value(&json, &value) && json.fault == LM_JSON_TOO_DEEP)
		return "is not a trace: its JSON is nested deeper than the limit of 512 levels";
	return "is JSON, but not a trace: it is neither an array of trace events nor an object "
	       "with \"traceEvents\"";
}

static const char *describe(struct lm_span bytes)
{
	static const char zeros[HEAD_SIZE];
	struct lm_span head = head_of(bytes);
	const char *known = describe_by_magic(bytes);
	if (known)
		return known;
	if (bytes.size == head.size && !lm_span_trim(head).size)
		return "is empty; did the recording fail?";
	if (memcmp(head.at, zeros, head.size) == 0)
		return "begins with nothing but zero bytes, so it is not a trace";
	if (lm_json_starts(lm_text_past_marks(head)))
		return describe_json(lm_text_past_marks(head));
	if (!is_text(head) && lm_span_starts(head, LM_UTF8_BOM))
		return "is binary data that was saved as text, as PowerShell's '>' does, and "
		       "cannot "
		       "be recovered; copy the trace again with 'adb pull'";
	if (!is_text(head))
		return "is not a trace; " WHAT_OPENS;
	if (lm_span_find(head, "\"traceEvents\"") || lm_span_find(head, "\"ph\":"))
		return "has other text, such as a comment or a log line, in front of its JSON "
		       "events; "
		       "remove all before the first '[' or '{'";
	if (lm_span_find(head, "----- pid "))
		return "is a dump of thread stacks, such as an ANR report, not a trace; "
		       "'lagmap anr' reads those";
	if (bytes.size > head.size && !memchr(head.at, '\n', head.size))
		return "is not a trace: its first line is too long to be a trace's";
	return "is text, but no trace events begin it; " WHAT_OPENS;
}

int lm_refuse_foreign(const char *name, struct lm_span bytes, struct lm_error *err)
{
	return lm_fail(err, LM_EFOREIGN, "%s: %s", name, describe(bytes));
}

int lm_screen_foreign(const char *name, struct lm_span head, struct lm_error *err)
{
	/* In JSON, megabytes of other members may come before the events. */
	if (lm_detect_content(head) ||
	    (lm_json_starts(lm_text_past_marks(head)) && !lm_span_starts(head, "[[")))
		return 0;
	return lm_refuse_foreign(name, head, err);
}
