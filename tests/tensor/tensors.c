/* What applying an operator gives, and what a trace keeps of it. */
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

TestSuite(lazy_tensors, .init = set_up, .fini = tear_down);

static void expect_refusal(const char *name, const tinfer_value *args, size_t count,
                           tinfer_status status, const char *words)
{
    size_t pending = tinfer_trace_pending(m.trace), room = 2;
    tinfer_lazy *outputs[2];
    tinfer_error error;

    cr_expect_eq(tinfer_lazy_apply(m.trace, op_named(name), args, count, outputs, &room, &error),
                 status, "%s", name);
    cr_expect(strstr(message_of(&error), words), "%s", message_of(&error));
    cr_expect_eq(error.op, op_named(name));
    cr_expect_eq(room, 0);
    cr_expect_eq(tinfer_trace_pending(m.trace), pending);
}

Test(lazy_tensors, geometry_is_known_at_once_and_views_record_nothing)
{
    tinfer_lazy *flat = filled(&m, 6, 1),
                *matrix = apply(&m, "view", ARGS(T(flat), parsed("[2,3]")));
    tinfer_lazy *turned = apply(&m, "t", ARGS(T(matrix)));
    tinfer_lazy *sum = apply(&m, "add.Tensor", ARGS(T(turned), tinfer_int(2)));

    cr_expect_str_eq(written(T(sum)), "f32[3,2][1,3]");
    cr_expect_eq(tinfer_lazy_tensor(turned)->storage, tinfer_lazy_tensor(flat)->storage);
    cr_expect_eq(tinfer_trace_pending(m.trace), 2);
    cr_expect_eq(m.runs, 0);
    cr_expect_eq(element(sum, 5), 3);
    RELEASE(flat, matrix, turned, sum, NULL);
}

Test(lazy_tensors, a_refused_call_leaves_the_trace_as_it_was)
{
    tinfer_lazy *two = filled(&m, 2, 1), *three = filled(&m, 3, 1);
    machine other;

    start(&other);

    tinfer_lazy *foreign = filled(&other, 2, 1);

    expect_refusal("add_.Tensor", ARGS(T(two), T(three)), TINFER_INVALID, "aten::add_.Tensor");
    expect_refusal("add.Tensor", ARGS(T(two)), TINFER_INVALID, "other is missing");
    expect_refusal("nonzero", ARGS(T(two)), TINFER_DATA_DEPENDENT, "contents");
    expect_refusal("add.Tensor", ARGS(T(two), T(foreign)), TINFER_INVALID, "other is not a lazy");
    expect_refusal("add.Tensor", ARGS(T(two), parsed("f32[2]")), TINFER_INVALID, "not a lazy");
    expect_refusal("alias", ARGS(tinfer_int(2)), TINFER_INVALID, "not a lazy");
    expect_refusal("neg_", ARGS(tinfer_int(2)), TINFER_INVALID, "not a lazy");
    expect_refusal("neg", ARGS(parsed("f32[?]")), TINFER_INVALID, "numbers");
    expect_refusal("set_.source_Tensor", ARGS(T(two), T(three)), TINFER_NO_RULE, "storage");
    cr_expect_eq(element(two, 1), 1);
    RELEASE(two, three, foreign);
    stop(&other);
}

Test(lazy_tensors, an_in_place_call_gives_its_argument_with_the_new_geometry)
{
    tinfer_lazy *x = filled(&m, 3, 2), *same = apply(&m, "unsqueeze_", ARGS(T(x), tinfer_int(0)));

    cr_expect_eq(same, x);
    cr_expect_str_eq(written(T(x)), "f32[1,3]");
    cr_expect_eq(tinfer_trace_pending(m.trace), 1);
    RELEASE(same, apply(&m, "neg_", ARGS(T(x))));
    cr_expect_eq(element(x, 2), -2);
    RELEASE(x);
}

Test(lazy_tensors, out_is_resized_and_its_views_see_the_storage_grow)
{
    tinfer_lazy *x = filled(&m, 4, 2), *out = filled(&m, 0, 0);
    tinfer_lazy *old_view = apply(&m, "alias", ARGS(T(out)));

    RELEASE(apply(&m, "add.out", ARGS(T(x), T(x), tinfer_int(3), T(out))));
    cr_expect_str_eq(written(T(out)), "f32[4]");

    tinfer_lazy *tail =
        apply(&m, "as_strided", ARGS(T(old_view), parsed("[2]"), parsed("[1]"), tinfer_int(2)));

    cr_expect_eq(element(tail, 1), 8);
    RELEASE(x, out, old_view, tail);
}

Test(lazy_tensors, tells_how_much_room_the_outputs_need)
{
    tinfer_lazy *x = filled(&m, 300, 1), *parts[300];
    const tinfer_op *unbind = op_named("unbind.int"), *stack = op_named("stack");
    tinfer_value items[300];
    size_t room = 2;

    cr_assert_eq(tinfer_lazy_apply(m.trace, unbind, ARGS(T(x)), parts, &room, NULL),
                 TINFER_BUFFER_TOO_SMALL);
    cr_assert_eq(room, 300);
    cr_assert_eq(tinfer_lazy_apply(m.trace, unbind, ARGS(T(x)), parts, &room, NULL), TINFER_OK);
    cr_expect_str_eq(written(T(parts[299])), "f32[]+299");
    for (size_t i = 0; i < 300; i++)
        items[i] = T(parts[i]);
    RELEASE(x);
    cr_assert_eq(tinfer_lazy_apply(m.trace, stack, ARGS(tinfer_list(items, 300)), &x, &room, NULL),
                 TINFER_OK);
    release_all(parts, 300);
    cr_expect_eq(tinfer_trace_flush(m.trace, NULL), TINFER_OK);
    cr_expect_str_eq(m.log, "full stack");
    RELEASE(x);
}

Test(lazy_tensors, a_list_can_be_written_without_a_return)
{
    tinfer_lazy *x = filled(&m, 2, 1), *y = filled(&m, 3, 1);
    size_t room = 0;

    cr_assert_eq(tinfer_lazy_apply(m.trace, op_named("_foreach_neg_"),
                                   ARGS(tinfer_list(ARGS(T(x), T(y)))), NULL, &room, NULL),
                 TINFER_OK);
    element(y, 0);
    cr_expect_str_eq(m.log, "full full _foreach_neg_");
    RELEASE(x, y);
}

static void count_release(void *user, void *buffer)
{
    *(int *)user += *(int *)buffer;
}

Test(lazy_tensors, a_created_tensor_is_checked_and_owns_its_buffer)
{
    int released = 0, buffer = 1;
    tinfer_tensor cramped = *parsed("f32[2,3]").as.tensor;
    tinfer_trace *trace;
    tinfer_lazy *x;
    tinfer_error error;
    void *contents;

    cr_assert_eq(
        tinfer_trace_create(NULL, &(tinfer_executor){NULL, count_release, &released}, &trace),
        TINFER_OK);
    cramped.storage_bytes = 20;
    cr_expect_eq(tinfer_lazy_create(trace, &cramped, &buffer, &x, &error), TINFER_INVALID);
    cr_expect(strstr(message_of(&error), "20 bytes"));
    cr_expect_eq(tinfer_lazy_create(trace, parsed("f32[*]").as.tensor, &buffer, &x, NULL),
                 TINFER_INVALID);
    cr_assert_eq(tinfer_lazy_create(trace, parsed("f32[2,3]").as.tensor, &buffer, &x, NULL),
                 TINFER_OK);
    cr_expect(tinfer_lazy_tensor(x)->strides[0] == 3 && tinfer_lazy_tensor(x)->storage_bytes == 24);
    tinfer_trace_free(trace);
    cr_expect_eq(tinfer_lazy_materialize(x, &contents, NULL), TINFER_OK);
    cr_expect(contents == &buffer && released == 0);
    tinfer_lazy_release(x);
    cr_expect_eq(released, 1);
}

static void write_step(machine *on, const tinfer_step *step)
{
    size_t length = tinfer_call_format(NULL, step->op, step->args, step->count, on->observed, 200);

    strcpy((char *)on->observed + length, step->default_dtype == TINFER_F64 ? " in f64" : "");
}

Test(lazy_tensors, a_pending_call_keeps_its_arguments_and_default_dtype)
{
    tinfer_context *context = test_context();
    char seen[256], mode[] = "constant";
    int64_t padding[] = {-1, 1000000};
    machine own;

    cr_assert_eq(try_to_start(&own, context), TINFER_OK);
    own.observer = write_step;
    own.observed = seen;
    tinfer_context_set_default_dtype(context, TINFER_F64);

    tinfer_lazy *x = filled(&own, 2, 1);
    tinfer_lazy *padded =
        apply(&own, "pad",
              ARGS(T(x), tinfer_int_list(padding, 2), tinfer_string(mode, 8), tinfer_double(-0.5)));

    tinfer_context_set_default_dtype(context, TINFER_F32);

    tinfer_lazy *turned = apply(&own, "mul.Scalar", ARGS(T(x), parsed("1.0-2.0j")));

    padding[1] = 0;
    mode[0] = 0;
    element(padded, 0);
    cr_expect_str_eq(seen, "aten::pad(f64[2], [-1, 1000000], \"constant\", -0.5) in f64");
    element(turned, 0);
    cr_expect_str_eq(seen, "aten::mul.Scalar(f64[2], 1.0-2.0j)");
    RELEASE(x, padded, turned);
    stop(&own);
}

static const char *trace_text(tinfer_trace_style style)
{
    static char text[1024];
    size_t length = tinfer_trace_format(m.trace, style, NULL, 0);

    cr_expect_eq(tinfer_trace_format(m.trace, style, text, sizeof text), length);
    cr_expect_eq(strlen(text), length);
    return text;
}

Test(lazy_tensors, a_trace_prints_in_the_notation_and_as_a_graph)
{
    tinfer_lazy *x = filled(&m, 2, 1);

    element(x, 0);

    tinfer_lazy *y = apply(&m, "div.Tensor_mode", ARGS(T(x), tinfer_int(2), parsed("'floor'")));
    tinfer_lazy *noise = apply(&m, "rand", ARGS(parsed("[2]")));

    RELEASE(apply(&m, "add_.Tensor", ARGS(T(x), T(noise))));
    cr_expect_str_eq(
        trace_text(TINFER_TRACE_NOTATION),
        "aten::div.Tensor_mode(f32[2], 2, rounding_mode=\"floor\")  # f32[2]; writes s2; reads s1\n"
        "aten::rand([2])  # f32[2]; writes s3 generator\n"
        "aten::add_.Tensor(f32[2], f32[2])  # f32[2]@self; writes s1; reads s3\n");
    cr_expect_str_eq(
        trace_text(TINFER_TRACE_GRAPHVIZ),
        "digraph trace {\n"
        "  call1 [shape=box, label=\"aten::div.Tensor_mode(f32[2], 2, "
        "rounding_mode=\\\"floor\\\")\\nf32[2]\"];\n"
        "  s1 -> call1 [label=s1];\n"
        "  call2 [shape=box, label=\"aten::rand([2])\\nf32[2]\"];\n"
        "  call3 [shape=box, label=\"aten::add_.Tensor(f32[2], f32[2])\\nf32[2]@self\"];\n"
        "  s1 -> call3 [label=s1];\n"
        "  call1 -> call3 [label=s1, style=dashed];\n"
        "  call2 -> call3 [label=s3];\n"
        "}\n");
    RELEASE(x, y, noise);
}
