/* gallery.c - the start of a photo gallery, with four mistakes for lagmap to find.
 *
 *   1. The main thread sorts the whole library with a quadratic sort.
 *   2. It then sleeps until a worker has blurred the cover picture.
 *   3. Backup threads at real-time priority keep it off the CPUs while it scrolls.
 *   4. Those threads have no markers, so a timeline of sections shows them as idle.
 *
 * Sections come from liblagmap's atrace macros.
 */
#include <lagmap/atrace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#define PHOTOS 16000
#define COVER_SIDE 512
#define BLUR_PASSES 48
#define BACKUP_THREADS 2
#define THUMBNAIL_BYTES 512
#define FRAMES 20
#define FRAME_NS 16666667L
#define ROWS_PER_FRAME 16

struct gallery {
	uint32_t dates[PHOTOS];
	uint8_t cover[COVER_SIDE][COVER_SIDE];
	uint8_t screen[ROWS_PER_FRAME][COVER_SIDE];
	atomic_uint checksum;
};

static void read_library(struct gallery *gallery)
{
	ATRACE_CALL();
	uint32_t date = 1;
	for (int i = 0; i < PHOTOS; i++)
		gallery->dates[i] = date = date * 1664525 + 1013904223;
}

static void sort_by_date(struct gallery *gallery)
{
	ATRACE_CALL();
	for (int i = 1; i < PHOTOS; i++) {
		uint32_t date = gallery->dates[i];
		int at = i;
		for (; at > 0 && gallery->dates[at - 1] > date; at--)
			gallery->dates[at] = gallery->dates[at - 1];
		gallery->dates[at] = date;
	}
}

static void *blur_cover(void *context)
{
	struct gallery *gallery = context;
	prctl(PR_SET_NAME, "decoder");
	ATRACE_CALL();
	uint8_t(*cover)[COVER_SIDE] = gallery->cover;
	for (int i = 0; i < COVER_SIDE * COVER_SIDE; i++)
		cover[i / COVER_SIDE][i % COVER_SIDE] = gallery->dates[i % PHOTOS];
	for (int pass = 0; pass < BLUR_PASSES; pass++)
		for (int y = 1; y < COVER_SIDE - 1; y++)
			for (int x = 1; x < COVER_SIDE - 1; x++)
				cover[y][x] = (cover[y - 1][x - 1] + cover[y + 1][x + 1]) / 2;
	return NULL;
}

static bool load_cover(struct gallery *gallery)
{
	ATRACE_CALL();
	pthread_t decoder;
	return pthread_create(&decoder, NULL, blur_cover, gallery) == 0 &&
	       pthread_join(decoder, NULL) == 0;
}

static bool open_gallery(struct gallery *gallery)
{
	ATRACE_CALL();
	read_library(gallery);
	sort_by_date(gallery);
	return load_cover(gallery);
}

static void *back_up(void *context)
{
	struct gallery *gallery = context;
	prctl(PR_SET_NAME, "backup");
	pthread_setschedparam(pthread_self(), SCHED_FIFO,
			      &(struct sched_param){ .sched_priority = 1 });
	uint32_t crc = 0;
	for (int i = 0; i < PHOTOS; i++) {
		crc ^= gallery->dates[i];
		for (int bit = 0; bit < 8 * THUMBNAIL_BYTES; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	gallery->checksum = crc;
	return NULL;
}

static void draw_frame(struct gallery *gallery, int frame)
{
	ATRACE_CALL();
	for (int y = 0; y < ROWS_PER_FRAME; y++)
		for (int x = 0; x < COVER_SIDE; x++)
			gallery->screen[y][x] = gallery->cover[frame * ROWS_PER_FRAME + y][x] / 2;
}

static void scroll(struct gallery *gallery)
{
	for (int frame = 0; frame < FRAMES; frame++) {
		draw_frame(gallery, frame);
		atrace_int_body("frames_drawn", frame + 1);

		struct timespec now;
		clock_gettime(CLOCK_MONOTONIC, &now);
		nanosleep(&(struct timespec){ .tv_nsec = FRAME_NS - now.tv_nsec % FRAME_NS }, NULL);
	}
}

int main(void)
{
	static struct gallery gallery;
	if (!open_gallery(&gallery)) {
		fputs("gallery: cannot start the decoder\n", stderr);
		return 1;
	}

	pthread_t backups[BACKUP_THREADS];
	int started = 0;
	while (started < BACKUP_THREADS &&
	       pthread_create(&backups[started], NULL, back_up, &gallery) == 0)
		started++;
	scroll(&gallery);
	while (started > 0)
		pthread_join(backups[--started], NULL);

	printf("%d photos, checksum %08x\n", PHOTOS, gallery.checksum);
	return 0;
}
