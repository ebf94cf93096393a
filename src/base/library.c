#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

/* The first pointer is set last, and so tells that all are. */
static bool look_up(void *library, const char *name, char *pointers)
{
	if (!*name)
		return true;
	void *function = dlsym(library, name);
	if (!function || !look_up(library, name + strlen(name) + 1, pointers + sizeof(function)))
		return false;
	memcpy(pointers, &function, sizeof(function));
	return true;
}

int lm_library_load(const char *file, const char *names, void *pointers, struct lm_error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	void *first, *library;
	memcpy(&first, pointers, sizeof(first));
	bool is_loaded =
		first || ((library = dlopen(file, RTLD_LAZY)) && look_up(library, names, pointers));
	pthread_mutex_unlock(&lock);
	if (is_loaded)
		return 0;
	const char *cause = dlerror();
	if (!cause || strstr(cause, "memory"))
		return lm_fail_memory(err);
	return lm_fail(err, LM_EINPUT, "this needs the library %s; install it (%s)", file, cause);
}
