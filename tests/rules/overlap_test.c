/* Destinations that share some of an input's elements, which the notation cannot say. */
#include "support/expect.h"

#include <string.h>

/* Whether the call is refused for that, with the two arguments at these places on one storage. */
static bool is_refused(const char *call, size_t input, size_t destination)
{
    static char memory[TINFER_RESULT_BYTES], storage;
    char message[400] = "";
    tinfer_context *context;
    const tinfer_op *op;
    tinfer_value *args;
    tinfer_result result;
    tinfer_status status;

    tinfer_result_init(&result, memory, sizeof memory);
    cr_assert_eq(tinfer_context_create("cpu", &context, NULL), TINFER_OK);
    cr_assert_eq(tinfer_call_parse(context, call, strlen(call), &op, &args, NULL), TINFER_OK);
    ((tinfer_tensor *)args->as.items[input].as.tensor)->storage = &storage;
    ((tinfer_tensor *)args->as.items[destination].as.tensor)->storage = &storage;
    status = tinfer_infer(context, op, args->as.items, args->length, &result);
    if (status != TINFER_OK && status != TINFER_DATA_DEPENDENT) {
        tinfer_error_format(context, &result.error, message, sizeof message);
        cr_expect(status == TINFER_INVALID && strstr(message, "overlaps"), "%s: %s", call, message);
    }
    tinfer_value_free(args);
    tinfer_context_free(context);
    return *message;
}

Test(overlap, a_product_minds_only_the_bias_that_it_copies)
{
    cr_expect(is_refused("addmm.out(f32[2,2]+1, f32[2,3], f32[3,2], out=f32[2,2])", 0, 5));
    cr_expect(is_refused("addmv.out(f32[2]+1, f32[2,3], f32[3], out=f32[2])", 0, 5));
    cr_expect(!is_refused("addmm.out(f32[2,2], f32[2,3], f32[3,2], out=f32[2,2])", 0, 5));
    cr_expect(!is_refused("addmm.out(f32[2]+1, f32[2,3], f32[3,2], out=f32[2,2])", 0, 5));
    cr_expect(!is_refused("addmm.out(f32[2,2]+1, f32[2,3], f32[3,2], beta=0, out=f32[2,2])", 0, 5));
    cr_expect(!is_refused("addmm.out(f32[2,2], f32[2,3]+1, f32[3,2], out=f32[2,2])", 1, 5));
}

Test(overlap, kernels_that_start_with_a_copy)
{
    cr_expect(is_refused("sort.values(f32[4]+1, values=f32[4], indices=i64[4])", 0, 3));
    cr_expect(!is_refused("sort.values(f32[4]+4, values=f32[4], indices=i64[4])", 0, 3));
    cr_expect(is_refused(
        "linalg_solve_triangular.out(f32[2,2], f32[2,2]+1, upper=True, out=f32[2,2])", 1, 5));
}

Test(overlap, solvers_copy_only_to_a_destination_in_columns)
{
    cr_expect(
        is_refused("linalg_lu_solve.out(f32[2,2], i32[2], f32[2,2]+1, out=f32[2,2][1,2])", 2, 5));
    cr_expect(!is_refused("linalg_lu_solve.out(f32[2,2], i32[2], f32[2,2]+1, out=f32[2,2])", 2, 5));
}

Test(overlap, elementwise_steps)
{
    cr_expect(is_refused("ldexp.out(f32[4]+1, i32[4], out=f32[4])", 0, 2));
    cr_expect(is_refused("addr.out(f32[2,2], f32[2]+1, f32[2], out=f32[2,2])", 1, 5));
}

Test(overlap, two_destinations_may_share_elements)
{
    cr_expect(!is_refused("aminmax.out(f32[2,3], dim=0, min=f32[3]+1, max=f32[3])", 3, 4));
}

Test(overlap, with_symbolic_sizes)
{
    cr_expect(is_refused("add_.Tensor(f32[n+1], f32[n+1]+1)", 1, 0));
    cr_expect(!is_refused("add_.Tensor(f32[n], f32[n]+n)", 1, 0));
}
