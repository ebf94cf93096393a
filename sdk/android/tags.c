#include "android/tags.h"

#include <stdio.h>
#include <unistd.h>

#include "clock.h"
#include "emit.h"
#include "ring.h"

#define PERIOD (100 * LM_MILLISECOND)

static struct {
	_Atomic uint64_t *mask;
	uint64_t wanted, theirs;
	atomic_uint gaps;

	pthread_t keeper;
	pid_t keepers_process; /* a forked child has no such thread */
	atomic_bool is_stopping;
	lm_bell bell;
} tags;

static uint64_t with_ours(uint64_t theirs)
{
	return (theirs | tags.wanted) & ~LM_TAG_NOT_READY;
}

static void add_ours(void)
{
	tags.theirs = *tags.mask;
	while (!atomic_compare_exchange_weak(tags.mask, &tags.theirs, with_ours(tags.theirs)))
		continue;
}

static void look_for_reload(void)
{
	if (*tags.mask == with_ours(tags.theirs))
		return;
	add_ours();
	if ((tags.theirs & tags.wanted) == tags.wanted)
		return;
	char marker[128];
	snprintf(marker, sizeof(marker),
		 "I|%d|Android reset the tags: sections of the last 100 ms may be missing",
		 getpid());
	lm_emit_marker_text(lm_span_of(marker));
	lm_rings_count_stray();
	tags.gaps++;
}

static void *keep(void *unused)
{
	while (!tags.is_stopping) {
		lm_bell_wait(&tags.bell, PERIOD);
		look_for_reload();
	}
	return unused;
}

int lm_tags_enable(_Atomic uint64_t *mask, uint64_t wanted)
{
	tags.mask = mask;
	tags.wanted = wanted;
	tags.gaps = 0;
	tags.keepers_process = getpid();
	tags.is_stopping = false;
	add_ours();
	int rc = lm_helper_start(&tags.keeper, "lagmap-tags", keep);
	if (rc)
		*mask = tags.theirs;
	return rc;
}

void lm_tags_restore(void)
{
	tags.is_stopping = true;
	lm_bell_ring(&tags.bell);
	if (tags.keepers_process == getpid())
		lm_helper_join(tags.keeper);
	look_for_reload();
	uint64_t ours = with_ours(tags.theirs);
	atomic_compare_exchange_strong(tags.mask, &ours, tags.theirs);
}

unsigned lm_tags_gaps(void)
{
	return tags.gaps;
}
