#include "record/stacks/code_maps.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/places.h"
#include "base/sort.h"
#include "base/strings.h"
#include "base/words.h"
#include "record/signals.h"

#define NOTES_SIZE 1024

void lm_code_maps_deinit(struct lm_code_maps *maps)
{
	lm_vec_for_each(struct lm_mapped_file *, file, &maps->files)
		if ((*file)->fd >= 0)
			close((*file)->fd);
	lm_vec_for_each(struct lm_address_space, space, &maps->spaces)
		lm_vec_deinit(&space->maps);
	lm_vec_deinit(&maps->files);
	lm_vec_deinit(&maps->spaces);
	lm_map_deinit(&maps->file_ids);
	lm_map_deinit(&maps->space_ids);
	lm_arena_deinit(&maps->arena);
}

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
	return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_segment(int fd, unsigned index, Elf64_Phdr *ret)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} elf;
	Elf32_Phdr narrow;
	if (!read_at(fd, &elf, sizeof(elf), 0) || memcmp(elf.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	if (elf.wide.e_ident[EI_CLASS] == ELFCLASS64)
		return index < elf.wide.e_phnum &&
		       read_at(fd, ret, sizeof(*ret), elf.wide.e_phoff + index * sizeof(*ret));
	if (index >= elf.narrow.e_phnum ||
	    !read_at(fd, &narrow, sizeof(narrow), elf.narrow.e_phoff + index * sizeof(narrow)))
		return false;
	*ret = (Elf64_Phdr){ narrow.p_type, narrow.p_flags, narrow.p_offset, narrow.p_vaddr,
			     .p_filesz = narrow.p_filesz };
	return true;
}

static void read_build_id(struct lm_code_maps *maps, struct lm_mapped_file *file,
			  const Elf64_Phdr *segment)
{
	char notes[NOTES_SIZE];
	uint64_t size = LM_MIN(segment->p_filesz, sizeof(notes));
	Elf32_Nhdr note;
	if (!read_at(file->fd, notes, (size_t)size, segment->p_offset))
		return;
	for (uint64_t at = 0; at + sizeof(note) <= size; at += (note.n_descsz + 3ull) & ~3ull) {
		memcpy(&note, notes + at, sizeof(note));
		at += sizeof(note) + ((note.n_namesz + 3ull) & ~3ull);
		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
		    at + note.n_descsz > size || memcmp(notes + at - 4, "GNU", 4) != 0)
			continue;
		const char *id =
			lm_arena_copy(&maps->arena, (struct lm_span){ notes + at, note.n_descsz });
		file->build_id = (struct lm_span){ id, id ? note.n_descsz : 0 };
		maps->failed |= !id;
	}
}

/* A board's build has no libelf. */
static void read_segments(struct lm_code_maps *maps, struct lm_mapped_file *file)
{
	Elf64_Phdr segment;
	for (unsigned i = 0, count = 0; read_segment(file->fd, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			read_build_id(maps, file, &segment);
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    count == LM_COUNT(file->segments))
			continue;
		file->segments[count].end = segment.p_offset + segment.p_filesz;
		file->segments[count++].bias = segment.p_vaddr - segment.p_offset;
	}
}

/* Every process of one word size has the same, and the section headers come last in it. */
static int copy_vdso(void)
{
	const ElfW(Ehdr) *elf = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(*-int-to-ptr)
	int fd = elf ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	if (fd >= 0 && write(fd, elf, elf->e_shoff + (size_t)elf->e_shnum * elf->e_shentsize) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

static int64_t nanoseconds_of(struct timespec time)
{
	return time.tv_sec * LM_SECOND + time.tv_nsec;
}

static int64_t date_of(int64_t ts)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return nanoseconds_of(now) - lm_now() + ts;
}

/* The process may have another root, or be gone, and its file deleted or written anew. An
 * overlay adds high bits to inodes. A board without a clock has all its files in the future. */
static bool find_file(const struct lm_mapped_code *code, char path[PATH_MAX], struct stat *ret)
{
	int64_t mapped = date_of(code->ts), now = date_of(lm_now());
	for (int way = 0; code->inode && way < 4; way++) {
		if (way == 0)
			snprintf(path, PATH_MAX, "%s", code->path);
		else if (way == 1)
			snprintf(path, PATH_MAX, "/proc/%d/root%s", (int)code->pid, code->path);
		else if (way == 2)
			snprintf(path, PATH_MAX, "/proc/%d/exe", (int)code->pid);
		else
			snprintf(path, PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
				 (int)code->pid, code->start, code->end);
		if (stat(path, ret) != 0 || !S_ISREG(ret->st_mode) ||
		    (uint32_t)ret->st_ino != (uint32_t)code->inode)
			continue;
		int64_t changed =
			LM_MIN(nanoseconds_of(ret->st_mtim), nanoseconds_of(ret->st_ctim));
		if (changed <= mapped || changed > now + LM_SECOND)
			return true;
	}
	return false;
}

/* The path is the program's, which may have put another file there since it was looked at. */
static int open_found(const char *path, const struct stat *found)
{
	struct stat opened;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || (fstat(fd, &opened) == 0 && opened.st_dev == found->st_dev &&
		       opened.st_ino == found->st_ino))
		return fd;
	close(fd);
	return -1;
}

/* Shared memory has an inode too. `found` is the path of its file, or NULL. */
static bool is_compiled_in_memory(const struct lm_mapped_code *code, const char *found,
				  const struct stat *status)
{
	struct lm_span name = lm_span_of(code->path);
	if (!lm_span_starts(name, "/memfd:"))
		return !code->inode ||
		       lm_span_starts_any(name, LM_WORDS("/dev/zero", "/anon_hugepage"));
	Elf64_Phdr segment;
	int fd = found ? open_found(found, status) : -1;
	bool is_elf = read_segment(fd, 0, &segment);
	if (fd >= 0)
		close(fd);
	return !is_elf;
}

/* When the process began or, if it is gone, when it mapped the code. */
static int64_t start_of(const struct lm_mapped_code *code)
{
	enum {
		FIELDS_AFTER_NAME = 20
	};
	char line[1024];
	snprintf(line, sizeof(line), "/proc/%d/stat", (int)code->pid);
	FILE *file = fopen(line, "re");
	struct lm_span rest =
		lm_span_of(file && fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL);
	if (file)
		fclose(file);
	for (int i = 0; i < FIELDS_AFTER_NAME; i++)
		lm_span_split(&rest, ' ');
	int64_t ticks;
	return lm_span_to_int(lm_span_split(&rest, ' '), &ticks)
		       ? ticks * (LM_SECOND / sysconf(_SC_CLK_TCK))
		       : code->ts;
}

static uid_t user_of(const struct lm_mapped_code *code)
{
	char path[32];
	struct stat status;
	snprintf(path, sizeof(path), "/proc/%d", (int)code->pid);
	return stat(path, &status) == 0 ? status.st_uid : (uid_t)-1;
}

static uint32_t file_of(struct lm_code_maps *maps, const struct lm_mapped_code *code)
{
	char path[PATH_MAX];
	bool is_vdso = strcmp(code->path, "[vdso]") == 0;
	struct lm_mapped_file file = { code->path, .fd = -1 };
	bool is_found = find_file(code, path, &file.status);
	if (!is_vdso && is_compiled_in_memory(code, is_found ? path : NULL, &file.status)) {
		is_found = false;
		file.compiler = code->pid;
		snprintf(path, sizeof(path), "perf-%d.map", (int)code->pid);
		file.path = path;
	}
	bool is_own_vdso = is_vdso && (code->start > UINT32_MAX) == (sizeof(void *) > 4);
	uint64_t name = lm_hash_bytes(lm_span_of(file.path)) + (file.compiler ? 0 : code->inode);
	uint64_t version = is_found ? (uint64_t)nanoseconds_of(file.status.st_ctim) : is_own_vdso;
	uint32_t id = lm_map_get(&maps->file_ids, name, version);
	if (id != LM_NONE)
		return id;
	id = (uint32_t)maps->files.count;
	struct lm_mapped_file *kept = lm_arena_alloc(&maps->arena, sizeof(*kept));
	if (!kept || !(file.path = lm_arena_copy(&maps->arena, lm_span_of(file.path))) ||
	    !lm_vec_append(&maps->files, kept))
		return LM_NONE;
	file.fd = is_found ? open_found(path, &file.status) : is_own_vdso ? copy_vdso() : -1;
	fstat(file.fd, &file.status);
	read_segments(maps, &file);
	if (file.compiler) {
		file.compiler_start = date_of(start_of(code)) / LM_SECOND;
		file.compiler_user = user_of(code);
	}
	*kept = file;
	return lm_map_put(&maps->file_ids, name, version, id) ? id : LM_NONE;
}

/* Of the first map that ends after the address. */
static size_t position_of(const struct lm_address_space *space, uint64_t address)
{
	size_t low = 0;
	lm_bisect(low, space->maps.count, space->maps.items[middle].end <= address);
	return low;
}

const struct lm_code_map *lm_code_map_at(const struct lm_address_space *space, uint64_t address)
{
	size_t at = position_of(space, address);
	return at < space->maps.count && space->maps.items[at].start <= address
		       ? &space->maps.items[at]
		       : NULL;
}

/* It replaces what it covers. */
static void insert(struct lm_code_maps *maps, struct lm_address_space *space,
		   const struct lm_mapped_code *code)
{
	struct lm_code_map map = { code->start, code->end, code->offset - code->start,
				   file_of(maps, code) };
	if (map.file == LM_NONE || !lm_vec_reserve(&space->maps, space->maps.count + 2)) {
		maps->failed = true;
		return;
	}
	const struct lm_mapped_file *file = maps->files.items[map.file];
	size_t segment = 0;
	while (segment + 1 < LM_COUNT(file->segments) &&
	       file->segments[segment].end <= code->offset)
		segment++;
	map.bias = file->compiler ? 0 : map.bias + file->segments[segment].bias;

	struct lm_code_map *all = space->maps.items, parts[3];
	size_t first = position_of(space, map.start), last = position_of(space, map.end), count = 0;
	if (first < space->maps.count && all[first].start < map.start) {
		parts[count] = all[first];
		parts[count++].end = map.start;
	}
	parts[count++] = map;
	if (last < space->maps.count && all[last].start < map.end) {
		parts[count] = all[last++];
		parts[count++].start = map.end;
	}
	memmove(all + first + count, all + last, (space->maps.count - last) * sizeof(*all));
	memcpy(all + first, parts, count * sizeof(*all));
	space->maps.count = space->maps.count - (last - first) + count;
}

static void read_proc(struct lm_code_maps *maps, struct lm_address_space *space, int32_t pid)
{
	char line[PATH_MAX + 128];
	snprintf(line, sizeof(line), "/proc/%d/maps", (int)pid);
	FILE *file = fopen(line, "re");
	struct lm_mapped_code code = { pid, .ts = lm_now() };
	while (file && fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		struct lm_span rest = lm_span_of(line);
		if (!lm_span_to_hex(lm_span_split(&rest, '-'), &code.start) ||
		    !lm_span_to_hex(lm_span_split(&rest, ' '), &code.end) ||
		    !lm_span_find(lm_span_split(&rest, ' '), "x") ||
		    !lm_span_to_hex(lm_span_split(&rest, ' '), &code.offset))
			continue;
		lm_span_split(&rest, ' ');
		lm_span_to_uint(lm_span_split(&rest, ' '), &code.inode);
		code.path = rest.at ? rest.at + strspn(rest.at, " ") : "";
		insert(maps, space, &code);
	}
	if (file)
		fclose(file);
}

static struct lm_address_space *claim_space(struct lm_code_maps *maps, int32_t pid)
{
	uint32_t id = lm_vec_place(&maps->space_ids, (uint32_t)pid, 0, &maps->spaces,
				   { .generation = maps->generation - 1 });
	maps->failed |= id == LM_NONE;
	return id == LM_NONE ? NULL : &maps->spaces.items[id];
}

struct lm_address_space *lm_code_maps_space(struct lm_code_maps *maps, int32_t pid)
{
	struct lm_address_space *space = claim_space(maps, pid);
	if (space && space->generation != maps->generation) {
		space->generation = maps->generation;
		read_proc(maps, space, pid);
	}
	return space;
}

void lm_code_maps_add(struct lm_code_maps *maps, const struct lm_mapped_code *code)
{
	struct lm_address_space *space = lm_code_maps_space(maps, code->pid);
	if (space)
		insert(maps, space, code);
}

void lm_code_maps_begin(struct lm_code_maps *maps, int32_t pid, int32_t parent)
{
	const struct lm_address_space *from = parent ? lm_code_maps_space(maps, parent) : NULL;
	struct lm_address_space inherited = from ? *from : (struct lm_address_space){ 0 };
	struct lm_address_space *space = claim_space(maps, pid);
	if (!space)
		return;
	space->generation = maps->generation;
	space->maps.count = 0;
	lm_vec_for_each(const struct lm_code_map, map, &inherited.maps)
		maps->failed |= !lm_vec_append(&space->maps, *map);
}
