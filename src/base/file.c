#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/utf16.h"

#define DESCRIPTORS "/proc/self/fd"

int lm_file_read(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out)
{
	FILE *file = fopen(path, "rbe");
	if (!file && errno == ENOMEM)
		return lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
	if (!file)
		return lm_fail(err, LM_EINPUT, "%s: cannot open: %s", path, strerror(errno));

	enum {
		STEP = 1 << 16
	};
	int rc = 0;
	for (size_t total = 0; !rc && !feof(file);) {
		char *room = lm_buf_room(out, STEP);
		if (!room) {
			rc = lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
			break;
		}
		size_t size = fread(room, 1, STEP, file);
		out->size += size;
		total += size;
		if (ferror(file))
			rc = lm_fail(err, LM_EINPUT, "%s: cannot read: %s", path, strerror(errno));
		else if (total > limit)
			rc = lm_fail(err, LM_EINPUT, "%s: larger than the limit of %zu bytes", path,
				     limit);
	}
	fclose(file);
	return rc;
}

static void append_lines(struct lm_buf *out, struct lm_span text)
{
	while (text.at) {
		lm_buf_append(out, lm_span_split(&text, '\r'));
		if (!text.at)
			break;
		size_t more = 0;
		while (more < text.size && text.at[more] == '\r')
			more++;
		if (more < text.size && text.at[more] == '\n') {
			text = lm_span_after(text, more);
			continue;
		}
		/* Old Mac line ends. */
		for (size_t i = 0; i <= more; i++)
			lm_buf_putc(out, '\n');
		text = lm_span_after(text, more);
	}
}

int lm_file_read_text(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out)
{
	struct lm_buf raw = { 0 }, narrow = { 0 };
	int rc = lm_file_read(path, limit, err, &raw);
	if (!rc) {
		struct lm_span text = lm_buf_span(&raw);
		enum lm_utf16 order = lm_utf16_detect(text);
		if (order) {
			lm_utf16_convert(text, order, &narrow);
			text = lm_buf_span(&narrow);
		}
		while (lm_span_skip(&text, LM_UTF8_BOM))
			;
		append_lines(out, text);
		if (narrow.failed || out->failed)
			rc = lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
	}
	lm_buf_deinit(&raw);
	lm_buf_deinit(&narrow);
	return rc;
}

bool lm_write_all(int fd, struct lm_span bytes)
{
	while (bytes.size) {
		ssize_t size = write(fd, bytes.at, bytes.size);
		if (size < 0 && errno != EINTR)
			return false;
		bytes = lm_span_after(bytes, (size_t)LM_MAX(size, 0));
	}
	return true;
}

int lm_make_directories(const char *path, struct lm_error *err)
{
	char *copy = strdup(path);
	if (!copy)
		return lm_fail_memory(err);
	int rc = 0;
	for (char *at = copy, next = 1; next && !rc; *at = next) {
		at = *at ? strchrnul(at + 1, '/') : at;
		next = *at;
		*at = '\0';
		struct stat st;
		if (mkdir(copy, 0777) == 0)
			continue;
		int cause = errno == EEXIST ? ENOTDIR : errno;
		if (stat(copy, &st) != 0 || !S_ISDIR(st.st_mode))
			rc = lm_fail(err, LM_EOUTPUT, "%s: cannot create the directory: %s", copy,
				     strerror(cause));
	}
	free(copy);
	return rc;
}

/* Gives the output a name beside its destination: a new file's, or with `unnamed` not -1 that
 * file's. Not mkstemp, whose mode 0600 would ignore the user's umask. */
static int name_temporary(struct lm_output *output, int unnamed)
{
	char descriptor[32];
	snprintf(descriptor, sizeof(descriptor), DESCRIPTORS "/%d", unnamed);
	for (unsigned attempt = 0;; attempt++) {
		char *name;
		if (asprintf(&name, "%s.%d-%u.tmp", output->path, (int)getpid(), attempt) < 0)
			return -1;
		int rc = unnamed < 0
				 ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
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
	char *copy = access(DESCRIPTORS, X_OK) == 0 ? strdup(output->path) : NULL;
	int fd = copy ? open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
	free(copy);
	output->is_unnamed = fd >= 0;
	return fd >= 0 ? fd : name_temporary(output, -1);
}

int lm_output_open(struct lm_output *output, const char *path, struct lm_error *err)
{
	*output = (struct lm_output){ 0 };
	struct stat st;
	bool is_stdout = strcmp(path, "-") == 0;
	bool exists = !is_stdout && stat(path, &st) == 0;
	bool replace = exists && S_ISREG(st.st_mode);
	output->path =
		replace ? realpath(path, NULL) : strdup(is_stdout ? "standard output" : path);

	int fd = -1;
	if (output->path && is_stdout)
		fd = fflush(stdout) ? -1 : dup(STDOUT_FILENO);
	else if (output->path && exists && !replace)
		fd = open(path, O_WRONLY | O_CLOEXEC);
	else if (output->path)
		fd = open_temporary(output);
	if (fd >= 0 && replace)
		fchmod(fd, st.st_mode & 0777);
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
	if (!failed && output->temporary && rename(output->temporary, output->path) != 0) {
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
	free(output->path);
	*output = (struct lm_output){ 0 };
}

int lm_file_write(const char *path, struct lm_span bytes, struct lm_error *err)
{
	struct lm_output output;
	int rc = lm_output_open(&output, path, err);
	if (rc)
		return rc;
	if (bytes.size)
		fwrite(bytes.at, 1, bytes.size, output.stream);
	return lm_output_commit(&output, err);
}
