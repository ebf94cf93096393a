/* output.c - the outputs of file.h: where they may go, who may read them, and how they appear. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

#define DESCRIPTORS "/proc/self/fd"
#define MOST_LINKS 40

static const char ignored_files[] = "# Reports and logs stay here. Detectors are for sharing.\n"
				    "/*\n"
				    "!/.gitignore\n"
				    "!/detectors/\n";

/* How much of a path is its folder, with the slash. */
static int folder_size(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (int)(slash + 1 - path) : 0;
}

/* Whether the path names .lagmap or something in it. */
static bool is_state(const char *path)
{
	for (struct lm_span rest = lm_span_of(path); rest.at;)
		if (lm_span_is(lm_span_split(&rest, '/'), LM_STATE_DIRECTORY))
			return true;
	return false;
}

/* Of the folders on the way to `path`, fails on the first link that is .lagmap or lies in it. */
static int refuse_state_links(const char *path, struct lm_error *err)
{
	for (const char *end = path; *end && (end = strchr(end + 1, '/'));) {
		char folder[PATH_MAX];
		snprintf(folder, sizeof(folder), "%.*s", (int)(end - path), path);
		struct stat st;
		if (is_state(folder) && lstat(folder, &st) == 0 && S_ISLNK(st.st_mode))
			return lm_fail(err, LM_EOUTPUT,
				       "%s: is a symbolic link, which could lead anywhere; remove "
				       "it, or give -o another place",
				       folder);
	}
	return 0;
}

static int keep_from_git(const char *directory, struct lm_error *err)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/.gitignore", directory);
	struct stat st;
	/* What lies below may be writable where this folder is not. */
	if ((lstat(path, &st) == 0 && S_ISREG(st.st_mode)) || access(directory, W_OK) != 0)
		return 0;
	return lm_file_write(path, lm_span_of(ignored_files), err);
}

static int make_directory(const char *path, struct lm_error *err)
{
	struct stat st;
	int cause = mkdir(path, 0777) == 0 || errno == EEXIST ? ENOTDIR : errno;
	if (stat(path, &st) != 0 || !S_ISDIR(st.st_mode))
		return lm_fail(err, LM_EOUTPUT, "%s: cannot create the directory: %s", path,
			       strerror(cause));
	return strcmp(path + folder_size(path), LM_STATE_DIRECTORY) ? 0 : keep_from_git(path, err);
}

int lm_make_directories(const char *path, struct lm_error *err)
{
	if (!*path)
		return make_directory(path, err);
	char *copy;
	if (asprintf(&copy, "%s/", path) < 0)
		return lm_fail_memory(err);
	int rc = refuse_state_links(copy, err);
	for (char *end = copy; !rc && (end = strchr(end + 1, '/')); *end = '/') {
		*end = '\0';
		rc = make_directory(copy, err);
	}
	free(copy);
	return rc;
}

void lm_output_terms_add(struct lm_output_terms *terms, const struct stat *input)
{
	if (input->st_mode & S_IROTH)
		return;
	if (!(input->st_mode & S_IRGRP) || (terms->withheld && terms->group != input->st_gid))
		terms->withheld |= S_IRWXG;
	terms->withheld |= S_IRWXO;
	terms->group = input->st_gid;
}

bool lm_output_terms_apply(const struct lm_output_terms *terms, int fd)
{
	struct stat st;
	if (!terms->withheld)
		return true;
	if (fstat(fd, &st) != 0)
		return false;
	mode_t withheld = terms->withheld;
	if (st.st_gid != terms->group &&
	    ((withheld & S_IRWXG) || fchown(fd, (uid_t)-1, terms->group) != 0))
		withheld |= S_IRWXG;
	return !(st.st_mode & withheld) || fchmod(fd, st.st_mode & 0777 & ~withheld) == 0;
}

/* Gives the output a name beside its destination: a new file's, or with `unnamed` not -1 that
 * file's. Not mkstemp, whose mode 0600 would ignore the user's umask. */
static int name_temporary(struct lm_output *output, int unnamed)
{
	char descriptor[32];
	snprintf(descriptor, sizeof(descriptor), DESCRIPTORS "/%d", unnamed);
	for (unsigned attempt = 0;; attempt++) {
		char *name;
		if (asprintf(&name, "%s.%d-%u.tmp", output->destination, (int)getpid(), attempt) <
		    0)
			return -1;
		int rc = unnamed < 0
				 ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, output->mode)
				 : linkat(AT_FDCWD, descriptor, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
		if (rc >= 0) {
			output->temporary = name;
			return rc;
		}
		free(name);
		if (errno != EEXIST)
			return -1;
	}
}

/* Where the file system allows, the file has no name until it is whole, so that an interrupted
 * run leaves nothing behind. */
static int open_temporary(struct lm_output *output)
{
	char *copy = access(DESCRIPTORS, X_OK) == 0 ? strdup(output->destination) : NULL;
	int fd = copy ? open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, output->mode) : -1;
	free(copy);
	output->is_unnamed = fd >= 0;
	return fd >= 0 ? fd : name_temporary(output, -1);
}

/* The open descriptor that a name such as /dev/stdout stands for, or -1. Opening the name would
 * start at the beginning of a file that the shell appends to. */
static int descriptor_named(const char *path)
{
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	struct lm_span rest = lm_span_of(path);
	int64_t number;
	bool is_one = (lm_span_skip(&rest, "/dev/fd/") || lm_span_skip(&rest, DESCRIPTORS "/")) &&
		      lm_span_to_int(rest, &number) && number >= 0 && number <= INT_MAX;
	return is_one ? (int)number : -1;
}

/* Only the system makes links there. */
static bool is_system_name(const char *path)
{
	struct lm_span name = lm_span_of(path);
	return lm_span_starts(name, "/proc/") ||
	       (lm_span_starts(name, "/dev/") && !lm_span_starts(name, "/dev/shm/"));
}

/* The kernel's rule under fs.protected_symlinks: in a folder such as /tmp, a stranger's link is a
 * trap. */
static bool is_strangers(const char *link, const struct stat *st)
{
	char folder[PATH_MAX];
	snprintf(folder, sizeof(folder), "%.*s.", folder_size(link), link);
	struct stat parent;
	return stat(folder, &parent) != 0 ||
	       ((parent.st_mode & S_ISVTX) && (parent.st_mode & S_IWOTH) &&
		st->st_uid != geteuid() && st->st_uid != parent.st_uid);
}

/* Unlike realpath, it ends at a file that is yet to be made. False, with errno set, on failure. */
static bool follow_links(char **path)
{
	struct stat st;
	for (int links = 0; lstat(*path, &st) == 0 && S_ISLNK(st.st_mode) && !is_state(*path) &&
			    !is_system_name(*path);
	     links++) {
		if (links == MOST_LINKS || is_strangers(*path, &st)) {
			errno = links == MOST_LINKS ? ELOOP : EACCES;
			return false;
		}
		char target[PATH_MAX], *next;
		ssize_t size = readlink(*path, target, sizeof(target));
		if (size <= 0 ||
		    asprintf(&next, "%.*s%.*s", *target == '/' ? 0 : folder_size(*path), *path,
			     (int)size, target) < 0)
			return false;
		free(*path);
		*path = next;
	}
	return true;
}

static int open_destination(struct lm_output *output, const char *path,
			    const struct lm_output_terms *terms)
{
	if (!(output->destination = strdup(path)) ||
	    (terms->is_typed && strcmp(path, "-") != 0 && !follow_links(&output->destination)))
		return -1;
	path = output->destination;
	int descriptor = descriptor_named(path);
	if (descriptor >= 0)
		return fflush(stdout) ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	struct stat st;
	bool exists = lstat(path, &st) == 0, replaces_file = exists && S_ISREG(st.st_mode);
	if (exists && !replaces_file &&
	    (S_ISDIR(st.st_mode) || is_system_name(path) ||
	     (terms->is_typed && !S_ISLNK(st.st_mode))))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	output->mode = (replaces_file ? st.st_mode & 0777 : 0666) & ~terms->withheld;
	int fd = open_temporary(output);
	if (fd < 0)
		return -1;
	/* These fail only on a file system without modes. */
	if (replaces_file)
		fchmod(fd, output->mode);
	lm_output_terms_apply(terms, fd);
	return fd;
}

int lm_output_open(struct lm_output *output, const char *path, struct lm_error *err)
{
	return lm_output_open_as(output, path, &(struct lm_output_terms){ 0 }, err);
}

int lm_output_open_as(struct lm_output *output, const char *path,
		      const struct lm_output_terms *terms, struct lm_error *err)
{
	*output = (struct lm_output){ 0 };
	if (refuse_state_links(path, err))
		return LM_EOUTPUT;
	output->path = strdup(strcmp(path, "-") == 0 ? "standard output" : path);
	int fd = output->path ? open_destination(output, path, terms) : -1;
	if (fd >= 0 && (output->stream = fdopen(fd, "wb")))
		return 0;

	int rc = lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	lm_output_abandon(output);
	return rc;
}

int lm_output_commit(struct lm_output *output, struct lm_error *err)
{
	bool failed = fflush(output->stream) != 0 || ferror(output->stream) ||
		      (output->is_unnamed && name_temporary(output, fileno(output->stream)) < 0);
	int cause = errno;
	if (fclose(output->stream) != 0 && !failed) {
		failed = true;
		cause = errno;
	}
	output->stream = NULL;
	if (!failed && output->temporary && rename(output->temporary, output->destination) != 0) {
		failed = true;
		cause = errno;
	}

	int rc = 0;
	if (failed) {
		rc = lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", output->path,
			     strerror(cause));
	} else {
		free(output->temporary);
		output->temporary = NULL;
	}
	lm_output_abandon(output);
	return rc;
}

void lm_output_abandon(struct lm_output *output)
{
	if (output->stream)
		fclose(output->stream);
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	free(output->destination);
	free(output->path);
	*output = (struct lm_output){ 0 };
}

int lm_file_write(const char *path, struct lm_span bytes, struct lm_error *err)
{
	return lm_file_write_as(path, &(struct lm_output_terms){ 0 }, bytes, err);
}

int lm_file_write_as(const char *path, const struct lm_output_terms *terms, struct lm_span bytes,
		     struct lm_error *err)
{
	struct lm_output output;
	int rc = lm_output_open_as(&output, path, terms, err);
	if (rc)
		return rc;
	if (bytes.size)
		fwrite(bytes.at, 1, bytes.size, output.stream);
	return lm_output_commit(&output, err);
}
