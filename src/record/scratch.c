#include "record/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

#define TEMPLATE "%s/.lagmap-record-XXXXXX"

static int fail_room(struct lm_error *err)
{
	return lm_fail(err, LM_EOUTPUT,
		       "%s: cannot make a temporary file: %s; set TMPDIR to a writable directory",
		       lm_path_temporary(), strerror(errno));
}

static int open_in(const char *directory)
{
	char path[PATH_MAX];
	if (!directory || snprintf(path, sizeof(path), TEMPLATE, directory) >= PATH_MAX)
		return -1;
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

int lm_scratch_open(const struct lm_scratch *scratch, struct lm_error *err, FILE **ret)
{
	int fd = open_in(scratch->beside);
	if (fd < 0 && (fd = open_in(lm_path_temporary())) < 0)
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

void lm_scratch_deinit(struct lm_scratch *scratch)
{
	DIR *folder = *scratch->folder ? opendir(scratch->folder) : NULL;
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
	rmdir(scratch->folder);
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
