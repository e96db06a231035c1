/* A backend of one's own, on the adapter alone. Its device, "sketch", computes nothing: it prints
 * each call, and returns tensors that have the real kernel's dtype, strides and aliasing. A real
 * backend would add the call to its graph where this one prints it. */
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <iostream>
#include <tinfer/adapter.hpp>
#include <torch/library.h>

namespace
{

const c10::Device sketch(c10::kPrivateUse1, 0);

class Storages final : public tinfer::Backend
{
    /* The DataPtr's context is the place for a node of the graph, since views share it. */
    c10::Storage allocate(const tinfer_output &output) override
    {
        return {c10::Storage::use_byte_size_t(), static_cast<size_t>(output.tensor.storage_bytes),
                c10::DataPtr(nullptr, sketch)};
    }

    void grow(const c10::Storage &storage, size_t bytes) override
    {
        storage.set_nbytes(bytes);
    }
};

void print(tinfer::Call &call)
{
    char asked[256], answer[256];

    tinfer_call_format(nullptr, call.op(), call.args().data(), call.args().size(), asked,
                       sizeof asked);
    tinfer_result_format(nullptr, call.op(), &call.result(), answer, sizeof answer);
    std::cout << asked << " -> " << answer << '\n';
}

/* The one kernel, for factories, functions, views, in-place calls and out= calls alike. */
void kernel(const c10::OperatorHandle &op, c10::Stack *stack)
{
    tinfer::Call call(op, *stack);
    Storages storages;

    if (call.infer() != TINFER_OK)
        call.raise();
    print(call);
    call.finish(storages);
}

} // namespace

C10_REGISTER_GUARD_IMPL(PrivateUse1, c10::impl::NoOpDeviceGuardImpl<c10::kPrivateUse1>);

TORCH_LIBRARY_IMPL(_, PrivateUse1, library)
{
    library.fallback(torch::CppFunction::makeFromBoxedFunction<kernel>());
}

/* An operator that libtorch writes in terms of others outranks the fallback. Name those that the
 * backend wants whole. */
TORCH_LIBRARY_IMPL(aten, PrivateUse1, library)
{
    for (const char *name : {"convolution", "add_.Tensor", "mean.dim", "mm", "t"})
        library.impl(name, torch::CppFunction::makeFromBoxedFunction<kernel>());
}

int main()
{
    c10::register_privateuse1_backend("sketch");

    at::Tensor images = at::empty({8, 3, 32, 32}, sketch, at::MemoryFormat::ChannelsLast);
    at::Tensor maps = at::conv2d(images, at::empty({16, 3, 5, 5}, sketch));
    at::Tensor features = maps.add_(1).mean({2, 3});
    at::Tensor similarity = at::empty({0}, sketch);

    at::mm_out(similarity, features, features.t());
    std::cout << similarity.sizes() << " on " << similarity.device() << '\n';
    try {
        features.mm(features);
    } catch (const c10::Error &error) {
        std::cout << error.what_without_backtrace() << '\n';
    }
}
