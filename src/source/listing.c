#include "source/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/host.h"
#include "base/nearest.h"
#include "base/sort.h"

static const char *const skipped_folders[] = {
	".", "..", ".git", ".gradle", ".idea", ".lagmap", "node_modules", ".venv", "venv", NULL,
};
static const char *const output_folders[] = { "build", "generated", NULL };
static const char *const gradle_scripts[] = { "build.gradle", "build.gradle.kts", NULL };
static const char *const native_scripts[] = {
	"CMakeLists.txt", "Makefile", "meson.build", "Android.bp", NULL,
};
static const char *const c_extensions[] = {
	".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", NULL
};
static const char *const test_folders[] = { "src/test/", "src/androidTest/", "src/testFixtures/",
					    NULL };

/* Its path is empty or ends with a slash. The modules are the nearest of each kind, or NULL. */
struct folder {
	const char *path, *gradle_module, *native_module;
	bool is_test;
	bool holds_packages; /* so "build" and "generated" below it are names of those */
};

struct folder_walk {
	struct lm_listing *listing;
	LM_VEC(struct folder) folders; /* a queue */
	struct lm_buf path;
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

static bool ends_with_parts(const char *path, const char *parts)
{
	size_t size = strlen(path), tail = strlen(parts);
	return lm_span_ends(lm_span_of(path), parts) &&
	       (size == tail || path[size - tail - 1] == '/');
}

static bool tell_language(const char *name, enum lm_language *ret)
{
	const char *extension = strrchr(name, '.');
	if (!extension)
		return false;
	*ret = strcmp(extension, ".kt") == 0	 ? LM_KOTLIN
	       : strcmp(extension, ".java") == 0 ? LM_JAVA
						 : LM_C;
	return *ret != LM_C || is_among(extension, c_extensions);
}

static const char *name_module(const char *folder, struct lm_arena *arena)
{
	size_t size = strlen(folder);
	char *module = lm_arena_printf(arena, ":%.*s", (int)(size - (size > 0)), folder);
	for (char *at = module; at && (at = strchr(at, '/'));)
		*at = ':';
	return module;
}

/* "app/src/main/" */
static bool is_source_set(const char *folder)
{
	const char *slash = *folder ? memrchr(folder, '/', strlen(folder) - 1) : NULL;
	struct lm_span above = slash ? lm_span_between(folder, slash) : lm_span_of("");
	return lm_span_is(above, "src") || lm_span_ends(above, "/src");
}

static bool add_folder(struct folder_walk *walk, const struct folder *parent, const char *name)
{
	struct folder folder = *parent;
	if (!(folder.path = lm_arena_printf(&walk->listing->arena, "%s%s/", parent->path, name)))
		return false;
	for (const char *const *parts = test_folders; *parts; parts++)
		folder.is_test |= ends_with_parts(folder.path, *parts);
	folder.holds_packages |= (strcmp(name, "java") == 0 || strcmp(name, "kotlin") == 0) &&
				 is_source_set(parent->path);
	return lm_vec_append(&walk->folders, folder);
}

static bool add_file(struct lm_listing *listing, struct folder *folder, const char *name)
{
	struct lm_listed file = { .language = LM_KOTLIN };
	struct lm_listed_vec *list = &listing->sources;
	if (is_among(name, native_scripts))
		return (folder->native_module = name_module(folder->path, &listing->arena));
	if (is_among(name, gradle_scripts)) {
		list = &listing->scripts;
		if (!(folder->gradle_module = name_module(folder->path, &listing->arena)))
			return false;
	} else if (strcmp(name, "AndroidManifest.xml") == 0 &&
		   ends_with_parts(folder->path, "src/main/")) {
		list = &listing->manifests;
	} else if (!tell_language(name, &file.language)) {
		return true;
	}
	if (!(file.path = lm_arena_printf(&listing->arena, "%s%s", folder->path, name)))
		return false;
	file.name = file.path + strlen(folder->path);
	file.is_test = folder->is_test && file.language != LM_C;
	return lm_vec_append(list, file);
}

/* DT_DIR, DT_REG for a file or a link to one, or something else. */
static int type_of(DIR *directory, const struct dirent *entry)
{
	struct stat st;
	int type = entry->d_type;
	if (type == DT_UNKNOWN &&
	    !fstatat(dirfd(directory), entry->d_name, &st, AT_SYMLINK_NOFOLLOW))
		type = IFTODT(st.st_mode);
	if (type == DT_LNK && !fstatat(dirfd(directory), entry->d_name, &st, 0) &&
	    S_ISREG(st.st_mode))
		type = DT_REG;
	return type;
}

/* The root may be "/", when that is where a command was run. */
static bool is_the_kernels(DIR *directory)
{
	struct statfs fs;
	return !fstatfs(dirfd(directory), &fs) &&
	       (fs.f_type == PROC_SUPER_MAGIC || fs.f_type == SYSFS_MAGIC);
}

static void give_modules(struct lm_listed_vec *list, size_t from, const struct folder *folder)
{
	for (size_t i = from; i < list->count; i++) {
		bool is_native = list->items[i].language == LM_C;
		const char *own = is_native ? folder->native_module : folder->gradle_module;
		const char *other = is_native ? folder->gradle_module : folder->native_module;
		list->items[i].module = own ? own : other ? other : ":";
	}
}

/* A build script may come last, so modules are handed down once all entries are read. */
static bool read_folder(struct folder_walk *walk, struct folder folder, DIR *directory)
{
	struct lm_listing *listing = walk->listing;
	size_t folders = walk->folders.count, sources = listing->sources.count;
	size_t manifests = listing->manifests.count, scripts = listing->scripts.count;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		int type = type_of(directory, entry);
		if (type == DT_REG && !add_file(listing, &folder, entry->d_name))
			return false;
		if (type == DT_DIR && !is_among(entry->d_name, skipped_folders) &&
		    (folder.holds_packages || !is_among(entry->d_name, output_folders)) &&
		    !add_folder(walk, &folder, entry->d_name))
			return false;
	}
	give_modules(&listing->sources, sources, &folder);
	give_modules(&listing->manifests, manifests, &folder);
	give_modules(&listing->scripts, scripts, &folder);
	for (size_t i = folders; i < walk->folders.count; i++) {
		walk->folders.items[i].gradle_module = folder.gradle_module;
		walk->folders.items[i].native_module = folder.native_module;
	}
	return true;
}

static int visit(struct folder_walk *walk, struct folder folder, struct lm_error *err)
{
	struct lm_listing *listing = walk->listing;
	const char *path =
		*folder.path ? lm_listing_path(listing, folder.path, &walk->path) : listing->root;
	if (!walk->path.failed && lm_host_admit(path, err))
		return lm_gaps_take(&listing->gaps, &listing->arena, err);
	DIR *directory = walk->path.failed ? NULL : opendir(path);
	if (directory) {
		bool has_room = is_the_kernels(directory) || read_folder(walk, folder, directory);
		closedir(directory);
		return has_room ? 0 : lm_fail_memory(err);
	}
	lm_error_set(err, walk->path.failed || errno == ENOMEM ? LM_ENOMEM : LM_EINPUT,
		     "%s: cannot open: %s", path, strerror(errno));
	return lm_gaps_take(&listing->gaps, &listing->arena, err);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct lm_listed *)a)->path, ((const struct lm_listed *)b)->path);
}

static void sort_files(struct lm_listed_vec *list)
{
	lm_vec_sort(list, compare_paths);
}

int lm_listing_init(struct lm_listing *listing, const char *root, struct lm_error *err)
{
	*listing = (struct lm_listing){ 0 };
	if (!root)
		return 0;
	listing->root = lm_arena_copy(&listing->arena, lm_span_of(root));
	struct folder_walk walk = { .listing = listing };
	int rc = listing->root && lm_vec_append(&walk.folders, (struct folder){ "" })
			 ? 0
			 : lm_fail_memory(err);
	for (size_t i = 0; !rc && i < walk.folders.count; i++)
		rc = visit(&walk, walk.folders.items[i], err);
	lm_vec_deinit(&walk.folders);
	lm_buf_deinit(&walk.path);
	sort_files(&listing->sources);
	sort_files(&listing->manifests);
	sort_files(&listing->scripts);
	return rc;
}

void lm_listing_deinit(struct lm_listing *listing)
{
	lm_vec_deinit(&listing->sources);
	lm_vec_deinit(&listing->manifests);
	lm_vec_deinit(&listing->scripts);
	lm_arena_deinit(&listing->arena);
}

const char *lm_listing_path(const struct lm_listing *listing, const char *path, struct lm_buf *out)
{
	out->size = 0;
	if (strcmp(listing->root, ".") != 0) {
		lm_buf_puts(out, listing->root);
		lm_buf_puts(out, lm_span_ends(lm_buf_span(out), "/") ? "" : "/");
	}
	lm_buf_puts(out, path);
	return lm_buf_text(out);
}

int lm_listing_load(const struct lm_listing *listing, const struct lm_listed *file,
		    struct lm_error *err, struct lm_unit *unit)
{
	struct lm_buf path = { 0 };
	const char *text = lm_listing_path(listing, file->path, &path);
	int rc = path.failed ? lm_fail_memory(err) : lm_unit_load(unit, text, file->language, err);
	lm_buf_deinit(&path);
	return rc;
}

void lm_gaps_add(struct lm_gaps *gaps, size_t count, const char *message)
{
	gaps->count += count;
	if (count && (!gaps->first || strcmp(message, gaps->first) < 0))
		gaps->first = message;
}

int lm_gaps_take(struct lm_gaps *gaps, struct lm_arena *arena, struct lm_error *err)
{
	const char *message =
		err->code == LM_ENOMEM ? NULL : lm_arena_copy(arena, lm_span_of(err->message));
	if (!message)
		return lm_fail_memory(err);
	lm_gaps_add(gaps, 1, message);
	return 0;
}

bool lm_listing_describe_gaps(struct lm_listing *listing, const char **ret)
{
	*ret = NULL;
	if (listing->gaps.count)
		*ret = lm_arena_printf(&listing->arena,
				       "%zu of the checkout's files and folders could not be read, "
				       "and are left out; the first is %s",
				       listing->gaps.count, listing->gaps.first);
	return *ret || !listing->gaps.count;
}

bool lm_module_is(const char *module, const char *wanted)
{
	module++;
	for (wanted += *wanted == ':'; *module && *module == (*wanted == '/' ? ':' : *wanted);
	     wanted++)
		module++;
	return !*module && (!*wanted || strcmp(wanted, "/") == 0);
}

int lm_module_check(const struct lm_listing *listing, const char *wanted, struct lm_error *err)
{
	if (!wanted)
		return 0;
	struct lm_nearest nearest = { .typed = wanted };
	const struct lm_listed_vec *lists[] = { &listing->scripts, &listing->sources };
	for (size_t i = 0; i < LM_COUNT(lists); i++) {
		lm_vec_for_each(const struct lm_listed, file, lists[i]) {
			if (lm_module_is(file->module, wanted))
				return 0;
			lm_nearest_offer(&nearest, file->module);
		}
	}
	return lm_fail(err, LM_EUSAGE, "--module %s: %s has no such module; %s%s", wanted,
		       listing->root,
		       nearest.best ? "the nearest is " : "--root names the checkout",
		       nearest.best ? nearest.best : "");
}
