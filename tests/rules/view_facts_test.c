/* What the notation does not show of a view, and what must hold of every view. */
#include "support/values.h"

#include <string.h>

enum { MOST_DIMS = 5, TRIALS = 1000 };

typedef struct answer {
    tinfer_result result;
    char memory[TINFER_RESULT_BYTES];
} answer;

/* Answers `call` with `self` for its first argument. Null when the call is invalid. */
static const tinfer_output *infer_on(const tinfer_tensor *self, const char *call, answer *given)
{
    tinfer_value *tuple, args[8];
    const tinfer_op *op;
    tinfer_status status;
    tinfer_error error;

    cr_assert_eq(tinfer_call_parse(NULL, call, strlen(call), &op, &tuple, &error), TINFER_OK);
    memcpy(args, tuple->as.items, tuple->length * sizeof *args);
    if (self)
        args[0] = tinfer_tensor_value(self);
    tinfer_result_init(&given->result, given->memory, sizeof given->memory);
    status = tinfer_infer(NULL, op, args, tuple->length, &given->result);
    tinfer_value_free(tuple);
    cr_assert(status == TINFER_OK || status == TINFER_INVALID, "%s", call);
    return status == TINFER_OK ? given->result.outputs : NULL;
}

Test(view_facts, conjugation_and_negation_are_flags_that_views_keep)
{
    answer first, second;
    const tinfer_tensor *adjoint = &infer_on(NULL, "mH(c64[2,3])", &first)->tensor;

    cr_expect_eq(adjoint->flags, TINFER_TENSOR_CONJUGATE);
    cr_expect_eq(infer_on(adjoint, "t(0)", &second)->tensor.flags, TINFER_TENSOR_CONJUGATE);
    cr_expect_eq(infer_on(adjoint, "conj(0)", &second)->tensor.flags, 0);
    cr_expect_eq(infer_on(adjoint, "real(0)", &second)->tensor.flags, 0);
    cr_expect_eq(infer_on(adjoint, "imag(0)", &second)->tensor.flags, TINFER_TENSOR_NEGATIVE);
    cr_expect_eq(infer_on(adjoint, "reshape(0, [6])", &second)->tensor.flags, 0);
    cr_expect_null(infer_on(adjoint, "view_as_real(0)", &second));
    cr_expect_null(infer_on(adjoint, "view.dtype(0, f64)", &second));
    cr_expect_eq(infer_on(NULL, "_neg_view(f32[2])", &second)->tensor.flags,
                 TINFER_TENSOR_NEGATIVE);
}

Test(view_facts, a_view_tells_the_size_of_the_whole_storage)
{
    answer first, second;
    const tinfer_tensor *row = &infer_on(NULL, "select.int(f32[4,3], 0, 0)", &first)->tensor;

    cr_expect_eq(row->storage_bytes, 48);
    cr_expect_not_null(infer_on(row, "as_strided(0, [12], [1])", &second));
    cr_expect_null(infer_on(row, "as_strided(0, [13], [1])", &second));
    cr_expect_eq(infer_on(row, "slice_scatter(0, f32[3])", &second)->tensor.storage_bytes, 48);
    cr_expect_eq(infer_on(row, "resize_(0, [2])", &second)->tensor.storage_bytes, 48);
    cr_expect_eq(infer_on(row, "resize_(0, [20])", &second)->tensor.storage_bytes, 80);
    cr_expect_eq(infer_on(NULL, "resize(f32[2], [20])", &second)->tensor.storage_bytes, 80);
    cr_expect_eq(
        infer_on(NULL, "binary_cross_entropy.out(f32[5], f32[5], None, 0, out=f32[0])", &second)
            ->tensor.storage_bytes,
        20);
}

Test(view_facts, an_output_is_the_argument_only_where_the_kernel_returns_that)
{
    answer given;

    cr_expect_eq(infer_on(NULL, "contiguous(f32[2])", &given)->kind, TINFER_OUTPUT_ARGUMENT);
    cr_expect_eq(infer_on(NULL, "conj(f32[2])", &given)->kind, TINFER_OUTPUT_ARGUMENT);
    cr_expect_eq(infer_on(NULL, "reshape(f32[2], [2])", &given)->kind, TINFER_OUTPUT_VIEW);
    cr_expect_eq(infer_on(NULL, "rot90(f32[2,2])", &given)->kind, TINFER_OUTPUT_FRESH);
    cr_expect_eq(infer_on(NULL, "broadcast_tensors([f32[2], f32[1]])", &given)[1].item, 1);
}

static int64_t draw(uint64_t *state, int64_t below)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(*state >> 33) % below;
}

/* Where the element that comes `index`th in row order lies. */
static int64_t place_of(const tinfer_tensor *self, int64_t index)
{
    int64_t place = self->offset;

    for (int i = self->rank - 1; i >= 0; index /= self->sizes[i--])
        place += index % self->sizes[i] * self->strides[i];
    return place;
}

/* A stride can only be the distance to the next element along its dim. */
static bool can_be_viewed(const tinfer_tensor *self, int64_t elements, const tinfer_dim *sizes,
                          tinfer_dim *strides)
{
    const tinfer_tensor view = {.rank = MOST_DIMS, .sizes = sizes, .strides = strides};

    for (int64_t i = MOST_DIMS - 1, step = 1; i >= 0; step *= sizes[i--])
        strides[i] = sizes[i] > 1 ? place_of(self, step) : 0;
    for (int64_t i = 0; i < elements; i++)
        if (place_of(&view, i) != place_of(self, i))
            return false;
    return true;
}

Test(view_facts, view_finds_strides_exactly_when_some_address_the_same_elements)
{
    const tinfer_op *view;
    tinfer_value *unused;
    uint64_t state = 1;
    int viewable = 0;
    answer given;

    cr_assert_eq(tinfer_call_parse(NULL, "view(0, [])", 11, &view, &unused, NULL), TINFER_OK);
    tinfer_value_free(unused);
    tinfer_result_init(&given.result, given.memory, sizeof given.memory);
    for (int trial = 0; trial < TRIALS; trial++) {
        tinfer_dim sizes[MOST_DIMS], strides[MOST_DIMS], needed[MOST_DIMS], elements = 1;
        tinfer_dim wanted[MOST_DIMS] = {1, 1, 1, 1, 1};
        const tinfer_tensor self = {
            .dtype = TINFER_F32, .rank = MOST_DIMS, .sizes = sizes, .strides = strides};
        const tinfer_value args[] = {tinfer_tensor_value(&self),
                                     tinfer_int_list(wanted, MOST_DIMS)};
        bool expected;

        for (int64_t i = MOST_DIMS - 1, step = 1; i >= 0; i--) {
            sizes[i] = 1 + draw(&state, 3);
            strides[i] = draw(&state, 5) ? step : draw(&state, 9);
            step = strides[i] * sizes[i];
            elements *= sizes[i];
            wanted[draw(&state, MOST_DIMS)] *= sizes[i];
        }
        expected = can_be_viewed(&self, elements, wanted, needed);
        cr_assert_eq(tinfer_infer(NULL, view, args, 2, &given.result),
                     expected ? TINFER_OK : TINFER_INVALID, "%s", written(tinfer_tuple(args, 2)));
        for (int i = 0; expected && i < MOST_DIMS; i++)
            cr_assert(wanted[i] == 1 || given.result.outputs->tensor.strides[i] == needed[i]);
        viewable += expected;
    }
    cr_expect(viewable > TRIALS / 10 && viewable < TRIALS * 9 / 10);
}

Test(view_facts, sizes_may_be_symbolic)
{
    expect("view(f32[b,s,768], [b, -1, 12, 64])", "f32[b,s,12,64]@self");
    expect("view(f32[b,s,8][24*s,24,1], [-1, 8])", "f32[b*s,8][24,1]@self");
    expect("reshape(f32[b,s,2,4][8*s,4,4*s,1], [b, s, 8])", "f32[b,s,8]");
    expect("slice.Tensor(f32[b,s], 1, 1, 9223372036854775807)", "f32[b,s-1][s,1]+1@self");
    expect("slice.Tensor(f32[s], 0, -9223372036854775808, 4)", "f32[min(s,4)]@self");
    expect("select.int(f32[b,s], 1, -1)", "f32[b][s]+s-1@self");
    expect("expand(f32[n,1], [4, m])", "f32[4,m][1,0]@self");
    expect("cat([f32[b,p], f32[b,s]], 1)", "f32[b,p+s]");
    expect("split.Tensor(f32[2*s], s)", "[f32[s]@self, f32[s]+s@self]");
    expect("chunk(f32[2*s], 2)", "[f32[s]@self, f32[s]+s@self]");
    expect("index.Tensor(f32[b,s,8], [i64[b,1], i64[k]])", "f32[b,k,8]");
    expect_no_rule("split.Tensor(f32[s], 2)");
}

static bool custom_op_fails(const char *schema, const char *family, const char *call,
                            const char *words)
{
    const tinfer_op_rules rules = {.dtype = "x", .shape = family};

    cr_assert_eq(tinfer_context_register(test_context(), schema, &rules, NULL, NULL), TINFER_OK);
    return strstr(answer_in(test_context(), call), words) != NULL;
}

Test(view_facts, a_custom_operator_may_bind_what_aten_holds_constant)
{
    cr_expect(custom_op_fails("my::halves(Tensor x, int dim) -> Tensor[]",
                              "numpy_split_in_sections(x, 2, dim, 1)",
                              "my::halves(f32[2,4], 1000000000)", "expected a dim in [-2, 1]"));
    cr_expect(custom_op_fails("my::raised(Tensor x, int rank) -> Tensor", "atleast_nd(x, rank)",
                              "my::raised(f32[2], 1000000000)", "rank 65"));
}
