AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote $(builddir) -iquote $(srcdir) \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(FUSE_CFLAGS) $(UUID_CFLAGS) $(JSON_CFLAGS) \
		$(ZLIB_CFLAGS) $(LZMA_CFLAGS) $(CRYPTO_CFLAGS) $(ARCHIVE_CFLAGS) $(DW_CFLAGS) \
		$(ZSTD_CFLAGS) $(CMOCKA_CFLAGS))
# Vector loads of members that were just stored one by one stall the processor at each event.
AM_CFLAGS = -std=gnu11 -pthread -fno-tree-slp-vectorize -Wall -Wextra -Wshadow -Wformat=2 \
	-Wmissing-prototypes -Wno-missing-field-initializers $(WERROR)
# libarchive, libcrypto and libdw are not linked, since ctffs loads them on first use.
program_libraries = libctffs.a $(FUSE_LIBS) $(GLIB_LIBS) $(UUID_LIBS) $(JSON_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) \
	$(ZSTD_LIBS) -liberty -lbz2 -lm

# scripts/list-sources writes this list.
include sources.am

generated_sources = tsdl/ctf1/grammar.c tsdl/ctf1/grammar.h tsdl/ctf1/scanner.c

bin_PROGRAMS = ctffs
ctffs_SOURCES = fs/cli/main.c
ctffs_LDADD = $(program_libraries)

noinst_LIBRARIES = libctffs.a
libctffs_a_SOURCES = $(library_sources) $(generated_sources)

# With BUILT_SOURCES instead, `make ctffs` would fail in a new checkout.
$(libctffs_a_OBJECTS): | $(generated_sources)
MAINTAINERCLEANFILES = $(generated_sources)

tsdl/ctf1/grammar.c: tsdl/ctf1/grammar.y
	$(AM_V_GEN)$(MKDIR_P) tsdl/ctf1 && $(BISON) -Wall $(WERROR) --defines=tsdl/ctf1/grammar.h -o $@ $<
tsdl/ctf1/grammar.h: | tsdl/ctf1/grammar.c
	@test -f $@ || test -f $(srcdir)/$@ || { rm -f tsdl/ctf1/grammar.c && $(MAKE) tsdl/ctf1/grammar.c; }
tsdl/ctf1/scanner.c: tsdl/ctf1/scanner.l
	$(AM_V_GEN)$(MKDIR_P) tsdl/ctf1 && $(FLEX) -o $@ $<

dist_man_MANS = doc/ctffs.1
dist_doc_DATA = CHANGELOG.md README $(manual_pages)

# bash-completion loads a file that is named after its command.
completiondir = $(datadir)/bash-completion/completions
install-data-local:
	$(MKDIR_P) $(DESTDIR)$(completiondir)
	$(INSTALL_DATA) $(srcdir)/scripts/ctffs.bash $(DESTDIR)$(completiondir)/ctffs
uninstall-local:
	rm -f $(DESTDIR)$(completiondir)/ctffs

# For scripts/lint.
print-cppflags:
	$(info $(DEFS) $(AM_CPPFLAGS) $(AM_CFLAGS))

EXTRA_DIST = LICENSE autogen.sh debian examples scripts tsdl/ctf1/grammar.y tsdl/ctf1/scanner.l

include tests/Makefile.am
