/* images.c - a workload for stb's image codecs: each format is written and read back.
 *
 * Linked with --wrap, each call is shown both to lagmap's hooks and to any that were preloaded, so
 * that two tracers see one run.
 */
#include <dlfcn.h>
#include <stdio.h>

#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#define SIDE 48

typedef void hook_fn(void *function, void *caller);

#define SHARE_HOOK(name) \
	hook_fn __real_##name, __wrap_##name; \
	__attribute__((no_instrument_function)) void __wrap_##name(void *function, void *caller) \
	{ \
		static hook_fn *preloaded; \
		if (!preloaded) \
			preloaded = (hook_fn *)dlsym(RTLD_NEXT, #name); \
		preloaded(function, caller); \
		__real_##name(function, caller); \
	}

SHARE_HOOK(__cyg_profile_func_enter)
SHARE_HOOK(__cyg_profile_func_exit)

static int read_back(const char *path)
{
	int width = 0, height = 0, channels;
	stbi_image_free(stbi_load(path, &width, &height, &channels, 4));
	return width == SIDE && height == SIDE;
}

int main(void)
{
	static unsigned char pixels[SIDE * SIDE * 3];
	for (size_t i = 0; i < sizeof(pixels); i++)
		pixels[i] = (unsigned char)(i * i / 97);
	return !(stbi_write_png("a.png", SIDE, SIDE, 3, pixels, 0) && read_back("a.png") &&
		 stbi_write_jpg("a.jpg", SIDE, SIDE, 3, pixels, 80) && read_back("a.jpg") &&
		 stbi_write_bmp("a.bmp", SIDE, SIDE, 3, pixels) && read_back("a.bmp") &&
		 stbi_write_tga("a.tga", SIDE, SIDE, 3, pixels) && read_back("a.tga"));
}
