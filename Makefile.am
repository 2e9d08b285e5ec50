AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote $(builddir) -iquote $(srcdir) \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(FUSE_CFLAGS) $(UUID_CFLAGS) $(JSON_CFLAGS) \
		$(ZLIB_CFLAGS) $(LZMA_CFLAGS) $(CRYPTO_CFLAGS) $(CMOCKA_CFLAGS))
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)
LDADD = libctffs.a $(FUSE_LIBS) $(GLIB_LIBS) $(UUID_LIBS) $(JSON_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) \
	$(CRYPTO_LIBS) -lbz2 -lm

core_sources = \
	core/arena.c core/arena.h core/base.c core/base.h core/buffer.c core/buffer.h \
	core/cache.c core/cache.h core/catalog.c core/catalog.h core/census.c core/census.h \
	core/chunk.c core/chunk.h core/clock.c core/clock.h core/compile.c core/compiler.h \
	core/cursor.c core/cursor.h core/decoder.c core/decoder.h core/decompress.c \
	core/decompress.h core/digits.c core/digits.h core/discover.c core/expression.c \
	core/expression.h core/fault.c core/field.c core/field.h core/field_class.c \
	core/field_class.h core/filter.c core/filter.h core/head.c core/head.h core/index.c \
	core/index.h core/interval.c core/interval.h core/lane.c core/loader.h core/losses.c \
	core/merge.c core/merge.h core/packets.c core/pool.c core/pool.h core/predicate.c \
	core/predicate.h core/probe.c core/probe.h core/problems.c core/problems.h \
	core/program.h core/ranges.c core/ranges.h core/rare_steps.c core/resolve.c core/scan.c \
	core/scan.h core/schema.c core/schema.h core/scheme.c core/scheme.h core/shortcut.c \
	core/stepping.h core/steps.c core/storage.c core/storage.h core/strays.c core/streams.c \
	core/suggest.c core/survey.c core/survey.h core/tournament.c core/tournament.h \
	core/traces.c core/unpacked.c core/unpacked.h core/varint.h

tsdl_sources = \
	tsdl/attributes.c tsdl/attributes.h tsdl/blocks.c tsdl/blocks.h tsdl/compounds.c \
	tsdl/compounds.h tsdl/ctf2.c tsdl/ctf2.h tsdl/ctf2_classes.c tsdl/ctf2_proposal.c \
	tsdl/ctf2_proposal.h tsdl/ctf2_proposal_types.c tsdl/declarations.c tsdl/declarations.h \
	tsdl/draft.c tsdl/draft.h tsdl/envelope.c tsdl/envelope.h tsdl/front_end.h tsdl/json.c \
	tsdl/json.h tsdl/json_text.c tsdl/metadata.c tsdl/metadata.h tsdl/parser.c tsdl/parser.h \
	tsdl/proposal_1_6.c tsdl/proposal_1_6.h tsdl/proposal_1_6_types.c tsdl/references.c \
	tsdl/references.h tsdl/rfc_1_1.c tsdl/roles.c tsdl/roles.h tsdl/scalars.c tsdl/scalars.h

render_sources = \
	render/columns.c render/columns.h render/floats.c render/floats.h render/format.c \
	render/format.h render/json.c render/json.h render/layout.c render/plan.c render/plan.h \
	render/reports.c render/reports.h render/ruler.c render/scan_bytes.h render/summary.c \
	render/table.c render/table.h render/text.c render/text.h render/timeline.c \
	render/times.c render/times.h render/values.c render/values.h render/walk.c \
	render/walk.h

fs_sources = \
	fs/commands.c fs/commands.h fs/content.c fs/content.h fs/errands.c fs/errands.h \
	fs/follower.c fs/follower.h fs/kinds.c fs/libfuse.h fs/members.c fs/members.h fs/mount.c \
	fs/mount.h fs/mount_point.c fs/mount_point.h fs/names.c fs/names.h fs/options.c \
	fs/options.h fs/pieces.c fs/pieces.h fs/progress.c fs/progress.h fs/readme.c fs/readme.h \
	fs/selection.c fs/selection.h fs/server.c fs/server.h fs/session.c fs/session.h \
	fs/sweeper.c fs/sweeper.h fs/ticker.c fs/ticker.h fs/tree.c fs/tree.h fs/view.c \
	fs/view.h fs/view_cache.c

generated_sources = tsdl/grammar.c tsdl/grammar.h tsdl/scanner.c

bin_PROGRAMS = ctffs
ctffs_SOURCES = fs/main.c

noinst_LIBRARIES = libctffs.a
libctffs_a_SOURCES = $(core_sources) $(tsdl_sources) $(render_sources) $(fs_sources) \
	$(generated_sources)

BUILT_SOURCES = $(generated_sources)
MAINTAINERCLEANFILES = $(generated_sources)

tsdl/grammar.c: tsdl/grammar.y
	$(AM_V_GEN)$(MKDIR_P) tsdl && $(BISON) -Wall $(WERROR) --defines=tsdl/grammar.h -o $@ $<
tsdl/grammar.h: | tsdl/grammar.c
	@test -f $@ || test -f $(srcdir)/$@ || { rm -f tsdl/grammar.c && $(MAKE) tsdl/grammar.c; }
tsdl/scanner.c: tsdl/scanner.l
	$(AM_V_GEN)$(MKDIR_P) tsdl && $(FLEX) -o $@ $<

dist_man_MANS = doc/ctffs.1
dist_doc_DATA = README doc/contributing.md doc/cookbook.md doc/damage.md doc/formats.md \
	doc/speed.md doc/timeline.svg doc/tree.md doc/versions.md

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

EXTRA_DIST = LICENSE autogen.sh debian scripts tsdl/grammar.y tsdl/scanner.l

include tests/Makefile.am
