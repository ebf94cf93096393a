#include "record/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/kernel/tracefs.h"

static bool read_id(const char *variable, uint64_t *ret)
{
	return lm_span_to_uint(lm_span_of(getenv(variable)), ret) && *ret < UINT32_MAX;
}

static const char *keep(const char *text, struct lm_arena *arena)
{
	return lm_arena_copy(arena, lm_span_of(text));
}

int lm_caller_find(struct lm_arena *arena, struct lm_error *err, struct lm_caller *ret)
{
	*ret = (struct lm_caller){ 0 };
	uint64_t uid, gid;
	bool is_numbered = read_id("SUDO_UID", &uid) || read_id("PKEXEC_UID", &uid);
	const char *name = getenv(is_numbered ? "SUDO_USER" : "DOAS_USER");
	if (geteuid() != 0 || (is_numbered ? !uid : !name))
		return 0;
	const struct passwd *user = is_numbered ? getpwuid((uid_t)uid) : getpwnam(name);
	bool has_gid = read_id("SUDO_GID", &gid);
	/* In a container the caller may have numbers but no account. */
	struct passwd unlisted = { .pw_name = (char *)(name ? name : "nobody"),
				   .pw_dir = "/",
				   .pw_shell = "/bin/sh" };
	if (!user && !(is_numbered && has_gid))
		return lm_fail(err, LM_EUSAGE,
			       "the user who called has no account, so the command cannot run as "
			       "them; --as-root runs it as root");
	const struct passwd *account = user ? user : &unlisted;
	struct lm_caller caller = {
		.uid = is_numbered ? (uid_t)uid : account->pw_uid,
		.gid = has_gid ? (gid_t)gid : account->pw_gid,
		.groups = lm_arena_alloc(arena, NGROUPS_MAX * sizeof(gid_t)),
		.group_count = user ? NGROUPS_MAX : 0,
		.name = keep(account->pw_name, arena),
		.home = keep(account->pw_dir, arena),
		.shell = keep(account->pw_shell, arena),
	};
	if (!caller.groups || !caller.name || !caller.home || !caller.shell ||
	    (user &&
	     getgrouplist(caller.name, user->pw_gid, caller.groups, &caller.group_count) < 0))
		return lm_fail_memory(err);
	*ret = caller;
	return 0;
}

/* Puts the marker at `path`. The first folder on the way that is closed to the real user is
 * covered with an empty one, so nothing else in it comes within reach. */
static bool show_marker(int marker, const char *path)
{
	char way[PATH_MAX], source[32];
	snprintf(way, sizeof(way), "%s", path);
	for (char *slash = way; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(way, X_OK) != 0 &&
		    (errno == ENOENT ? mkdir(way, 0755)
				     : mount("lagmap", way, "tmpfs", MS_NOSUID | MS_NODEV,
					     "mode=755")) != 0)
			return false;
	}
	snprintf(source, sizeof(source), "/proc/self/fd/%d", marker);
	return (access(path, F_OK) == 0 || mknod(path, S_IFREG, 0) == 0) &&
	       mount(source, path, NULL, MS_BIND, NULL) == 0;
}

/* tracefs is closed to users, and opening it would show them all the machine's events. So the
 * command gets mounts of its own, with the marker alone wherever programs look for it. */
static bool reach_marker(const struct lm_caller *caller)
{
	char top[PATH_MAX];
	if (access(caller->marker, W_OK) == 0)
		return true;
	if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
		return false;
	int marker = open(caller->marker, O_PATH | O_CLOEXEC);
	mode_t mask = umask(0);
	bool ok = marker >= 0 && show_marker(marker, caller->marker) &&
		  show_marker(marker, lm_tracefs_path(caller->tracefs, "trace_marker", top));
	if (ok)
		show_marker(marker, "/sys/kernel/debug/tracing/trace_marker");
	umask(mask);
	return ok;
}

/* A home that is not root's was asked for, or kept by sudo -E. */
static bool set_environment(const struct lm_caller *caller)
{
	static const char *const roots[] = { "SUDO_UID",     "SUDO_GID",   "SUDO_USER", "SUDO_HOME",
					     "SUDO_COMMAND", "PKEXEC_UID", "DOAS_USER", "MAIL" };
	for (size_t i = 0; i < LM_COUNT(roots); i++)
		unsetenv(roots[i]);
	const struct passwd *root = getpwuid(0);
	bool is_roots = lm_span_is(lm_span_of(getenv("HOME")), root ? root->pw_dir : "/root");
	/* The session's sound server, display and bus are found there. */
	char session[32];
	snprintf(session, sizeof(session), "/run/user/%u", (unsigned)caller->uid);
	return setenv("HOME", caller->home, is_roots) == 0 &&
	       setenv("USER", caller->name, true) == 0 &&
	       setenv("LOGNAME", caller->name, true) == 0 &&
	       setenv("SHELL", caller->shell, true) == 0 &&
	       (access(session, W_OK) != 0 || setenv("XDG_RUNTIME_DIR", session, true) == 0);
}

const char *lm_caller_become(const void *context)
{
	const struct lm_caller *caller = context;
	/* Between these, access() answers for the caller, and root can still mount. */
	if (setgroups((size_t)caller->group_count, caller->groups) != 0 ||
	    setgid(caller->gid) != 0 || setresuid(caller->uid, 0, 0) != 0)
		return "become the caller (--as-root stays root)";
	if (caller->marker && !reach_marker(caller))
		return "be given the kernel's marker (--as-root needs no mounts for that)";
	if (setuid(caller->uid) != 0 || !set_environment(caller))
		return "become the caller (--as-root stays root)";
	return NULL;
}
