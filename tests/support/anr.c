#include "support/anr.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "anr/anr_report.h"
#include "base/file.h"

/* Always the same, so that reports which name the mapping compare equal. */
#define DUMP_FD 100
#define MAPPING_FD 101
#define PATH_OF(fd) PATH_OF_NUMBER(fd)
#define PATH_OF_NUMBER(fd) "/proc/self/fd/" #fd

static void hold_as(int wanted, struct lm_span bytes)
{
	int fd = memfd_create("anr", MFD_CLOEXEC);
	if (fd < 0 || !lm_write_all(fd, bytes) || dup2(fd, wanted) != wanted)
		abort();
	close(fd);
}

int test_explain_anr(struct lm_span dump, struct lm_span mapping, struct lm_buf *out)
{
	hold_as(DUMP_FD, dump);
	hold_as(MAPPING_FD, mapping);
	struct lm_lazy_checkout checkout;
	lm_lazy_checkout_init(&checkout, "guide");
	const struct lm_anr_project project = { &checkout,
						mapping.at ? PATH_OF(MAPPING_FD) : NULL };
	struct lm_anr anr;
	struct lm_error err;
	json_t *report = NULL;
	int rc = lm_anr_init(&anr, PATH_OF(DUMP_FD), &project, &err);
	if (!rc)
		rc = lm_anr_report_create(&anr, &err, &report);
	if (!rc) {
		lm_json_dump(report, out);
		lm_anr_report_render(report, &(struct lm_page){ .out = out });
	}
	json_decref(report);
	lm_anr_deinit(&anr);
	lm_lazy_checkout_deinit(&checkout);
	return out->failed ? LM_ENOMEM : rc;
}

void test_exercise_anr(struct lm_span bytes)
{
	struct lm_buf out = { 0 };
	int rc = test_explain_anr(bytes, bytes, &out);
	if (rc == LM_EINPUT)
		rc = test_explain_anr(bytes, (struct lm_span){ 0 }, &out);
	if (rc && rc != LM_EINPUT)
		abort();
	lm_buf_deinit(&out);
}
