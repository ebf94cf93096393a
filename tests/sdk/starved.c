/* starved.c - fails the library's first allocation, then its second, and so on, in a capture each.
 * Prints the files of the captures that reported no failure. The argument says mode and format. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "scene.h"

static atomic_long countdown;

static bool is_refused(void)
{
	if (--countdown)
		return false;
	errno = ENOMEM;
	return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are parameter lists
#define WRAP(name, failure, parameters, arguments) \
	void *__real_##name parameters; \
	void *__wrap_##name parameters; \
	void *__wrap_##name parameters \
	{ \
		return is_refused() ? failure : __real_##name arguments; \
	}
// NOLINTEND(bugprone-macro-parentheses)

WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *block, size_t size), (block, size))
WRAP(mmap64, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))

static bool capture(const char *path)
{
	struct lagmap_config config = { sizeof(config), path };
	if (strstr(path, "flight"))
		config.mode = LAGMAP_MODE_FLIGHT;
	int rc = lagmap_start(&config);
	if (!rc) {
		LAGMAP_BEGIN("a", "slice", LAGMAP_INT("i", 1));
		atrace_async_begin_body("async", 1);
		LAGMAP_INSTANT("a", "instant");
		LAGMAP_END("a");
		rc = lagmap_stop();
	}
	CHECK(!rc || rc == -ENOMEM);
	return !rc;
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	for (long nth = 1; countdown <= 0; nth++) {
		char path[64];
		snprintf(path, sizeof(path), "%ld-%s", nth, argv[1]);
		countdown = nth;
		if (capture(path))
			puts(path);
	}
	return 0;
}
