#include "mark/edit.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define BEGIN "android.os.Trace.beginSection(\""
#define END "android.os.Trace.endSection()"

enum lm_mark_line lm_mark_line_kind(struct lm_span line)
{
	if (!lm_span_find(line, LM_MARK_TAG))
		return LM_LINE_UNTAGGED;
	line = lm_span_trim(line);
	bool begins = lm_span_skip(&line, BEGIN);
	while (begins && line.size > 1 && *line.at != '"')
		line = lm_span_after(line, *line.at == '\\' ? 2 : 1);
	if (!lm_span_skip(&line, begins ? "\")" : END))
		return LM_LINE_TAGGED;
	lm_span_skip(&line, ";");
	if (!lm_span_is(line, " " LM_MARK_TAG))
		return LM_LINE_TAGGED;
	return begins ? LM_LINE_BEGINS : LM_LINE_ENDS;
}

int lm_marks_read(const char *path, struct lm_error *err, struct lm_buf *out, const char **refusal)
{
	int rc = lm_file_read(path, LM_LARGEST_SOURCE, err, out);
	struct stat st;
	*refusal = !lstat(path, &st) && S_ISLNK(st.st_mode) ? "the file is a symbolic link"
		   : lm_text_is_utf16(lm_buf_span(out))	    ? "the file is UTF-16"
		   : lm_text_has_bare_returns(lm_buf_span(out))
			   ? "the file has lines that end in a bare CR"
			   : NULL;
	return rc;
}

/* Keeps the mode, and the owner where the user may. The text is on the disk before its name is. */
static int replace(const char *path, const struct lm_buf *text, struct lm_error *err)
{
	struct lm_output output;
	int rc = text->failed ? lm_fail_memory(err) : lm_output_open(&output, path, err);
	if (rc)
		return rc;
	int fd = fileno(output.stream);
	struct stat st;
	if (!stat(path, &st) && !fchown(fd, st.st_uid, st.st_gid))
		fchmod(fd, st.st_mode & ALLPERMS);
	if (lm_write_all(fd, lm_buf_span(text)) && !fsync(fd))
		return lm_output_commit(&output, err);
	rc = lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s; the file is as it was", path,
		     strerror(errno));
	lm_output_abandon(&output);
	return rc;
}

/* With its line end. */
static struct lm_span take_line(struct lm_span *text)
{
	struct lm_span line = lm_span_split(text, '\n');
	line.size += text->at != NULL;
	return line;
}

static void put_quoted(struct lm_buf *out, const char *name, enum lm_language language)
{
	for (; *name; name++) {
		if (*name == '"' || *name == '\\' || (*name == '$' && language == LM_KOTLIN))
			lm_buf_putc(out, '\\');
		lm_buf_putc(out, (unsigned char)*name < ' ' ? ' ' : *name);
	}
}

/* `before` is the line before the new one, which lends it its line end. */
static void put_line(struct lm_buf *out, const struct lm_mark *mark, bool begins,
		     struct lm_span before)
{
	lm_buf_puts(out, mark->indent);
	lm_buf_puts(out, begins ? BEGIN : END);
	if (begins) {
		put_quoted(out, mark->name, mark->file->language);
		lm_buf_puts(out, "\")");
	}
	lm_buf_puts(out, mark->file->language == LM_JAVA ? "; " LM_MARK_TAG : " " LM_MARK_TAG);
	lm_buf_puts(out, lm_span_ends(before, "\r\n") ? "\r\n" : "\n");
}

static bool is_due(const struct lm_mark *mark, const struct lm_listed *file)
{
	return mark->file == file && !mark->reason && !mark->was_applied;
}

static void insert_lines(const struct lm_mark_plan *plan, const struct lm_listed *file,
			 struct lm_span text, struct lm_buf *out)
{
	for (uint32_t number = 1; text.size; number++) {
		struct lm_span line = take_line(&text);
		lm_buf_append(out, line);
		lm_vec_for_each(const struct lm_mark, mark, &plan->marks) {
			if (is_due(mark, file) && mark->open_line == number)
				put_line(out, mark, true, line);
			if (is_due(mark, file) && mark->close_line == number + 1)
				put_line(out, mark, false, line);
		}
	}
}

static int apply_to(struct lm_mark_plan *plan, const struct lm_listed *file, struct lm_error *err)
{
	struct lm_buf path = { 0 }, before = { 0 }, after = { 0 };
	lm_listing_path(&plan->checkout->listing, file->path, &path);
	int rc = path.failed ? lm_fail_memory(err)
			     : lm_file_read(lm_buf_text(&path), LM_LARGEST_SOURCE, err, &before);
	if (!rc) {
		insert_lines(plan, file, lm_buf_span(&before), &after);
		rc = replace(lm_buf_text(&path), &after, err);
	}
	lm_vec_for_each(struct lm_mark, mark, &plan->marks)
		mark->was_applied |= !rc && is_due(mark, file);
	lm_buf_deinit(&path);
	lm_buf_deinit(&before);
	lm_buf_deinit(&after);
	return rc;
}

int lm_marks_apply(struct lm_mark_plan *plan, struct lm_error *err)
{
	int rc = 0;
	lm_vec_for_each(const struct lm_mark, mark, &plan->marks)
		if (!rc && is_due(mark, mark->file))
			rc = apply_to(plan, mark->file, err);
	return rc;
}

/* Appends the lines that stay. One within a string is the program's data, and not a marker. */
static bool sift_lines(const struct lm_unit *unit, const char *path, const char *refusal,
		       struct lm_removal *removal, struct lm_buf *out)
{
	struct lm_removed removed = { path };
	const struct lm_lexeme *t = unit->lexemes.items + 1;
	struct lm_span text = lm_buf_span(&unit->text);
	for (uint32_t number = 1; text.size; number++) {
		struct lm_span line = take_line(&text);
		enum lm_mark_line kind = lm_mark_line_kind(line);
		while (t->kind && t->at + t->size <= line.at)
			t++;
		const char *reason = kind == LM_LINE_TAGGED ? "it is not as lagmap wrote it"
				     : t->at < line.at	    ? "it is within a string"
							    : refusal;
		if (kind && reason &&
		    !lm_vec_append(&removal->kept, (struct lm_kept_text){ path, reason, number }))
			return false;
		if (kind && !reason)
			removed.lines++;
		else
			lm_buf_append(out, line);
	}
	return !removed.lines || lm_vec_append(&removal->removed, removed);
}

static int remove_from(const char *path, const struct lm_listed *file, struct lm_unit *unit,
		       struct lm_error *err, struct lm_removal *removal)
{
	const char *refusal;
	unit->language = file->language;
	unit->text.size = 0;
	int rc = lm_marks_read(path, err, &unit->text, &refusal);
	if (rc || !lm_span_find(lm_buf_span(&unit->text), LM_MARK_TAG))
		return rc;
	struct lm_buf after = { 0 };
	if (!lm_unit_lex(unit) || !sift_lines(unit, file->path, refusal, removal, &after))
		rc = lm_fail_memory(err);
	else if (after.size != unit->text.size)
		rc = replace(path, &after, err);
	lm_buf_deinit(&after);
	return rc;
}

int lm_marks_remove(struct lm_listing *listing, const char *module, struct lm_error *err,
		    struct lm_removal *removal)
{
	struct lm_unit unit = { 0 };
	struct lm_buf path = { 0 };
	int rc = 0;
	lm_vec_for_each(const struct lm_listed, file, &listing->sources) {
		if (rc || file->language == LM_C || (module && !lm_module_is(file->module, module)))
			continue;
		lm_listing_path(listing, file->path, &path);
		rc = path.failed ? lm_fail_memory(err)
				 : remove_from(lm_buf_text(&path), file, &unit, err, removal);
		if (rc == LM_EINPUT)
			rc = lm_gaps_take(&listing->gaps, &listing->arena, err);
	}
	lm_unit_deinit(&unit);
	lm_buf_deinit(&path);
	return rc;
}

void lm_removal_deinit(struct lm_removal *removal)
{
	lm_vec_deinit(&removal->removed);
	lm_vec_deinit(&removal->kept);
}
