/* lives.c - a capture through what happens to processes and threads. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "scene.h"

static void run_child(void (*act)(void))
{
	pid_t child = fork();
	CHECK(child >= 0);
	if (!child) {
		act();
		exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void work_elsewhere(void)
{
	CHECK(chdir("/") == 0);
	LAGMAP_END("a");
	LAGMAP_SCOPE("a", "child");
}

static void stay_idle(void)
{
}

static void become_another_program(void)
{
	execl("/proc/self/exe", "lives", "instant", "executed", NULL);
	CHECK(!"exec failed");
}

static void forks(char **words)
{
	(void)words;
	LAGMAP_BEGIN("a", "parent");
	run_child(work_elsewhere);
	run_child(stay_idle);
	run_child(become_another_program);
	LAGMAP_END("a");
}

static void instant(char **words)
{
	LAGMAP_INSTANT("a", words[0]);
}

static void execs(char **words)
{
	(void)words;
	LAGMAP_INSTANT("a", "launcher");
	CHECK(lagmap_dump(NULL) == 0);
	become_another_program();
}

static void dies(char **words)
{
	(void)words;
	LAGMAP_INSTANT("a", "last words");
	CHECK(lagmap_dump(NULL) == 0);
	raise(SIGKILL);
}

/* The new files take the numbers that the library's had. */
static void closes_everything(char **words)
{
	(void)words;
	closefrom(STDERR_FILENO + 1);
	for (int i = 0; i < 4; i++)
		CHECK(open("own", O_WRONLY | O_CREAT, 0666) >= 0);
	LAGMAP_INSTANT("a", "lost");
}

static void *outlive_main(void *main_thread)
{
	join(*(pthread_t *)main_thread);
	LAGMAP_INSTANT("a", "alone");
	return NULL;
}

static void main_leaves(char **words)
{
	(void)words;
	static pthread_t main_thread;
	main_thread = pthread_self();
	spawn(outlive_main, &main_thread);
	pthread_exit(NULL);
}

static void end_in_destructor(void *unused)
{
	(void)unused;
	LAGMAP_END("a");
}

static pthread_key_t ending_key;

static void *work_briefly(void *name)
{
	LAGMAP_BEGIN("a", name);
	pthread_setspecific(ending_key, name);
	return NULL;
}

static void short_threads(char **words)
{
	START(words[0], strcmp(words[1], "flight") ? LAGMAP_MODE_STREAM : LAGMAP_MODE_FLIGHT,
	      .exited_kb = (unsigned)strtol(words[2], NULL, 10));
	CHECK(pthread_key_create(&ending_key, end_in_destructor) == 0);
	for (int i = 0; i < 100; i++) {
		char name[12];
		snprintf(name, sizeof(name), "%d", i);
		join(spawn(work_briefly, name));
	}
	CHECK(lagmap_stop() == 0);
}

static volatile sig_atomic_t interruptions;

static void interrupt(int signal_number)
{
	(void)signal_number;
	LAGMAP_SCOPE_STATIC("a", "handler");
	interruptions++;
}

/* Prints how many slices it began. */
static void signals(char **words)
{
	(void)words;
	CHECK(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL) == 0);
	struct itimerval often = { .it_interval.tv_usec = 50, .it_value.tv_usec = 50 };
	CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
	long slices = 0;
	for (; interruptions < 300; slices++) {
		LAGMAP_SCOPE("a", "interrupted");
	}
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", slices + interruptions);
}

static atomic_bool is_done;

/* The thread is killed at any system call but exit. */
static void *record_confined(void *plants_call)
{
	LAGMAP_INSTANT("a", "first");
	struct sock_filter only_exit[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
	};
	struct sock_fprog filter = { LM_COUNT(only_exit), only_exit };
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	for (int i = 0; i < 10000; i++) {
		LAGMAP_SCOPE_STATIC("b", "static");
		LAGMAP_SCOPE("c", "copied", LAGMAP_INT("i", i));
		LAGMAP_COUNTER("d", "counter", i);
		ATRACE_NAME("atrace");
	}
	if (plants_call)
		getppid();
	is_done = true;
	syscall(SYS_exit, 0);
	return NULL;
}

static void confined(char **words)
{
	join(spawn(record_confined, words[0]));
	puts(is_done ? "survived" : "killed");
}

int main(int argc, char **argv)
{
	(void)argc;
	static const struct scene scenes[] = {
		{ "forks", forks },
		{ "instant", instant },
		{ "execs", execs },
		{ "dies", dies },
		{ "closes-everything", closes_everything },
		{ "main-leaves", main_leaves },
		{ "short-threads", short_threads },
		{ "signals", signals },
		{ "confined", confined },
	};
	return play(scenes, LM_COUNT(scenes), argv);
}
