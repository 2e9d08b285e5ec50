#include "fs/tree/overview_survey.h"

#define PLAIN_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_:-"

bool survey_has_kind(const struct survey *survey, const char *name)
{
	return span_kind_is_declared(span_kind_find(name),
				     survey->session->analyses->system->tracers);
}

bool survey_has_hosts(const struct survey *survey)
{
	const char *first = NULL;

	FOR_EACH (const struct host, host, survey->session->analyses->system->hosts.all) {
		if (first && host->name && !g_str_equal(first, host->name))
			return true;
		first = first ? first : host->name;
	}
	return false;
}

struct tree_node *survey_resolve(const struct survey *survey, const char *path)
{
	g_autoptr(scoped_tree_node) node =
		survey->error || !path ? NULL : tree_resolve(survey->session->tree, path, NULL);

	return node && tree_node_check(node, NULL) ? g_steal_pointer(&node) : NULL;
}

/* A question that the trace cannot answer just makes no finding. */
void survey_note_failure(struct survey *survey, GError *error)
{
	if (!error)
		return;

	GError **kept = error->code == ERROR_TOO_LARGE ? &survey->refusal : &survey->error;

	if (*kept || error->code == ERROR_INVALID || error->code == ERROR_NOT_FOUND)
		g_error_free(error);
	else
		*kept = error;
}

char *survey_path_where(const char *directory, const char *field, struct bytes text)
{
	g_auto(scoped_buffer) name = {0};

	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = text.data[i];
		bool is_plain = byte && (strchr(PLAIN_BYTES, byte) ||
					 (byte == '.' && i && text.data[i - 1] != '.'));

		/* Escapes are undone before a glob is read, so its bytes need a backslash too. */
		buffer_puts(&name, byte && strchr("*?[\\", byte) ? "%5C" : "");
		buffer_printf(&name, is_plain ? "%c" : "%%%02X", byte);
	}
	if (!name.length || strlen(field) + 1 + name.length > NAME_MAX)
		return NULL;
	return g_strdup_printf("%s/where/%s=%s", directory, field, buffer_string(&name));
}
