#include "core/util/problems.h"

/* Messages are cut to this length, because a name from a trace can be megabytes long. */
#define MAX_MESSAGE_BYTES 2000

/* A group holds all the problems of one kind in one file. */
struct group {
	char *file;
	enum problem_kind kind;
	uint64_t count;
	GPtrArray *lines;
};

struct line {
	const struct group *group;
	uint64_t round;
	uint64_t place;
	char text[];
};

struct problems {
	pthread_mutex_t lock;
	GHashTable *groups;
	uint64_t round;
};

static guint group_hash(const void *key)
{
	const struct group *group = key;

	return g_str_hash(group->file) + group->kind;
}

static gboolean group_equal(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	return a->kind == b->kind && !strcmp(a->file, b->file);
}

static void group_free(void *data)
{
	struct group *group = data;

	g_ptr_array_unref(group->lines);
	g_free(group->file);
	g_free(group);
}

struct problems *problems_new(void)
{
	struct problems *problems = g_new0(struct problems, 1);

	pthread_mutex_init(&problems->lock, NULL);
	problems->groups = g_hash_table_new_full(group_hash, group_equal, group_free, NULL);
	return problems;
}

void problems_free(struct problems *problems)
{
	if (!problems)
		return;
	g_hash_table_unref(problems->groups);
	pthread_mutex_destroy(&problems->lock);
	g_free(problems);
}

static struct group *group_for(struct problems *problems, enum problem_kind kind, const char *file)
{
	struct group key = {.file = (char *)file, .kind = kind};
	struct group *group = g_hash_table_lookup(problems->groups, &key);

	if (!group) {
		group = g_new(struct group, 1);
		*group = (struct group){g_strdup(file), kind, 0, g_ptr_array_new_full(1, g_free)};
		g_hash_table_add(problems->groups, group);
	}
	return group;
}

static void add_line(struct group *group, uint64_t round, uint64_t place, const char *text)
{
	size_t length = strnlen(text, MAX_MESSAGE_BYTES);

	for (size_t i = 0; i < group->lines->len; i++) {
		const struct line *line = group->lines->pdata[i];

		if (line->place == place && !strncmp(line->text, text, MAX_MESSAGE_BYTES))
			return;
	}
	if (group->count++ >= PROBLEM_LINES_KEPT)
		return;

	struct line *line = g_malloc0(sizeof(*line) + length + 1);

	*line = (struct line){group, round, place};
	memcpy(line->text, text, length);
	g_ptr_array_add(group->lines, line);
}

void problems_add(struct problems *problems, enum problem_kind kind, const char *file,
		  uint64_t place, const char *format, ...)
{
	LOCK_SCOPE(&problems->lock);
	struct group *group = group_for(problems, kind, file);
	va_list arguments;

	if (group->count >= PROBLEM_LINES_KEPT) {
		group->count++;
		return;
	}
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	add_line(group, problems->round, place, text);
}

void problems_merge(struct problems *into, struct problems *from)
{
	g_auto(scoped_buffer) saved = {0};

	problems_save(from, &saved);

	struct varint_reader in = varint_reader(saved.data, saved.length);

	problems_load(into, &in);
}

void problems_start_round(struct problems *problems)
{
	LOCK_SCOPE(&problems->lock);
	problems->round++;
}

static bool is_error(enum problem_kind kind, bool strict)
{
	return kind <= (strict ? PROBLEM_DRAFT : PROBLEM_SCHEME);
}

uint64_t problems_count_errors(struct problems *problems, const char *file, bool strict)
{
	LOCK_SCOPE(&problems->lock);
	uint64_t count = 0;

	FOR_EACH_VALUE (const struct group, group, problems->groups)
		if (is_error(group->kind, strict) && (!file || !strcmp(file, group->file)))
			count += group->count;
	return count;
}

bool problems_have(struct problems *problems, enum problem_kind kind)
{
	LOCK_SCOPE(&problems->lock);

	FOR_EACH_VALUE (const struct group, group, problems->groups)
		if (group->kind == kind)
			return true;
	return false;
}

static int by_place(const void *first, const void *second)
{
	const struct line *a = *(struct line *const *)first, *b = *(struct line *const *)second;

	if (a->round != b->round)
		return COMPARE(a->round, b->round);
	if (a->group != b->group && strcmp(a->group->file, b->group->file) != 0)
		return strcmp(a->group->file, b->group->file);
	if (a->place != b->place)
		return COMPARE(a->place, b->place);
	return COMPARE(a->group->kind, b->group->kind);
}

static GPtrArray *sorted_lines(const struct problems *problems)
{
	GPtrArray *lines = g_ptr_array_new();

	FOR_EACH_VALUE (const struct group, group, problems->groups)
		g_ptr_array_extend(lines, group->lines, NULL, NULL);
	g_ptr_array_sort(lines, by_place);
	return lines;
}

static void print_line(const struct line *line, const char *text, bool strict, struct buffer *out)
{
	buffer_put_printable(out, line->group->file);
	buffer_printf(out, ":%" PRIu64 ": %s: ", line->place,
		      is_error(line->group->kind, strict) ? "error" : "warning");
	buffer_put_printable(out, text);
}

void problems_print(struct problems *problems, bool strict, struct buffer *out)
{
	LOCK_SCOPE(&problems->lock);
	g_autoptr(GPtrArray) lines = sorted_lines(problems);

	FOR_EACH (const struct line, line, lines) {
		const struct group *group = line->group;

		if (group->kind == PROBLEM_DRAFT && !strict)
			continue;
		print_line(line, line->text, strict, out);
		buffer_putc(out, '\n');
		if (group->count > group->lines->len &&
		    line == group->lines->pdata[group->lines->len - 1]) {
			print_line(line, "", strict, out);
			buffer_printf(out,
				      "and %" PRIu64 " more of this kind, %" PRIu64 " in all\n",
				      group->count - group->lines->len, group->count);
		}
	}
}

char *problems_first_error(struct problems *problems, const char *file)
{
	LOCK_SCOPE(&problems->lock);
	g_autoptr(GPtrArray) lines = sorted_lines(problems);
	g_auto(scoped_buffer) out = {0};

	FOR_EACH (const struct line, line, lines) {
		if (is_error(line->group->kind, false) &&
		    (!file || !strcmp(file, line->group->file))) {
			print_line(line, line->text, false, &out);
			return g_strdup(buffer_string(&out));
		}
	}
	return NULL;
}

void problems_save(struct problems *problems, struct buffer *out)
{
	LOCK_SCOPE(&problems->lock);

	varint_put(out, g_hash_table_size(problems->groups));
	FOR_EACH_VALUE (const struct group, group, problems->groups) {
		varint_put_bytes(out, group->file, strlen(group->file));
		varint_put(out, group->kind);
		varint_put(out, group->count - group->lines->len);
		varint_put(out, group->lines->len);
		FOR_EACH (const struct line, line, group->lines) {
			varint_put(out, line->round);
			varint_put(out, line->place);
			varint_put_bytes(out, line->text, strlen(line->text));
		}
	}
}

static char *load_string(struct varint_reader *in)
{
	size_t length;
	const char *text = varint_get_bytes(in, &length);

	return g_strndup(text, length);
}

void problems_load(struct problems *problems, struct varint_reader *in)
{
	LOCK_SCOPE(&problems->lock);

	for (uint64_t left = varint_get_below(in, UINT32_MAX); left && !in->broken; left--) {
		g_autofree char *file = load_string(in);
		struct group *group =
			group_for(problems, varint_get_below(in, PROBLEM_KIND_COUNT), file);
		uint64_t unlisted = varint_get_below(in, INT64_MAX);

		for (uint64_t lines = varint_get_below(in, PROBLEM_LINES_KEPT + 1); lines;
		     lines--) {
			uint64_t round = varint_get_below(in, UINT64_MAX);
			uint64_t place = varint_get_below(in, UINT64_MAX);
			g_autofree char *text = load_string(in);

			add_line(group, MAX(round, problems->round), place, text);
		}
		group->count += unlisted;
	}
}
