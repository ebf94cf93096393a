/* calls.c - the ways in which a C program enters and leaves functions. Its argument picks one. */
#include <dlfcn.h>
#include <errno.h>
#include <lagmap/atrace.h>
#include <lagmap/lagmap.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf landing;

static void leaf(void)
{
	errno = EDOM;
}

static void branch(void)
{
	leaf();
	leaf();
}

static void jump(void)
{
	longjmp(landing, 1);
}

static void passed_over(void)
{
	jump();
}

static void land(int times)
{
	for (volatile int i = 0; i < times; i++)
		if (!setjmp(landing))
			passed_over();
}

static void descend(int levels)
{
	if (levels > 1)
		descend(levels - 1);
}

static void slow(void)
{
	leaf();
	usleep(300000);
}

static void marked(void)
{
	ATRACE_NAME("by hand");
	LAGMAP_SCOPE("test", "scope");
	leaf();
}

static void quit_thread(void)
{
	pthread_exit(NULL);
}

static void *work(void *unused __attribute__((unused)))
{
	for (int i = 0; i < 10000; i++)
		branch();
	quit_thread();
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[4];
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void use_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	if (!plugin)
		exit(1);
	void (*entry)(void) = (void (*)(void))dlsym(plugin, "entry");
	printf("%p\n", (void *)entry);
	entry();
	dlclose(plugin);
}

static void quit(void)
{
	exit(0);
}

static void capture(const char *path)
{
	lagmap_start(&(struct lagmap_config){ sizeof(struct lagmap_config), path });
	branch();
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	if (strcmp(way, "longjmp") == 0) {
		land((int)strtol(argv[2], NULL, 10));
	} else if (strcmp(way, "deep") == 0) {
		descend(2000);
	} else if (strcmp(way, "slow") == 0) {
		slow();
	} else if (strcmp(way, "marked") == 0) {
		marked();
	} else if (strcmp(way, "threads") == 0) {
		run_threads();
	} else if (strcmp(way, "plugins") == 0) {
		for (int i = 2; i < argc; i++)
			use_plugin(argv[i]);
	} else if (strcmp(way, "exit") == 0) {
		quit();
	} else if (strcmp(way, "fork") == 0) {
		if (fork())
			return wait(NULL) < 0;
	} else if (strcmp(way, "twice") == 0) {
		capture("first.pftrace");
		lagmap_stop();
		capture("second.pftrace");
	}
	branch();
	return errno != EDOM;
}
