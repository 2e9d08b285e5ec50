#include "tests/unit/unit.h"

#include "fs/fuse/admission.h"

#define TICKETS 12

struct crowd {
	struct admission admission;
	struct ticket tickets[TICKETS];
};

/* Fills the places at time 0, and postpones all other tickets in order. */
static void fill(struct crowd *crowd)
{
	struct admission *admission = &crowd->admission;

	for (struct ticket *ticket = crowd->tickets; ticket < crowd->tickets + TICKETS; ticket++) {
		admission_add(admission, ticket);
		assert_ptr_equal(admission_next(admission, 0), ticket);
		assert_false(admission_trial_is_over(admission, ticket, ADMISSION_TRIAL_TIME - 1));
		if (admission_trial_is_over(admission, ticket, ADMISSION_TRIAL_TIME))
			admission_postpone(admission, ticket);
	}
	assert_int_equal(admission->postponed.length, TICKETS - ADMISSION_PLACES);
	assert_null(admission_next(admission, 0));
}

TEST(the_newest_and_the_oldest_take_turns_at_a_free_place)
{
	struct crowd crowd = {0};
	struct ticket *running = crowd.tickets;
	const size_t order[] = {TICKETS - 1, ADMISSION_PLACES, TICKETS - 2, ADMISSION_PLACES + 1};

	fill(&crowd);
	/* The order is that of arrival, whenever a trial ends. */
	admission_postpone(&crowd.admission, &crowd.tickets[ADMISSION_PLACES]);
	for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
		admission_remove(running);
		running = admission_next(&crowd.admission, 0);
		assert_ptr_equal(running, &crowd.tickets[order[i]]);
		assert_null(admission_next(&crowd.admission, 0));
	}
}

TEST(tasks_that_never_end_keep_nobody_out_for_ever)
{
	struct crowd crowd = {0};
	int64_t now = 0;

	fill(&crowd);
	for (size_t added = 0; added < TICKETS - ADMISSION_PLACES; added++) {
		now += ADMISSION_PATIENCE << added;
		assert_null(admission_next(&crowd.admission, now - 1));
		assert_non_null(admission_next(&crowd.admission, now));
	}
}

TEST(only_a_hurried_ticket_passes_the_trials)
{
	struct crowd crowd = {0};
	struct ticket more[ADMISSION_MAX_TRIALS + 1] = {0};

	fill(&crowd);
	for (size_t i = 0; i < G_N_ELEMENTS(more); i++) {
		admission_add(&crowd.admission, &more[i]);
		assert_ptr_equal(admission_next(&crowd.admission, 0),
				 i < ADMISSION_MAX_TRIALS ? &more[i] : NULL);
	}
	admission_hurry(&crowd.admission, &crowd.tickets[5]);
	assert_ptr_equal(admission_next(&crowd.admission, 0), &crowd.tickets[5]);
	admission_hurry(&crowd.admission, &more[0]);
	assert_false(admission_trial_is_over(&crowd.admission, &more[0], ADMISSION_TRIAL_TIME));
}

RUN_TESTS(cmocka_unit_test(the_newest_and_the_oldest_take_turns_at_a_free_place),
	  cmocka_unit_test(tasks_that_never_end_keep_nobody_out_for_ever),
	  cmocka_unit_test(only_a_hurried_ticket_passes_the_trials))
