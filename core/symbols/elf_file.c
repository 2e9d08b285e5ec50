#include "core/symbols/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/util/buffer.h"

#define CRC_BLOCK_BYTES (256 * KIB)

/* libdw needs libelf, so the functions of both are found through it. */
SHARED_LIBRARY_DEFINE(libdw, "libdw.so.1", LIBDW_FUNCTIONS);

/* The path comes from a trace, so it may name a FIFO or a device. Those are never opened. */
static int open_regular_file(const char *path, GError **error)
{
	struct stat state;

	if (!stat(path, &state) && !S_ISREG(state.st_mode)) {
		error_invalid(error, "%s is not a regular file", path);
		return -1;
	}

	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (descriptor < 0)
		error_set(error, errno == ENOENT || errno == ENOTDIR ? ERROR_NOT_FOUND : ERROR_IO,
			  "%s cannot be opened: %s", path, g_strerror(errno));
	return descriptor;
}

static char *hex_text(const void *bytes, ssize_t size)
{
	g_auto(scoped_buffer) text = {0};

	if (size <= 0)
		return NULL;
	buffer_put_hex(&text, bytes, (size_t)size);
	return g_strdup(buffer_string(&text));
}

/* Returns the first section of a type, and of a name unless that is NULL. */
static Elf_Scn *find_section(Elf *elf, GElf_Word type, const char *name, GElf_Shdr *header)
{
	size_t names = 0;

	libdw.elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = libdw.elf_nextscn(elf, section));)
		if (libdw.gelf_getshdr(section, header) && header->sh_type == type &&
		    (!name || !g_strcmp0(name, libdw.elf_strptr(elf, names, header->sh_name))))
			return section;
	return NULL;
}

/*
 * A link is a path and a build ID. In DWARF 5 a version and a flag come before the path, and the
 * length of the ID after it. The supplement itself has that section too, with no path.
 */
static void read_supplement_link(struct elf_file *file, const char *name, size_t path_at,
				 size_t before_id)
{
	Elf_Scn *section = find_section(file->elf, SHT_PROGBITS, name, &(GElf_Shdr){0});
	Elf_Data *data = section ? libdw.elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf || data->d_size <= path_at)
		return;

	const char *path = (const char *)data->d_buf + path_at;
	size_t size = data->d_size - path_at, id_at = strnlen(path, size) + 1 + before_id;
	char **id = *path ? &file->supplement_id : &file->build_id;

	if (id_at >= size || *id)
		return;
	*id = hex_text(path + id_at, (ssize_t)(size - id_at));
	if (*path)
		file->supplement_link = path;
}

static uint64_t read_first_address(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; libdw.gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			return segment.p_vaddr;
	return 0;
}

struct elf_file *elf_file_open(const char *path, GError **error)
{
	g_autoptr(scoped_elf_file) file = g_new0(struct elf_file, 1);

	file->descriptor = open_regular_file(path, error);
	if (file->descriptor < 0 || !shared_library_load(&libdw.library, error))
		return NULL;
	libdw.elf_version(EV_CURRENT);
	file->elf = libdw.elf_begin(file->descriptor, ELF_C_READ, NULL);
	if (libdw.elf_kind(file->elf) != ELF_K_ELF) {
		error_invalid(error, "%s is not an ELF file", path);
		return NULL;
	}

	g_autofree char *real_path = realpath(path, NULL);
	const void *id = NULL;
	ssize_t id_size = libdw.dwelf_elf_gnu_build_id(file->elf, &id);

	file->build_id = hex_text(id, id_size);
	file->directory = g_path_get_dirname(real_path ? real_path : path);
	file->first_address = read_first_address(file->elf);
	read_supplement_link(file, ".gnu_debugaltlink", 0, 0);
	read_supplement_link(file, ".debug_sup", 3, 1);
	file->debug_link = libdw.dwelf_elf_gnu_debuglink(file->elf, &file->debug_link_crc);
	return g_steal_pointer(&file);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	if (file->descriptor >= 0)
		close(file->descriptor);
	g_clear_pointer(&file->functions, g_array_unref);
	if (file->elf) {
		libdw.dwarf_end(file->dwarf);
		libdw.elf_end(file->elf);
	}
	elf_file_free(file->supplement);
	g_free(file->supplement_id);
	g_free(file->directory);
	g_free(file->build_id);
	g_free(file);
}

bool elf_file_has_crc(const struct elf_file *file, uint32_t crc)
{
	g_autofree uint8_t *block = g_malloc(CRC_BLOCK_BYTES);
	uLong sum = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(file->descriptor, block, CRC_BLOCK_BYTES, at)) > 0;
	     at += size)
		sum = crc32(sum, block, (uInt)size);
	return !size && sum == crc;
}

static void read_function_symbols(struct elf_file *file)
{
	GElf_Ehdr file_header;
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = find_section(file->elf, SHT_SYMTAB, NULL, &header);
	/* On ARM, the lowest bit of a function's address only says that it is Thumb code. */
	bool is_arm =
		libdw.gelf_getehdr(file->elf, &file_header) && file_header.e_machine == EM_ARM;

	file->is_stripped = !section;
	if (!section)
		section = find_section(file->elf, SHT_DYNSYM, NULL, &header);

	Elf_Data *data = section ? libdw.elf_getdata(section, NULL) : NULL;

	file->functions = code_ranges_new();
	for (int i = 0; data && libdw.gelf_getsym(data, i, &symbol); i++) {
		char *name = libdw.elf_strptr(file->elf, header.sh_link, symbol.st_name);
		uint64_t start = is_arm ? symbol.st_value & ~UINT64_C(1) : symbol.st_value;

		if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    symbol.st_shndx != SHN_UNDEF)
			code_ranges_add(file->functions, start,
					saturating_add(start, MAX(symbol.st_size, 1)), name);
	}
	code_ranges_sort(file->functions);
}

/* Loads the sections of the DWARF, so the descriptor is not needed afterwards. */
static void begin_dwarf(struct elf_file *file)
{
	file->dwarf = libdw.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	libdw.elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->descriptor);
	file->descriptor = -1;
}

void elf_file_read(struct elf_file *file, struct elf_file *supplement)
{
	Dwarf_Off next_unit;

	read_function_symbols(file);
	begin_dwarf(file);
	file->supplement = supplement;
	if (supplement)
		begin_dwarf(supplement);
	if (!file->dwarf)
		return;
	if (libdw.dwarf_nextcu(file->dwarf, 0, &next_unit, NULL, NULL, NULL, NULL) ||
	    (file->supplement_id && !(supplement && supplement->dwarf))) {
		libdw.dwarf_end(file->dwarf);
		file->dwarf = NULL;
	} else if (supplement) {
		libdw.dwarf_setalt(file->dwarf, supplement->dwarf);
	}
}
