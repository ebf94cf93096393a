#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <execinfo.h>
#endif

#include "clock.h"
#include "module.h"

#define STAT_NAME 2
/* The main thread counts for as long as the process lives. */
#define STAT_THREADS 20
#define WATCH_INTERVAL (20 * LM_MILLISECOND)

/* When the library itself is checked, its atomics must suffice. */
#ifdef __SANITIZE_THREAD__
#define TELLS_SANITIZER false
#else
#define TELLS_SANITIZER true
#endif

static atomic_int helpers;

int32_t lm_own_tid(void)
{
	return (int32_t)syscall(SYS_gettid);
}

const char *lm_environment(const char *name)
{
	const char *value = getauxval(AT_SECURE) ? NULL : getenv(name);
	return value && *value ? value : NULL;
}

struct lm_span lm_read_start(const char *path, char *room, size_t size)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t count = file < 0 ? 0 : read(file, room, size - 1);
	if (file >= 0)
		close(file);
	struct lm_span text = { room, (size_t)LM_MAX(count, 0) };
	room[text.size] = '\0';
	return text;
}

int64_t lm_own_stat(int field)
{
	char text[512];
	lm_read_start("/proc/self/stat", text, sizeof(text));
	struct lm_span rest = lm_span_of(strrchr(text, ')'));
	for (int i = STAT_NAME; i < field; i++)
		lm_span_split(&rest, ' ');
	int64_t number = 0;
	lm_span_to_int(lm_span_split(&rest, ' '), &number);
	return number;
}

#ifdef __GLIBC__
/* A library that came with the program has its thread-local block from the start. One that dlopen
 * is loading has none yet. */
static int find_loading(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *own)
{
	struct lm_module module = { "", info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum };
	if (!*info->dlpi_name || !lm_module_holds(&module, own) || !info->dlpi_tls_modid ||
	    info->dlpi_tls_data)
		return LM_LOADED_AT_START;
	return lm_module_stays(&module) ? LM_LOADED_FOR_GOOD : LM_LOADED_AS_PLUG_IN;
}
#endif

enum lm_loading lm_loading(void)
{
#ifdef __GLIBC__
	static atomic_int answer = -1;
	if (answer < 0)
		answer = dl_iterate_phdr(find_loading, &answer);
	return (enum lm_loading)answer;
#else
	return LM_LOADED_AT_START;
#endif
}

bool lm_is_called_by(const char *function __attribute__((unused)))
{
#ifdef __GLIBC__
	void *frames[16];
	Dl_info info;
	for (int count = backtrace(frames, LM_COUNT(frames)); count--;)
		if (dladdr((char *)frames[count] - 1, &info) && info.dli_sname &&
		    strcmp(info.dli_sname, function) == 0)
			return true;
#endif
	return false;
}

void lm_block_signals(sigset_t *before)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, before);
}

uint64_t lm_file_identity(int file)
{
	struct stat status;
	return fstat(file, &status) == 0 ? (uint64_t)status.st_dev << 40 ^ status.st_ino : 0;
}

/* In nanosleep a thread could be cancelled, instead of ending its process or finishing an event. */
void lm_sleep(int64_t ns)
{
	int kept = errno;
	lm_bell silent = 0;
	lm_bell_wait(&silent, ns);
	errno = kept;
}

void __tsan_release(void *address) __attribute__((weak, visibility("default")));
void __tsan_acquire(void *address) __attribute__((weak, visibility("default")));

void lm_note_publishing(void *address)
{
	if (TELLS_SANITIZER && __tsan_release)
		__tsan_release(address);
}

void lm_note_receiving(void *address)
{
	if (TELLS_SANITIZER && __tsan_acquire)
		__tsan_acquire(address);
}

void lm_bell_ring(lm_bell *bell)
{
	if (!atomic_exchange(bell, 1))
		syscall(SYS_futex, bell, FUTEX_WAKE_PRIVATE, 1);
}

void lm_bell_wait(lm_bell *bell, int64_t ns)
{
	/* The call's own timespec, whatever the width of time_t. */
	long timeout[2] = { 0, (long)ns };
	syscall(SYS_futex, bell, FUTEX_WAIT_PRIVATE, 0, timeout);
	atomic_store(bell, 0);
}

int lm_helper_start(pthread_t *ret, const char *name, void *(*run)(void *))
{
	sigset_t before;
	lm_block_signals(&before);
	int error = pthread_create(ret, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error) {
		helpers++;
		pthread_setname_np(*ret, name);
	}
	return -error;
}

void lm_helper_join(pthread_t helper)
{
	helpers--;
	pthread_join(helper, NULL);
}

void lm_helpers_forget(void)
{
	helpers = 0;
}

static void *watch_program(void *unused)
{
	for (int64_t count; (count = lm_own_stat(STAT_THREADS)); lm_sleep(WATCH_INTERVAL))
		if (count == 1 + helpers && lm_own_stat(STAT_THREADS) == count)
			exit(0);
	return unused;
}

void lm_helpers_end_with_program(void)
{
	pthread_t watcher;
	if (helpers && lm_helper_start(&watcher, "lagmap-exit", watch_program) == 0)
		pthread_detach(watcher);
}
