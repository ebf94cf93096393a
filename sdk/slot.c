#include "slot.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel is asked, not the program headers: loaders differ on a page that RELRO covers only in
 * part, and another hooking library may have changed the page since. Returns PROT_ bits or a
 * negative errno. */
static int protection_of(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return -errno;
	int protection = -EFAULT;
	char *line = NULL;
	for (size_t capacity = 0; protection < 0 && getline(&line, &capacity, maps) > 0;) {
		/* "7f00a000-7f00c000 r-xp ..." */
		char *at;
		uintptr_t start = strtoul(line, &at, 16), end = strtoul(at + 1, &at, 16);
		if (start <= address && address < end)
			protection = (at[1] == 'r' ? PROT_READ : 0) |
				     (at[2] == 'w' ? PROT_WRITE : 0) |
				     (at[3] == 'x' ? PROT_EXEC : 0);
	}
	free(line);
	fclose(maps);
	return protection;
}

int lm_slot_replace(void **slot, void *expected, void *value)
{
	int protection = protection_of((uintptr_t)slot);
	if (protection < 0)
		return protection;
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	char *page = (char *)slot - (uintptr_t)slot % page_size;
	bool is_read_only = !(protection & PROT_WRITE);
	if (is_read_only && mprotect(page, page_size, protection | PROT_WRITE) != 0)
		return -errno;
	bool is_replaced = __atomic_compare_exchange_n(slot, &expected, value, false,
						       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	if (is_read_only)
		mprotect(page, page_size, protection);
	return is_replaced ? 0 : -EAGAIN;
}
