/* app.c - an app that does what its arguments say, each VERB or VERB=TEXT, and prints results. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lagmap/android.h>
#include <lagmap/lagmap.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "module.h"
#include "slot.h"

#define WRITERS 8
#define ROUNDS 10

static void *library; /* the latest one loaded */
static const char *library_path;
static uint64_t tags;

static void *must(void *result)
{
	if (!result) {
		fprintf(stderr, "app: %s\n", dlerror());
		exit(1);
	}
	return result;
}

static void load(const char *path)
{
	library = must(dlopen(library_path = path, RTLD_LAZY | RTLD_GLOBAL));
}

/* As a linker namespace does, this keeps the library from dlopen(NULL). */
static void hide(const char *path)
{
	library = must(dlopen(library_path = path, RTLD_LAZY | RTLD_LOCAL));
}

static void unload(const char *unused __attribute__((unused)))
{
	dlclose(library);
}

static void call(const char *name)
{
	((void (*)(void))must(dlsym(library, name)))();
}

static void section(const char *name)
{
	((void (*)(const char *))must(dlsym(library, "section")))(name);
}

static void set_tags(const char *number)
{
	tags = strtoull(number, NULL, 0);
}

static void set_system_tags(const char *number)
{
	setenv("STANDIN_TAGS", number, 1);
}

static void rename_thread(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static void start(const char *path)
{
	printf("start %d\n", lagmap_android_start(path, tags));
}

static void stop(const char *unused __attribute__((unused)))
{
	printf("stop %d\n", lagmap_android_stop());
}

static void status(const char *unused __attribute__((unused)))
{
	printf("%s\n", lagmap_android_status());
}

static void fly(const char *unused __attribute__((unused)))
{
	printf("fly %d\n", lagmap_start(NULL));
}

static void dump(const char *path)
{
	printf("dump %d\n", lagmap_dump(path));
}

static void variables(const char *unused __attribute__((unused)))
{
	_Atomic uint64_t *mask = must(dlsym(library, "atrace_enabled_tags"));
	_Atomic int *fd = must(dlsym(library, "atrace_marker_fd"));
	printf("tags 0x%" PRIx64 " fd %s\n", *mask, *fd == -1 ? "none" : "open");
}

static void await_status(const char *text)
{
	while (!strstr(lagmap_android_status(), text))
		usleep(10000);
}

static void note_slot(const char *symbol, void **slot, void *context)
{
	if (strcmp(symbol, "write") == 0 || strcmp(symbol, "__write_chk") == 0)
		*(void ***)context = slot;
}

static bool search_library(const struct lm_module *module, void *context)
{
	if (strcmp(module->path, library_path) == 0)
		lm_module_visit_slots(module, note_slot, context);
	return true;
}

static void **write_slot(void)
{
	void **slot = NULL;
	lm_modules_visit(search_library, &slot);
	return must(slot);
}

/* Its value, and whether its page is writable, which the kernel tells without a fault. */
static void slot(const char *unused __attribute__((unused)))
{
	void **at = write_slot();
	int ends[2];
	if (pipe(ends) != 0 || write(ends[1], at, 1) != 1)
		exit(1);
	printf("slot %p %s\n", *at, read(ends[0], at, 1) == 1 ? "writable" : "read-only");
	close(ends[0]);
	close(ends[1]);
}

static ssize_t (*rivals_next)(int fd, const void *bytes, size_t count);

static ssize_t rivals_write(int fd, const void *bytes, size_t count)
{
	printf("rival\n");
	return rivals_next(fd, bytes, count);
}

/* Another hooking library. */
static void rival(const char *unused __attribute__((unused)))
{
	void **at = write_slot();
	rivals_next = (ssize_t(*)(int, const void *, size_t)) * at;
	lm_slot_replace(at, *at, (void *)rivals_write);
}

/* The child goes on with the other arguments. */
static void fork_off(const char *unused __attribute__((unused)))
{
	int result;
	pid_t child = fork();
	if (child)
		exit(child < 0 || waitpid(child, &result, 0) < 0 || result);
}

static atomic_bool is_over;
static atomic_uint sections_written[WRITERS];

static void *write_sections(void *count)
{
	void (*write_section)(const char *) = (void (*)(const char *))dlsym(library, "section");
	for (; !is_over; ++*(atomic_uint *)count) {
		write_section("busy");
		sched_yield();
	}
	return NULL;
}

static void await_each_writer(void)
{
	for (int i = 0; i < WRITERS; i++)
		for (unsigned seen = sections_written[i]; sections_written[i] - seen < 2;)
			usleep(100);
}

/* Starts and stops while eight threads write. The files are PREFIX0, PREFIX1 and so on. */
static void storm(const char *prefix)
{
	pthread_t writers[WRITERS];
	for (int i = 0; i < WRITERS; i++)
		pthread_create(&writers[i], NULL, write_sections, &sections_written[i]);
	for (int round = 0; round < ROUNDS; round++) {
		char path[256];
		snprintf(path, sizeof(path), "%s%d", prefix, round);
		start(path);
		await_each_writer();
		stop(NULL);
	}
	is_over = true;
	for (int i = 0; i < WRITERS; i++)
		pthread_join(writers[i], NULL);
}

static void print_slot(const char *symbol, void **at, void *image)
{
	printf("%s %td\n", symbol, (char *)at - (char *)image);
}

/* Lays a library out as bionic would, unrelocated, since glibc cannot load packed relocations. */
static void list_slots(const char *path)
{
	const char *file = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
	if (file == MAP_FAILED)
		exit(1);
	const ElfW(Ehdr) *header = (const void *)file;
	const ElfW(Phdr) *segments = (const void *)(file + header->e_phoff);
	char *image = must(calloc(1, 1 << 20));
	for (size_t i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_LOAD)
			memcpy(image + segments[i].p_vaddr, file + segments[i].p_offset,
			       segments[i].p_filesz);
	struct lm_module module = { path, (uintptr_t)image, segments, header->e_phnum };
	lm_module_visit_slots(&module, print_slot, image);
	free(image);
}

static const struct {
	const char *name;
	void (*run)(const char *text);
} verbs[] = {
	{ "load", load },
	{ "hide", hide },
	{ "unload", unload },
	{ "call", call },
	{ "section", section },
	{ "tags", set_tags },
	{ "system-tags", set_system_tags },
	{ "rename", rename_thread },
	{ "start", start },
	{ "stop", stop },
	{ "status", status },
	{ "fly", fly },
	{ "dump", dump },
	{ "variables", variables },
	{ "await", await_status },
	{ "slot", slot },
	{ "rival", rival },
	{ "fork", fork_off },
	{ "storm", storm },
	{ "list-slots", list_slots },
};

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		struct lm_span text = lm_span_of(argv[i]), verb = lm_span_split(&text, '=');
		size_t known = 0;
		while (known < LM_COUNT(verbs) && !lm_span_is(verb, verbs[known].name))
			known++;
		if (known == LM_COUNT(verbs))
			return 2;
		verbs[known].run(text.at);
	}
	return 0;
}
