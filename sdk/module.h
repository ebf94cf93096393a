/* module.h - the dynamic symbols and GOT slots of a program or library that is loaded.
 *
 * Only what the loader itself mapped is read, so a module that linker namespaces hide from dlsym
 * is as open as any other. A module is valid while it is loaded, which is certain only during
 * lm_modules_visit.
 */
#ifndef LM_SDK_MODULE_H
#define LM_SDK_MODULE_H

#include <link.h>

#include "wire/span.h"

struct lm_module {
	const char *path; /* empty for the program, under glibc */
	uintptr_t bias;
	const ElfW(Phdr) * headers;
	size_t header_count;
};

/* Where an address of the module's file lies in memory. */
static inline void *lm_module_at(const struct lm_module *module, uintptr_t address)
{
	return (void *)(module->bias + address); // NOLINT(performance-no-int-to-ptr)
}

/* Calls `visit` for each module, in the order of loading, until it returns false. */
void lm_modules_visit(bool (*visit)(const struct lm_module *module, void *context), void *context);

/* Whether the file is `name`, with or without a version after it. */
bool lm_module_is(const struct lm_module *module, const char *name);

bool lm_module_holds(const struct lm_module *module, const void *address);
bool lm_module_holds_code(const struct lm_module *module, const void *address);

/* Whether it was linked so that dlclose leaves it loaded. */
bool lm_module_stays(const struct lm_module *module);

/* The bytes of its GNU build id; absent if it has none. */
struct lm_span lm_module_build_id(const struct lm_module *module);

/* The address of a symbol that the module defines, or NULL. */
void *lm_module_symbol(const struct lm_module *module, const char *name);

/* Calls `visit` for each GOT slot that the loader fills with a symbol's address. */
typedef void lm_slot_fn(const char *symbol, void **slot, void *context);
void lm_module_visit_slots(const struct lm_module *module, lm_slot_fn *visit, void *context);

/* Only those that are jumped through. The program never gets to keep what they hold. */
void lm_module_visit_plt_slots(const struct lm_module *module, lm_slot_fn *visit, void *context);

#endif
