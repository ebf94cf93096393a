#include "wire/task_state.h"

#define FIRST_MODERN_KERNEL 4014

/* A set of states has one bit per letter, in the order they are written. */
static const char letters[] = "SDTtXZPxKWNI";

static unsigned bit_of(char letter)
{
	const char *at = letter ? strchr(letters, letter) : NULL;
	return at ? 1u << (at - letters) : 0;
}

static void spell(unsigned states, bool was_preempted, char *ret)
{
	if (states == (bit_of('D') | bit_of('N')))
		states = bit_of('I');
	if (!states) {
		*ret++ = 'R';
		if (was_preempted)
			*ret++ = '+';
	}
	for (unsigned i = 0; letters[i]; i++)
		if (states >> i & 1)
			*ret++ = letters[i];
	*ret = '\0';
}

static const char *meanings_of_bits(unsigned kernel)
{
	if (kernel >= FIRST_MODERN_KERNEL)
		return "SDTtXZPI";
	return kernel && kernel < 3015 ? "SDTtZXxKWPN" : "SDTtXZxKWPN";
}

/* The bit above all states, which moved with each new one. */
static uint16_t preempted_bit(unsigned kernel)
{
	return kernel >= FIRST_MODERN_KERNEL ? 0x100
	       : kernel >= 4008		     ? 0x1000
	       : kernel >= 4002 || !kernel   ? 0x800
	       : kernel >= 3009		     ? 0x400
					     : 0x200;
}

/* No thread leaves a CPU with only one of the old bits K, W, N or "new", so those mean the same
 * whatever a vendor has backported, and where the version is unknown. The first releases of 4.14
 * still had the old bit. */
static bool is_preempted(uint16_t bits, unsigned kernel)
{
	if (bits == 0x400 || bits == 0x800 || bits == 0x1000)
		return kernel <= FIRST_MODERN_KERNEL;
	return bits == preempted_bit(kernel) || (bits == 0x100 && !kernel);
}

bool lm_task_state_from_bits(uint16_t bits, unsigned kernel, char ret[LM_TASK_STATE_SIZE])
{
	if (is_preempted(bits, kernel)) {
		spell(0, true, ret);
		return true;
	}
	if (kernel >= FIRST_MODERN_KERNEL && (bits & 0xfe00))
		return false;
	const char *meanings =
		meanings_of_bits(!kernel && bits == 0x80 ? FIRST_MODERN_KERNEL : kernel);
	unsigned states = 0;
	for (unsigned i = 0; meanings[i]; i++)
		if (bits >> i & 1)
			states |= bit_of(meanings[i]);
	spell(states, false, ret);
	return true;
}

bool lm_task_state_from_text(struct lm_span text, char ret[LM_TASK_STATE_SIZE])
{
	unsigned states = 0;
	for (size_t i = 0; i < text.size && text.at[0] != 'R'; i++) {
		if (!bit_of(text.at[i]) && text.at[i] != '|' && text.at[i] != '+')
			return false;
		states |= bit_of(text.at[i]);
	}
	spell(states, lm_span_is(text, "R+"), ret);
	return text.size;
}

uint16_t lm_task_state_to_bits(const char *state, unsigned kernel)
{
	if (!state)
		return 0x8000;
	if (strcmp(state, "R+") == 0)
		return preempted_bit(kernel);
	const char *meanings = meanings_of_bits(kernel);
	if (strcmp(state, "I") == 0 && !strchr(meanings, 'I'))
		state = "DN";
	uint16_t bits = 0;
	for (unsigned i = 0; meanings[i]; i++)
		if (strchr(state, meanings[i]))
			bits |= 1u << i;
	return bits;
}

unsigned lm_kernel_version(struct lm_span release)
{
	unsigned parts[2] = { 0 };
	for (size_t i = 0; i < LM_COUNT(parts); i++) {
		struct lm_span part = lm_span_split(&release, '.');
		for (size_t at = 0; at < LM_MIN(part.size, 3) && (unsigned)(part.at[at] - '0') < 10;
		     at++)
			parts[i] = parts[i] * 10 + (unsigned)(part.at[at] - '0');
	}
	return parts[0] * 1000 + parts[1];
}
