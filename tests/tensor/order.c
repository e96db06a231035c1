/* Which pending calls run, and when. */
#include "tensor/machine.h"

#include <malloc.h>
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

TestSuite(lazy_order, .init = set_up, .fini = tear_down);

static tinfer_lazy *negated(tinfer_lazy *x)
{
    return apply(&m, "neg", ARGS(T(x)));
}

Test(lazy_order, only_what_a_value_needs_runs_and_inputs_are_let_go)
{
    tinfer_lazy *x = filled(&m, 2, 3), *y = negated(x), *other = filled(&m, 2, 0);
    tinfer_lazy *z = apply(&m, "add.Tensor", ARGS(T(y), T(y))), *later = negated(z);

    RELEASE(x, y);
    cr_expect_eq(element(z, 1), -6);
    cr_expect_str_eq(m.log, "full neg add");
    cr_expect_eq(m.buffers, 1);
    cr_expect_eq(tinfer_trace_pending(m.trace), 2);
    RELEASE(other, z, later);
}

Test(lazy_order, a_result_that_nobody_holds_is_never_computed)
{
    tinfer_lazy *x = filled(&m, 2, 3), *y = negated(x), *z = negated(y);

    RELEASE(apply(&m, "add_.Tensor", ARGS(T(z), T(z))), y);
    cr_expect_eq(tinfer_trace_pending(m.trace), 4);
    RELEASE(z);
    cr_expect_eq(tinfer_trace_pending(m.trace), 1);
    cr_expect_eq(tinfer_trace_flush(m.trace, NULL), TINFER_OK);
    cr_expect_str_eq(m.log, "full");
    RELEASE(x);
}

Test(lazy_order, one_held_output_keeps_its_call)
{
    tinfer_lazy *x = filled(&m, 2, 3), *parts[2];
    size_t room = 2;

    cr_assert_eq(
        tinfer_lazy_apply(m.trace, op_named("frexp.Tensor"), ARGS(T(x)), parts, &room, NULL),
        TINFER_OK);
    RELEASE(x, parts[0]);
    cr_expect_eq(element(parts[1], 0), -3);
    cr_expect_eq(m.buffers, 1);
    RELEASE(parts[1]);
}

Test(lazy_order, a_pending_read_comes_before_a_later_write_through_a_view)
{
    tinfer_lazy *x = filled(&m, 4, 1), *before = negated(x);
    tinfer_lazy *tail = apply(&m, "slice.Tensor", ARGS(T(x), tinfer_int(0), tinfer_int(2)));

    RELEASE(negated(x), apply(&m, "add_.Tensor", ARGS(T(tail), tinfer_int(5))), tail);

    tinfer_lazy *after = negated(x);

    cr_expect(element(x, 1) == 1 && element(x, 2) == 6);
    cr_expect_str_eq(m.log, "full neg add_");
    cr_expect(element(before, 2) == -1 && element(after, 2) == -6);
    RELEASE(x, before, after);
}

Test(lazy_order, writing_to_a_buffer_waits_for_its_readers)
{
    tinfer_lazy *x = filled(&m, 2, 1), *y = negated(x);
    void *buffer;

    cr_assert_eq(tinfer_storage_materialize((tinfer_storage *)tinfer_lazy_tensor(x)->storage, true,
                                            &buffer, NULL),
                 TINFER_OK);
    cr_expect_str_eq(m.log, "full neg");
    RELEASE(x, y);
}

Test(lazy_order, batch_norm_writes_its_statistics_only_in_training)
{
    tinfer_lazy *flat = filled(&m, 4, 1), *x = apply(&m, "view", ARGS(T(flat), parsed("[2,2]")));
    tinfer_lazy *mean = filled(&m, 2, 0), *variance = filled(&m, 2, 1);

    for (int training = 0; training < 2; training++) {
        RELEASE(apply(&m, "batch_norm",
                      ARGS(T(x), tinfer_none(), tinfer_none(), T(mean), T(variance),
                           tinfer_bool(training), tinfer_double(0.1), tinfer_double(1e-5),
                           tinfer_bool(false))));
        cr_expect_eq(tinfer_trace_pending(m.trace), 3 + (size_t)training);
    }
    element(variance, 0);
    cr_expect_str_eq(m.log, "full full full batch_norm");
    RELEASE(flat, x, mean, variance);
}

Test(lazy_order, random_calls_all_run_and_in_order)
{
    tinfer_lazy *first = apply(&m, "rand", ARGS(parsed("[2]")));

    RELEASE(apply(&m, "rand", ARGS(parsed("[3]"))));

    tinfer_lazy *third = apply(&m, "rand", ARGS(parsed("[1]"))), *plain = filled(&m, 1, 0);

    RELEASE(apply(&m, "rand", ARGS(parsed("[4]"))));
    cr_expect(element(third, 0) == 6 && element(first, 0) == 1 && m.draws == 6);
    cr_expect_eq(tinfer_trace_flush_random(m.trace, NULL), TINFER_OK);
    cr_expect(m.draws == 10 && tinfer_trace_pending(m.trace) == 1);
    RELEASE(first, third, plain, apply(&m, "rand", ARGS(parsed("[4]"))));
}

Test(lazy_order, passing_the_limit_flushes)
{
    tinfer_trace_set_limit(m.trace, 2);

    tinfer_lazy *x = filled(&m, 2, 4), *y = negated(x);

    cr_expect_eq(m.runs, 0);

    tinfer_lazy *z = negated(y);

    cr_expect(m.runs == 3 && tinfer_trace_pending(m.trace) == 0);
    RELEASE(x, y, z);
}

static void meddle(machine *on, const tinfer_step *step)
{
    tinfer_value args[] = {parsed("[1]")};
    tinfer_lazy *made;
    tinfer_error error;
    size_t room = 1;

    cr_expect_eq(tinfer_trace_flush(on->trace, &error), TINFER_INVALID);
    cr_expect(strstr(message_of(&error), "executor"));
    cr_expect_eq(tinfer_lazy_apply(on->trace, op_named("rand"), args, 1, &made, &room, NULL),
                 TINFER_INVALID);
    cr_expect_eq(tinfer_lazy_create(on->trace, &step->outputs->tensor, NULL, &made, NULL),
                 TINFER_INVALID);
    cr_expect_eq(tinfer_trace_format(on->trace, TINFER_TRACE_NOTATION, NULL, 0), SIZE_MAX);
    tinfer_lazy_release(on->observed);
}

Test(lazy_order, an_executor_may_release_but_not_use_its_trace)
{
    tinfer_lazy *x = filled(&m, 2, 4);

    m.observer = meddle;
    m.observed = negated(x);
    cr_expect_eq(element(x, 0), 4);
    cr_expect(m.runs == 1 && tinfer_trace_pending(m.trace) == 0);
    RELEASE(x);
}

Test(lazy_order, a_million_calls_are_built_run_and_freed)
{
    enum { LENGTH = 1000000 };
    tinfer_lazy *flat = filled(&m, 2, 1);
    tinfer_lazy *one = apply(&m, "view", ARGS(T(flat), parsed("[1,2,1,1]")));
    size_t before = mallinfo2().uordblks;
    tinfer_lazy *sum = chain(&m, one, LENGTH);

    cr_assert_eq(tinfer_trace_pending(m.trace), LENGTH + 1);
    cr_expect_lt((mallinfo2().uordblks - before) / LENGTH, 400);
    cr_expect_eq(element(sum, 1), LENGTH + 1);
    cr_expect_eq(m.buffers, 2);
    RELEASE(sum, chain(&m, one, LENGTH), one, flat);
    cr_expect(tinfer_trace_pending(m.trace) == 0 && m.runs == LENGTH + 1);
}

enum { SLOTS = 6 };

static unsigned below(uint64_t *state, unsigned bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(*state >> 33) % bound;
}

/* Every slot holds a 2 by 2 tensor. */
static tinfer_lazy *random_call(machine *on, tinfer_lazy **slots, uint64_t state)
{
    tinfer_value x = T(slots[below(&state, SLOTS)]), y = T(slots[below(&state, SLOTS)]);
    tinfer_lazy *row;

    switch (below(&state, 7)) {
    case 0:
        return apply(on, "rand", ARGS(tinfer_int_list((int64_t[]){2, 2}, 2)));
    case 1:
        return apply(on, "t", ARGS(x));
    case 2:
        return apply(on, "neg_", ARGS(x));
    case 3:
        row = apply(on, "select.int", ARGS(x, tinfer_int(0), tinfer_int(below(&state, 2))));
        RELEASE(apply(on, "add_.Tensor", ARGS(T(row), tinfer_int(1))), row);
        return apply(on, "alias", ARGS(y));
    case 4:
        if (x.as.tensor->storage != y.as.tensor->storage)
            return apply(on, "add.out", ARGS(x, x, tinfer_int(2), y));
        return apply(on, "neg", ARGS(x));
    default:
        return apply(on, "add.Tensor", ARGS(x, y, tinfer_int(-1)));
    }
}

Test(lazy_order, random_programs_give_what_running_at_once_gives)
{
    tinfer_lazy *slots[2][SLOTS];
    machine eager, *machines[] = {&m, &eager};
    uint64_t state = 1;
    size_t differences = 0;

    start(&eager);
    tinfer_trace_set_limit(eager.trace, 0);
    for (int i = 0; i < 2 * SLOTS; i++)
        slots[i % 2][i / 2] = apply(machines[i % 2], "rand", ARGS(parsed("[2,2]")));
    for (int step = 0; step < 20000; step++) {
        unsigned slot = below(&state, SLOTS), seen = below(&state, 20 * SLOTS);

        for (int i = 0; i < 2; i++) {
            tinfer_lazy *result = random_call(machines[i], slots[i], state);

            tinfer_lazy_release(slots[i][slot]);
            slots[i][slot] = result;
        }
        for (int place = 0; seen < SLOTS && place < 4; place++)
            differences += element(slots[0][seen], place) != element(slots[1][seen], place);
    }
    cr_expect_eq(differences, 0);
    cr_expect_lt(m.runs, eager.runs);
    release_all(slots[0], SLOTS);
    release_all(slots[1], SLOTS);
    stop(&eager);
}

Test(lazy_writes, no_argument_past_the_last_is_written)
{
    const tinfer_op *op = tinfer_op_find(NULL, "aten", "relu_", NULL, 0);
    const tinfer_value self = tinfer_none();

    cr_expect(tinfer_call_writes(op, &self, 0));
    cr_expect_not(tinfer_call_writes(op, &self, 1));
}
