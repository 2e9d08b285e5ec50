#include "fs/tree/node_types.h"

/* Each feature defines one of these arrays, in the file of the same name. */
extern const struct node_type answer_nodes[];
extern const struct node_type clock_nodes[];
extern const struct node_type ctf_nodes[];
extern const struct node_type packet_nodes[];
extern const struct node_type report_nodes[];
extern const struct node_type selection_nodes[];
extern const struct node_type span_nodes[];
extern const struct node_type stream_nodes[];
extern const struct node_type thread_nodes[];
extern const struct node_type why_nodes[];

/* clang-format off */
static const struct node_type *const features[] = {
	answer_nodes,
	clock_nodes,
	ctf_nodes,
	packet_nodes,
	report_nodes,
	selection_nodes,
	span_nodes,
	stream_nodes,
	thread_nodes,
	why_nodes,
};
/* clang-format on */

static int compare_names(const void *a, const void *b)
{
	return g_strcmp0((*(const struct node_type *const *)a)->name,
			 (*(const struct node_type *const *)b)->name);
}

GPtrArray *node_types_shared(void)
{
	GPtrArray *types = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
		for (const struct node_type *type = features[i]; !node_type_is_end(type); type++)
			g_ptr_array_add(types, (void *)type);
	g_ptr_array_sort(types, compare_names);
	return types;
}
