#include "memory/allocations.h"
#include "tensor/machine.h"

enum { PARTS = 200, TENSORS = 4 + PARTS };

static tinfer_status try_call(machine *on, const char *name, const tinfer_value *args, size_t count,
                              tinfer_lazy **outputs, size_t room)
{
    size_t pending = tinfer_trace_pending(on->trace);
    tinfer_status status =
        tinfer_lazy_apply(on->trace, op_named(name), args, count, outputs, &room, NULL);

    if (status != TINFER_OK && tinfer_trace_pending(on->trace) != pending)
        cr_expect_fail("a failed %s changed the trace", name);
    return status;
}

/* The long list is more than a call's arguments, its result or a step can have on the stack. */
static tinfer_status use_trace(machine *on, tinfer_lazy **made)
{
    tinfer_value items[PARTS * 3];
    tinfer_status status;
    void *buffer;

    if ((status = try_call(on, "rand", ARGS(tinfer_int_list((int64_t[]){PARTS}, 1)), made, 1)) ||
        (status = try_call(on, "unbind.int", ARGS(T(made[0])), made + 4, PARTS)) ||
        (status = try_call(on, "unsqueeze_", ARGS(T(made[0]), tinfer_int(0)), made + 1, 1)))
        return status;
    for (size_t i = 0; i < sizeof items / sizeof *items; i++)
        items[i] = T(made[4 + i % PARTS]);
    if ((status = try_call(on, "stack", ARGS(tinfer_list(items, PARTS * 3)), made + 2, 1)) ||
        (status = try_call(on, "div.Tensor", ARGS(T(made[2]), tinfer_int(0)), made + 3, 1)))
        return status;
    if (tinfer_trace_format(on->trace, TINFER_TRACE_GRAPHVIZ, NULL, 0) == SIZE_MAX)
        return TINFER_NO_MEMORY;
    status = tinfer_lazy_materialize(made[3], &buffer, NULL);
    return status == TINFER_FAILED ? TINFER_OK : status;
}

static tinfer_status build_and_run(void)
{
    tinfer_lazy *made[TENSORS] = {0};
    machine on;
    tinfer_status status = try_to_start(&on, NULL);

    if (status != TINFER_OK)
        return status;
    status = use_trace(&on, made);
    release_all(made, TENSORS);
    stop(&on);
    return status;
}

Test(memory, a_trace_survives_each_failed_allocation)
{
    fail_each_allocation(build_and_run);
}

static void keep_buffer(void *user, void *buffer)
{
    (void)user;
    (void)buffer;
}

static tinfer_status create_tensor(void)
{
    const tinfer_tensor described = {.dtype = TINFER_F32, .rank = 1, .sizes = (int64_t[]){2}};
    tinfer_trace *trace;
    tinfer_lazy *made = NULL;
    tinfer_status status =
        tinfer_trace_create(NULL, &(tinfer_executor){NULL, keep_buffer, NULL}, &trace);

    if (status == TINFER_OK)
        status = tinfer_lazy_create(trace, &described, NULL, &made, NULL);
    tinfer_lazy_release(made);
    tinfer_trace_free(trace);
    return status;
}

Test(memory, creating_a_lazy_tensor_survives_each_failed_allocation)
{
    fail_each_allocation(create_tensor);
}
