/* What a call that fails costs, and who hears of it. */
#include "tensor/machine.h"

#include <string.h>

static machine m;

static void set_up(void)
{
    start(&m);
}

static void tear_down(void)
{
    stop(&m);
}

TestSuite(lazy_failures, .init = set_up, .fini = tear_down);

static tinfer_lazy *negated(tinfer_lazy *x)
{
    return apply(&m, "neg", ARGS(T(x)));
}

static tinfer_status status_of(const tinfer_lazy *lazy)
{
    void *buffer;

    return tinfer_lazy_materialize(lazy, &buffer, NULL);
}

Test(lazy_failures, a_failure_names_its_operator_and_loses_nothing_else)
{
    tinfer_lazy *x = filled(&m, 2, 4), *bad = apply(&m, "div.Tensor", ARGS(T(x), tinfer_int(0)));
    tinfer_lazy *derived = negated(bad), *good = negated(x);
    tinfer_error error;
    void *buffer;

    RELEASE(apply(&m, "add_.Tensor", ARGS(T(x), tinfer_int(1))));
    cr_expect_eq(tinfer_trace_flush(m.trace, &error), TINFER_FAILED);
    cr_expect_str_eq(message_of(&error), "aten::div.Tensor: division by zero");
    cr_expect_str_eq(m.log, "full div neg add_");
    cr_expect(element(x, 0) == 5 && element(good, 0) == -4);
    RELEASE(bad);
    cr_expect_eq(tinfer_lazy_materialize(derived, &buffer, &error), TINFER_FAILED);
    cr_expect(error.op == op_named("div.Tensor") && !buffer);
    cr_expect_eq(tinfer_trace_flush(m.trace, NULL), TINFER_OK);
    RELEASE(x, derived, good);
}

Test(lazy_failures, a_write_that_cannot_run_keeps_the_contents_and_is_told_once)
{
    tinfer_lazy *x = filled(&m, 2, 4), *bad = apply(&m, "div.Tensor", ARGS(T(x), tinfer_int(0)));

    RELEASE(apply(&m, "add_.Tensor", ARGS(T(x), T(bad))), bad,
            apply(&m, "div_.Tensor", ARGS(T(x), tinfer_int(2))));

    tinfer_lazy *derived = negated(x);

    cr_expect_eq(status_of(derived), TINFER_FAILED);
    cr_expect(element(derived, 0) == -2 && element(x, 1) == 2);
    cr_expect_eq(tinfer_trace_flush(m.trace, NULL), TINFER_OK);
    cr_expect_eq(tinfer_trace_gauge(m.trace, TINFER_GAUGE_FAILURES), 1);
    RELEASE(x, derived);
}

Test(lazy_failures, each_failure_is_given_by_one_flush)
{
    tinfer_lazy *x = filled(&m, 2, 4);

    for (int i = 0; i < 2; i++)
        RELEASE(apply(&m, "div_.Tensor", ARGS(T(x), tinfer_int(0))));
    for (int i = 0; i < 3; i++)
        cr_expect_eq(tinfer_trace_flush(m.trace, NULL), i < 2 ? TINFER_FAILED : TINFER_OK);
    cr_expect_eq(element(x, 0), 4);
    RELEASE(x);
}

Test(lazy_failures, only_overwriting_all_of_a_storage_heals_it)
{
    tinfer_lazy *x = filled(&m, 2, 4), *bad = apply(&m, "div.Tensor", ARGS(T(x), tinfer_int(0)));
    tinfer_lazy *part = apply(&m, "slice.Tensor", ARGS(T(bad), tinfer_int(0), tinfer_int(1)));
    bool is_spoiled = false;

    RELEASE(apply(&m, "zero_", ARGS(T(part))), apply(&m, "neg.out", ARGS(T(bad), T(bad))),
            apply(&m, "div.out", ARGS(T(x), tinfer_int(0), T(bad))));
    tinfer_storage_is_spoiled((tinfer_storage *)tinfer_lazy_tensor(bad)->storage, &is_spoiled,
                              NULL);
    cr_expect(is_spoiled && m.buffers == 1);
    RELEASE(apply(&m, "neg.out", ARGS(T(x), T(bad))));
    cr_expect_eq(element(part, 0), -4);
    cr_expect_str_eq(m.log, "full div empty div empty neg");
    RELEASE(x, bad, part);
}
