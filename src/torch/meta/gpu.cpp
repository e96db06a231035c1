/* Which of the CPU's rejections may be its own. There is no table of a GPU to ask, so this errs
 * towards doubt: a doubtful call only goes to PyTorch's meta kernel, as it would without tinfer. */
#include "torch/meta/meta.hpp"

namespace tinfer::meta
{
namespace
{

bool is_narrow(tinfer_value value)
{
    if (value.tag == TINFER_LIST)
        return std::any_of(value.as.items, value.as.items + value.length, is_narrow);

    int type = tinfer_dtype_to_torch(tinfer_value_dtype(value, TINFER_F32));

    return type == static_cast<int>(c10::kComplexHalf) ||
           (type >= 0 && c10::isReducedFloatingType(static_cast<c10::ScalarType>(type)));
}

bool is_one_of(const Call &call, std::initializer_list<std::string_view> names)
{
    return std::ranges::find(names, tinfer_op_name(call.op())) != names.end();
}

/* A GPU takes more kinds of numbers for these, or has other options: kernels, drivers, blocks of
 * scales, half_to_float. */
bool takes_more_on_gpu(const Call &call)
{
    return is_one_of(call, {"histc", "nansum", "_linalg_svd", "linalg_lstsq", "_scaled_mm",
                            "_scaled_mm_v2", "_grouped_mm", "scaled_dot_product_attention"}) ||
           (has_narrow_floats(call) &&
            is_one_of(call, {"_softmax", "_log_softmax", "_softmax_backward_data",
                             "_log_softmax_backward_data"}));
}

/* No device lets the operands of these differ in precision. */
bool is_product(const Call &call)
{
    return is_one_of(call, {"mm", "bmm", "addmm", "addmm_", "baddbmm", "baddbmm_", "addbmm",
                            "addbmm_", "mv", "addmv", "addmv_", "dot", "vdot", "linear", "matmul",
                            "convolution", "_convolution"});
}

} // namespace

bool has_narrow_floats(const Call &call)
{
    return std::ranges::any_of(call.args(), is_narrow);
}

bool may_suit_gpu(Call &call)
{
    const tinfer_error &error = call.result().error;
    /* The error of a call with symbols is mere text. */
    bool may_blame_dtypes = tinfer_error_condition(&error) || !error.op ||
                            (error.pattern && strstr(error.pattern, "{t}"));

    return error.status == TINFER_NO_KERNEL || takes_more_on_gpu(call) ||
           (may_blame_dtypes && has_narrow_floats(call) && !is_product(call));
}

} // namespace tinfer::meta
