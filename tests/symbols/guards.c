/* What the families assume of symbols: the bounds of sizes that contents decide, and no guard for a
 * question whose answer would not change the result. */
#include "support/expect.h"

#include <stdio.h>
#include <string.h>

/* `count` may be 0, as a size that contents decide may; other names are 2 or more, as in PyTorch's
 * exported programs. Gives the answer, and after it each assumption. */
static const char *answer_and_assumptions(const char *call)
{
    static const char *const names[] = {"n", "h", "w", "length"};
    static char line[4096];
    tinfer_context *context;
    tinfer_dim dim;
    size_t length;

    cr_assert_eq(tinfer_context_create("cpu,threads=1,isa=avx2", &context, NULL), TINFER_OK);
    tinfer_context_name_unknown_sizes(context, true);
    tinfer_dim_symbol(context, "count", 0, INT64_MAX, &dim, NULL);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        tinfer_dim_symbol(context, names[i], 2, INT64_MAX, &dim, NULL);
    length = (size_t)snprintf(line, sizeof line, "%s", answer_in(context, call));
    for (size_t i = 0; i < tinfer_assumption_count(context); i++) {
        length += (size_t)snprintf(line + length, sizeof line - length, "; ");
        length += tinfer_assumption_format(context, tinfer_assumption_get(context, i),
                                           line + length, sizeof line - length);
    }
    tinfer_context_free(context);
    return line;
}

static void expect_assuming(const char *call, const char *expected)
{
    const char *line = answer_and_assumptions(call);

    cr_expect(!strcmp(line, expected), "%s\n  expected: %s\n  got:      %s", call, expected, line);
}

Test(guards, sizes_from_contents_have_bounds_and_the_kernels_strides)
{
    expect_assuming("nonzero(f32[n,4])", "i64[unk0,2][1,unk0]; 0 <= unk0; unk0 <= 4*n");
    expect_assuming("where(b8[3,4])", "[i64[unk0], i64[unk0]+unk0]; 0 <= unk0; unk0 <= 12");
    expect_assuming("masked_select(f32[3,4], b8[4])", "f32[unk0]; 0 <= unk0; unk0 <= 12");
    expect_assuming("_unique2(i64[3,4], True, True, True)",
                    "(i64[unk0], i64[3,4], i64[unk0]); 1 <= unk0; unk0 <= 12");
    expect_assuming("unique_dim(i64[3,4,2], 1)",
                    "(i64[3,unk0,2][2,6,1], i64[4], i64[unk0]); 1 <= unk0; unk0 <= 4");
    expect_assuming("index.Tensor(f32[3,4,5][1,15,3], [None, b8[4]])",
                    "f32[3,unk0,5][1,3,3*unk0]; 0 <= unk0; unk0 <= 4");
    expect_assuming("bincount(i64[5], None, 3)", "i64[unk0]; 3 <= unk0");
    expect_assuming("repeat_interleave.self_Tensor(f32[3,2], i64[3], 0)", "f32[unk0,2]; 0 <= unk0");
    expect_assuming("narrow.Tensor(f32[9], 0, i64[], 3)", "f32[3]+unk0@self; 0 <= unk0; unk0 <= 6");
}

Test(guards, a_size_that_may_be_zero_flows_on_without_any)
{
    expect_assuming("add.Tensor(i64[count,2][1,count], i64[2])", "i64[count,2][1,count]");
    expect_assuming("mul.Tensor(f32[count,4][8,1], f32[count,1])", "f32[count,4]");
    expect_assuming("view(f32[count,8], [-1,2,4])", "f32[count,2,4]@self");
    expect_assuming("cat([f32[count,8], f32[3,8]])", "f32[count+3,8]");
    expect_assuming("index.Tensor(f32[n,8], [i64[count]])", "f32[count,8]");
    expect_assuming("index_put(f32[n,8], [b8[n]], f32[count,8])", "f32[n,8]");
    expect_assuming("linear(f32[count,8], f32[4,8], f32[4])", "f32[count,4]");
    expect_assuming("conv2d(f32[count,8,7,7], f32[4,8,3,3])", "f32[count,4,5,5]");
}

Test(guards, but_not_where_it_must_have_elements)
{
    expect_assuming("max(f32[count])", "f32[]; 1 <= count");
    expect_assuming("index_select(f32[count], 0, i64[3])", "f32[3]; 1 <= count");
}

Test(guards, a_kernel_is_chosen_only_where_it_shows)
{
    expect_assuming("conv2d(f32[n,8,h,w], f32[4,8,1,1])", "f32[n,4,h,w]");
    expect_assuming("conv2d(f32[n,8,h,w][8*h*w,1,8*w,8], f32[8,1,3,3], None, 1, 1, 1, 8)",
                    "f32[n,8,h,w][8*h*w,1,8*w,8]");
    expect_assuming("conv_transpose2d(f32[n,8,h,w], f32[8,4,2,2], None, 2)", "f32[n,4,2*h,2*w]");
}

Test(guards, a_view_that_always_fits_has_none)
{
    expect_assuming("view(f32[n,length,8][8*length+8,8,1], [n,length,2,4])",
                    "f32[n,length,2,4][8*length+8,8,4,1]@self");
    expect_assuming("constant_pad_nd(f32[n,h], [0,h%7])", "f32[n,h+h%7]");
}

Test(guards, a_dtype_check_that_reads_a_size_is_recorded)
{
    expect_assuming("full([2], n*1, dtype=i8)", "i8[2]; n <= 127");
    expect_assuming("full([2], n*1, dtype=i64)", "i64[2]");
}
