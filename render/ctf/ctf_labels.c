#include "render/ctf/ctf_labels.h"

#include "render/ctf/ctf_name.h"

const struct labels ctf_labels_of_boolean = {
	.names = (const char *[]){"false", "true"},
	.count = 2,
	.map = {(const struct range[]){{0, 0, 0}, {1, 1, 1}}, 2, true},
};

bool ctf_labels_clip(const struct ctf_field *integer, struct range *range)
{
	int128 count = (int128)1 << (integer->bits - integer->is_signed);

	range->low = MAX(range->low, integer->is_signed ? -count : 0);
	range->high = MIN(range->high, count - 1);
	if (integer->has_cut_labels) {
		range->low = MAX(range->low, -INT64_MAX);
		range->high = MIN(range->high, INT64_MAX);
	}
	return range->low <= range->high;
}

/* Each flag of a bit map becomes a label for the value that has only that bit set. */
static const struct labels *labels_of_flags(struct arena *arena, const struct labels *flags,
					    unsigned bits)
{
	struct labels_builder builder = {0};

	for (size_t i = 0; i < flags->map.count; i++) {
		const struct range *range = &flags->map.ranges[i];

		for (int128 bit = range->low; bit <= range->high && bit < bits; bit++)
			labels_add(&builder, flags->names[range->index], (int128)1 << bit,
				   (int128)1 << bit);
	}
	return labels_finish(&builder, arena);
}

static bool are_portable(const struct ctf_field *integer, const struct labels *labels)
{
	for (size_t i = 0; i < labels->map.count; i++) {
		struct range range = labels->map.ranges[i];

		if (ctf_labels_clip(integer, &range) &&
		    !(ctf_labels_is_portable(range.low) && ctf_labels_is_portable(range.high)))
			return false;
	}
	return true;
}

void ctf_labels_translate(const struct ctf_translation *translation, struct ctf_field *integer)
{
	const struct field_class *class = integer->node->class;
	const struct labels *labels = class->labels;

	if (!labels)
		return;
	if (class->is_bit_map)
		labels = labels_of_flags(translation->arena, labels, integer->bits);
	integer->has_cut_labels = !are_portable(integer, labels) &&
				  !g_hash_table_contains(translation->wide_classes, class->labels);
	for (size_t i = 0; i < labels->map.count && !integer->labels; i++) {
		struct range range = labels->map.ranges[i];

		if (ctf_labels_clip(integer, &range))
			integer->labels = labels;
	}
}

const struct labels *ctf_labels_of_options(struct arena *arena, const struct ctf_field *variant)
{
	struct labels_builder builder = {0};

	for (size_t i = 0; i < variant->child_count; i++)
		labels_add(&builder, variant->children[i]->name, i, i);
	return labels_finish(&builder, arena);
}

/*
 * Pairs each range that selects an option with the equal range of a label. Returns false unless
 * that pairs options and labels one to one. Both maps are sorted by their lowest values.
 */
static bool pair_ranges(const struct ctf_field *tag, const struct range_map *choices,
			const char **option_labels, bool *is_paired)
{
	const struct range *label = tag->labels->map.ranges, *end = label + tag->labels->map.count;

	for (size_t i = 0; i < choices->count; i++) {
		struct range choice = choices->ranges[i];

		while (label < end && label->low < choice.low)
			label++;
		if (label == end || label->low != choice.low || label->high != choice.high ||
		    !ctf_labels_clip(tag, &choice))
			return false;

		const char *name = tag->labels->names[label->index];

		if (option_labels[choice.index] == name)
			continue;
		if (option_labels[choice.index] || is_paired[label->index] ||
		    !ctf_name_is_identifier(name))
			return false;
		option_labels[choice.index] = name;
		is_paired[label->index] = true;
	}
	return true;
}

const char **ctf_labels_match_options(struct arena *arena, const struct ctf_field *tag,
				      const struct node *variant)
{
	const struct labels *labels = tag->labels;

	if (!labels || !labels->map.disjoint || !variant->choices->disjoint)
		return NULL;

	const char **option_labels = arena_new(arena, const char *, variant->child_count);
	g_autofree bool *is_paired = g_new0(bool, labels->count);
	size_t paired_ranges = 0;

	if (!pair_ranges(tag, variant->choices, option_labels, is_paired))
		return NULL;
	/* A paired label must have no further range, which would select its option too. */
	for (size_t i = 0; i < labels->map.count; i++)
		paired_ranges += is_paired[labels->map.ranges[i].index];
	return paired_ranges == variant->choices->count ? option_labels : NULL;
}
