#include "android/framework.h"

#include <dlfcn.h>
#include <stdlib.h>
#ifdef __ANDROID__
#include <sys/system_properties.h>
#endif

#include "system.h"

/* The first SDK level of each arrangement. */
enum {
	SDK_IN_LIBCUTILS = 18,
	SDK_GLOBAL_LOOKUP = 21,
	SDK_NO_INLINE_WRITES = 27,
};

static const struct lm_framework_names libutils_names = {
	"libutils.so",
	"_ZN7android6Tracer12sEnabledTagsE",
	"_ZN7android6Tracer8sTraceFDE",
	"_ZN7android6Tracer4initEv",
};

static const struct lm_framework_names libcutils_names = {
	"libcutils.so",
	"atrace_enabled_tags",
	"atrace_marker_fd",
	"atrace_setup",
};

static int sdk_level(void)
{
	const char *text = lm_environment("LAGMAP_ANDROID_SDK");
#ifdef __ANDROID__
	char property[PROP_VALUE_MAX];
	if (!text && __system_property_get("ro.build.version.sdk", property) > 0)
		text = property;
#endif
	int level = text ? (int)strtol(text, NULL, 10) : 0;
	return level > 0 ? level : SDK_NO_INLINE_WRITES;
}

/* A direct call would have glibc warn in every static link with liblagmap. */
static void *open_library(const char *name, int flags)
{
	void *(*open)(const char *, int) =
		(void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
	return open ? open(name, RTLD_NOW | flags) : NULL;
}

/* A plug-in that holds the static library could otherwise be unloaded under its hooks. */
static void keep_own_code(void)
{
	Dl_info own;
	if (dladdr(&libcutils_names, &own) && own.dli_fname)
		open_library(own.dli_fname, RTLD_NOLOAD);
}

/* The handle is never closed: the hook may read the variables at any later time. */
static void ask_the_loader(struct lm_framework *framework)
{
	const struct lm_framework_names *names = framework->names;
	void *scope = open_library(framework->sdk < SDK_GLOBAL_LOOKUP ? names->library : NULL, 0);
	if (!scope)
		return;
	framework->tags = dlsym(scope, names->tags);
	framework->marker_fd = dlsym(scope, names->marker_fd);
}

/* Takes the functions from the library's own table, because liblagmap has some of the same name.
 * Where namespaces have loaded several copies, the first is the framework's. */
static bool search_library(const struct lm_module *module, void *context)
{
	struct lm_framework *framework = context;
	const struct lm_framework_names *names = framework->names;
	if (!lm_module_is(module, names->library) && !lm_module_holds(module, framework->tags))
		return true;
	if (framework->was_hidden) {
		framework->tags = lm_module_symbol(module, names->tags);
		framework->marker_fd = lm_module_symbol(module, names->marker_fd);
	}
	framework->setup = (void (*)(void))lm_module_symbol(module, names->setup);
	framework->begin = (void (*)(const char *))lm_module_symbol(module, "atrace_begin_body");
	framework->end = (void (*)(void))lm_module_symbol(module, "atrace_end_body");
	/* A program that uses the variables may hold the copies that count, and no code. */
	return !framework->tags || (!framework->setup && !lm_module_is(module, names->library));
}

bool lm_framework_find(struct lm_framework *ret)
{
	int sdk = sdk_level();
	*ret = (struct lm_framework){ sdk,
				      sdk < SDK_IN_LIBCUTILS ? &libutils_names : &libcutils_names };
	ask_the_loader(ret);
	ret->was_hidden = !ret->tags || !ret->marker_fd;
	lm_modules_visit(search_library, ret);
	if (!ret->tags || !ret->marker_fd)
		return false;
	keep_own_code();
	return true;
}

struct import_search {
	const struct lm_framework_names *names;
	bool is_found;
};

static void match_import(const char *symbol, void **slot __attribute__((unused)), void *context)
{
	struct import_search *search = context;
	search->is_found |= strcmp(symbol, search->names->setup) == 0 ||
			    strcmp(symbol, search->names->marker_fd) == 0;
}

bool lm_framework_writes_in(const struct lm_framework *framework, const struct lm_module *module)
{
	const void *code = (const void *)framework->setup;
	if (lm_module_holds(module, code ? code : framework->tags))
		return true;
	if (framework->sdk >= SDK_NO_INLINE_WRITES || lm_module_is(module, "libc.so") ||
	    lm_module_holds(module, &libcutils_names))
		return false;
	struct import_search search = { framework->names };
	lm_module_visit_slots(module, match_import, &search);
	return search.is_found;
}
