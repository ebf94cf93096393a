/* protocol.h - what a message of the Model Context Protocol asks for, and the replies' shapes.
 *
 * A request of revision 2026-07-28 states its revision in `_meta` and depends on no other. Earlier
 * revisions begin with `initialize`, which is the only thing that is remembered.
 */
#ifndef LM_MCP_PROTOCOL_H
#define LM_MCP_PROTOCOL_H

#include <jansson.h>

#include "engine/call.h"
#include "mcp/framer.h"

struct lm_rpc {
	enum lm_rpc_action {
		LM_RPC_IGNORE,
		LM_RPC_REPLY,
		LM_RPC_CALL,
		LM_RPC_CANCEL,
	} action;
	json_t *reply;			    /* NULL if memory ran out */
	json_t *id;			    /* of the request; or of the one to cancel */
	const struct lm_command *tool;	    /* these three for a call */
	json_t *arguments, *progress_token; /* may be NULL */
	bool is_stateless;
	json_t *message; /* which all but the reply borrow from */
};

/* Reads the framer's line. Call deinit afterwards. */
void lm_rpc_init(struct lm_rpc *rpc, const struct lm_framer *framer, bool *is_initialized);
void lm_rpc_deinit(struct lm_rpc *rpc);

/* Messages about a call. NULL when out of memory. */
json_t *lm_rpc_answer(const struct lm_rpc *rpc, struct lm_span text, bool is_error);
json_t *lm_rpc_progress(const struct lm_rpc *rpc, double progress, const char *task, double share);

#endif
