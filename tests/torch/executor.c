/* The lazy record on libtorch's CPU kernels, from C. */
#include "support/values.h"

#include <string.h>
#include <tinfer/torch.h>

static tinfer_trace *trace;

static tinfer_lazy *matrix(void)
{
    const float numbers[] = {1, 2, 3, 4, 5, 6};
    tinfer_lazy *made = NULL;

    cr_assert_eq(tinfer_trace_create(NULL, tinfer_torch_executor(), &trace), TINFER_OK);
    cr_assert_eq(tinfer_lazy_create(trace, parsed("f32[2,3]").as.tensor,
                                    tinfer_torch_buffer_create(numbers, sizeof numbers), &made,
                                    NULL),
                 TINFER_OK);
    return made;
}

static tinfer_value value_of(const tinfer_lazy *lazy)
{
    return tinfer_tensor_value(tinfer_lazy_tensor(lazy));
}

static tinfer_lazy *apply(const char *name, const char *overload, tinfer_value first,
                          tinfer_value second)
{
    const tinfer_value args[] = {first, second};
    tinfer_lazy *output = NULL;
    size_t room = 1;

    cr_assert_eq(tinfer_lazy_apply(trace, tinfer_op_find(NULL, "aten", name, overload, 0), args,
                                   second.tag ? 2 : 1, &output, &room, NULL),
                 TINFER_OK);
    return output;
}

Test(executor, runs_real_kernels_and_reports_their_failures)
{
    tinfer_lazy *x = matrix(), *turned = apply("t", "", value_of(x), tinfer_none());
    tinfer_lazy *product = apply("mm", "", value_of(x), value_of(turned));
    tinfer_lazy *drawn = apply("bernoulli", "", value_of(x), tinfer_none());
    tinfer_lazy *made[] = {x, turned, product, drawn,
                           apply("mul_", "Tensor", value_of(product), tinfer_double(0.5))};
    tinfer_error error;
    void *buffer;

    cr_assert_eq(tinfer_lazy_materialize(product, &buffer, NULL), TINFER_OK);
    cr_expect_arr_eq(tinfer_torch_buffer_data(buffer), ((float[]){7, 16, 16, 38.5F}), 16);
    cr_expect_eq(tinfer_lazy_materialize(drawn, &buffer, &error), TINFER_FAILED);
    cr_expect(strstr(message_of(&error), "aten::bernoulli: Expected p_in"), "%s",
              message_of(&error));
    for (size_t i = 0; i < sizeof made / sizeof(tinfer_lazy *); i++)
        tinfer_lazy_release(made[i]);
    tinfer_trace_free(trace);
}
