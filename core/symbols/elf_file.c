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

static char *read_build_id(Elf *elf)
{
	g_auto(scoped_buffer) text = {0};
	const void *bytes;
	ssize_t size = libdw.dwelf_elf_gnu_build_id(elf, &bytes);

	if (size <= 0)
		return NULL;
	buffer_put_hex(&text, bytes, (size_t)size);
	return g_strdup(buffer_string(&text));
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
	file->build_id = read_build_id(file->elf);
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

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = libdw.elf_nextscn(elf, section));)
		if (libdw.gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

static void read_function_symbols(struct elf_file *file)
{
	GElf_Ehdr file_header;
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *section = find_section(file->elf, SHT_SYMTAB, &header);
	/* On ARM, the lowest bit of a function's address only says that it is Thumb code. */
	bool is_arm =
		libdw.gelf_getehdr(file->elf, &file_header) && file_header.e_machine == EM_ARM;

	file->is_stripped = !section;
	if (!section)
		section = find_section(file->elf, SHT_DYNSYM, &header);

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

void elf_file_read(struct elf_file *file)
{
	Dwarf_Off next_unit;

	read_function_symbols(file);
	file->dwarf = libdw.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (file->dwarf && libdw.dwarf_nextcu(file->dwarf, 0, &next_unit, NULL, NULL, NULL, NULL)) {
		libdw.dwarf_end(file->dwarf);
		file->dwarf = NULL;
	}
	libdw.elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->descriptor);
	file->descriptor = -1;
}
