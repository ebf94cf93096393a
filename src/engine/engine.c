#include <stdlib.h>

#include "engine/indexing.h"
#include "engine/reply.h"
#include "read/input_map.h"

const struct lm_command *const lm_engine_commands[] = {
#define LM_COMMAND(name) &lm_command_##name,
#include "engine/commands.def"
#undef LM_COMMAND
	NULL,
};

void lm_engine_take_sigbus(void)
{
	lm_input_map_guard();
}

int lm_reply_load_catalog(struct lm_reply *reply, struct lm_error *err)
{
	int rc = lm_catalog_init(&reply->catalog, &reply->settings, err);
	if (!rc)
		reply->catalog.checkout->progress = lm_indexing_progress;
	if (!rc && reply->request.cache)
		lm_cache_lend_checkout(reply->request.cache, reply->catalog.checkout);
	return rc;
}

int lm_reply_load(struct lm_reply *reply, const char *path, const struct lm_read_options *options,
		  struct lm_error *err)
{
	lm_loaded_close(reply->loaded);
	reply->loaded = NULL;
	return lm_loaded_get(&reply->request, path ? path : reply->call->operands.items[0],
			     options ? options : &reply->reading.options, err, &reply->loaded);
}

int lm_reply_subject(struct lm_reply *reply, struct lm_error *err, const struct lm_subject **ret)
{
	int rc = lm_reply_load(reply, NULL, NULL, err);
	if (rc || (rc = lm_loaded_subject(reply->loaded, &reply->settings, err, ret)))
		return rc;
	if ((*ret)->choice.size)
		lm_note("%.*s", LM_SPAN_ARG(lm_buf_span(&(*ret)->choice)));
	return 0;
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	const struct lm_command *command = reply->call->command;
	int rc = lm_call_check(reply->call, err);
	if (!rc)
		rc = lm_reading_init(&reply->reading, reply->call, err);
	if (!rc && command->needs >= LM_NEEDS_SETTINGS)
		rc = lm_settings_from_call(&reply->settings, reply->call, err);
	if (!rc && command->needs >= LM_NEEDS_SETTINGS && reply->request.on_settings)
		rc = reply->request.on_settings(reply->request.context, &reply->settings, err);
	if (!rc && command->needs >= LM_NEEDS_CATALOG)
		rc = lm_reply_load_catalog(reply, err);
	if (!rc)
		rc = command->answer(reply, err);
	/* Arguments are decoded from the file as they are asked for. */
	if (!rc && reply->loaded)
		rc = lm_source_check(reply->loaded->trace->source, err);
	return !rc && reply->text.failed ? lm_fail_memory(err) : rc;
}

int lm_engine_run(const struct lm_engine_request *request, struct lm_error *err,
		  struct lm_reply **ret)
{
	struct lm_reply *reply = calloc(1, sizeof(*reply));
	if (!reply)
		return lm_fail_memory(err);
	reply->request = *request;
	reply->request.host = request->host ? request->host : lm_host_current();
	reply->call = request->call;

	const struct lm_host *earlier = lm_host_enter(reply->request.host);
	int rc = answer(reply, err);
	/* Work that was cut short may have been passed over, as a trace among repeats is. */
	if (lm_host_check(reply->request.host, err))
		rc = LM_ECANCELLED;
	lm_host_enter(earlier);
	/* A page is written later, and needs the index then. */
	if (reply->catalog.checkout && reply->catalog.checkout->is_kept)
		lm_cache_take_checkout(request->cache, reply->catalog.checkout,
				       !rc && !reply->write_page);
	if (reply->loaded && (rc == LM_ENOMEM || rc == LM_ECANCELLED))
		lm_loaded_forget(reply->loaded);
	if (rc)
		lm_reply_destroy(reply);
	else
		*ret = reply;
	return rc;
}

void lm_reply_destroy(struct lm_reply *reply)
{
	if (!reply)
		return;
	if (reply->state)
		reply->free_state(reply->state);
	lm_timeline_body_destroy(reply->page_body);
	lm_buf_deinit(&reply->text);
	lm_repeats_deinit(&reply->repeats);
	lm_loaded_close(reply->loaded);
	lm_catalog_deinit(&reply->catalog);
	lm_settings_deinit(&reply->settings);
	/* Last, since freeing a large block makes malloc merge the small ones freed before. */
	json_t *document = reply->document;
	free(reply);
	json_decref(document);
}

json_t *lm_reply_document(struct lm_reply *reply)
{
	if (!reply->document && lm_call_has(reply->call, "json"))
		reply->document = json_loadb(lm_buf_text(&reply->text), reply->text.size, 0, NULL);
	return reply->document;
}

void lm_reply_print(const struct lm_reply *reply, size_t width, struct lm_buf *out)
{
	bool is_json = lm_call_has(reply->call, "json");
	if (is_json && !reply->text.size)
		lm_json_dump(reply->document, out);
	else if (!is_json && reply->render)
		reply->render(reply->document, &(struct lm_page){ .out = out, .width = width });
	else
		lm_buf_append(out, lm_buf_span(&reply->text));
}

void lm_reply_print_markdown(const struct lm_reply *reply, struct lm_buf *out)
{
	reply->render(reply->document, &(struct lm_page){ .out = out, .is_markdown = true });
}

int lm_reply_write_page(struct lm_reply *reply, const char *title, FILE *out, struct lm_error *err)
{
	if (!reply->write_page)
		return lm_fail(err, LM_EUSAGE, "%s made no page", reply->call->command->name);
	const struct lm_host *earlier = lm_host_enter(reply->request.host);
	int rc = reply->write_page(reply, title, out, err);
	lm_host_enter(earlier);
	return rc;
}

enum lm_exit lm_reply_status(const struct lm_reply *reply)
{
	return reply->status;
}

const struct lm_settings *lm_reply_settings(const struct lm_reply *reply)
{
	return &reply->settings;
}

const char *lm_reply_found_input(const struct lm_reply *reply)
{
	return reply->found_input;
}
