/* planted.c - scenes in which one of twenty jobs is slow for a known reason.
 *
 *	planted SCENE
 *
 * The main thread, "app", has CPU 0. In every scene a thread of its own sleeps through a long
 * section, and another process works on CPU 1, hardest just as the slow job begins. planted.py
 * says what is true of each scene, and planted.sh what the machine must have.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "atrace.h"

#define JOBS 20
#define SLOW_JOB 12
#define SLOW_MS 400
#define WRITERS 4
#define CACHE_PAGES 64
#define PAGE 4096

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

/* Shared with every process. */
static struct {
	sem_t burst, go[WRITERS], ready;
	volatile bool is_over; /* the slow job */
} * cues;

static long turns_per_ms;

static void turn(long count)
{
	for (volatile long i = 0; i < count; i++)
		;
}

static double now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Work is counted in turns, not by the clock, so that whatever takes the CPU makes it longer. The
 * fastest try is the one that a busy host did not hold up. */
static void calibrate(void)
{
	for (int i = 0; i < 50; i++) {
		double start = now_ms();
		turn(100000);
		long rate = (long)(100000 / (now_ms() - start));
		turns_per_ms = rate > turns_per_ms ? rate : turns_per_ms;
	}
}

static void work(const char *section, int ms)
{
	ATRACE_NAME(section);
	turn(ms * turns_per_ms);
}

static void rest(int ms)
{
	usleep((useconds_t)ms * 1000);
}

static void become(const char *name, int cpu)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	CHECK(prctl(PR_SET_NAME, name) == 0 && sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
}

static void start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;
	CHECK(pthread_create(&thread, NULL, body, argument) == 0);
	sem_wait(&cues->ready);
}

static void start_process(const char *name, void (*body)(void))
{
	pid_t pid = fork();
	CHECK(pid >= 0);
	if (pid) {
		sem_wait(&cues->ready);
		return;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	become(name, 1);
	sem_post(&cues->ready);
	body();
	pause();
}

/* Returns once the other has done what makes the next job slow. */
static void cue(int other)
{
	sem_post(&cues->go[other]);
	sem_wait(&cues->ready);
}

static void cue_first(void)
{
	cue(0);
}

/* The distractions. */

static void *keep_alive(void *unused)
{
	become("heartbeat", 0);
	sem_post(&cues->ready);
	for (;;) {
		ATRACE_NAME("await_ping");
		rest(350);
	}
	return unused;
}

static void index_files(void)
{
	for (;; rest(30))
		if (sem_trywait(&cues->burst) == 0)
			work("merge_segments", 15);
		else
			work("scan_folder", 1);
}

/* An interrupt storm: a logger floods the serial port, whose interrupts go to CPU 0. */

static void flood_port(void)
{
	static const char noise[8192];
	int port = open("/dev/ttyS0", O_WRONLY | O_NOCTTY);
	sem_wait(&cues->go[0]);
	ATRACE_NAME("dump_log");
	sem_post(&cues->ready);
	while (!cues->is_over)
		CHECK(write(port, noise, sizeof(noise)) > 0);
}

static void set_up_storm(void)
{
	start_process("logger", flood_port);
}

static void filter(void)
{
	work("filter", 40);
}

/* A spinlock: its holder computes on the other CPU. */

static pthread_spinlock_t table;

static void *rehash(void *unused)
{
	become("rehasher", 1);
	sem_post(&cues->ready);
	sem_wait(&cues->go[0]);
	pthread_spin_lock(&table);
	sem_post(&cues->ready);
	work("rehash", SLOW_MS);
	pthread_spin_unlock(&table);
	return unused;
}

static void set_up_spinlock(void)
{
	pthread_spin_init(&table, PTHREAD_PROCESS_PRIVATE);
	start_thread(rehash, NULL);
}

static void look_up(void)
{
	ATRACE_NAME("look_up");
	pthread_spin_lock(&table);
	pthread_spin_unlock(&table);
}

/* A convoy: the mutex passes through four writers before the job, and the second keeps it longest.
 */

static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;

static void *write_journal(void *go)
{
	int number = (int)((sem_t *)go - cues->go);
	char name[16];
	snprintf(name, sizeof(name), "writer%c", '1' + number);
	become(name, number ? 0 : 1);
	sem_post(&cues->ready);
	sem_wait(go);
	ATRACE_NAME("commit");
	pthread_mutex_lock(&journal);
	if (number == 1)
		work("checkpoint", SLOW_MS * 2 / 3);
	else
		work("append", SLOW_MS / 6);
	pthread_mutex_unlock(&journal);
	return NULL;
}

static void set_up_convoy(void)
{
	for (int i = 0; i < WRITERS; i++)
		start_thread(write_journal, &cues->go[i]);
}

static void queue_writers(void)
{
	for (int i = 0; i < WRITERS; i++) {
		sem_post(&cues->go[i]);
		rest(4);
	}
}

static void read_journal(void)
{
	ATRACE_NAME("read_journal");
	pthread_mutex_lock(&journal);
	pthread_mutex_unlock(&journal);
}

/* A file lock: another process sleeps while it holds it. */

static int lock_store(void)
{
	int fd = open("/tmp/store", O_RDWR | O_CREAT, 0600);
	CHECK(fd >= 0 && flock(fd, LOCK_EX) == 0);
	return fd;
}

static void back_up(void)
{
	sem_wait(&cues->go[0]);
	ATRACE_NAME("back_up");
	int fd = lock_store();
	sem_post(&cues->ready);
	work("compress", 2);
	atrace_begin_body("retry_later");
	rest(SLOW_MS);
	atrace_end_body();
	close(fd);
}

static void set_up_file_lock(void)
{
	start_process("backup", back_up);
}

static void open_store(void)
{
	ATRACE_NAME("open_store");
	close(lock_store());
}

/* TCP on loopback: the server computes, and its answer wakes the job from a softirq. */

static int listener, connection;

static void serve(void)
{
	int client = accept(listener, NULL, NULL);
	char byte;
	for (int count = 0; read(client, &byte, 1) == 1; count++) {
		ATRACE_NAME("serve");
		work("run_query", count == SLOW_JOB ? SLOW_MS : 1);
		CHECK(write(client, &byte, 1) == 1);
	}
}

static void set_up_loopback(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
	      getsockname(listener, (struct sockaddr *)&address, &size) == 0);
	start_process("dbd", serve);
	connection = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(connect(connection, (struct sockaddr *)&address, size) == 0);
}

static void ask_server(void)
{
	ATRACE_NAME("ask_server");
	char byte = '?';
	CHECK(write(connection, &byte, 1) == 1 && read(connection, &byte, 1) == 1);
}

/* Swapping: between two jobs the cache goes out to a slow disk. */

static volatile char *cache;

static void touch_cache(void)
{
	ATRACE_NAME("touch_cache");
	for (int page = 0; page < CACHE_PAGES; page++)
		cache[page * PAGE]++;
}

static void set_up_swap(void)
{
	cache = mmap(NULL, CACHE_PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	CHECK(cache != MAP_FAILED);
	/* Only the cache is charged to the group, and so only it is reclaimed. */
	int inner = open("/sys/fs/cgroup/cache/cgroup.procs", O_WRONLY);
	int outer = open("/sys/fs/cgroup/cgroup.procs", O_WRONLY);
	CHECK(write(inner, "0", 1) == 1);
	memset((char *)cache, 1, CACHE_PAGES * PAGE);
	CHECK(write(outer, "0", 1) == 1);
}

static void evict_cache(void)
{
	int reclaim = open("/sys/fs/cgroup/cache/memory.reclaim", O_WRONLY);
	for (int resident = CACHE_PAGES, tries = 0; resident > CACHE_PAGES / 8; rest(20)) {
		unsigned char pages[CACHE_PAGES];
		CHECK(tries++ < 100);
		/* It fails for having found less than that. */
		CHECK(write(reclaim, "1M", 2) < 0);
		CHECK(mincore((char *)cache, CACHE_PAGES * PAGE, pages) == 0);
		resident = 0;
		for (int page = 0; page < CACHE_PAGES; page++)
			resident += pages[page] & 1;
	}
}

static const struct scene {
	const char *name;
	void (*set_up)(void), (*step)(void);
	void (*before)(void); /* the slow job; may be NULL */
} scenes[] = {
	{ "storm", set_up_storm, filter, cue_first },
	{ "spinlock", set_up_spinlock, look_up, cue_first },
	{ "convoy", set_up_convoy, read_journal, queue_writers },
	{ "file_lock", set_up_file_lock, open_store, cue_first },
	{ "loopback", set_up_loopback, ask_server },
	{ "swap", set_up_swap, touch_cache, evict_cache },
	{ 0 },
};

static void run_job(const struct scene *scene)
{
	ATRACE_NAME("job");
	work("parse", 2);
	scene->step();
	work("render", 2);
}

int main(int argc, char **argv)
{
	const struct scene *scene = scenes;
	while (argc == 2 && scene->name && strcmp(scene->name, argv[1]) != 0)
		scene++;
	CHECK(argc == 2 && scene->name);
	cues = mmap(NULL, sizeof(*cues), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(cues != MAP_FAILED);
	sem_init(&cues->burst, true, 0);
	sem_init(&cues->ready, true, 0);
	for (int i = 0; i < WRITERS; i++)
		sem_init(&cues->go[i], true, 0);

	become("app", 0);
	calibrate();
	start_process("indexer", index_files);
	scene->set_up();
	start_thread(keep_alive, NULL);
	for (int job = 0; job < JOBS; job++) {
		bool is_slow = job == SLOW_JOB;
		rest(5 + job * 7 % 17); /* unevenly, so that the jobs are no cycle */
		if (is_slow && scene->before)
			scene->before();
		if (is_slow)
			sem_post(&cues->burst);
		run_job(scene);
		cues->is_over |= is_slow;
	}
	return 0;
}
