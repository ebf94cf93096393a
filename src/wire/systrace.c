#include "wire/systrace.h"

#include "wire/limits.h"
#include "wire/load.h"

#define NS_PER_SECOND 1000000000
#define LONGEST_COMM 16
#define USUAL_FLAGS 4
#define EACH_BYTE(value) (0x0101010101010101u * (value))

static inline bool is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

static inline const char *skip_spaces(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	return at;
}

static inline const char *skip_spaces_back(const char *begin, const char *at)
{
	while (at > begin && (at[-1] == ' ' || at[-1] == '\t'))
		at--;
	return at;
}

/* At most `most` digits. */
LM_ALWAYS_INLINE const char *take_digits(const char *at, const char *end, int most, uint64_t *ret)
{
	/* Up to seven at once, which is what kernels print. */
	uint64_t word = end - at >= 8 ? lm_load64(at) ^ EACH_BYTE('0') : 0;
	uint64_t others = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
	int count = others ? __builtin_ctzll(others) / 8 : 0;
	if (LM_LIKELY(count && count <= most)) {
		word <<= 64 - 8 * count;
		word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
		word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
		*ret = (uint32_t)(word * 10000 + (word >> 32));
		return at + count;
	}
	uint64_t value = 0;
	for (end = end - at > most ? at + most : end; at < end && is_digit(*at); at++)
		value = value * 10 + (uint64_t)(*at - '0');
	*ret = value;
	return at;
}

/* The number that ends at `at`; returns where it begins. */
static inline const char *take_digits_back(const char *begin, const char *at, int32_t *ret)
{
	uint32_t value = 0;
	for (uint32_t weight = 1; at > begin && is_digit(at[-1]); weight *= 10)
		value += (uint32_t)(*--at - '0') * weight;
	*ret = (int32_t)value;
	return at;
}

/* What precedes the CPU's bracket. */
static bool parse_task(const char *begin, const char *at, struct lm_ftrace_line *line)
{
	at = skip_spaces_back(begin, at);
	line->tgid = 0;
	if (at > begin && at[-1] == ')') {
		at = take_digits_back(begin, at - 1, &line->tgid);
		while (at > begin && (at[-1] == ' ' || at[-1] == '-'))
			at--;
		if (at == begin || at[-1] != '(')
			return false;
		at = skip_spaces_back(begin, at - 1);
	}
	const char *digits = take_digits_back(begin, at, &line->tid);
	if (digits == at || digits == begin || digits[-1] != '-')
		return false;

	at = skip_spaces_back(begin, digits - 1);
	line->task = lm_span_between(skip_spaces(begin, at), at);
	if (line->task.size > LONGEST_COMM) {
		/* trace-cmd puts the name of a buffer instance in front. */
		const char *colon = lm_span_find(line->task, ":  ");
		if (colon)
			line->task = lm_span_between(skip_spaces(colon + 1, at), at);
	}
	if (lm_span_is(line->task, "<...>"))
		line->task = (struct lm_span){ 0 };
	return true;
}

/* Returns what follows the colon, or NULL. */
LM_ALWAYS_INLINE const char *parse_time(const char *at, const char *end, int64_t *ret)
{
	static const uint32_t scales[] = { 0,	  100000000, 10000000, 1000000, 100000,
					   10000, 1000,	     100,      10,	1 };
	uint64_t seconds, fraction;
	const char *point = take_digits(at, end, 10, &seconds);
	if (point == at || point == end || *point != '.' ||
	    seconds >= LM_LATEST_TIME / NS_PER_SECOND)
		return NULL;
	at = take_digits(point + 1, end, 9, &fraction);
	if (at == point + 1 || at == end || *at != ':')
		return NULL;
	*ret = (int64_t)(seconds * NS_PER_SECOND + fraction * scales[at - point - 1]);
	return at + 1;
}

/* The kernel's latency format counts microseconds, and marks a long delay to the next line. */
static const char *parse_microseconds(const char *at, const char *end, int64_t *ret)
{
	uint64_t count;
	const char *unit = take_digits(at, end, 15, &count);
	if (unit == at || end - unit < 4 || memcmp(unit, "us", 2) != 0 || unit[3] != ':')
		return NULL;
	*ret = (int64_t)count * 1000;
	return unit + 4;
}

/* From the flags to the event. */
LM_ALWAYS_INLINE bool parse_moment(const char *flags, const char *end, struct lm_ftrace_line *line)
{
	const char *at = flags;
	if (at < end && !is_digit(*at))
		while (at < end && *at != ' ' && *at != '\t')
			at++;
	if (at - flags > USUAL_FLAGS && at[-1] == ':') /* a long time leaves no gap after them */
		at = flags + USUAL_FLAGS + (flags[USUAL_FLAGS] == '.');
	line->flags = lm_span_between(flags, at);
	const char *time = skip_spaces(at, end);
	at = parse_time(time, end, &line->ts);
	if (!at && !(at = parse_microseconds(time, end, &line->ts)))
		return false;
	at = skip_spaces(at, end);
	if (LM_UNLIKELY(end - at > 2 && at[0] == '(' && at[1] == '+')) { /* trace-cmd --ts-diff */
		const char *close = memchr(at, ')', (size_t)(end - at));
		at = close ? skip_spaces(close + 1, end) : at;
	}
	line->what = lm_span_between(at, end);
	return true;
}

/* Returns what follows the number, or NULL. */
LM_ALWAYS_INLINE const char *parse_cpu(const char *at, const char *end, struct lm_ftrace_line *line)
{
	uint64_t cpu;
	const char *after = take_digits(at, end, 5, &cpu);
	line->cpu = (uint16_t)cpu;
	return after == at || after == end || cpu >= LM_MOST_CPUS ? NULL : after;
}

/* In the latency format the flags follow the CPU's number, which has no brackets. */
static bool split_latency(struct lm_span text, const char *at, const char *limit,
			  struct lm_ftrace_line *ret)
{
	const char *end = lm_span_end(text);
	for (; (at = memchr(at, ' ', (size_t)(limit - at))); at++) {
		const char *flags = parse_cpu(at + 1, end, ret);
		ret->who = lm_span_between(text.at, at);
		if (flags && *flags && strchr(".dDbX-", *flags) && parse_moment(flags, end, ret) &&
		    ret->flags.size >= USUAL_FLAGS)
			return true;
	}
	return false;
}

/* The first place from `from` on where a CPU and a time stand. */
static bool split_from(struct lm_span text, const char *from, struct lm_ftrace_line *ret)
{
	/* The limit keeps a long line full of brackets from costing its square. */
	const char *end = lm_span_end(text), *limit = text.at + LM_MIN(text.size, 512);
	ret->is_latency_format = false;
	for (const char *at = from; (at = memchr(at, '[', (size_t)(limit - at))); at++) {
		const char *bracket = parse_cpu(at + 1, end, ret);
		ret->who = lm_span_between(text.at, at);
		if (bracket && *bracket == ']' &&
		    parse_moment(skip_spaces(bracket + 1, end), end, ret))
			return true;
	}
	ret->is_latency_format = true;
	return split_latency(text, from, limit, ret);
}

bool lm_ftrace_line_split(struct lm_span text, struct lm_ftrace_line *ret)
{
	return split_from(text, text.at, ret);
}

void lm_ftrace_line_parse_what(struct lm_ftrace_line *line)
{
	const char *at = line->what.at, *end = lm_span_end(line->what);
	while (at < end && !lm_ftrace_ends_name(*at))
		at++;
	line->event = lm_span_between(line->what.at, at);
	line->body = lm_span_between(skip_spaces(at + (at < end && *at == ':'), end), end);
}

bool lm_ftrace_line_parse(struct lm_span text, struct lm_ftrace_line *ret)
{
	for (const char *from = text.at; split_from(text, from, ret);
	     from = lm_span_end(ret->who) + 1) {
		lm_ftrace_line_parse_what(ret);
		if (ret->event.size && parse_task(text.at, lm_span_end(ret->who), ret))
			return true;
	}
	return false;
}

uint8_t lm_ftrace_common_flags(struct lm_span letters)
{
	enum {
		IRQS_OFF = 0x01,
		HARDIRQ = 0x08,
		SOFTIRQ = 0x10
	};
	uint64_t bits;
	if (lm_span_skip(&letters, "-0x")) /* trace-cmd report -l -R */
		return lm_span_to_hex(letters, &bits) ? (uint8_t)bits : 0;
	uint8_t flags = letters.size && (letters.at[0] | 0x20) == 'd' ? IRQS_OFF : 0;
	/* The context is the third letter, or the fourth under PREEMPT_RT. Z and z are NMIs. */
	for (size_t i = 2; i < letters.size && i < 4; i++) {
		char letter = letters.at[i];
		flags |= letter == 'h' || (letter | 0x20) == 'z' ? HARDIRQ : 0;
		flags |= letter == 's' ? SOFTIRQ : 0;
		flags |= letter == 'H' ? HARDIRQ | SOFTIRQ : 0;
	}
	return flags;
}
