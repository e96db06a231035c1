#include "rules/targets/conditions.h"

static const condition *first_that_holds(const uint16_t *run, const tinfer_value *args,
                                         tinfer_dtype default_dtype)
{
    /* A row's conditions keep asking about the same few subjects. */
    enum { REMEMBERED = 8 };
    uint16_t subjects[REMEMBERED] = {0};
    uint64_t values[REMEMBERED];

    for (; *run; run++) {
        const condition *each = &aten_conditions[*run];
        const condition_test *test = &aten_condition_tests[each->tests];

        for (; test->subject; test++) {
            size_t slot = test->subject % REMEMBERED;

            if (subjects[slot] != test->subject) {
                subjects[slot] = test->subject;
                values[slot] = aten_condition_subject(test->subject, args, default_dtype);
            }
            if (!(values[slot] & aten_condition_sets[test->set]))
                break;
        }
        if (!test->subject)
            return each;
    }
    return NULL;
}

const condition *condition_that_holds(const tinfer_op *op, const tinfer_value *args,
                                      tinfer_dtype default_dtype)
{
    return first_that_holds(&aten_condition_runs[op->conditions], args, default_dtype);
}

tinfer_exception exception_under(const condition *held, const tinfer_op *op,
                                 const tinfer_value *args, tinfer_dtype default_dtype)
{
    const uint16_t *run = &aten_condition_runs[op->conditions];
    const condition *earlier = NULL;

    if (held->is_late) {
        while (*run && aten_conditions[*run].status != TINFER_NO_KERNEL)
            run++;
        earlier = first_that_holds(run, args, default_dtype);
    }
    return (earlier && earlier->status == TINFER_NO_KERNEL ? earlier : held)->exception;
}
