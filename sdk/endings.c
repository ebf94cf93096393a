#include "endings.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <unistd.h>

#include "module.h"
#include "session.h"
#include "signals.h"
#include "slot.h"
#include "system.h"

enum call {
	EXIT,
	C_EXIT,
	DAEMON,
	EXECV,
	EXECVP,
	EXECVE,
	EXECVPE,
	FEXECVE,
	EXECL,
	EXECLP,
	EXECLE,
	SIGACTION,
	SIGNAL,
	SYSV_SIGNAL,
	CALLS
};

/* What the loader binds each name to, or NULL. */
static void *_Atomic bound[CALLS];
static bool is_watching;

#define BOUND(call, like) ((__typeof__(like) *)bound[call])

void lm_endings_save(void)
{
	lm_signals_let_kill();
	lm_session_save();
}

/* For a call that has returned after all. */
static int carry_on(int result)
{
	lm_session_carry_on();
	return result;
}

static void on_exit_at_once(int status)
{
	lm_endings_save();
	BOUND(EXIT, on_exit_at_once)(status);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are parameter lists
#define SAVE_FIRST(name, call, parameters, arguments) \
	static int name parameters \
	{ \
		lm_endings_save(); \
		return carry_on(BOUND(call, name) arguments); \
	}
// NOLINTEND(bugprone-macro-parentheses)

SAVE_FIRST(on_daemon, DAEMON, (int stays, int keeps_files), (stays, keeps_files))
SAVE_FIRST(on_execv, EXECV, (const char *path, char **words), (path, words))
SAVE_FIRST(on_execvp, EXECVP, (const char *name, char **words), (name, words))
SAVE_FIRST(on_execve, EXECVE, (const char *path, char **words, char **env), (path, words, env))
SAVE_FIRST(on_execvpe, EXECVPE, (const char *name, char **words, char **env), (name, words, env))
SAVE_FIRST(on_fexecve, FEXECVE, (int file, char **words, char **env), (file, words, env))

static int exec_listed(enum call call, const char *path, char *first, va_list rest)
{
	va_list counted;
	va_copy(counted, rest);
	size_t count = 1;
	for (const char *word = first; word; word = va_arg(counted, char *))
		count++;
	va_end(counted);
	char **words = __builtin_alloca(count * sizeof(*words));
	for (size_t i = 0; i < count; i++)
		words[i] = i ? va_arg(rest, char *) : first;
	if (call == EXECLE)
		return on_execve(path, words, va_arg(rest, char **));
	return call == EXECLP ? on_execvp(path, words) : on_execv(path, words);
}

#define LISTED(name, call) \
	static int name(const char *path, char *first, ...) \
	{ \
		va_list rest; \
		va_start(rest, first); \
		int result = exec_listed(call, path, first, rest); \
		va_end(rest); \
		return result; \
	}

LISTED(on_execl, EXECL)
LISTED(on_execlp, EXECLP)
LISTED(on_execle, EXECLE)

static int on_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	sigset_t mask;
	bool is_aside = lm_signals_step_aside(number, &mask);
	int result = BOUND(SIGACTION, on_sigaction)(number, action, old);
	if (is_aside)
		lm_signals_step_in(number, &mask);
	return result;
}

static sighandler_t set_handler(enum call call, int number, sighandler_t handler)
{
	sigset_t mask;
	bool is_aside = lm_signals_step_aside(number, &mask);
	sighandler_t old = BOUND(call, signal)(number, handler);
	if (is_aside)
		lm_signals_step_in(number, &mask);
	return old;
}

static sighandler_t on_signal(int number, sighandler_t handler)
{
	return set_handler(SIGNAL, number, handler);
}

/* What signal() is under a strict -std. */
static sighandler_t on_sysv_signal(int number, sighandler_t handler)
{
	return set_handler(SYSV_SIGNAL, number, handler);
}

static const struct {
	char name[16];
	void *hook;
} calls[CALLS] = {
	[EXIT] = { "_exit", (void *)on_exit_at_once },
	[C_EXIT] = { "_Exit", (void *)on_exit_at_once },
	[DAEMON] = { "daemon", (void *)on_daemon },
	[EXECV] = { "execv", (void *)on_execv },
	[EXECVP] = { "execvp", (void *)on_execvp },
	[EXECVE] = { "execve", (void *)on_execve },
	[EXECVPE] = { "execvpe", (void *)on_execvpe },
	[FEXECVE] = { "fexecve", (void *)on_fexecve },
	[EXECL] = { "execl", (void *)on_execl },
	[EXECLP] = { "execlp", (void *)on_execlp },
	[EXECLE] = { "execle", (void *)on_execle },
	[SIGACTION] = { "sigaction", (void *)on_sigaction },
	[SIGNAL] = { "signal", (void *)on_signal },
	[SYSV_SIGNAL] = { "__sysv_signal", (void *)on_sysv_signal },
};

/* A program may have a variable called `daemon` or `signal`. */
static bool forget_variables(const struct lm_module *module, void *addresses)
{
	for (void **at = addresses; at < (void **)addresses + CALLS; at++)
		if (lm_module_holds(module, *at) && !lm_module_holds_code(module, *at))
			*at = NULL;
	return true;
}

void lm_endings_prepare(void)
{
	void *addresses[CALLS] = { 0 };
#ifndef __ANDROID__
	for (enum call call = 0; call < CALLS; call++)
		addresses[call] = dlsym(RTLD_DEFAULT, calls[call].name);
	dlerror(); /* a name that is missing is not the program's failure */
#endif
	if (addresses[SIGACTION])
		lm_modules_visit(forget_variables, addresses);
	for (enum call call = 0; call < CALLS; call++)
		bound[call] = addresses[call];
}

/* A program that is not position-independent may pass off its own PLT entry as the function, which
 * would then lead back to the hook. */
static bool would_loop(const struct lm_module *module, enum call call)
{
	static const unsigned char through[CALLS] = { [C_EXIT] = EXIT + 1,
						      [EXECL] = EXECV + 1,
						      [EXECLP] = EXECVP + 1,
						      [EXECLE] = EXECVE + 1 };
	void *next = bound[through[call] ? through[call] - 1u : call];
	return !next || lm_module_holds(module, next);
}

/* A slot that points into its own module is not bound yet, unless the module has its own function
 * of that name. One that someone else has hooked is left to them, so that hooks can go in any
 * order. A plug-in leaves the calls for signals, which a thread may be in as it is unloaded. */
static void change_slot(const char *symbol, void **slot, void *module)
{
	for (enum call call = 0; call < (lm_is_plug_in() ? SIGACTION : CALLS); call++) {
		if (*symbol != *calls[call].name || strcmp(symbol, calls[call].name) != 0)
			continue;
		void *held = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *hook = calls[call].hook;
		if (!is_watching && held == hook)
			lm_slot_replace(slot, held, bound[call]);
		else if (is_watching && held && bound[call] && !would_loop(module, call) &&
			 (held == bound[call] ||
			  (lm_module_holds(module, held) && !lm_module_symbol(module, symbol))))
			lm_slot_replace(slot, held, hook);
	}
}

/* The loader lists a module that another thread is still relocating, and about to make read-only.
 */
static bool is_relocated(const struct lm_module *module __attribute__((unused)))
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
	return _dl_find_object((void *)module->headers, &(struct dl_find_object){ 0 }) == 0;
#else
	return true;
#endif
}

/* An address in a plug-in must not become a function pointer of the program's. */
static bool change_module(const struct lm_module *module, void *context __attribute__((unused)))
{
	if (!is_relocated(module))
		return true;
	if (lm_is_plug_in())
		lm_module_visit_plt_slots(module, change_slot, (void *)module);
	else
		lm_module_visit_slots(module, change_slot, (void *)module);
	return true;
}

static void change_slots(bool watches)
{
	is_watching = watches;
	if (bound[SIGACTION])
		lm_modules_visit(change_module, NULL);
}

void lm_endings_watch(void)
{
	lm_signals_watch(bound[SIGACTION] ? BOUND(SIGACTION, sigaction) : sigaction);
	change_slots(true);
}

void lm_endings_unwatch(void)
{
	if (is_watching)
		change_slots(false);
	lm_signals_unwatch();
}
