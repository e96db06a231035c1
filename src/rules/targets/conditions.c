#include "rules/targets/conditions.h"

const condition *condition_that_holds(const tinfer_op *op, const tinfer_value *args,
                                      tinfer_dtype default_dtype)
{
    unsigned subject = 0;
    uint64_t value = 0;

    for (const uint16_t *run = &aten_condition_runs[op->conditions]; *run; run++) {
        const condition *each = &aten_conditions[*run];
        const condition_test *test = &aten_condition_tests[each->tests];

        for (; test->subject; test++) {
            if (test->subject != subject)
                value = aten_condition_subject(subject = test->subject, args, default_dtype);
            if (!(value & aten_condition_sets[test->set]))
                break;
        }
        if (!test->subject)
            return each;
    }
    return NULL;
}
