/* binding.c - the engine as a Python module.
 *
 * Each job runs on a thread of its own, which never touches Python. The caller waits without the
 * GIL, and takes it now and then to run signal handlers, so that Ctrl-C cancels the job.
 */
#include "binding.h"

#include <pthread.h>

#include "base/version.h"
#include "engine/arguments.h"
#include "engine/engine.h"

#define TRACE "lagmap.trace"
#define NS_BETWEEN_LOOKS 50000000

struct python_job {
	int (*work)(struct python_job *job);
	struct lm_host host;
	pthread_mutex_t lock;	/* for the next */
	struct lm_buf messages; /* each is 'n' or 'w', its text and a NUL */
	struct lm_error err;
	int rc;

	const struct lm_command *command;
	json_t *arguments;
	struct lm_span sql;
	struct lm_loaded *trace;
	struct lm_result_rows *rows;
	struct lm_buf json, text;
};

static void keep_message(void *context, enum lm_message_kind kind, const char *text)
{
	struct python_job *job = context;
	pthread_mutex_lock(&job->lock);
	lm_buf_printf(&job->messages, "%c%s%c", kind == LM_WARNING ? 'w' : 'n', text, 0);
	pthread_mutex_unlock(&job->lock);
}

static int work_on_query(struct python_job *job)
{
	struct lm_sql *sql;
	int rc = lm_loaded_sql(job->trace, 0, &job->err, &sql);
	return rc ? rc : lm_result_rows_query(sql, job->sql, &job->err, &job->rows);
}

static int answer(struct python_job *job, struct lm_call *call)
{
	const struct lm_engine_request request = { call, .trace = job->trace };
	struct lm_reply *reply;
	int rc = lm_call_add(call, "json", NULL, &job->err);
	if (rc || (rc = lm_engine_run(&request, &job->err, &reply)))
		return rc;
	lm_reply_print(reply, 0, &job->json);
	call->options.count--; /* without that flag, the reply is printed for people */
	if (call->command == &lm_command_why) { /* whose text leaves out the small causes */
		lm_reply_destroy(reply);
		if ((rc = lm_engine_run(&request, &job->err, &reply)))
			return rc;
	}
	lm_reply_print(reply, 0, &job->text);
	lm_reply_destroy(reply);
	return job->json.failed || job->text.failed ? lm_fail_memory(&job->err) : 0;
}

/* `query` stands for loading a trace, as it has the flags for reading. */
static int work_on_call(struct python_job *job)
{
	struct lm_arena arena = { 0 };
	struct lm_call call;
	int rc = lm_call_init_json(&call, job->command, job->arguments, &arena, &job->err);
	if (!rc && job->command == &lm_command_query)
		rc = lm_loaded_open(&(struct lm_engine_request){ &call }, &job->err, &job->trace);
	else if (!rc)
		rc = answer(job, &call);
	lm_call_deinit(&call);
	lm_arena_deinit(&arena);
	return rc;
}

static void *run_job(void *context)
{
	struct python_job *job = context;
	lm_host_enter(&job->host);
	job->rc = job->work(job);
	return NULL;
}

static bool has_ended(pthread_t thread)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += NS_BETWEEN_LOOKS;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

/* Calls a function of lagmap._messages, and returns whether it raised nothing. */
static bool tell(const char *function, int code, struct lm_span text)
{
	PyObject *module = PyImport_ImportModule("lagmap._messages");
	PyObject *result =
		module ? PyObject_CallMethod(module, function, "iN", code, lm_binding_text(text))
		       : NULL;
	Py_XDECREF(module);
	Py_XDECREF(result);
	return result;
}

/* False with an exception. The job is on the heap, since Python may end a daemon thread while it
 * waits here. */
static bool perform(struct python_job *job)
{
	pthread_t thread;
	if ((errno = pthread_create(&thread, NULL, run_job, job)))
		return PyErr_SetFromErrno(PyExc_OSError);
	for (bool is_over = false; !is_over;) {
		PyThreadState *state = PyEval_SaveThread();
		is_over = has_ended(thread);
		PyEval_RestoreThread(state);
		if (!job->host.is_cancelled && PyErr_CheckSignals())
			job->host.is_cancelled = true;
	}
	if (job->host.is_cancelled)
		return false;
	if (job->rc == LM_ENOMEM || job->messages.failed)
		return PyErr_NoMemory();
	return (!job->messages.size || tell("deliver", 0, lm_buf_span(&job->messages))) &&
	       (!job->rc || tell("fail", job->rc, lm_span_of(job->err.message)));
}

static struct python_job *create_job(int (*work)(struct python_job *job))
{
	struct python_job *job = calloc(1, sizeof(*job));
	if (!job)
		return (void *)PyErr_NoMemory();
	job->work = work;
	job->host.context = job;
	job->host.message = keep_message;
	pthread_mutex_init(&job->lock, NULL);
	return job;
}

static PyObject *end_job(struct python_job *job, PyObject *result)
{
	pthread_mutex_destroy(&job->lock);
	json_decref(job->arguments);
	lm_buf_deinit(&job->messages);
	lm_buf_deinit(&job->json);
	lm_buf_deinit(&job->text);
	free(job);
	return result;
}

/* Values are bytes, since a path need not be UTF-8. */
// NOLINTNEXTLINE(misc-no-recursion): a dict, of lists at most
static json_t *to_json(PyObject *value)
{
	if (PyBool_Check(value))
		return json_boolean(value == Py_True);
	if (PyBytes_Check(value))
		return json_stringn_nocheck(PyBytes_AsString(value), (size_t)PyBytes_Size(value));
	json_t *made = PyList_Check(value) ? json_array() : json_object();
	bool has_failed = false;
	PyObject *key, *item;
	for (Py_ssize_t i = 0; PyList_Check(value) && i < PyList_Size(value); i++)
		has_failed |= json_array_append_new(made, to_json(PyList_GetItem(value, i))) != 0;
	for (Py_ssize_t at = 0; PyDict_Next(value, &at, &key, &item);)
		has_failed |= json_object_set_new(made, PyBytes_AsString(key), to_json(item)) != 0;
	if (has_failed)
		json_decref(made);
	return has_failed ? NULL : made;
}

static bool perform_call(struct python_job *job, const char *command, PyObject *arguments)
{
	for (const struct lm_command *const *known = lm_engine_commands; *known; known++)
		if (strcmp((*known)->name, command) == 0)
			job->command = *known;
	if (!job->command)
		return PyErr_Format(PyExc_ValueError, "no command %s", command);
	return (job->arguments = to_json(arguments)) ? perform(job) : (bool)PyErr_NoMemory();
}

static int take_trace(PyObject *capsule, void *ret)
{
	return capsule == Py_None || (*(void **)ret = PyCapsule_GetPointer(capsule, TRACE));
}

static void close_trace(PyObject *capsule)
{
	lm_loaded_close(PyCapsule_GetPointer(capsule, TRACE));
}

static PyObject *load(PyObject *module, PyObject *arguments)
{
	(void)module;
	struct python_job *job = create_job(work_on_call);
	if (!job)
		return NULL;
	PyObject *capsule = perform_call(job, "query", arguments)
				    ? PyCapsule_New(job->trace, TRACE, close_trace)
				    : NULL;
	if (!capsule)
		lm_loaded_close(job->trace);
	return end_job(job, capsule);
}

static PyObject *run(PyObject *module, PyObject *given)
{
	(void)module;
	struct python_job *job = create_job(work_on_call);
	if (!job)
		return NULL;
	const char *command;
	PyObject *arguments, *json;
	if (!PyArg_ParseTuple(given, "sOO&", &command, &arguments, take_trace, &job->trace) ||
	    !perform_call(job, command, arguments) ||
	    !(json = lm_binding_text(lm_buf_span(&job->json))))
		return end_job(job, NULL);
	return end_job(job, Py_BuildValue("NN", json, lm_binding_text(lm_buf_span(&job->text))));
}

static PyObject *query(PyObject *module, PyObject *given)
{
	(void)module;
	PyObject *capsule;
	const char *sql;
	struct python_job *job =
		PyArg_ParseTuple(given, "Os", &capsule, &sql) ? create_job(work_on_query) : NULL;
	if (!job)
		return NULL;
	job->sql = lm_span_of(sql);
	if ((job->trace = PyCapsule_GetPointer(capsule, TRACE)) && perform(job))
		return end_job(job, lm_binding_table(job->rows));
	lm_result_rows_release(job->rows);
	return end_job(job, NULL);
}

PyMODINIT_FUNC PyInit__engine(void);

__attribute__((visibility("default"))) PyMODINIT_FUNC PyInit__engine(void)
{
	static PyMethodDef methods[] = { { "load", load, METH_O },
					 { "run", run, METH_VARARGS },
					 { "query", query, METH_VARARGS },
					 { 0 } };
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "lagmap._engine", NULL, -1,
					  methods };
	PyObject *module = PyModule_Create(&definition);
	if (module && (PyModule_AddFunctions(module, lm_binding_row_methods) ||
		       PyModule_AddStringConstant(module, "VERSION", LM_VERSION)))
		Py_CLEAR(module);
	return module;
}
