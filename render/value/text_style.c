#include "render/value/text_style.h"

#define ALL_FIELDS (2 * TEXT_FIELD_CALLSITE - 1)
#define ALL_NAMES (2 * TEXT_NAMES_PAYLOAD - 1)

#define BOLD "\033[1m"
#define CYAN "\033[36m"
#define RESET "\033[0m"

const struct text_colors text_colors[] = {
	[TEXT_COLOR_NONE] = {"", "", "", "", "", "", ""},
	[TEXT_COLOR_BOLD] = {.time = BOLD BOLD "\033[33m",
			     .class_name = BOLD BOLD "\033[35m",
			     .header_name = BOLD,
			     .field_name = CYAN,
			     .value = BOLD,
			     .unknown = BOLD BOLD "\033[31m",
			     .reset = RESET},
	[TEXT_COLOR_BRIGHT] = {.time = BOLD "\033[93m",
			       .class_name = BOLD "\033[95m",
			       .header_name = BOLD,
			       .field_name = CYAN,
			       .value = BOLD,
			       .unknown = BOLD "\033[91m",
			       .reset = RESET},
};

/* A list of words ends with a NULL word. */
struct word {
	const char *word;
	unsigned bits;
};

static const struct word field_words[] = {
	{"all", ALL_FIELDS},
	{"trace", TEXT_FIELD_TRACE},
	{"trace:hostname", TEXT_FIELD_HOSTNAME},
	{"trace:domain", TEXT_FIELD_DOMAIN},
	{"trace:procname", TEXT_FIELD_PROCNAME},
	{"trace:vpid", TEXT_FIELD_VPID},
	{"loglevel", TEXT_FIELD_LOGLEVEL},
	{"emf", TEXT_FIELD_EMF},
	{"callsite", TEXT_FIELD_CALLSITE},
	{NULL, 0},
};

static const struct word name_words[] = {
	{"all", ALL_NAMES},
	{"none", 0},
	{"header", TEXT_NAMES_HEADER},
	{"scope", TEXT_NAMES_SCOPE},
	{"context", TEXT_NAMES_CONTEXT},
	{"ctx", TEXT_NAMES_CONTEXT},
	{"payload", TEXT_NAMES_PAYLOAD},
	{"args", TEXT_NAMES_PAYLOAD},
	{"arg", TEXT_NAMES_PAYLOAD},
	{NULL, 0},
};

static bool refuse_word(const struct word *known, const char *given, GError **error)
{
	g_auto(scoped_buffer) choices = {0};

	for (const struct word *word = known; word->word; word++)
		buffer_printf(&choices, "%s%s", word == known ? "" : ", ", word->word);
	return error_invalid(error, "\"%s\" is not one of %s", given, buffer_string(&choices));
}

/* Adds the bits of every word in `list` to `bits`, and sets `has_words` if there is a word. */
static bool parse_list(const struct word *known, const char *list, unsigned *bits, bool *has_words,
		       GError **error)
{
	g_auto(GStrv) given = g_strsplit_set(list, ", \t", -1);
	bool has_all = false, has_none = false, has_any = false;
	unsigned found = 0;

	for (size_t i = 0; given[i]; i++) {
		const struct word *word = known;

		if (!*given[i])
			continue;
		while (word->word && g_ascii_strcasecmp(word->word, given[i]) != 0)
			word++;
		if (!word->word)
			return refuse_word(known, given[i], error);
		found |= word->bits;
		has_any = true;
		has_all |= !strcmp(word->word, "all");
		has_none |= !strcmp(word->word, "none");
	}
	if (has_all && has_none)
		return error_invalid(error, "the list cannot have both \"all\" and \"none\"");
	*bits |= found;
	*has_words |= has_any;
	return true;
}

bool text_style_add_fields(struct text_style *style, const char *list, GError **error)
{
	return parse_list(field_words, list, &style->fields, &style->has_fields, error);
}

bool text_style_add_names(struct text_style *style, const char *list, GError **error)
{
	return parse_list(name_words, list, &style->names, &style->has_names, error);
}

unsigned text_style_fields(const struct text_style *style)
{
	return style->has_fields ? style->fields
				 : TEXT_FIELD_HOSTNAME | TEXT_FIELD_PROCNAME | TEXT_FIELD_VPID;
}

unsigned text_style_names(const struct text_style *style)
{
	return style->has_names ? style->names : TEXT_NAMES_CONTEXT | TEXT_NAMES_PAYLOAD;
}

void text_style_describe(const struct text_style *style, struct buffer *out)
{
	buffer_printf(out, "clock=%d no_delta=%d color=%d fields=%u names=%u debug_info=%d:%s",
		      style->clock, style->no_delta, style->color, text_style_fields(style),
		      text_style_names(style), style->shows_debug_info,
		      style->debug_info_name ? style->debug_info_name : "");
}
