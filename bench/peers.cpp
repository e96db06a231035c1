/* The benchmark's contenders that need libtorch. They are no part of any library. */
#include "peers.h"

#include "unboxed.hpp"

#include <ATen/EmptyTensor.h>
#include <c10/core/InferenceMode.h>
#include <tinfer/adapter.hpp>
#include <tinfer/torch.h>

namespace
{

/* As in a delayed backend, a storage has a size and no data. */
c10::Storage empty_storage(int64_t bytes)
{
    return {c10::Storage::use_byte_size_t{}, static_cast<size_t>(bytes),
            c10::DataPtr(nullptr, c10::kCPU)};
}

struct EmptyBackend : tinfer::Backend {
    c10::Storage allocate(const tinfer_output &output) override
    {
        return empty_storage(output.tensor.storage_bytes);
    }

    void grow(const c10::Storage &storage, size_t bytes) override
    {
        storage.set_nbytes(bytes);
    }
};

template <class Change> void change_tensors(c10::Stack &stack, Change change)
{
    for (c10::IValue &value : stack) {
        if (value.isTensor()) {
            value = change(value.toTensor());
        } else if (value.isTensorList()) {
            c10::List<at::Tensor> changed;

            changed.reserve(value.toListRef().size());
            for (const c10::IValue &item : value.toListRef())
                changed.push_back(change(item.toTensor()));
            value = std::move(changed);
        } else if (value.isDevice()) {
            value = c10::Device(c10::kMeta);
        }
    }
}

/* Both of these go round the dispatcher, which is the fastest that a backend can do. */
at::Tensor meta_twin(const at::Tensor &own)
{
    if (own.unsafeGetTensorImpl()->is_wrapped_number())
        return own;
    return at::detail::empty_strided_meta(own.sizes(), own.strides(), own.scalar_type());
}

at::Tensor backend_twin(const at::Tensor &meta)
{
    at::Tensor own = at::detail::make_tensor<c10::TensorImpl>(
        empty_storage(static_cast<int64_t>(meta.storage().nbytes())),
        c10::DispatchKeySet(c10::DispatchKey::CPU), meta.dtype());

    own.unsafeGetTensorImpl()->set_sizes_and_strides(meta.sizes(), meta.strides(),
                                                     meta.storage_offset());
    return own;
}

struct Boxed {
    c10::OperatorHandle handle;
    c10::Stack inputs;
};

Boxed boxed(call made, c10::Device device)
{
    c10::OperatorHandle handle = tinfer::find_handle(made.op).value();

    return {handle, tinfer::make_stack(handle, made.args, device)};
}

void call_meta(const c10::OperatorHandle &handle, c10::Stack &stack)
{
    handle.callBoxed(stack);
}

void call_through_meta(const c10::OperatorHandle &handle, c10::Stack &stack)
{
    change_tensors(stack, meta_twin);
    handle.callBoxed(stack);
    change_tensors(stack, backend_twin);
}

void call_adapter(const c10::OperatorHandle &handle, c10::Stack &stack)
{
    tinfer::Call made(handle, stack);
    EmptyBackend backend;

    if (made.infer() != TINFER_OK)
        made.raise();
    made.finish(backend);
}

std::vector<Described> described(const c10::Stack &returns)
{
    std::vector<Described> all;

    for (const c10::IValue &value : returns)
        for (const c10::IValue &item : value.isList() ? value.toListRef() : c10::ArrayRef(value))
            if (item.isTensor() && item.toTensor().defined())
                all.push_back({item.toTensor().scalar_type(), item.toTensor().sizes().vec()});
    return all;
}

std::vector<Described> described(const tinfer_result &result)
{
    std::vector<Described> all;

    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count))
        if (output.kind <= TINFER_OUTPUT_ARGUMENT)
            all.push_back({static_cast<c10::ScalarType>(tinfer_dtype_to_torch(output.tensor.dtype)),
                           {output.tensor.sizes, output.tensor.sizes + output.tensor.rank}});
    return all;
}

template <auto Call> Prepared prepare_boxed(call_list calls, c10::Device device)
{
    auto all = std::make_shared<std::vector<Boxed>>();

    for (call made : c10::ArrayRef(calls.items, calls.count))
        all->push_back(boxed(made, device));
    return {[all](long repeats) {
                c10::Stack stack;

                while (repeats--) {
                    for (const Boxed &made : *all) {
                        stack.assign(made.inputs.begin(), made.inputs.end());
                        try {
                            Call(made.handle, stack);
                        } catch (const c10::Error &) { // NOLINT: invalid calls are timed too
                        }
                        stack.clear();
                    }
                }
            },
            [all] {
                c10::Stack stack = all->front().inputs;

                Call(all->front().handle, stack);
                return described(stack);
            }};
}

struct Answer : tinfer_result {
    std::vector<char> memory = std::vector<char>(size_t{16} * TINFER_RESULT_BYTES);

    void empty()
    {
        tinfer_result_init(this, memory.data(), memory.size());
    }
};

Prepared prepare_fallback(call made)
{
    auto answer = std::make_shared<Answer>();
    auto ask = [made, answer] {
        answer->empty();
        TORCH_CHECK(tinfer_torch_meta_fallback(nullptr, nullptr, made.op, made.args, made.count,
                                               answer.get()) == TINFER_OK);
    };

    return {[ask](long repeats) {
                while (repeats--)
                    ask();
            },
            [ask, answer] {
                ask();
                return described(*answer);
            }};
}

Prepared prepare(peer wanted, call_list calls)
{
    switch (wanted) {
    case BOXED_META:
        return prepare_boxed<call_meta>(calls, c10::kMeta);
    case META_TENSORIMPL:
        return prepare_boxed<call_through_meta>(calls, c10::kCPU);
    case OUR_TENSORIMPL:
        return prepare_boxed<call_adapter>(calls, c10::kCPU);
    case OUR_FALLBACK:
        return prepare_fallback(*calls.items);
    default:
        Boxed made = boxed(*calls.items, c10::kMeta);

        return (wanted == DIRECT_META ? prepare_direct_meta : prepare_lazy_shape)(
            made.handle.operator_name(), made.inputs);
    }
}

void run(const contender *self, long repeats)
{
    c10::InferenceMode without_autograd;

    static_cast<Prepared *>(self->state)->repeat(repeats);
}

} // namespace

peer_answer ask_peer(peer asked, call made)
{
    c10::InferenceMode without_autograd;
    Answer ours;

    ours.empty();
    tinfer_infer(nullptr, made.op, made.args, made.count, &ours);
    try {
        Prepared prepared = prepare(asked, {&made, 1});

        if (!prepared.repeat)
            return PEER_ABSENT;
        return prepared.answer() == described(ours) ? PEER_AGREES : PEER_DIFFERS;
    } catch (const std::exception &) {
        return PEER_FAILS;
    }
}

contender peer_contender(peer timed, call_list calls)
{
    static const char *const names[] = {
        "meta", "direct_meta", "lazy_shape", "meta_tensorimpl", "tensorimpl", "fallback"};
    c10::InferenceMode without_autograd;

    return {names[timed], run, calls, new Prepared(prepare(timed, calls)), nullptr};
}
