/*
 * The rows of threads/, and of threads.tsv at the root, which is its all.tsv.
 */
#include "core/analyses/thread_table.h"
#include "core/query/projection.h"
#include "fs/tree/answers.h"

#define PLAIN_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.:+@-"

struct listing {
	GPtrArray *fields;
	GHashTable *names;
	struct buffer *out;
};

static bool match_threads(struct tree_node *node)
{
	node->selection = selection_of_table(node->selection, SELECT_TABLE, "threads",
					     thread_table_new(node->session->analyses));
	return true;
}

/* A link is named COMM-TID, or TID if the thread has no name. Odd bytes are written as in `%2F`. */
static void list_link(void *context, const struct record *record)
{
	const struct listing *listing = context;
	struct value comm = record_field_read(listing->fields->pdata[0], record, NULL);
	g_auto(scoped_buffer) name = {0};

	for (size_t i = 0; comm.kind == VALUE_TEXT && i < comm.text.size; i++) {
		uint8_t byte = comm.text.data[i];

		buffer_printf(&name,
			      strchr(PLAIN_BYTES, byte) && (i || byte != '.') ? "%c" : "%%%02X",
			      byte);
	}
	/* The link's target must fit in a name too. */
	if (name.length > NAME_MAX / 2)
		name.length = 0;
	buffer_puts(&name, name.length ? "-" : "");
	buffer_put_integer(&name,
			   record_field_read(listing->fields->pdata[1], record, NULL).integer);
	if (g_hash_table_add(listing->names, g_strdup(buffer_string(&name))))
		buffer_append(listing->out, name.data, name.length + 1);
}

static bool list_links(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(scoped_record_source) source = selection_source(node->selection);
	g_autoptr(GPtrArray) fields = projection_new(source, "comm,tid", error);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	return record_source_visit(source, list_link, &(struct listing){fields, names, out}, NULL,
				   error);
}

static const char *tid_in(const char *name)
{
	return strrchr(name, '-') ? strrchr(name, '-') + 1 : name;
}

static bool match_link(struct tree_node *node)
{
	const char *tid = tid_in(node->name);

	return *node->name != '.' && *tid && !tid[strspn(tid, G_CSET_DIGITS)] &&
	       !node->name[strspn(node->name, PLAIN_BYTES "%")];
}

static void put_link_target(const struct tree_node *node, struct buffer *target)
{
	static const char *const glob_bytes[] = {"%2A", "%3F", "%5B", "%5C"};
	const char *tid = tid_in(node->name);

	buffer_printf(target, "../where/tid=%s%s", tid, tid > node->name + 1 ? ",comm=\"" : "");
	for (const char *at = node->name; at + 1 < tid; at++) {
		for (size_t i = 0; i < G_N_ELEMENTS(glob_bytes); i++)
			buffer_puts(target, g_str_has_prefix(at, glob_bytes[i]) ? "\\" : "");
		buffer_putc(target, *at);
	}
	buffer_puts(target, tid > node->name + 1 ? "\"" : "");
}

/* Only threads/ itself has the links, so that a program that follows them comes to an end. */
static bool is_unnarrowed(struct tree_node *node)
{
	return node->selection->selector == SELECT_TABLE;
}

static const struct node_type link_entries[] = {
	{.match = match_link, .link = put_link_target},
	{0},
};

const struct node_type thread_nodes[] = {
	{"threads", IN_ROOT, .match = match_threads, .holds = IN_THREADS},
	{"threads", IN_ROOT, .suffix = answers_table_suffix, .match = match_threads,
	 .open_events = answers_open_all, .is_snapshot = true},
	{"all", IN_THREADS | IN_PACKETS, .suffix = answers_table_suffix,
	 .open_events = answers_open_all},
	{"by-name", IN_THREADS, .match = is_unnarrowed, .entries = link_entries,
	 .fill = list_links},
	{0},
};
