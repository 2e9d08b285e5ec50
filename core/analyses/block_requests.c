/*
 * Finds the requests to block devices. An open request is in the stack of its device and its next
 * sector, and its match is the number of sectors that it has left.
 */
#include "core/analyses/analysis.h"

/* A slot of the open span, which no row keeps. */
#define IS_REQUEUED 0

static struct stack_key stack_at(const struct fact *fact, uint64_t sector)
{
	return (struct stack_key){
		hash_word(hash_word(0, fact->place.packet->file->trace->group), fact->block.device),
		sector};
}

static void take_completion(struct span_writer *writer, struct open_span *span,
			    const struct fact *fact)
{
	if (!span)
		span = open_spans_top(&writer->open, stack_at(fact, fact->block.sector));
	if (!span)
		writer->rows->passed_over[PASSED_NO_BEGIN]++;
	else if (span->match > fact->block.sectors)
		open_spans_stack(&writer->open, span,
				 stack_at(fact, (uint64_t)fact->block.sector + fact->block.sectors),
				 span->match - fact->block.sectors);
	else
		span_end(writer, span, fact);
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct span_writer *writer = analysis->outputs[0];
	struct stack_key stack = stack_at(fact, fact->block.sector);
	struct open_span *span = open_spans_find(&writer->open, stack, fact->block.sectors);

	/* A flush has no sectors, so nothing tells it from the next. */
	if (fact->block.sectors <= 0 || !span_writer_accepts(writer, fact))
		return;
	if (fact->kind == FACT_BLOCK_COMPLETE) {
		take_completion(writer, span, fact);
	} else if (span && (fact->kind == FACT_BLOCK_REQUEUE || span->own[IS_REQUEUED])) {
		span->own[IS_REQUEUED] = fact->kind == FACT_BLOCK_REQUEUE;
	} else if (fact->kind == FACT_BLOCK_ISSUE) {
		if (span)
			span_abandon(writer, span, fact->time);
		span_push(writer, fact, fact->name, stack, fact->block.sectors);
	}
}

static const struct analysis_type block_analysis = {
	.version = 1,
	.facts = FACT_BIT(FACT_BLOCK_ISSUE) | FACT_BIT(FACT_BLOCK_REQUEUE) |
		 FACT_BIT(FACT_BLOCK_COMPLETE),
	.size = sizeof(struct analysis),
	.take = take,
};

const struct span_kind block_kind = {
	.name = "block",
	.description = "A span is one request to a block device, from its issue to its completion.",
	.events_to_record =
		"Record block_rq_issue, block_rq_requeue and block_rq_complete in the kernel.",
	.begin_facts = FACT_BIT(FACT_BLOCK_ISSUE),
	.end_facts = FACT_BIT(FACT_BLOCK_COMPLETE),
	.analysis = &block_analysis,
	.track = TRACK_ASYNC,
};
