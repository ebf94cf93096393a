/* endings.c - records three slices, and then ends in some way other than exit(). */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scene.h"

#define SELF "/proc/self/exe"

static void record(const char *name)
{
	for (int i = 0; i < 3; i++) {
		LAGMAP_SCOPE("a", name);
	}
}

static int number_in(const char *word)
{
	return (int)strtol(word, NULL, 10);
}

static void returns(char **words)
{
	record(words[0]);
}

static void exits(char **words)
{
	record("before");
	if (strcmp(words[0], "_exit") == 0)
		_exit(7);
	if (strcmp(words[0], "_Exit") == 0)
		_Exit(7);
	if (strcmp(words[0], "quick_exit") == 0)
		quick_exit(7);
	if (strcmp(words[0], "daemon") == 0 && daemon(true, true) == 0)
		record("after");
}

static void become(const char *call)
{
	char *words[] = { "endings", "returns", "after", NULL };
	if (strcmp(call, "execl") == 0)
		execl(SELF, words[0], words[1], words[2], NULL);
	else if (strcmp(call, "execlp") == 0)
		execlp(SELF, words[0], words[1], words[2], NULL);
	else if (strcmp(call, "execle") == 0)
		execle(SELF, words[0], words[1], words[2], NULL, environ);
	else if (strcmp(call, "execv") == 0)
		execv(SELF, words);
	else if (strcmp(call, "execvp") == 0)
		execvp(SELF, words);
	else if (strcmp(call, "execvpe") == 0)
		execvpe(SELF, words, environ);
	else if (strcmp(call, "fexecve") == 0)
		fexecve(open(SELF, O_RDONLY | O_CLOEXEC), words, environ);
	else
		execve(SELF, words, (char *[]){ "LAGMAP_OUTPUT=a.pftrace", NULL });
	CHECK(!"exec failed");
}

static void execs(char **words)
{
	if (!words[1])
		record("before");
	become(words[0]);
}

static void fails_to_exec(char **words)
{
	record("before");
	for (int i = 0; i < 2; i++)
		CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
	record("after");
	if (words[0]) {
		CHECK(lagmap_dump(NULL) == 0);
		raise(SIGKILL);
	}
}

static void await(pid_t child, int expected)
{
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == expected);
}

/* One after another, and the last only once the parent's file is complete. */
static void runs_programs(char **words)
{
	(void)words;
	record("before");
	for (int i = 0; i < 3; i++) {
		if (i == 2)
			CHECK(lagmap_stop() == 0);
		pid_t child = fork();
		if (!child)
			become("execv");
		await(child, 0);
	}
}

static void children_end(char **words)
{
	(void)words;
	record("parent");
	for (int i = 0; i < 4; i++) {
		pid_t child = fork();
		if (!child && i < 2)
			record("child");
		if (!child && i % 2)
			raise(SIGTERM);
		if (!child)
			_exit(0);
		await(child, i % 2 ? SIGTERM : 0);
	}
}

static void raises(char **words)
{
	record("before");
	CHECK(kill(getpid(), number_in(words[0])) == 0);
	record("after");
}

static void suspends(char **words)
{
	(void)words;
	sigset_t term, none;
	sigemptyset(&none);
	term = none;
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	record("before");
	raise(SIGTERM);
	sigsuspend(&none);
}

static void fault(void)
{
	*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

static int descend(volatile const char *above)
{
	volatile char frame[1024];
	frame[0] = *above;
	return *above ? descend(frame) + frame[0] : 0;
}

static void *overflow(void *unused)
{
	record("before");
	descend("x");
	return unused;
}

static void overflows(char **words)
{
	CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){ 1 << 20, 1 << 20 }) == 0);
	if (words[0])
		join(spawn(overflow, NULL));
	overflow(NULL);
}

static void *dump_often(void *unused)
{
	record("before");
	while (lagmap_dump("dump.txt") == 0)
		continue;
	return unused;
}

static void is_killed_while_dumping(char **words)
{
	(void)words;
	pthread_t thread = spawn(dump_often, NULL);
	while (access("dump.txt", F_OK) != 0)
		usleep(100);
	pthread_kill(thread, SIGUSR1);
	join(thread);
}

/* As SELinux answers an Android app. */
static void dumps_without_links(char **words)
{
	struct sock_filter no_links[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_linkat, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { LM_COUNT(no_links), no_links };
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	START(NULL);
	record("before");
	CHECK(lagmap_dump(words[0]) == 0 && lagmap_stop() == 0 && lagmap_dump(words[0]) == -ESRCH);
}

static void say(int number)
{
	(void)number;
	CHECK(write(STDOUT_FILENO, "handled\n", 8) == 8);
}

static void say_and_die(int number)
{
	say(number);
	signal(number, SIG_DFL);
	raise(number);
}

static void say_and_leave(int number)
{
	say(number);
	_exit(9);
}

/* Its handler comes before the capture or after, and it sees no other. */
static void handles(char **words)
{
	const char *how = words[0];
	int number = strcmp(how, "abort") == 0 ? SIGABRT : strstr(how, "fault") ? SIGSEGV : SIGTERM;
	struct sigaction old, action = { .sa_handler = say };
	if (strstr(how, "dies"))
		action.sa_handler = say_and_die;
	if (strstr(how, "leaves"))
		action.sa_handler = say_and_leave;
	if (strstr(how, "ignores"))
		action.sa_handler = SIG_IGN;
	if (strstr(how, "once"))
		action.sa_flags = (int)SA_RESETHAND;
	bool is_early = strcmp(words[1], "early") == 0;
	if (!is_early)
		START("a.pftrace", LAGMAP_MODE_FLIGHT);
	CHECK(sigaction(number, &action, &old) == 0 && old.sa_handler == SIG_DFL);
	if (is_early)
		START("a.pftrace", LAGMAP_MODE_FLIGHT);
	CHECK(sigaction(number, NULL, &old) == 0 && old.sa_handler == action.sa_handler);
	record("before");
	if (number == SIGABRT)
		abort();
	if (number == SIGSEGV)
		fault();
	raise(number);
	record("after");
	raise(number);
}

static void print_caught(void)
{
	char line[256];
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, "SigCgt", 6) == 0)
			printf("%llx\n", strtoull(line + 7, NULL, 16) & 0x7fffffff);
	fclose(status);
}

static void lists_handlers(char **words)
{
	(void)words;
	START(NULL);
	print_caught();
	CHECK(lagmap_stop() == 0);
	START("a.pftrace");
	print_caught();
	CHECK(lagmap_stop() == 0);
	print_caught();
}

static void *stay_inside(void *entered)
{
	LAGMAP_SCOPE("a", "worker");
	pthread_barrier_wait(entered);
	pause();
	return NULL;
}

static void exits_inside(char **words)
{
	(void)words;
	static pthread_barrier_t entered;
	pthread_barrier_init(&entered, NULL, 2);
	LAGMAP_SCOPE("a", "outer");
	LAGMAP_SCOPE("a", "inner");
	spawn(stay_inside, &entered);
	pthread_barrier_wait(&entered);
	usleep(2000);
	exit(0);
}

int main(int argc, char **argv)
{
	(void)argc;
	static const struct scene scenes[] = {
		{ "returns", returns },
		{ "exits", exits },
		{ "execs", execs },
		{ "fails-to-exec", fails_to_exec },
		{ "runs-programs", runs_programs },
		{ "children-end", children_end },
		{ "raises", raises },
		{ "suspends", suspends },
		{ "overflows", overflows },
		{ "is-killed-while-dumping", is_killed_while_dumping },
		{ "dumps-without-links", dumps_without_links },
		{ "handles", handles },
		{ "lists-handlers", lists_handlers },
		{ "exits-inside", exits_inside },
	};
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) == 0);
	return play(scenes, LM_COUNT(scenes), argv);
}
