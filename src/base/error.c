#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void lm_error_set(struct lm_error *err, int code, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	err->code = code;
}

void lm_error_prefix(struct lm_error *err, const char *format, ...)
{
	struct lm_error inner = *err;
	va_list args;
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);

	size_t used = strlen(err->message);
	size_t size = strnlen(inner.message, sizeof(err->message) - used - 1);
	memcpy(err->message + used, inner.message, size);
	err->message[used + size] = '\0';
}
