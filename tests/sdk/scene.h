/* scene.h - programs that play one of several scenes, named by their first argument. The Python
 * tests beside them read what was recorded. */
#ifndef LM_TEST_SCENE_H
#define LM_TEST_SCENE_H

#include <lagmap/atrace.h>
#include <lagmap/lagmap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "wire/span.h"

#define CHECK(condition) \
	do { \
		if (!(condition)) { \
			fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, \
				lagmap_error()); \
			_exit(70); \
		} \
	} while (0)

#define START(...) \
	CHECK(lagmap_start( \
		      &(struct lagmap_config){ sizeof(struct lagmap_config), __VA_ARGS__ }) == 0)

struct scene {
	const char *name;
	void (*play)(char **words); /* those after the name */
};

static inline int play(const struct scene *scenes, size_t count, char **argv)
{
	CHECK(argv[1]);
	for (size_t i = 0; i < count; i++) {
		if (strcmp(scenes[i].name, argv[1]) == 0) {
			scenes[i].play(argv + 2);
			return 0;
		}
	}
	return 64;
}

static inline pthread_t spawn(void *(*run)(void *), void *context)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, run, context) == 0);
	return thread;
}

static inline void join(pthread_t thread)
{
	CHECK(pthread_join(thread, NULL) == 0);
}

#endif
