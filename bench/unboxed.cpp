#include "unboxed.hpp"

#include <ATen/Operators.h>
#include <ATen/ops/_softmax_meta_dispatch.h>
#include <ATen/ops/add_meta_dispatch.h>
#include <ATen/ops/addcmul_meta_dispatch.h>
#include <ATen/ops/addmm_meta_dispatch.h>
#include <ATen/ops/bmm_meta_dispatch.h>
#include <ATen/ops/cat_meta_dispatch.h>
#include <ATen/ops/cumsum_meta_dispatch.h>
#include <ATen/ops/gather_meta_dispatch.h>
#include <ATen/ops/gelu_meta_dispatch.h>
#include <ATen/ops/lt_meta_dispatch.h>
#include <ATen/ops/max_meta_dispatch.h>
#include <ATen/ops/max_pool2d_with_indices_meta_dispatch.h>
#include <ATen/ops/mean_meta_dispatch.h>
#include <ATen/ops/mm_meta_dispatch.h>
#include <ATen/ops/mul_meta_dispatch.h>
#include <ATen/ops/nll_loss_forward_meta_dispatch.h>
#include <ATen/ops/sigmoid_meta_dispatch.h>
#include <ATen/ops/sum_meta_dispatch.h>
#include <ATen/ops/topk_meta_dispatch.h>
#include <ATen/ops/upsample_nearest2d_meta_dispatch.h>
#include <map>
#include <torch/csrc/lazy/core/shape_inference.h>

namespace
{

using Preparer = Prepared (*)(c10::Stack &);

std::vector<Described> described(const at::Tensor &tensor)
{
    return {{tensor.scalar_type(), tensor.sizes().vec()}};
}

std::vector<Described> described(const std::tuple<at::Tensor, at::Tensor> &pair)
{
    return {described(std::get<0>(pair)).front(), described(std::get<1>(pair)).front()};
}

std::vector<Described> described(const std::vector<torch::lazy::Shape> &shapes)
{
    std::vector<Described> all;

    all.reserve(shapes.size());
    for (const torch::lazy::Shape &shape : shapes)
        all.push_back({shape.scalar_type(), shape.sizes().vec()});
    return all;
}

/* An owner of what an argument of this type refers to. */
template <class Argument> auto unboxed(c10::IValue &value)
{
    using Plain = std::decay_t<typename c10::remove_symint<Argument>::type>;

    if constexpr (std::is_same_v<Plain, at::Tensor>)
        return value.toTensor();
    else if constexpr (std::is_same_v<Plain, at::ITensorListRef>)
        return value.toTensorVector();
    else if constexpr (std::is_same_v<Plain, c10::string_view>)
        return value.toStringRef();
    else
        return c10::impl::ivalue_to_arg<Plain, false>::call(value);
}

template <class Function, class Result, class... Arguments>
Prepared prepare(c10::Stack &stack, Result (*)(Arguments...))
{
    auto held = [&]<size_t... Place>(std::index_sequence<Place...>)
    {
        return std::make_tuple(unboxed<Arguments>(stack[Place])...);
    }
    (std::index_sequence_for<Arguments...>{});

    return {[held](long repeats) mutable {
                while (repeats--)
                    std::apply(Function{}, held);
            },
            [held]() mutable { return described(std::apply(Function{}, held)); }};
}

template <class Op, class Function> std::pair<std::string, Preparer> entry(Function)
{
    return {std::string(Op::name) + "." + Op::overload_name, [](c10::Stack &stack) {
                return prepare<Function>(stack, static_cast<typename Op::schema *>(nullptr));
            }};
}

#define DIRECT(op, name) entry<at::_ops::op>([](auto &...args) { return at::meta::name(args...); })
#define LAZY(op, name)                                                                             \
    entry<at::_ops::op>([](auto &...args) { return torch::lazy::compute_shape_##name(args...); })

Prepared prepare_from(const std::map<std::string, Preparer> &functions,
                      const c10::OperatorName &name, c10::Stack &stack)
{
    auto found = functions.find(name.name + "." + name.overload_name);

    return found == functions.end() ? Prepared{} : found->second(stack);
}

const std::map<std::string, Preparer> direct_meta_functions = {
    DIRECT(add_Tensor, add),
    DIRECT(mul_Tensor, mul),
    DIRECT(sigmoid, sigmoid),
    DIRECT(gelu, gelu),
    DIRECT(lt_Scalar, lt),
    DIRECT(addcmul, addcmul),
    DIRECT(mm, mm),
    DIRECT(bmm, bmm),
    DIRECT(addmm, addmm),
    DIRECT(sum_dim_IntList, sum),
    DIRECT(mean_dim, mean),
    DIRECT(max_dim, max),
    DIRECT(cumsum, cumsum),
    DIRECT(topk, topk),
    DIRECT(_softmax, _softmax),
    DIRECT(cat, cat),
    DIRECT(gather, gather),
    DIRECT(max_pool2d_with_indices, max_pool2d_with_indices),
    DIRECT(upsample_nearest2d, upsample_nearest2d),
    DIRECT(nll_loss_forward, nll_loss_forward),
};

const std::map<std::string, Preparer> lazy_shape_functions = {
    LAZY(_adaptive_avg_pool2d, _adaptive_avg_pool2d),
    LAZY(_adaptive_avg_pool2d_backward, _adaptive_avg_pool2d_backward),
    LAZY(_adaptive_avg_pool3d, _adaptive_avg_pool3d),
    LAZY(_adaptive_avg_pool3d_backward, _adaptive_avg_pool3d_backward),
    LAZY(_to_copy, _to_copy),
    LAZY(abs, abs),
    LAZY(arange_start_out, arange_out),
    entry<at::_ops::as_strided_scatter>(
        [](auto &self, auto &source, auto &sizes, auto &strides, auto &offset) {
            return torch::lazy::compute_shape_as_strided_scatter_symint(
                self, source, c10::fromIntArrayRefUnchecked(sizes),
                c10::fromIntArrayRefUnchecked(strides), offset);
        }),
    LAZY(bernoulli, bernoulli),
    LAZY(bernoulli_p, bernoulli),
    LAZY(binary_cross_entropy, binary_cross_entropy),
    LAZY(binary_cross_entropy_backward, binary_cross_entropy_backward),
    LAZY(cat, cat),
    LAZY(cholesky, cholesky),
    LAZY(clamp_min, clamp_min),
    LAZY(clone, clone),
    LAZY(constant_pad_nd, constant_pad_nd),
    LAZY(convolution, convolution),
    LAZY(convolution_backward, convolution_backward),
    LAZY(diagonal_scatter, diagonal_scatter),
    LAZY(embedding, embedding),
    LAZY(embedding_dense_backward, embedding_dense_backward),
    LAZY(expand, expand),
    LAZY(flip, flip),
    LAZY(glu_backward, glu_backward),
    LAZY(glu_jvp, glu_jvp),
    LAZY(grid_sampler_2d, grid_sampler_2d),
    LAZY(grid_sampler_2d_backward, grid_sampler_2d_backward),
    LAZY(hardswish, hardswish),
    LAZY(hardswish_backward, hardswish_backward),
    LAZY(index_select, index_select),
    LAZY(inverse, inverse),
    LAZY(isnan, isnan),
    LAZY(log_sigmoid_backward, log_sigmoid_backward),
    LAZY(log_sigmoid_forward, log_sigmoid_forward),
    LAZY(logdet, logdet),
    LAZY(logical_and, logical_and),
    LAZY(logical_not, logical_not),
    LAZY(logical_or, logical_or),
    LAZY(logical_xor, logical_xor),
    LAZY(masked_fill_Scalar, masked_fill),
    LAZY(masked_fill_Tensor, masked_fill),
    LAZY(max, max),
    LAZY(mean, mean),
    LAZY(min, min),
    LAZY(mv, mv),
    LAZY(narrow_copy, narrow_copy_symint),
    LAZY(native_batch_norm, native_batch_norm),
    LAZY(native_batch_norm_backward, native_batch_norm_backward),
    LAZY(native_dropout, native_dropout),
    LAZY(native_dropout_backward, native_dropout_backward),
    LAZY(native_layer_norm, native_layer_norm),
    LAZY(native_layer_norm_backward, native_layer_norm_backward),
    LAZY(new_empty_strided, new_empty_strided),
    LAZY(nll_loss2d_backward, nll_loss2d_backward),
    LAZY(nll_loss2d_forward, nll_loss2d_forward),
    LAZY(nonzero, nonzero),
    LAZY(normal_functional, normal_functional),
    LAZY(random, random),
    LAZY(random_from, random),
    LAZY(random_to, random),
    LAZY(relu, relu),
    LAZY(repeat, repeat),
    LAZY(select_scatter, select_scatter),
    LAZY(selu, selu),
    LAZY(slice_scatter, slice_scatter_symint),
    LAZY(slogdet, slogdet),
    LAZY(smooth_l1_loss_backward, smooth_l1_loss_backward),
    LAZY(sort, sort),
    LAZY(stack, stack),
    LAZY(std, std),
    LAZY(std_correction, std),
    LAZY(std_dim, std),
    LAZY(sum, sum),
    LAZY(take, take),
    LAZY(trace, trace),
    LAZY(uniform, uniform),
    LAZY(zero, zero),
};

} // namespace

Prepared prepare_direct_meta(const c10::OperatorName &name, c10::Stack stack)
{
    return prepare_from(direct_meta_functions, name, stack);
}

Prepared prepare_lazy_shape(const c10::OperatorName &name, c10::Stack stack)
{
    return prepare_from(lazy_shape_functions, name, stack);
}
