#include "settings.h"

#include <errno.h>

#include "system.h"

#define DEFAULT_RING_KB 4096
#define LARGEST_RING_KB (1 << 20)
#define DEFAULT_EXITED_KB 65536

/* A larger struct is from a later release, and is fine while its new fields are at their defaults.
 */
static int copy_config(const struct lagmap_config *given, struct lm_error *err,
		       struct lagmap_config *ret)
{
	if (given->size < sizeof(given->size))
		return lm_fail(err, -EINVAL,
			       "the config's size is %zu; set it to sizeof(struct lagmap_config)",
			       given->size);
	for (size_t i = sizeof(*ret); i < given->size; i++)
		if (((const char *)given)[i])
			return lm_fail(err, -EINVAL,
				       "the config sets a field that this liblagmap does not know");
	memcpy(ret, given, LM_MIN(given->size, sizeof(*ret)));
	return 0;
}

static int settle_ring(struct lagmap_config *config, struct lm_error *err)
{
	const char *text = config->ring_kb ? NULL : lm_environment("LAGMAP_RING_KB");
	int64_t kb = config->ring_kb ? config->ring_kb : DEFAULT_RING_KB;
	if (text && (!lm_span_to_int(lm_span_trim(lm_span_of(text)), &kb) || kb < 1 ||
		     kb > LARGEST_RING_KB))
		return lm_fail(err, -EINVAL,
			       "LAGMAP_RING_KB is '%s'; it must be a number from 1 to %d", text,
			       LARGEST_RING_KB);
	if (kb > LARGEST_RING_KB)
		return lm_fail(err, -EINVAL, "a ring of %u KB is past the limit of %d",
			       config->ring_kb, LARGEST_RING_KB);
	config->ring_kb = (unsigned)kb;
	return 0;
}

int lm_settings_settle(const struct lagmap_config *given, bool has_file, struct lm_error *err,
		       struct lagmap_config *ret)
{
	struct lagmap_config config = { 0 };
	int rc = given ? copy_config(given, err, &config) : 0;
	if (rc || (rc = settle_ring(&config, err)))
		return rc;
	if (config.path && !*config.path)
		return lm_fail(err, -EINVAL, "the path is empty");
	has_file |= config.path != NULL;
	if ((unsigned)config.mode > LAGMAP_MODE_FLIGHT)
		return lm_fail(err, -EINVAL, "there is no mode %d", (int)config.mode);
	if (config.mode == LAGMAP_MODE_STREAM && !has_file)
		return lm_fail(err, -EINVAL, "stream mode needs a path");
	if (config.mode == LAGMAP_MODE_DEFAULT)
		config.mode = has_file ? LAGMAP_MODE_STREAM : LAGMAP_MODE_FLIGHT;
	if (!config.categories || !*config.categories)
		config.categories = lm_environment("LAGMAP_CATEGORIES");
	if (!config.exited_kb)
		config.exited_kb = DEFAULT_EXITED_KB;
	*ret = config;
	return 0;
}

bool lm_settings_is_on(const char *name)
{
	const char *value = lm_environment(name);
	return value && strcmp(value, "0") != 0;
}
