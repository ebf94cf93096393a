/* pick.c - a track event's plain annotations, straight from its bytes into a picker. */
#include "read/proto/reader.h"
#include "read/proto/track_event_fields.h"

#define RELEASE_STEP ((uint64_t)4 << 20)

enum {
	NAME_ID = 1,
	BOOL = 2,
	UINT = 3,
	INT = 4,
	TEXT = 6,
	NAME = 10,
	TEXT_ID = 17,
};

struct pick {
	const struct lm_proto_reader *reader;
	uint32_t state;
	uint64_t scope; /* in which interned ids keep their meaning */
	struct lm_picker *picker;
};

/* The position of an interned name, or the lm_str of an interned text. */
LM_ALWAYS_INLINE uint32_t meaning_of(const struct pick *pick, enum lm_interned_kind kind,
				     uint64_t id)
{
	struct lm_picker *picker = pick->picker;
	bool is_name = kind == LM_INTERNED_ANNOTATION_NAME;
	struct lm_picker_memo *memo =
		&(is_name ? picker->names
			  : picker->labels)[(id + (uint64_t)pick->state * 67) % LM_PICKER_MEMOS];
	if (LM_UNLIKELY(memo->scope != pick->scope || memo->id != id)) {
		struct lm_span text =
			lm_interned_text(&pick->reader->sequences, pick->state, kind, id);
		*memo = (struct lm_picker_memo){ pick->scope, id,
						 is_name ? lm_picker_position(picker, text)
							 : lm_interner_get(&picker->interner,
									   text) };
	}
	return memo->meaning;
}

/* False unless the annotation is one name and one plain value, in either order. */
LM_ALWAYS_INLINE bool pick_annotation(const struct pick *pick, struct lm_span message)
{
	struct lm_picker *picker = pick->picker;
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field name, value;
	if (!lm_pb_next(&pb, &name) || !lm_pb_next(&pb, &value) || !lm_pb_done(&pb))
		return false;
	if (value.number == NAME_ID || value.number == NAME) {
		struct lm_pb_field first = name;
		name = value;
		value = first;
	}

	uint32_t position;
	if (name.number == NAME_ID && name.value)
		position = meaning_of(pick, LM_INTERNED_ANNOTATION_NAME, name.value);
	else if (name.number == NAME && name.bytes.at)
		position = lm_picker_position(picker, name.bytes);
	else
		return false;
	if (position == LM_NONE)
		return true;

	if (value.number >= BOOL && value.number <= INT) {
		lm_picker_put(picker, position, false,
			      value.number == BOOL ? value.value != 0 : (int64_t)value.value);
		return true;
	}
	lm_str text = LM_STR_NULL;
	if (value.number == TEXT)
		text = lm_interner_get(&picker->interner, value.bytes);
	else if (value.number == TEXT_ID)
		text = meaning_of(pick, LM_INTERNED_ANNOTATION_TEXT, value.value);
	lm_picker_put(picker, position, true, text);
	return text;
}

/* Events mostly come in the order of the file, so what lies well behind is not needed again. */
static void release_behind(const struct lm_proto_reader *reader, uint64_t offset,
			   struct lm_picker *picker)
{
	if (offset < picker->unreleased + RELEASE_STEP)
		return;
	lm_input_release(reader->input, (struct lm_span){ reader->bytes.at + picker->unreleased,
							  (size_t)(offset - picker->unreleased) });
	picker->unreleased = offset;
}

bool lm_proto_pick(const struct lm_reader *base, uint64_t place, struct lm_picker *picker)
{
	const struct lm_proto_reader *reader = (const struct lm_proto_reader *)base;
	if (!(place & 1))
		return false;
	struct lm_pb_token token =
		lm_token_at(&reader->tokens[LM_QUEUE_OF_TRACK_EVENTS], place >> 1);
	struct pick pick = { reader, token.state, base->first_ref + token.state, picker };
	release_behind(reader, token.offset, picker);
	picker->numbers = picker->texts = 0;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(lm_proto_bytes(reader, token.offset, token.size));
	     lm_pb_next(&pb, &field);)
		if (field.number == LM_TE_ANNOTATIONS && !pick_annotation(&pick, field.bytes))
			return false;
	return true;
}
