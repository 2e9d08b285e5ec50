#include "core/symbols/binary.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>

#include "core/symbols/debuginfod.h"
#include "core/symbols/nm_file.h"

#define DEFAULT_DEBUG_DIR "/usr/lib/debug"

struct binary *binary_new(const struct binary_id *id, const struct symbol_options *options,
			  const char *mount_point)
{
	struct binary *binary = g_new0(struct binary, 1);
	/* A path with `..` in it stays below the sysroot. */
	g_autofree char *path = g_canonicalize_filename(id->path, "/");

	binary->id = *id;
	binary->options = options;
	binary->mount_point = mount_point;
	binary->local_path =
		g_build_filename(options->sysroot ? options->sysroot : "/", path, NULL);
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	dwarf_index_free(binary->dwarf);
	g_clear_pointer(&binary->functions, g_array_unref);
	g_clear_pointer(&binary->nm_names, g_string_chunk_free);
	elf_file_free(binary->file);
	elf_file_free(binary->debug_file);
	g_free(binary->local_path);
	g_free(binary);
}

static bool is_in_mount(const struct binary *binary, const char *path)
{
	if (!binary->mount_point)
		return false;

	g_autofree char *canonical = g_canonicalize_filename(path, NULL);
	g_autofree char *inside = g_build_filename(binary->mount_point, "/", NULL);

	return g_str_has_prefix(canonical, inside);
}

static struct elf_file *open_file(const struct binary *binary, const char *path, GError **error)
{
	if (!is_in_mount(binary, path))
		return elf_file_open(path, error);
	error_invalid(error, "%s is inside the mount", path);
	return NULL;
}

static struct elf_file *open_own_file(const struct binary *binary, GError **error)
{
	g_autoptr(scoped_elf_file) file = open_file(binary, binary->local_path, error);

	if (file && binary->id.build_id && g_strcmp0(file->build_id, binary->id.build_id)) {
		error_invalid(error, "%s has %s%s, but the traced binary had build ID %s",
			      binary->local_path, file->build_id ? "build ID " : "no build ID",
			      file->build_id ? file->build_id : "", binary->id.build_id);
		return NULL;
	}
	return g_steal_pointer(&file);
}

bool binary_verify(const struct binary *binary, GError **error)
{
	g_autoptr(scoped_elf_file) file = open_own_file(binary, error);

	return file;
}

uint64_t binary_peek_first_address(struct binary *binary)
{
	g_autoptr(scoped_elf_file) file = binary->is_peeked ? NULL : open_own_file(binary, NULL);

	binary->is_peeked = true;
	if (file)
		binary->first_address = file->first_address;
	return binary->first_address;
}

/* Returns what the trace says of the binary, completed by what its file says. */
static struct binary_id complete_id(const struct binary *binary, const struct elf_file *file)
{
	struct binary_id id = binary->id;

	if (file && !id.build_id)
		id.build_id = file->build_id;
	if (file && !id.debug_link) {
		id.debug_link = file->debug_link;
		id.debug_link_crc = file->debug_link_crc;
	}
	return id;
}

/* Returns the directories of debug files. The list ends with NULL. */
static char **debug_dirs(const struct symbol_options *options)
{
	char **dirs = g_new0(char *, 3);

	dirs[0] = g_strdup(options->debug_dir ? options->debug_dir : DEFAULT_DEBUG_DIR);
	if (options->sysroot)
		dirs[1] = g_build_filename(options->sysroot, DEFAULT_DEBUG_DIR, NULL);
	return dirs;
}

static GPtrArray *build_id_paths(char **dirs, const char *build_id)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (char **dir = dirs; *dir && build_id; dir++)
		g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", *dir, build_id,
						       build_id + 2));
	return paths;
}

/* Returns the paths at which a debug file may be, in the order in which to try them. */
static GPtrArray *debug_file_paths(const struct binary *binary, const struct binary_id *id)
{
	const struct symbol_options *options = binary->options;
	g_auto(GStrv) dirs = debug_dirs(options);
	GPtrArray *paths = build_id_paths(dirs, id->build_id);

	if (!id->debug_link)
		return paths;

	g_autofree char *local_dir = g_path_get_dirname(binary->local_path);
	g_autofree char *traced_path = g_canonicalize_filename(id->path, "/");
	g_autofree char *traced_dir = g_path_get_dirname(traced_path);
	g_autofree char *name = g_path_get_basename(id->debug_link);

	g_ptr_array_add(paths, g_build_filename(local_dir, name, NULL));
	g_ptr_array_add(paths, g_build_filename(local_dir, ".debug", name, NULL));
	for (char **dir = dirs; *dir; dir++)
		g_ptr_array_add(paths, g_build_filename(*dir, traced_dir, name, NULL));
	if (options->sysroot)
		g_ptr_array_add(paths, g_build_filename(dirs[0], local_dir, name, NULL));
	if (options->debug_dir)
		g_ptr_array_add(paths, g_build_filename(options->debug_dir, name, NULL));
	return paths;
}

/* Returns the paths at which the supplement of a file may be, if it has one. */
static GPtrArray *supplement_paths(const struct binary *binary, const struct elf_file *file)
{
	const char *link = file->supplement_link, *sysroot = binary->options->sysroot;
	g_auto(GStrv) dirs = debug_dirs(binary->options);
	GPtrArray *paths = build_id_paths(dirs, file->supplement_id);

	if (!link)
		return paths;

	g_autofree char *path = g_canonicalize_filename(link, file->directory);
	g_autofree char *name = g_path_get_basename(link);

	g_ptr_array_add(paths,
			g_build_filename(sysroot && *link == '/' ? sysroot : "/", path, NULL));
	if (g_str_has_prefix(path, DEFAULT_DEBUG_DIR "/"))
		g_ptr_array_add(paths,
				g_build_filename(dirs[0], path + strlen(DEFAULT_DEBUG_DIR), NULL));
	g_ptr_array_add(paths, g_build_filename(dirs[0], name, NULL));
	g_ptr_array_add(paths, g_build_filename(file->directory, name, NULL));
	return paths;
}

/* Returns the file at a path if it is the one that `id` describes, or else NULL. */
typedef struct elf_file *file_taker(const struct binary *binary, const struct binary_id *id,
				    const char *path);

/* Tries each of the paths, which it frees, and then the servers. */
static struct elf_file *find_file(const struct binary *binary, const struct binary_id *id,
				  GPtrArray *paths, file_taker *take)
{
	struct elf_file *file = NULL;

	for (size_t i = 0; i < paths->len && !file; i++)
		file = take(binary, id, paths->pdata[i]);
	g_ptr_array_unref(paths);
	if (file || !id->build_id || !binary->options->uses_debuginfod)
		return file;

	g_autofree char *fetched = debuginfod_fetch(id->build_id);

	return fetched ? take(binary, id, fetched) : NULL;
}

static struct elf_file *take_supplement(const struct binary *binary, const struct binary_id *id,
					const char *path)
{
	g_autoptr(scoped_elf_file) file = open_file(binary, path, NULL);

	return file && !file->supplement_id && !g_strcmp0(file->build_id, id->build_id)
		       ? g_steal_pointer(&file)
		       : NULL;
}

static void read_file(const struct binary *binary, struct elf_file *file)
{
	elf_file_read(file, find_file(binary, &(struct binary_id){.build_id = file->supplement_id},
				      supplement_paths(binary, file), take_supplement));
}

static struct elf_file *take_debug_file(const struct binary *binary, const struct binary_id *id,
					const char *path)
{
	g_autoptr(scoped_elf_file) file = open_file(binary, path, NULL);

	if (!file)
		return NULL;
	if (id->build_id && file->build_id
		    ? strcmp(id->build_id, file->build_id) != 0
		    : !id->debug_link || !elf_file_has_crc(file, id->debug_link_crc))
		return NULL;
	read_file(binary, file);
	return file->dwarf || !file->is_stripped ? g_steal_pointer(&file) : NULL;
}

void binary_read(struct binary *binary)
{
	if (binary->is_read)
		return;
	binary->is_read = true;
	binary->file = open_own_file(binary, NULL);
	if (binary->file)
		read_file(binary, binary->file);

	struct binary_id id = complete_id(binary, binary->file);

	if (!binary->file || !binary->file->dwarf)
		binary->debug_file =
			find_file(binary, &id, debug_file_paths(binary, &id), take_debug_file);

	const struct elf_file *best = binary->debug_file ? binary->debug_file : binary->file;

	if (best)
		binary->first_address = best->first_address;
	if (best && best->dwarf)
		binary->dwarf = dwarf_index_new(best);
	if (best && best->is_stripped && binary->file)
		best = binary->file;
	binary->functions = best ? g_array_ref(best->functions) : code_ranges_new();
}

struct binary *binary_from_symbols_file(const struct symbol_options *options,
					const char *mount_point, GError **error)
{
	const char *path = options->symbols_path;
	struct binary *binary = binary_new(&(struct binary_id){path}, options, mount_point);
	g_autoptr(GError) failure = NULL;
	struct stat state;

	/* The file is on this machine, so the sysroot does not apply to it. */
	g_free(binary->local_path);
	binary->local_path = g_strdup(path);
	if (!stat(path, &state) && !S_ISREG(state.st_mode)) {
		error_invalid(error, "%s is not a regular file; save the output of nm in one",
			      path);
	} else if (binary_verify(binary, &failure)) {
		binary_read(binary);
		if (binary->dwarf || binary->functions->len)
			return binary;
		error_invalid(error, "%s has no function symbols; use a copy that is not stripped",
			      path);
	} else if (failure->code != ERROR_INVALID) {
		g_propagate_error(error, g_steal_pointer(&failure));
	} else {
		binary->is_read = true;
		binary->nm_names = g_string_chunk_new(64 * KIB);
		binary->functions = nm_file_read(path, binary->nm_names, error);
		if (binary->functions)
			return binary;
	}
	binary_free(binary);
	return NULL;
}

static void describe_file(const struct binary *binary, const char *path, struct buffer *out)
{
	struct stat state;

	if (!is_in_mount(binary, path) && !stat(path, &state))
		buffer_printf(out, "%s %ju %jd %jd.%ld %jd.%ld\n", path, (uintmax_t)state.st_ino,
			      (intmax_t)state.st_size, (intmax_t)state.st_mtim.tv_sec,
			      state.st_mtim.tv_nsec, (intmax_t)state.st_ctim.tv_sec,
			      state.st_ctim.tv_nsec);
}

void binary_describe_files(const struct binary *binary, struct buffer *out)
{
	g_autoptr(scoped_elf_file) file = open_own_file(binary, NULL);
	struct binary_id id = complete_id(binary, file);
	g_autoptr(GPtrArray) paths = debug_file_paths(binary, &id);

	g_ptr_array_add(paths, g_strdup(binary->local_path));
	FOR_EACH (const char, path, paths) {
		g_autoptr(scoped_elf_file) found = open_file(binary, path, NULL);
		g_autoptr(GPtrArray) supplements =
			found ? supplement_paths(binary, found) : g_ptr_array_new();

		describe_file(binary, path, out);
		FOR_EACH (const char, supplement, supplements)
			describe_file(binary, supplement, out);
	}
}

bool binary_starts_function(struct binary *binary, uint64_t address)
{
	const struct code_range *symbol = code_ranges_nearest(binary->functions, address);

	/* A pointer to Thumb code is one more than the address of that code. */
	return symbol && (symbol->start == address || (symbol->start | 1) == address);
}

/* Moves `scope` to its child block or inlined call that holds the address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	if (libdw.dwarf_child(scope, &child))
		return false;
	do {
		if (libdw.dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	} while (!libdw.dwarf_siblingof(&child, &child));
	return false;
}

/* Moves `function` inward through inlined calls, and stops in the caller of a tracepoint. */
static void follow_inlining(Dwarf_Die *function, uint64_t address, struct source_line *source)
{
	Dwarf_Die scope = *function;

	for (unsigned depth = 0; depth < MAX_DIE_DEPTH && enter_scope(&scope, address); depth++) {
		if (libdw.dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		if (lttng_ust_is_tracepoint_wrapper(libdw.dwarf_diename(&scope))) {
			*source = dwarf_index_call_site(&scope);
			return;
		}
		*function = scope;
	}
}

/* `symbol` is the name that the symbol table has for the address, or NULL. */
static const char *name_of_function(Dwarf_Die *function, const char *symbol)
{
	Dwarf_Attribute attribute;

	if (libdw.dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) ||
	    libdw.dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute))
		return libdw.dwarf_formstring(&attribute);

	const char *name = libdw.dwarf_diename(function);

	if (libdw.dwarf_tag(function) == DW_TAG_inlined_subroutine)
		return name;
	/* GCC gives a static C++ function no linkage name, but its symbol has the full name. */
	return symbol && (!name || g_str_has_prefix(symbol, "_Z")) ? symbol : name;
}

char *binary_locate(struct binary *binary, uint64_t address, bool follows_inlining,
		    struct source_line *source)
{
	const struct code_range *symbol = code_ranges_find(binary->functions, address);
	const char *name = symbol ? symbol->value : NULL;
	Dwarf_Die function;

	*source = binary->dwarf ? dwarf_index_line(binary->dwarf, address, &(uint64_t){0})
				: (struct source_line){0};
	if (binary->dwarf && dwarf_index_function(binary->dwarf, address, &function)) {
		if (follows_inlining)
			follow_inlining(&function, address, source);
		name = name_of_function(&function, name);
	}

	char *demangled = name ? cplus_demangle(name, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO) : NULL;

	return demangled ? demangled : g_strdup(name);
}
