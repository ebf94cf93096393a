#include "cli/round_keeping.h"

#include <sys/fsuid.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/inputs.h"
#include "config/config.h"
#include "hunt/rounds.h"

struct keeper {
	struct lm_hunts hunts;
	json_t *hunt, *round;
	struct lm_paths traces;
	struct lm_error err;
	int rc;
};

/* Whether a hunt is open. Under sudo, files are then made as its owner, who needs them later. */
static bool begin_keeping(struct keeper *keeper, const struct lm_call *call)
{
	keeper->rc = lm_hunts_init(&keeper->hunts, lm_call_value(call, "config"), LM_HUNTS_CHANGE,
				   &keeper->err);
	keeper->hunt = keeper->rc ? NULL : lm_hunts_open_one(&keeper->hunts);
	struct stat st;
	if (keeper->hunt && geteuid() == 0 && stat(keeper->hunts.directory, &st) == 0) {
		setfsgid(st.st_gid);
		setfsuid(st.st_uid);
	}
	return keeper->hunt;
}

static void end_keeping(struct keeper *keeper)
{
	if (keeper->hunt) {
		setfsuid(geteuid());
		setfsgid(getegid());
	}
	if (keeper->rc)
		lm_warn("this round is not kept: %s", keeper->err.message);
	lm_vec_deinit(&keeper->traces.list);
	lm_hunts_deinit(&keeper->hunts);
}

static void add_trace(struct keeper *keeper, const char *path)
{
	if (!path || !lm_vec_append(&keeper->traces.list, path))
		keeper->rc = lm_fail_memory(&keeper->err);
}

static void take_round(struct keeper *keeper, const char *scenario)
{
	if (!keeper->rc)
		keeper->rc = lm_round_take(&keeper->hunts, keeper->hunt, &keeper->traces, scenario,
					   &keeper->err, &keeper->round);
}

void lm_keep_recorded(const struct lm_call *call, struct lm_span paths, const char *scenario)
{
	struct keeper keeper = { 0 };
	if (begin_keeping(&keeper, call) && paths.size) {
		while (paths.size)
			add_trace(&keeper,
				  lm_arena_copy(&keeper.hunts.arena, lm_span_split(&paths, '\n')));
		take_round(&keeper, scenario);
	}
	end_keeping(&keeper);
}

/* An operand may be a folder, whose traces the report names, or an archive, whose runs it names. */
static void add_traces_of(struct keeper *keeper, const json_t *report)
{
	size_t at;
	json_t *each;
	json_array_foreach(json_object_get(report, "traces"), at, each)
		add_trace(keeper, json_string_value(each));
	json_array_foreach(json_object_get(report, "other_tests"), at, each)
		add_traces_of(keeper, each);
}

static void keep_report(struct keeper *keeper, const struct lm_call *call, struct lm_reply *reply)
{
	struct lm_output_terms terms;
	keeper->rc = lm_inputs_spare(&(struct lm_inputs){ call, lm_reply_settings(reply) },
				     keeper->hunts.directory, &keeper->err, &terms);
	if (!keeper->rc)
		keeper->rc = lm_round_add_report(&keeper->hunts, keeper->hunt, keeper->round,
						 lm_reply_document(reply), &terms, &keeper->err);
}

/* Under those of the call's flags that `analyze` knows. Its notes have been told. */
static void analyse_for_round(struct keeper *keeper, const struct lm_engine_request *request)
{
	struct lm_call call = *request->call;
	call.command = &lm_command_analyze;
	const struct lm_host quiet = { .progress = lm_host_current()->progress };
	struct lm_reply *reply = NULL;
	keeper->rc = lm_engine_run(&(struct lm_engine_request){ &call, &quiet, request->cache },
				   &keeper->err, &reply);
	if (!keeper->rc)
		keep_report(keeper, &call, reply);
	lm_reply_destroy(reply);
}

void lm_keep_answered(const struct lm_engine_request *request, struct lm_reply *reply)
{
	const struct lm_call *call = request->call;
	bool has_report = call->command == &lm_command_analyze;
	struct keeper keeper = { 0 };
	if (begin_keeping(&keeper, call) &&
	    (has_report || lm_path_is_file(call->operands.items[0]))) {
		lm_vec_for_each(const char *const, operand, &call->operands)
			add_trace(&keeper, *operand);
		if (has_report)
			add_traces_of(&keeper, lm_reply_document(reply));
		take_round(&keeper, lm_reply_settings(reply)->scenario);
	}
	if (keeper.round && has_report)
		keep_report(&keeper, call, reply);
	else if (keeper.round && !lm_round_report(keeper.round))
		analyse_for_round(&keeper, request);
	end_keeping(&keeper);
}
