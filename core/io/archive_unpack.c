/*
 * Decides which members of an archive to unpack, and copies those to the spool.
 *
 * Only the members of a trace are needed, but a trace's `metadata` may be the last member of all.
 * So the first pass unpacks the members that are likely to be needed. If it guessed wrong, the room
 * is given back, or a second pass fetches what was skipped. A pipe allows no second pass, so all of
 * its members are unpacked at first.
 *
 * The second pass also reads through the stored members of a zip, to verify their checksums. No
 * later reader could, since even the scan leaves out the padding of packets.
 */
#include <limits.h>

#include "core/io/archive_contents.h"
#include "core/io/archive_reader.h"
#include "core/schema/schema.h"
#include "core/util/cancellation.h"

#define DEFAULT_MAX_MEMBERS 250000
#define DEFAULT_MAX_UNPACKED_BYTES (32 * GIB)
/* Names and link targets may take so many bytes for each member that is allowed. */
#define TEXT_BYTES_PER_MEMBER 128
/* Room for all the members that may not be needed, since unpacking them can save a second pass. */
#define MAX_SPECULATIVE_BYTES MIB
/* Members start at multiples of this in the spool, so that each can be discarded alone. */
#define SPOOL_ALIGNMENT 4096
#define BYTES_BETWEEN_PROGRESS MIB
/* Each restart after a corrupt member reads all the headers again, so their number is limited. */
#define MAX_RESTARTS 16

struct unpacking {
	struct archive_contents *contents;
	struct archive_reader reader;
	uint64_t max_members, max_bytes;
	uint64_t unpacked_bytes, speculative_bytes, unreported_bytes;
	uint64_t spool_end;
	bool is_second_pass;
	unsigned restarts;
};

static void report_progress(struct unpacking *unpacking, size_t more_bytes, bool is_finished)
{
	const struct source_options *options = unpacking->contents->options;

	unpacking->unreported_bytes += more_bytes;
	if (!options->on_progress ||
	    (!is_finished && unpacking->unreported_bytes < BYTES_BETWEEN_PROGRESS))
		return;
	unpacking->unreported_bytes = 0;
	options->on_progress(archive_input_position(unpacking->reader.input),
			     unpacking->contents->file_size, is_finished,
			     options->on_progress_data);
}

static bool count_unpacked(struct unpacking *unpacking, uint64_t size, GError **error)
{
	unpacking->unpacked_bytes = saturating_add(unpacking->unpacked_bytes, size);
	if (unpacking->unpacked_bytes <= unpacking->max_bytes)
		return true;

	return error_set(error, ERROR_TOO_LARGE,
			 "the archive unpacks to at least %" PRIu64
			 " bytes, which passes the limit of %" PRIu64
			 "; -o max_unpacked=SIZE raises the limit",
			 unpacking->unpacked_bytes, unpacking->max_bytes);
}

static bool check_counts(const struct unpacking *unpacking, GError **error)
{
	const struct archive_header *header = &unpacking->reader.header;
	const struct file_tree *tree = &unpacking->contents->tree;

	if (strlen(header->path) >= PATH_MAX ||
	    (header->link_target && strlen(header->link_target) >= PATH_MAX))
		return error_set(error, ERROR_TOO_LARGE,
				 "the path of member %" PRIu64 " passes the limit of %d bytes",
				 header->number + 1, PATH_MAX - 1);
	if (header->number < unpacking->max_members && tree->count <= unpacking->max_members &&
	    tree->text_bytes / TEXT_BYTES_PER_MEMBER <= unpacking->max_members)
		return true;
	return error_set(error, ERROR_TOO_LARGE,
			 "the archive passes the limit of %" PRIu64 " members, "
			 "with %d bytes of name for each; -o max_members=N raises the limit",
			 unpacking->max_members, TEXT_BYTES_PER_MEMBER);
}

static void record_damaged_member(struct archive_contents *contents,
				  const struct archive_member *member, const char *cause)
{
	g_autofree char *text = g_strconcat("the file may be wrong or incomplete: ", cause, NULL);

	if (member->node)
		archive_contents_add_damage(contents, member->node, member->size, text);
}

/* Records an error that only says that the archive is damaged. Any other error is passed on. */
static bool record_damage(struct unpacking *unpacking, const struct archive_member *member,
			  GError *cause, GError **error)
{
	struct archive_contents *contents = unpacking->contents;

	if (cause->code != ERROR_CORRUPT) {
		g_propagate_error(error, g_error_copy(cause));
		return false;
	}
	if (member)
		record_damaged_member(contents, member, cause->message);
	if (unpacking->reader.has_failed && !unpacking->is_second_pass) {
		g_autofree char *text =
			g_strconcat(cause->message, "; whatever followed is missing", NULL);

		archive_contents_add_damage(contents, NULL,
					    archive_input_position(unpacking->reader.input), text);
	}
	return true;
}

static bool write_block(struct unpacking *unpacking, struct archive_member *member,
			const struct archive_block *block, GError **error)
{
	uint64_t end = saturating_add(block->offset, block->size);
	uint64_t counted = MAX(member->size, unpacking->reader.header.size);

	if (operation_is_cancelled())
		return error_cancelled(error);
	if (!block->size)
		return true;
	if (!count_unpacked(unpacking, end - MIN(end, counted), error))
		return false;
	member->size = MAX(member->size, end);
	report_progress(unpacking, block->size, false);
	return spool_write(unpacking->contents->spool, member->offset + block->offset, block->data,
			   block->size, error);
}

static bool starts_with_packet_magic(const struct archive_block *block)
{
	uint32_t magic = 0;

	if (block->size && !block->offset)
		memcpy(&magic, block->data, MIN(block->size, sizeof(magic)));
	return magic == PACKET_MAGIC || magic == GUINT32_SWAP_LE_BE(PACKET_MAGIC);
}

/* Makes the spool if there is none yet, and checks that so many more bytes will fit. */
static bool reserve_room(struct archive_contents *contents, uint64_t size, GError **error)
{
	if (!contents->spool)
		contents->spool = spool_new_plain(contents->options->spool_directory, error);
	return contents->spool && spool_check_room(contents->spool, size, error);
}

static uint64_t align_in_spool(uint64_t size)
{
	return (size + SPOOL_ALIGNMENT - 1) / SPOOL_ALIGNMENT * SPOOL_ALIGNMENT;
}

/* Copies the current member to the spool. With `only_stream`, it must start like a CTF packet. */
static bool unpack_member(struct unpacking *unpacking, struct archive_member *member,
			  bool only_stream, GError **error)
{
	struct archive_contents *contents = unpacking->contents;
	const struct archive_header *header = &unpacking->reader.header;
	g_autoptr(GError) cause = NULL;
	struct archive_block block = {0};
	bool has_block = archive_reader_read(&unpacking->reader, &block, &cause);

	if (only_stream && !cause && !starts_with_packet_magic(&block))
		return true;
	if (!reserve_room(contents, header->is_sparse ? 0 : header->size, error))
		return false;
	member->place = MEMBER_IN_SPOOL;
	member->offset = align_in_spool(unpacking->spool_end);
	member->size = 0;
	for (; has_block; has_block = archive_reader_read(&unpacking->reader, &block, &cause))
		if (!write_block(unpacking, member, &block, error))
			return false;
	if (cause && !write_block(unpacking, member, &block, error))
		return false;
	if (!cause && header->is_sparse)
		member->size = MAX(member->size, header->size);
	unpacking->spool_end = member->offset + member->size;
	return !cause || record_damage(unpacking, member, cause, error);
}

static bool verify_member(struct unpacking *unpacking, const struct archive_member *member,
			  GError **error)
{
	g_autoptr(GError) cause = NULL;
	struct archive_block block;

	while (archive_reader_read(&unpacking->reader, &block, &cause)) {
		if (operation_is_cancelled())
			return error_cancelled(error);
		report_progress(unpacking, block.size, false);
	}
	return !cause || record_damage(unpacking, member, cause, error);
}

static void locate_stored(struct unpacking *unpacking, struct archive_member *member)
{
	uint64_t file_size = unpacking->contents->file_size;

	member->place = MEMBER_IN_ARCHIVE;
	member->offset = MIN(unpacking->reader.header.offset, file_size);
	if (member->size <= file_size - member->offset) {
		member->is_unverified = unpacking->reader.header.has_checksum;
		return;
	}
	member->size = file_size - member->offset;
	record_damaged_member(unpacking->contents, member, "the archive is cut short");
}

static bool add_file(struct unpacking *unpacking, GError **error)
{
	struct archive_contents *contents = unpacking->contents;
	const struct archive_header *header = &unpacking->reader.header;
	struct archive_member *member = g_new0(struct archive_member, 1);
	const struct file_node *node = file_tree_add_file(&contents->tree, header->path, member);

	*member = (struct archive_member){.number = header->number,
					  .index = contents->members->len,
					  .node = node,
					  .size = header->size,
					  .modified = header->modified};
	g_ptr_array_add(contents->members, member);
	if (node && header->is_stored) {
		locate_stored(unpacking, member);
		return true;
	}
	/* Where libarchive can seek, skipping costs nothing, so the second pass unpacks all. */
	if (archive_input_is_seekable(unpacking->reader.input))
		return true;
	if (!count_unpacked(unpacking, header->size, error))
		return false;
	if (!node || (contents->file_size && !archive_contents_is_listed(contents, node)))
		return true;
	if (!contents->file_size || archive_contents_is_trace(contents, node->parent))
		return unpack_member(unpacking, member, false, error);

	bool is_small = header->size <= MAX_SPECULATIVE_BYTES - unpacking->speculative_bytes;

	unpacking->speculative_bytes += is_small ? header->size : 0;
	return unpack_member(unpacking, member, !is_small, error);
}

static bool add_header(struct unpacking *unpacking, GError **error)
{
	struct file_tree *tree = &unpacking->contents->tree;
	const struct archive_header *header = &unpacking->reader.header;

	if (!check_counts(unpacking, error))
		return false;
	if (header->type == ARCHIVE_HEADER_FILE)
		return add_file(unpacking, error);
	if (header->type == ARCHIVE_HEADER_SYMBOLIC_LINK)
		file_tree_add_link(tree, header->path, header->link_target);
	if (header->type == ARCHIVE_HEADER_HARD_LINK) {
		const struct file_node *target =
			file_tree_find(tree, file_tree_relative_path(header->link_target));

		if (target && target->type == FILE_NODE_FILE)
			file_tree_add_file(tree, header->path, target->member);
		else
			file_tree_add_link(tree, header->path, "");
	}
	return count_unpacked(unpacking, header->size, error);
}

static bool run_first_pass(struct unpacking *unpacking, GError **error)
{
	struct archive_contents *contents = unpacking->contents;
	g_autoptr(GError) cause = NULL;
	bool is_fine = true;

	archive_reader_open(&unpacking->reader, contents->descriptor, contents->file_size, &cause);
	while (is_fine && !cause && archive_reader_next(&unpacking->reader, &cause))
		is_fine = add_header(unpacking, error);
	if (cause)
		is_fine = record_damage(unpacking, NULL, cause, error);
	report_progress(unpacking, 0, true);
	archive_reader_close(&unpacking->reader);
	return is_fine;
}

/* Unpacks or verifies one member. Returns false only for an error that ends everything. */
static bool fetch_member(struct unpacking *unpacking, struct archive_member *member, GError **error)
{
	struct archive_reader *reader = &unpacking->reader;
	struct archive_contents *contents = unpacking->contents;

	/* libarchive gives up after one corrupt member of a zip, though the others may be good. */
	if (reader->has_failed && archive_input_is_seekable(reader->input) &&
	    unpacking->restarts++ < MAX_RESTARTS) {
		archive_reader_close(reader);
		archive_reader_open(reader, contents->descriptor, contents->file_size, NULL);
	}
	while (reader->headers_read <= member->number) {
		if (!archive_reader_next(reader, NULL)) {
			if (!member->is_unverified)
				member->size = 0;
			record_damaged_member(contents, member, "the archive is damaged before it");
			return true;
		}
	}
	return member->is_unverified ? verify_member(unpacking, member, error)
				     : unpack_member(unpacking, member, false, error);
}

static bool run_second_pass(struct unpacking *unpacking, const GPtrArray *skipped, GError **error)
{
	struct archive_contents *contents = unpacking->contents;

	/* The sizes are known by now, so an archive that is too large is refused at once. */
	unpacking->unpacked_bytes = 0;
	unpacking->is_second_pass = true;
	FOR_EACH (const struct archive_member, member, skipped)
		if (!member->is_unverified && !count_unpacked(unpacking, member->size, error))
			return false;

	bool is_fine = archive_reader_open(&unpacking->reader, contents->descriptor,
					   contents->file_size, error);

	FOR_EACH (struct archive_member, member, skipped)
		is_fine = is_fine && fetch_member(unpacking, member, error);
	report_progress(unpacking, 0, true);
	archive_reader_close(&unpacking->reader);
	return is_fine;
}

static bool refuse_without_trace(const struct archive_contents *contents, GError **error)
{
	if (!contents->damage->len)
		return error_invalid(error,
				     "no trace: the archive has no file named `metadata`; if "
				     "the metadata is kept elsewhere, use -o metadata=FILE");

	const struct archive_damage *last =
		&g_array_index(contents->damage, struct archive_damage, contents->damage->len - 1);

	return error_invalid(error, "no trace: %s, and no file named `metadata` came before",
			     last->text);
}

bool archive_unpack(struct archive_contents *contents, GError **error)
{
	const struct source_options *options = contents->options;
	g_autoptr(GPtrArray) skipped = g_ptr_array_new();
	struct unpacking unpacking = {
		.contents = contents,
		.max_members = options->max_members ? options->max_members : DEFAULT_MAX_MEMBERS,
		.max_bytes = options->max_unpacked_bytes ? options->max_unpacked_bytes
							 : DEFAULT_MAX_UNPACKED_BYTES};

	if (!shared_library_load(&libarchive.library, error) || !run_first_pass(&unpacking, error))
		return false;
	if (!archive_contents_mark_needed(contents))
		return refuse_without_trace(contents, error);
	FOR_EACH (struct archive_member, member, contents->members) {
		if (member->is_needed &&
		    (member->place == MEMBER_NOT_UNPACKED || member->is_unverified))
			g_ptr_array_add(skipped, member);
		if (!member->is_needed && member->place == MEMBER_IN_SPOOL) {
			spool_discard(contents->spool, member->offset,
				      align_in_spool(member->size));
			member->place = MEMBER_NOT_UNPACKED;
		}
	}
	if (skipped->len && !run_second_pass(&unpacking, skipped, error))
		return false;
	return !contents->spool || spool_set_size(contents->spool, unpacking.spool_end, error);
}
