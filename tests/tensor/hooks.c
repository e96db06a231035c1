/* What a trace does for memory's sake, and with an executor's hooks. */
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

TestSuite(lazy_hooks, .init = set_up, .fini = tear_down);

static uint64_t gauge(tinfer_gauge which)
{
    return tinfer_trace_gauge(m.trace, which);
}

Test(lazy_hooks, calls_that_keep_too_many_bytes_alive_run_and_no_others)
{
    tinfer_lazy *total = filled(&m, 4, 0), *unrelated = filled(&m, 50, 0);

    tinfer_trace_set_byte_limit(m.trace, 40);
    for (int i = 0; i < 30; i++) {
        tinfer_lazy *batch = filled(&m, 4, 1);

        element(batch, 0);

        tinfer_lazy *negative = apply(&m, "neg", ARGS(T(batch)));

        RELEASE(batch, apply(&m, "add_.Tensor", ARGS(T(total), T(negative))), negative);
        cr_assert_leq(gauge(TINFER_GAUGE_RETAINED_BYTES), 64);
    }
    cr_expect_eq(element(total, 0), -30);
    cr_expect(gauge(TINFER_GAUGE_BYTES) == 16 && gauge(TINFER_GAUGE_PEAK_BYTES) <= 112);
    cr_expect_eq(gauge(TINFER_GAUGE_FREED_BYTES), 960);
    cr_expect_eq(tinfer_trace_pending(m.trace), 1);
    tinfer_trace_reset_peak(m.trace);
    cr_expect_eq(gauge(TINFER_GAUGE_PEAK_BYTES), 16);
    RELEASE(total, unrelated);
}

Test(lazy_hooks, calls_that_a_value_passes_over_do_not_hoard_its_intermediate_results)
{
    tinfer_lazy *losses = filled(&m, 4, 0), *gradients = filled(&m, 4, 0);

    tinfer_trace_set_byte_limit(m.trace, 40);
    for (int i = 0; i < 50; i++) {
        tinfer_lazy *activation = filled(&m, 4, i);

        RELEASE(apply(&m, "add_.Tensor", ARGS(T(losses), T(activation))));
        RELEASE(apply(&m, "add_.Tensor", ARGS(T(gradients), T(activation))), activation);
    }
    cr_expect_eq(element(losses, 0), 1225);
    cr_expect_leq(gauge(TINFER_GAUGE_PEAK_BYTES), 112);
    cr_expect_eq(element(gradients, 0), 1225);
    RELEASE(losses, gradients);
}

static tinfer_terms next_terms;

static void prepare(void *user, const tinfer_step *step, tinfer_terms *terms)
{
    (void)user;
    (void)step;
    *terms = next_terms;
}

static void keep_settings(machine *on, const tinfer_step *step)
{
    *(uint64_t *)on->observed = step->settings;
}

Test(lazy_hooks, a_call_keeps_its_settings_and_settling_runs_those_that_need_it)
{
    uint64_t seen = 0;

    tinfer_trace_set_hooks(m.trace, &(tinfer_hooks){.prepare = prepare});
    m.observer = keep_settings;
    m.observed = &seen;

    tinfer_lazy *x = filled(&m, 2, 1), *other = filled(&m, 2, 1);

    next_terms = (tinfer_terms){.settings = UINT64_MAX - 1, .is_unsettled = true};

    tinfer_lazy *y = apply(&m, "neg", ARGS(T(x)));

    cr_expect_eq(tinfer_trace_settle(m.trace, NULL), TINFER_OK);
    cr_expect(seen == UINT64_MAX - 1 && tinfer_trace_pending(m.trace) == 1);
    RELEASE(x, y, other);
}

Test(lazy_hooks, a_write_does_not_happen_if_its_condition_fails)
{
    tinfer_trace_set_hooks(m.trace, &(tinfer_hooks){.prepare = prepare});

    tinfer_lazy *gradient = filled(&m, 2, 1), *weight = filled(&m, 2, 1);

    RELEASE(apply(&m, "div_.Tensor", ARGS(T(gradient), tinfer_int(0))));
    next_terms.needs_every_write = true;

    tinfer_lazy *token = apply(&m, "neg", ARGS(T(gradient)));

    next_terms = (tinfer_terms){.condition = (tinfer_storage *)tinfer_lazy_tensor(token)->storage};
    RELEASE(apply(&m, "neg_", ARGS(T(weight))));
    cr_expect_eq(tinfer_trace_flush(m.trace, NULL), TINFER_FAILED);
    cr_expect_eq(element(weight, 0), 1);
    RELEASE(gradient, weight, token);
}

Test(lazy_hooks, rehearsed_calls_take_no_buffers_and_later_draw_their_own_numbers)
{
    tinfer_lazy *drawn[4];

    tinfer_trace_set_hooks(m.trace, &(tinfer_hooks){.prepare = prepare, .rehearse = rehearse});
    next_terms.can_be_rehearsed = true;
    for (int i = 0; i < 4; i++)
        drawn[i] = apply(&m, "rand", ARGS(parsed("[3]")));
    RELEASE(drawn[0]);
    cr_expect_eq(element(drawn[2], 0), 7);
    cr_expect(m.runs == 1 && tinfer_trace_pending(m.trace) == 2);
    cr_expect_eq(tinfer_trace_flush_random(m.trace, NULL), TINFER_OK);
    cr_expect(m.runs == 1 && m.draws == 12);
    cr_expect(element(drawn[3], 2) == 12 && element(drawn[1], 0) == 4 && m.draws == 12);
    release_all(drawn + 1, 3);
}

static bool has_run_three(void *user)
{
    return ((machine *)user)->runs == 3 && !((machine *)user)->observed;
}

Test(lazy_hooks, an_interrupted_flush_leaves_the_rest_pending)
{
    tinfer_trace_set_hooks(m.trace, &(tinfer_hooks){.is_interrupted = has_run_three});

    tinfer_lazy *one = filled(&m, 2, 1), *sum = chain(&m, one, 9);
    void *buffer;

    cr_expect_eq(tinfer_lazy_materialize(sum, &buffer, NULL), TINFER_INTERRUPTED);
    cr_expect_eq(tinfer_trace_flush(m.trace, NULL), TINFER_INTERRUPTED);
    cr_expect_eq(tinfer_trace_pending(m.trace), 7);
    m.observed = &m;
    cr_expect_eq(element(sum, 0), 10);
    RELEASE(one, sum);
}
