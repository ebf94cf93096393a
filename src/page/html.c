#include "page/html.h"

#include <libdeflate.h>
#include <sha2.h>

#include "base/base64.h"
#include "base/embedded.h"
#include "base/parallel.h"
#include "base/path.h"

/* Parts are deflated in pieces of this size, side by side. */
#define PIECE_SIZE ((size_t)1 << 20)
#define DEFLATE_LEVEL 4
#define QUICK_LEVEL 1

struct lm_html_piece {
	const char *part;
	struct lm_span bytes;
	bool is_noise;
	struct lm_buf element;
};

static void encode_piece(void *pieces, size_t job, unsigned worker)
{
	(void)worker;
	struct lm_html_piece *piece = (struct lm_html_piece *)pieces + job;
	struct libdeflate_compressor *compressor =
		libdeflate_alloc_compressor(piece->is_noise ? QUICK_LEVEL : DEFLATE_LEVEL);
	size_t bound = libdeflate_zlib_compress_bound(NULL, piece->bytes.size);
	struct lm_buf deflated = { 0 };
	if (compressor && lm_buf_room(&deflated, bound)) {
		size_t size = libdeflate_zlib_compress(compressor, piece->bytes.at,
						       piece->bytes.size, deflated.data, bound);
		lm_buf_printf(&piece->element, "<script type=\"text/plain\" data-part=\"%s\">",
			      piece->part);
		lm_base64_encode(&piece->element, (const unsigned char *)deflated.data, size);
		lm_buf_puts(&piece->element, "</script>\n");
	} else {
		piece->element.failed = true;
	}
	lm_buf_deinit(&deflated);
	libdeflate_free_compressor(compressor);
}

struct lm_span lm_html_file(const char *name, const char *extension)
{
	char path[64];
	snprintf(path, sizeof(path), "viewer/%s.%s", name, extension);
	const struct lm_embedded_file *file = lm_embedded_files;
	while (file->path && strcmp(file->path, path) != 0)
		file++;
	return (struct lm_span){ file->text, file->size };
}

static void put_hash(struct lm_buf *out, struct lm_span script)
{
	SHA2_CTX sha;
	uint8_t digest[SHA256_DIGEST_LENGTH];
	SHA256Init(&sha);
	SHA256Update(&sha, (const uint8_t *)script.at, script.size);
	SHA256Final(digest, &sha);
	lm_buf_puts(out, " 'sha256-");
	lm_base64_encode(out, digest, sizeof(digest));
	lm_buf_putc(out, '\'');
}

static void put_head(struct lm_buf *out, const char *program)
{
	lm_buf_puts(out, LM_HTML_OPENING
		    "<meta charset=\"utf-8\">\n"
		    "<meta name=\"viewport\" content=\"width=device-width\">\n"
		    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		    "style-src 'unsafe-inline'; script-src 'wasm-unsafe-eval'");
	put_hash(out, lm_html_file("start", "js"));
	put_hash(out, lm_html_file(program, "js"));
	lm_buf_puts(out, "\">\n<title>lagmap</title>\n<style>\n");
	lm_buf_append(out, lm_html_file("base", "css"));
	lm_buf_append(out, lm_html_file(program, "css"));
	lm_buf_puts(out,
		    "</style>\n<body>\n"
		    "<p id=\"status\" role=\"status\">Opening\u2026 If this stays, scripts are "
		    "blocked here: save the file and open it from disk.</p>\n");
	lm_buf_append(out, lm_html_file(program, "html"));
}

int lm_html_write(FILE *out, const char *program, const struct lm_html_data *data,
		  struct lm_error *err)
{
	struct lm_span script = lm_html_file("start", "js");
	struct lm_buf head = { 0 };
	put_head(&head, program);
	bool failed = head.failed || data->failed;
	lm_vec_for_each(const struct lm_html_piece, piece, &data->pieces)
		failed |= piece->element.failed;

	if (!failed) {
		fwrite(head.data, 1, head.size, out);
		lm_vec_for_each(const struct lm_html_piece, piece, &data->pieces)
			fwrite(piece->element.data, 1, piece->element.size, out);
		fprintf(out, "<script type=\"module\">%.*s</script>\n", LM_SPAN_ARG(script));
	}
	lm_buf_deinit(&head);
	return failed ? lm_fail_memory(err) : 0;
}

void lm_html_add(struct lm_html_data *data, const struct lm_html_part *parts, size_t count)
{
	size_t first = data->pieces.count;
	for (const struct lm_html_part *part = parts; part < parts + count; part++) {
		struct lm_span whole = part->bytes ? lm_buf_span(part->bytes) : part->file;
		data->failed |= part->bytes && part->bytes->failed;
		for (size_t at = 0; !data->failed && at < whole.size; at += PIECE_SIZE) {
			struct lm_span bytes = { whole.at + at,
						 LM_MIN(whole.size - at, PIECE_SIZE) };
			data->failed = !lm_vec_append(
				&data->pieces,
				(struct lm_html_piece){ part->name, bytes, part->is_noise });
		}
	}
	if (!data->failed && data->pieces.count > first)
		lm_parallel_for(data->pieces.count - first, lm_worker_count(0), encode_piece,
				data->pieces.items + first);
}

void lm_html_data_deinit(struct lm_html_data *data)
{
	lm_vec_for_each(struct lm_html_piece, piece, &data->pieces)
		lm_buf_deinit(&piece->element);
	lm_vec_deinit(&data->pieces);
}

bool lm_html_is_page(const char *path)
{
	char opening[sizeof(LM_HTML_OPENING)] = "";
	FILE *file = lm_path_is_file(path) ? fopen(path, "rbe") : NULL;
	if (!file)
		return false;
	bool is_page = fread(opening, sizeof(opening) - 1, 1, file) &&
		       strcmp(opening, LM_HTML_OPENING) == 0;
	fclose(file);
	return is_page;
}
