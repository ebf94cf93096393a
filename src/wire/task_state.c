#include "wire/task_state.h"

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

bool lm_task_state_from_bits(uint16_t bits, unsigned kernel, char ret[LM_TASK_STATE_SIZE])
{
	bool is_modern = kernel >= 4014;
	if (is_modern && (bits & 0xfe00))
		return false;
	const char *meanings = is_modern ? "SDTtXZPI" : "SDTtXZxKWPN";
	unsigned states = 0;
	for (unsigned i = 0; meanings[i]; i++)
		if (bits >> i & 1)
			states |= bit_of(meanings[i]);
	spell(states, bits & (is_modern ? 0x100 : kernel >= 4008 ? 0x1000 : 0x800), ret);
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
