/* gallery.c - the start of a photo gallery, with four mistakes for lagmap to find.
 *
 *   1. The main thread sorts the whole library with a quadratic sort.
 *   2. It then sleeps until a worker has blurred the cover picture.
 *   3. Backup threads at real-time priority keep it off the CPUs while it scrolls.
 *   4. Those threads have no markers, so a timeline of sections shows them as idle.
 *
 * Sections are atrace markers: lines written to the kernel's trace_marker file.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define PHOTOS 16000
#define COVER_SIDE 512
#define BLUR_PASSES 48
#define BACKUP_THREADS 2
#define THUMBNAIL_BYTES 512
#define FRAMES 20
#define FRAME_NS 16666667L
#define ROWS_PER_FRAME 16

struct gallery {
	int marker; /* negative where tracing is not available */
	uint32_t dates[PHOTOS];
	uint8_t cover[COVER_SIDE][COVER_SIDE];
	uint8_t screen[ROWS_PER_FRAME][COVER_SIDE];
	atomic_uint checksum;
};

static void begin(const struct gallery *gallery, const char *section)
{
	dprintf(gallery->marker, "B|%d|%s", getpid(), section);
}

static void end(const struct gallery *gallery)
{
	dprintf(gallery->marker, "E|%d", getpid());
}

static void read_library(struct gallery *gallery)
{
	begin(gallery, "read_library");
	uint32_t date = 1;
	for (int i = 0; i < PHOTOS; i++)
		gallery->dates[i] = date = date * 1664525 + 1013904223;
	end(gallery);
}

static void sort_by_date(struct gallery *gallery)
{
	begin(gallery, "sort_by_date");
	for (int i = 1; i < PHOTOS; i++) {
		uint32_t date = gallery->dates[i];
		int at = i;
		for (; at > 0 && gallery->dates[at - 1] > date; at--)
			gallery->dates[at] = gallery->dates[at - 1];
		gallery->dates[at] = date;
	}
	end(gallery);
}

static void *blur_cover(void *context)
{
	struct gallery *gallery = context;
	prctl(PR_SET_NAME, "decoder");
	begin(gallery, "blur_cover");
	uint8_t(*cover)[COVER_SIDE] = gallery->cover;
	for (int i = 0; i < COVER_SIDE * COVER_SIDE; i++)
		cover[i / COVER_SIDE][i % COVER_SIDE] = gallery->dates[i % PHOTOS];
	for (int pass = 0; pass < BLUR_PASSES; pass++)
		for (int y = 1; y < COVER_SIDE - 1; y++)
			for (int x = 1; x < COVER_SIDE - 1; x++)
				cover[y][x] = (cover[y - 1][x - 1] + cover[y + 1][x + 1]) / 2;
	end(gallery);
	return NULL;
}

static bool load_cover(struct gallery *gallery)
{
	begin(gallery, "load_cover");
	pthread_t decoder;
	bool is_loaded = pthread_create(&decoder, NULL, blur_cover, gallery) == 0 &&
			 pthread_join(decoder, NULL) == 0;
	end(gallery);
	return is_loaded;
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
	begin(gallery, "draw_frame");
	for (int y = 0; y < ROWS_PER_FRAME; y++)
		for (int x = 0; x < COVER_SIDE; x++)
			gallery->screen[y][x] = gallery->cover[frame * ROWS_PER_FRAME + y][x] / 2;
	end(gallery);
}

static void scroll(struct gallery *gallery)
{
	for (int frame = 0; frame < FRAMES; frame++) {
		draw_frame(gallery, frame);
		dprintf(gallery->marker, "C|%d|frames_drawn|%d", getpid(), frame + 1);

		struct timespec now;
		clock_gettime(CLOCK_MONOTONIC, &now);
		nanosleep(&(struct timespec){ .tv_nsec = FRAME_NS - now.tv_nsec % FRAME_NS }, NULL);
	}
}

int main(void)
{
	static struct gallery gallery;
	gallery.marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC);

	begin(&gallery, "open_gallery");
	read_library(&gallery);
	sort_by_date(&gallery);
	bool is_open = load_cover(&gallery);
	end(&gallery);
	if (!is_open) {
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
