AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote $(builddir) -iquote $(srcdir) \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(FUSE_CFLAGS) $(UUID_CFLAGS) $(JSON_CFLAGS) \
		$(ZLIB_CFLAGS) $(LZMA_CFLAGS) $(CRYPTO_CFLAGS) $(CMOCKA_CFLAGS))
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wno-missing-field-initializers $(WERROR)
LDADD = libctffs.a $(FUSE_LIBS) $(GLIB_LIBS) $(UUID_LIBS) $(JSON_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) \
	$(CRYPTO_LIBS) -lbz2 -lm

core_sources = \
	core/util/arena.c core/util/arena.h core/util/error.c core/util/base.h core/util/buffer.c core/util/buffer.h \
	core/index/disk_cache.c core/index/disk_cache.h core/trace/trace_set.c core/trace/trace_set.h core/query/event_counts.c core/query/event_counts.h \
	core/index/chunk.c core/index/chunk.h core/schema/clock.c core/schema/clock.h core/decode/compile.c core/decode/compiler.h \
	core/index/stream_cursor.c core/index/stream_cursor.h core/decode/decoder.c core/decode/decoder.h core/io/packet_decompress.c \
	core/io/packet_decompress.h core/util/number_format.c core/util/number_format.h core/trace/discover.c core/query/expression.c \
	core/query/expression.h core/decode/decoder_error.c core/decode/field.c core/decode/field.h core/schema/field_class.c \
	core/schema/field_class.h core/index/filter.c core/index/filter.h core/trace/packet_header.c core/trace/packet_header.h core/index/event_index.c \
	core/index/event_index.h core/query/time_expression.c core/query/time_expression.h core/index/scan_stream.c core/trace/loader.h core/trace/discarded.c \
	core/index/chunk_reader.c core/index/chunk_reader.h core/trace/packet_index.c core/util/thread_pool.c core/util/thread_pool.h core/query/predicate.c \
	core/query/predicate.h core/decode/field_path.c core/decode/field_path.h core/util/problems.c core/util/problems.h \
	core/decode/program.h core/schema/range_map.c core/schema/range_map.h core/decode/decoder_slow_path.c core/decode/compile_references.c core/index/scan.c \
	core/index/scan.h core/schema/schema.c core/schema/schema.h core/io/packet_scheme.c core/io/packet_scheme.h core/decode/compile_header_fast_path.c \
	core/decode/decoder_internal.h core/decode/compile_steps.c core/io/source.c core/io/source.h core/trace/non_stream_files.c core/trace/stream_assembly.c \
	core/query/expression_check.c core/decode/compile_sizes.c core/decode/compile_sizes.h core/util/loser_tree.c core/util/loser_tree.h \
	core/trace/metadata_file.c core/trace/packet_content_cache.c core/trace/packet_content_cache.h core/util/varint.h

tsdl_sources = \
	tsdl/ctf1/attributes.c tsdl/ctf1/attributes.h tsdl/ctf1/blocks.c tsdl/ctf1/blocks.h tsdl/ctf1/compounds.c \
	tsdl/ctf1/compounds.h tsdl/ctf2/fragments.c tsdl/ctf2/field_classes.h tsdl/ctf2/field_classes.c tsdl/drafts/ctf2_proposal.c \
	tsdl/ctf2_proposal.h tsdl/drafts/ctf2_proposal_types.c tsdl/ctf1/declarations.c tsdl/ctf1/declarations.h \
	tsdl/drafts/draft.c tsdl/drafts/draft.h tsdl/metadata_packets.c tsdl/metadata_packets.h tsdl/front_end.h tsdl/ctf2/json_reader.c \
	tsdl/ctf2/json_reader.h tsdl/ctf2/json_text.c tsdl/metadata.c tsdl/metadata.h tsdl/ctf1/parser.c tsdl/ctf1/parser.h \
	tsdl/drafts/proposal_1_6.c tsdl/proposal_1_6.h tsdl/drafts/proposal_1_6_types.c tsdl/ctf1/references.c \
	tsdl/ctf1/references.h tsdl/drafts/rfc_1_1.c tsdl/ctf1/roles.c tsdl/ctf1/roles.h tsdl/ctf1/scalars.c tsdl/ctf1/scalars.h

render_sources = \
	render/events/columns.c render/events/columns.h render/value/float_format.c render/value/float_format.h render/events/format.c \
	render/events/format.h render/value/json_value.c render/value/json_value.h render/reports/layout.c render/events/text_template.c render/events/text_template.h \
	render/reports/trace_tables.c render/reports/trace_tables.h render/events/line_length.c render/value/byte_search.h render/reports/summary.c \
	render/events/table.c render/table.h render/events/text.c render/events/text.h render/reports/timeline.c \
	render/value/time_format.c render/value/time_format.h render/value/text_value.c render/value/text_value.h render/value/field_visitor.c \
	render/value/field_visitor.h

fs_sources = \
	fs/cli/command_table.c fs/cli/commands.h fs/tree/file_cache.c fs/tree/file_cache.h fs/fuse/deferred_reply.c fs/fuse/deferred_reply.h \
	fs/session/follower.c fs/session/follower.h fs/tree/node_types.c fs/fuse/libfuse.h fs/tree/selection_nodes.c fs/members.h fs/fuse/mount.c \
	fs/fuse/mount.h fs/fuse/mount_point.c fs/fuse/mount_point.h fs/session/file_names.c fs/session/file_names.h fs/cli/options.c \
	fs/cli/options.h fs/view/block_cache.c fs/view/block_cache.h fs/session/progress.c fs/session/progress.h fs/tree/readme.c fs/tree/readme.h \
	core/query/selection.c core/query/selection.h fs/fuse/operations.c fs/fuse/operations.h fs/session/session.c fs/session/session.h \
	fs/fuse/invalidate.c fs/fuse/invalidate.h core/util/timer_thread.c core/util/timer_thread.h fs/tree/tree.c fs/tree/tree.h fs/view/event_file.c \
	fs/view/event_file.h fs/view/event_file_cache.c

generated_sources = tsdl/ctf1/grammar.c tsdl/ctf1/grammar.h tsdl/ctf1/scanner.c

bin_PROGRAMS = ctffs
ctffs_SOURCES = fs/cli/main.c

noinst_LIBRARIES = libctffs.a
libctffs_a_SOURCES = $(core_sources) $(tsdl_sources) $(render_sources) $(fs_sources) \
	$(generated_sources)

BUILT_SOURCES = $(generated_sources)
MAINTAINERCLEANFILES = $(generated_sources)

tsdl/ctf1/grammar.c: tsdl/ctf1/grammar.y
	$(AM_V_GEN)$(MKDIR_P) tsdl && $(BISON) -Wall $(WERROR) --defines=tsdl/ctf1/grammar.h -o $@ $<
tsdl/ctf1/grammar.h: | tsdl/ctf1/grammar.c
	@test -f $@ || test -f $(srcdir)/$@ || { rm -f tsdl/ctf1/grammar.c && $(MAKE) tsdl/ctf1/grammar.c; }
tsdl/ctf1/scanner.c: tsdl/ctf1/scanner.l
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

EXTRA_DIST = LICENSE autogen.sh debian scripts tsdl/ctf1/grammar.y tsdl/ctf1/scanner.l

include tests/Makefile.am
