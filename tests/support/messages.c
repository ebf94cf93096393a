#include "support/messages.h"

#include <stdlib.h>

#include "engine/arguments.h"
#include "mcp/fitting.h"
#include "mcp/protocol.h"

#define ANSWER_BYTES 300
#define PIECE_BYTES 37

static void check_fit(const json_t *object)
{
	struct lm_buf text = { 0 };
	lm_json_fit(object, ANSWER_BYTES, "Ask again.", &text);
	json_t *back = json_loadb(text.data, text.size, 0, NULL);
	if (!back || text.size > ANSWER_BYTES ||
	    (!json_object_get(back, "cut") && json_object_size(back) != json_object_size(object)))
		abort();
	json_decref(back);
	lm_buf_deinit(&text);
}

static void exercise_line(struct lm_framer *framer, bool *is_initialized)
{
	struct lm_rpc rpc;
	lm_rpc_init(&rpc, framer, is_initialized);
	lm_framer_reset(framer);
	bool is_request = json_is_string(json_object_get(rpc.message, "method")) &&
			  json_object_get(rpc.message, "id");
	if (rpc.action == LM_RPC_CALL) {
		struct lm_call call;
		struct lm_arena arena = { 0 };
		struct lm_error err;
		lm_call_init_json(&call, rpc.tool, rpc.arguments, &arena, &err);
		lm_call_deinit(&call);
		lm_arena_deinit(&arena);
	} else if ((is_request || rpc.action == LM_RPC_REPLY) &&
		   !json_object_get(rpc.reply, "result") == !json_object_get(rpc.reply, "error")) {
		abort();
	}
	if (json_is_object(rpc.message))
		check_fit(rpc.message);
	lm_rpc_deinit(&rpc);
}

void test_exercise_messages(struct lm_span bytes)
{
	struct lm_framer framer = { 0 };
	bool is_initialized = false;
	while (bytes.size) {
		struct lm_span piece = { bytes.at, LM_MIN(bytes.size, PIECE_BYTES) };
		bytes = lm_span_after(bytes, piece.size);
		while (piece.size)
			if (lm_framer_take(&framer, &piece))
				exercise_line(&framer, &is_initialized);
	}
	exercise_line(&framer, &is_initialized);
}
