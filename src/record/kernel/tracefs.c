#include "record/kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"

#define LARGEST_FILE ((size_t)64 << 20)
#define USUAL_PLACE "/sys/kernel/tracing"

static bool is_refusal(int cause)
{
	return cause == EACCES || cause == EPERM || cause == EROFS;
}

int lm_tracefs_fail(const char *path, const char *action, struct lm_error *err)
{
	int cause = errno;
	struct stat st;
	if (is_refusal(cause) && stat(path, &st) == 0)
		lm_error_set(err, LM_EUSAGE,
			     "%s: cannot %s: %s (owner %s%u, group %u, mode %04o); %s, or record a "
			     "program's own events with 'lagmap record -- PROGRAM', which needs "
			     "no root",
			     path, action, strerror(cause), st.st_uid ? "uid " : "root, uid ",
			     (unsigned)st.st_uid, (unsigned)st.st_gid, (unsigned)st.st_mode & 07777,
			     cause == EROFS ? "as root, remount it for writing" : "run as root");
	else
		lm_error_set(err, LM_EUSAGE, "%s: cannot %s: %s", path, action, strerror(cause));
	errno = cause;
	return LM_EUSAGE;
}

const char *lm_tracefs_path(const char *folder, const char *name, char ret[PATH_MAX])
{
	if (snprintf(ret, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
		*ret = '\0';
	return ret;
}

bool lm_tracefs_has(const char *folder, const char *name)
{
	char path[PATH_MAX];
	return access(lm_tracefs_path(folder, name, path), F_OK) == 0;
}

int lm_tracefs_check_writable(const char *folder, const char *name, struct lm_error *err)
{
	char path[PATH_MAX];
	lm_tracefs_path(folder, name, path);
	return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) ? lm_tracefs_fail(path, "write", err)
							   : 0;
}

bool lm_tracefs_is_live(const char *folder)
{
	struct statfs system;
	return statfs(folder, &system) == 0 &&
	       (system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC);
}

int lm_tracefs_read(const char *folder, const char *name, struct lm_error *err, struct lm_buf *out)
{
	char path[PATH_MAX];
	out->size = 0;
	int rc = lm_file_read(lm_tracefs_path(folder, name, path), LARGEST_FILE, err, out);
	return rc == LM_EINPUT ? (err->code = LM_EUSAGE) : rc;
}

const char *lm_tracefs_line(const char *folder, const char *name, char ret[LM_SETTING_SIZE])
{
	char path[PATH_MAX];
	int fd = open(lm_tracefs_path(folder, name, path), O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, ret, LM_SETTING_SIZE - 1);
	if (fd >= 0)
		close(fd);
	struct lm_span rest = { ret, (size_t)LM_MAX(size, 0) };
	struct lm_span line = lm_span_trim(lm_span_split(&rest, '\n'));
	memmove(ret, line.at, line.size);
	ret[line.size] = '\0';
	return ret;
}

static int put(const char *folder, const char *name, int mode, const char *value,
	       struct lm_error *err)
{
	char path[PATH_MAX];
	int fd = open(lm_tracefs_path(folder, name, path), O_WRONLY | O_CLOEXEC | mode);
	if (fd < 0)
		return lm_tracefs_fail(path, "write", err);
	bool failed = value && dprintf(fd, "%s\n", value) < 0;
	int cause = errno;
	close(fd);
	if (!failed)
		return 0;
	char action[LM_SETTING_SIZE];
	snprintf(action, sizeof(action), "write '%.200s'", value);
	errno = cause;
	return lm_tracefs_fail(path, action, err);
}

int lm_tracefs_write(const char *folder, const char *name, const char *value, struct lm_error *err)
{
	return put(folder, name, O_TRUNC, value, err);
}

int lm_tracefs_append(const char *folder, const char *name, const char *value, struct lm_error *err)
{
	return put(folder, name, O_APPEND, value, err);
}

struct mount_search {
	char found[PATH_MAX];
	char closed[PATH_MAX]; /* the first place that may not be entered */
};

static bool try_place(struct mount_search *search, const char *place)
{
	char *kept = lm_tracefs_has(place, "tracing_on")     ? search->found
		     : is_refusal(errno) && !*search->closed ? search->closed
							     : NULL;
	if (kept)
		snprintf(kept, PATH_MAX, "%s", place);
	return *search->found;
}

static bool try_mounts(struct mount_search *search)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	if (!mounts)
		return false;
	char line[2 * PATH_MAX], path[PATH_MAX];
	for (struct mntent mount;
	     !*search->found && getmntent_r(mounts, &mount, line, sizeof(line));) {
		if (strcmp(mount.mnt_type, "tracefs") == 0)
			try_place(search, mount.mnt_dir);
		else if (strcmp(mount.mnt_type, "debugfs") == 0)
			try_place(search, lm_tracefs_path(mount.mnt_dir, "tracing", path));
	}
	endmntent(mounts);
	return *search->found;
}

/* The folder that bars the way may be one above the place, as /sys/kernel/debug is. */
static int fail_closed(char *place, struct lm_error *err)
{
	for (char *slash; access(place, F_OK) != 0 && (slash = strrchr(place + 1, '/'));)
		*slash = '\0';
	errno = EACCES;
	return lm_tracefs_fail(place, "enter", err);
}

static int fail_absent(struct lm_error *err)
{
	struct lm_buf known = { 0 };
	bool is_unknown = lm_tracefs_read("/proc", "filesystems", err, &known);
	bool has_tracefs = is_unknown || strstr(lm_buf_text(&known), "\ttracefs\n");
	bool has_debugfs = strstr(lm_buf_text(&known), "\tdebugfs\n");
	lm_buf_deinit(&known);
	if (has_tracefs)
		return lm_fail(err, LM_EUSAGE,
			       "tracefs is not mounted; as root, run: "
			       "mount -t tracefs nodev " USUAL_PLACE);
	if (has_debugfs)
		return lm_fail(
			err, LM_EUSAGE,
			"this kernel has no tracefs; before Linux 4.1, as root, run: "
			"mount -t debugfs nodev /sys/kernel/debug; if that shows no "
			"'tracing' folder, the kernel must be rebuilt with CONFIG_FTRACE and "
			"CONFIG_ENABLE_DEFAULT_TRACERS, and flashed");
	return lm_fail(err, LM_EUSAGE,
		       "tracing is not built into this kernel; it must be rebuilt with "
		       "CONFIG_FTRACE, CONFIG_ENABLE_DEFAULT_TRACERS and CONFIG_DEBUG_FS, and "
		       "flashed");
}

int lm_tracefs_find(const char *named, struct lm_arena *arena, struct lm_error *err,
		    const char **ret)
{
	const char *variable = getenv("LAGMAP_TRACEFS");
	const char *chosen = named ? named : variable && *variable ? variable : NULL;
	struct mount_search search = { "", "" };
	if (chosen ? try_place(&search, chosen)
		   : try_place(&search, USUAL_PLACE) ||
			     try_place(&search, "/sys/kernel/debug/tracing") ||
			     try_mounts(&search)) {
		/* A command is told of the marker, and may change its directory. */
		char absolute[PATH_MAX];
		*ret = lm_arena_copy(
			arena,
			lm_span_of(realpath(search.found, absolute) ? absolute : search.found));
		return *ret ? 0 : lm_fail_memory(err);
	}
	if (*search.closed)
		return fail_closed(search.closed, err);
	if (chosen)
		return lm_fail(err, LM_EUSAGE,
			       "%s: not a tracefs folder, as it has no tracing_on; correct %s, or "
			       "leave it out to look in the usual places",
			       chosen, named ? "--tracefs" : "LAGMAP_TRACEFS");
	return fail_absent(err);
}
