#include "base/host.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local const struct lm_host *current;

const struct lm_host *lm_host_enter(const struct lm_host *host)
{
	const struct lm_host *earlier = current;
	current = host;
	return earlier;
}

const struct lm_host *lm_host_current(void)
{
	return current;
}

static __attribute__((format(printf, 2, 0))) void tell(enum lm_message_kind kind,
						       const char *format, va_list args)
{
	char text[2048];
	vsnprintf(text, sizeof(text), format, args);
	if (current && current->message)
		current->message(current->context, kind, text);
}

void lm_note(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	tell(LM_NOTE, format, args);
	va_end(args);
}

void lm_warn(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	tell(LM_WARNING, format, args);
	va_end(args);
}

void lm_progress(void *task, double share)
{
	if (current && current->progress)
		current->progress(current->context, task, share);
}

int lm_host_check(const struct lm_host *host, struct lm_error *err)
{
	return host && host->is_cancelled ? lm_fail(err, LM_ECANCELLED, "cancelled") : 0;
}

int lm_host_admit(const char *path, struct lm_error *err)
{
	if (current && current->may_read && !current->may_read(current->context, path))
		return lm_fail(err, LM_EINPUT, "%s: is not among the files that may be read", path);
	return lm_host_check(current, err);
}
