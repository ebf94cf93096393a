#include "record/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

#define PREFIX ".lagmap-record-"
#define TEMPLATE "%s/" PREFIX "XXXXXX"
#define INBOX "programs"

static int fail_room(struct lm_error *err)
{
	return lm_fail(err, LM_EOUTPUT,
		       "%s: cannot make a temporary file: %s; set TMPDIR to a writable directory",
		       lm_path_temporary(), strerror(errno));
}

int lm_scratch_open(const struct lm_scratch *scratch, struct lm_error *err, FILE **ret)
{
	int fd = scratch->beside ? lm_file_open_unlinked(scratch->beside) : -1;
	if (fd < 0 && (fd = lm_file_open_unlinked(lm_path_temporary())) < 0)
		return fail_room(err);
	if ((*ret = fdopen(fd, "w+b")))
		return 0;
	close(fd);
	return lm_fail_memory(err);
}

int lm_scratch_flush(FILE *file, struct lm_error *err)
{
	if (fflush(file) == 0 && !ferror(file))
		return 0;
	return lm_fail(err, LM_EOUTPUT,
		       "cannot keep the recording: %s; free some space, give -o a file on another "
		       "disk, or record less",
		       strerror(errno));
}

static bool make_folder_in(const char *directory, char ret[PATH_MAX])
{
	char absolute[PATH_MAX];
	if (directory && realpath(directory, absolute) &&
	    snprintf(ret, PATH_MAX, TEMPLATE, absolute) < PATH_MAX && mkdtemp(ret))
		return true;
	*ret = '\0';
	return false;
}

int lm_scratch_path(struct lm_scratch *scratch, const char *name, struct lm_error *err,
		    char ret[PATH_MAX])
{
	if (!*scratch->folder && !make_folder_in(lm_path_temporary(), scratch->folder) &&
	    !make_folder_in(scratch->beside, scratch->folder))
		return fail_room(err);
	errno = ENAMETOOLONG;
	return snprintf(ret, PATH_MAX, "%s/%s", scratch->folder, name) < PATH_MAX ? 0
										  : fail_room(err);
}

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* With its files and its inbox. */
static void remove_folder(int parent, const char *name, bool has_inbox)
{
	int fd = open_folder(parent, name);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder) {
		if (fd >= 0)
			close(fd);
		return;
	}
	if (has_inbox)
		remove_folder(fd, INBOX, false);
	for (const struct dirent *entry; (entry = readdir(folder));)
		unlinkat(fd, entry->d_name, 0);
	closedir(folder);
	unlinkat(parent, name, AT_REMOVEDIR);
}

/* A folder is locked before it gets its inbox, so one that has an inbox and no lock is left over.
 */
static void remove_leftovers(const char *own)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%.*s", (int)(lm_path_name(own) - own), own);
	DIR *parent = opendir(path);
	if (!parent)
		return;
	for (const struct dirent *entry; (entry = readdir(parent));) {
		int fd = lm_span_starts(lm_span_of(entry->d_name), PREFIX)
				 ? open_folder(dirfd(parent), entry->d_name)
				 : -1;
		if (fd < 0)
			continue;
		struct stat st;
		if (fstat(fd, &st) == 0 && st.st_uid == geteuid() &&
		    faccessat(fd, INBOX, F_OK, 0) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			remove_folder(dirfd(parent), entry->d_name, true);
		close(fd);
	}
	closedir(parent);
}

/* The owner gets no folder that root writes to, nor one whose name it could give to a link. */
int lm_scratch_make_inbox(struct lm_scratch *scratch, uid_t owner, struct lm_error *err,
			  char ret[PATH_MAX])
{
	int rc = lm_scratch_path(scratch, INBOX, err, ret);
	if (rc)
		return rc;
	remove_leftovers(scratch->folder);
	if ((scratch->lock = open_folder(AT_FDCWD, scratch->folder)) > 0)
		flock(scratch->lock, LOCK_EX);
	bool ok = mkdir(ret, 0700) == 0 && (!owner || (chown(ret, owner, (gid_t)-1) == 0 &&
						       chmod(scratch->folder, 0711) == 0));
	return ok ? 0 : fail_room(err);
}

void lm_scratch_deinit(struct lm_scratch *scratch)
{
	if (*scratch->folder)
		remove_folder(AT_FDCWD, scratch->folder, true);
	if (scratch->lock > 0)
		close(scratch->lock);
}

int lm_scratch_map(int fd, struct lm_error *err, struct lm_span *ret)
{
	struct stat st;
	void *bytes = NULL;
	if (fstat(fd, &st) != 0 || (st.st_size && (bytes = mmap(NULL, (size_t)st.st_size, PROT_READ,
								MAP_PRIVATE, fd, 0)) == MAP_FAILED))
		return lm_fail(err, LM_EINPUT, "cannot read the recording back: %s",
			       strerror(errno));
	*ret = (struct lm_span){ bytes, (size_t)st.st_size };
	return 0;
}

void lm_scratch_unmap(struct lm_span bytes)
{
	if (bytes.at)
		munmap((void *)bytes.at, bytes.size);
}
