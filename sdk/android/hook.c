#include "android/hook.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/vec.h"
#include "emit.h"
#include "slot.h"

typedef ssize_t write_fn(int fd, const void *bytes, size_t count);
typedef ssize_t checked_write_fn(int fd, const void *bytes, size_t count, size_t capacity);

/* NULL while nothing is diverted. */
static _Atomic(_Atomic int *) marker_fd;
static atomic_bool is_forwarding, has_diverted;
static _Thread_local LM_FAST_TLS unsigned own_diverted;

/* Returns whether the write is thereby done. */
static bool divert(int fd, const void *bytes, size_t count)
{
	_Atomic int *marker = atomic_load_explicit(&marker_fd, memory_order_acquire);
	if (!marker || fd == -1 || fd != atomic_load_explicit(marker, memory_order_relaxed))
		return false;
	lm_emit_marker_text((struct lm_span){ bytes, count });
	own_diverted++;
	if (!atomic_load_explicit(&has_diverted, memory_order_relaxed))
		has_diverted = true;
	return !is_forwarding;
}

/* A hook cannot tell which slot it was called through, so there is one for each function that
 * slots held before: libc's, and those of other hooking libraries. `next` is set only once. */
#define CHAINS 4
enum kind {
	PLAIN,
	CHECKED,
	KINDS
};
static void *_Atomic next[KINDS][CHAINS];

static ssize_t on_write(int chain, int fd, const void *bytes, size_t count)
{
	if (divert(fd, bytes, count))
		return (ssize_t)count;
	return ((write_fn *)next[PLAIN][chain])(fd, bytes, count);
}

/* An overflow is passed on, for libc to report. */
static ssize_t on_checked_write(int chain, int fd, const void *bytes, size_t count, size_t capacity)
{
	if (count <= capacity && divert(fd, bytes, count))
		return (ssize_t)count;
	return ((checked_write_fn *)next[CHECKED][chain])(fd, bytes, count, capacity);
}

#define DEFINE_HOOKS(chain) \
	static ssize_t plain_##chain(int fd, const void *bytes, size_t count) \
	{ \
		return on_write(chain, fd, bytes, count); \
	} \
	static ssize_t checked_##chain(int fd, const void *bytes, size_t count, size_t capacity) \
	{ \
		return on_checked_write(chain, fd, bytes, count, capacity); \
	}

DEFINE_HOOKS(0)
DEFINE_HOOKS(1)
DEFINE_HOOKS(2)
DEFINE_HOOKS(3)

static void *const hooks[KINDS][CHAINS] = {
	[PLAIN] = { (void *)plain_0, (void *)plain_1, (void *)plain_2, (void *)plain_3 },
	[CHECKED] = { (void *)checked_0, (void *)checked_1, (void *)checked_2, (void *)checked_3 },
};

static const char *const symbols[KINDS] = { [PLAIN] = "write", [CHECKED] = "__write_chk" };

/* The hook that passes on to `function`, or the same if that is a hook. NULL if all are taken. */
static void *hook_for(enum kind kind, void *function)
{
	for (int chain = 0; chain < CHAINS; chain++) {
		if (!next[kind][chain])
			next[kind][chain] = function;
		if (next[kind][chain] == function || hooks[kind][chain] == function)
			return hooks[kind][chain];
	}
	return NULL;
}

/* For a __write_chk that only the hooked library can see. */
static ssize_t checked_write(int fd, const void *bytes, size_t count, size_t capacity)
{
	if (count > capacity)
		abort();
	return write(fd, bytes, count);
}

struct patch {
	void **slot, *before, *hook;
};

static LM_VEC(struct patch) patches;

struct scan {
	const struct lm_framework *framework;
	void *bound[KINDS]; /* what lazy binding would put in a slot */
	const struct lm_module *module;
	int error;
};

static int patch_slot(const struct scan *scan, enum kind kind, void **slot)
{
	/* An unbound slot points into its own PLT, which would bind it and so undo the hook. */
	void *before = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
	bool is_unbound = lm_module_holds(scan->module, before);
	void *hook = hook_for(kind, is_unbound ? scan->bound[kind] : before);
	if (!hook)
		return -EMLINK;
	if (!lm_vec_reserve(&patches, patches.count + 1))
		return -ENOMEM;
	int rc = lm_slot_replace(slot, before, hook);
	if (!rc)
		patches.items[patches.count++] = (struct patch){ slot, before, hook };
	return rc;
}

static void consider_slot(const char *symbol, void **slot, void *context)
{
	struct scan *scan = context;
	for (enum kind kind = 0; kind < KINDS && !scan->error; kind++) {
		if (strcmp(symbol, symbols[kind]) != 0 || !*slot)
			continue;
		do
			scan->error = patch_slot(scan, kind, slot);
		while (scan->error == -EAGAIN);
	}
}

static bool patch_module(const struct lm_module *module, void *context)
{
	struct scan *scan = context;
	scan->module = module;
	if (lm_framework_writes_in(scan->framework, module))
		lm_module_visit_slots(module, consider_slot, scan);
	return !scan->error;
}

int lm_hook_install(const struct lm_framework *framework, bool forwards)
{
	void *checked = dlsym(RTLD_DEFAULT, symbols[CHECKED]);
	struct scan scan = { framework,
			     { (void *)write, checked ? checked : (void *)checked_write } };
	is_forwarding = forwards;
	has_diverted = false;
	marker_fd = framework->marker_fd;
	lm_modules_visit(patch_module, &scan);
	return scan.error ? scan.error : (int)patches.count;
}

/* Going by the modules keeps this away from those that were unloaded since. */
static bool restore_module(const struct lm_module *module, void *context __attribute__((unused)))
{
	lm_vec_for_each(const struct patch, patch, &patches)
		if (lm_module_holds(module, patch->slot))
			lm_slot_replace(patch->slot, patch->hook, patch->before);
	return true;
}

void lm_hook_remove(void)
{
	marker_fd = NULL;
	lm_modules_visit(restore_module, NULL);
	lm_vec_deinit(&patches);
}

bool lm_hook_has_diverted(void)
{
	return has_diverted;
}

unsigned lagmap_private_diverted_writes(void)
{
	return own_diverted;
}
