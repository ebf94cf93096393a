#include "read/input_map.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* A signal's handler is one per process, and so is this. The handler may take the lock: a fault
 * is synchronous, and no thread touches a map while it holds the lock. */
static struct {
	pthread_mutex_t lock;
	struct lm_input_map *maps;
	struct sigaction previous;
	atomic_bool is_installed;
} guard = { .lock = PTHREAD_MUTEX_INITIALIZER };

static size_t page_floor(size_t offset)
{
	return offset & ~((size_t)getpagesize() - 1);
}

static bool fill_with_zeros(struct lm_input_map *map, uintptr_t address)
{
	size_t offset = address - (uintptr_t)map->bytes.at;
	if (offset >= map->bytes.size)
		return false;
	struct lm_span gone = lm_span_after(map->bytes, page_floor(offset));
	map->has_faulted = true;
	return mmap((void *)gone.at, gone.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		    -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	bool is_mended = false;
	if (info->si_code == BUS_ADRERR) {
		pthread_mutex_lock(&guard.lock);
		for (struct lm_input_map *map = guard.maps; map && !is_mended; map = map->next)
			is_mended = fill_with_zeros(map, (uintptr_t)info->si_addr);
		pthread_mutex_unlock(&guard.lock);
	}
	if (!is_mended) {
		sigaction(number, &guard.previous, NULL);
		raise(number);
	}
}

void lm_input_map_guard(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	if (!atomic_exchange(&guard.is_installed, true))
		sigaction(SIGBUS, &action, &guard.previous);
}

bool lm_input_map_is_guarded(void)
{
	return guard.is_installed;
}

bool lm_input_map_init(struct lm_input_map *map, int fd, size_t size)
{
	const char *at = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (at == MAP_FAILED)
		return false;
	map->bytes = (struct lm_span){ at, size };

	pthread_mutex_lock(&guard.lock);
	map->next = guard.maps;
	guard.maps = map;
	pthread_mutex_unlock(&guard.lock);
	return true;
}

void lm_input_map_deinit(struct lm_input_map *map)
{
	if (!map->bytes.at)
		return;
	pthread_mutex_lock(&guard.lock);
	struct lm_input_map **link = &guard.maps;
	while (*link != map)
		link = &(*link)->next;
	*link = map->next;
	pthread_mutex_unlock(&guard.lock);

	munmap((void *)map->bytes.at, map->bytes.size);
	map->bytes = (struct lm_span){ 0 };
}

void lm_input_map_release(const struct lm_input_map *map, struct lm_span bytes)
{
	size_t offset = (uintptr_t)bytes.at - (uintptr_t)map->bytes.at;
	if (offset >= map->bytes.size)
		return;
	size_t from = page_floor(offset + (size_t)getpagesize() - 1);
	size_t to = page_floor(LM_MIN(offset + bytes.size, map->bytes.size));
	if (from < to)
		madvise((void *)(map->bytes.at + from), to - from, MADV_DONTNEED);
}
