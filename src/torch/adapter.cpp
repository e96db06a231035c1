/* From a stack of IValues to values, and from outputs to tensors. */
#include "torch/spare_blocks.hpp"
#include "torch/stack.hpp"

#include <c10/core/AutogradState.h>
#include <c10/util/strides.h>

namespace tinfer
{
namespace
{

/* It adds nothing to a TensorImpl but a quicker start. set_sizes_and_strides would check what the
 * engine has checked, and work out flags that a new contiguous tensor already has. The constructor
 * for views alone takes the keys as they are given. */
class DescribedImpl final : public c10::TensorImpl
{
public:
    C10_ALWAYS_INLINE DescribedImpl(c10::Storage &&storage, c10::DispatchKeySet keys,
                                    const tinfer_tensor &described)
        : TensorImpl(VIEW, std::move(storage), keys,
                     c10::scalarTypeToTypeMeta(scalar_type_of(described.dtype)))
    {
        take_geometry(described);
    }

    /* A view keeps the keys of its base, so in inference mode it is no inference tensor unless its
     * base is one. */
    C10_ALWAYS_INLINE DescribedImpl(const c10::TensorImpl &base, const tinfer_tensor &described)
        : DescribedImpl(c10::Storage(base.unsafe_storage()), base.key_set(), described)
    {
    }

    C10_ALWAYS_INLINE static void *operator new(size_t)
    {
        return SpareBlocks<sizeof(DescribedImpl)>::take();
    }

    C10_ALWAYS_INLINE static void operator delete(void *memory) noexcept
    {
        SpareBlocks<sizeof(DescribedImpl)>::give_back(memory);
    }

private:
    C10_ALWAYS_INLINE void take_geometry(const tinfer_tensor &described)
    {
        uint64_t elements = 1, gaps = 0;

        /* Growing by a constant count takes no call of memset, and shrinking none at all. */
        if (sizes_and_strides_.size() == 1)
            sizes_and_strides_.resize(C10_SIZES_AND_STRIDES_MAX_INLINE_SIZE);
        sizes_and_strides_.resize(described.rank);

        int64_t *sizes = sizes_and_strides_.sizes_data(),
                *strides = sizes_and_strides_.strides_data();

        for (size_t i = described.rank; i--;) {
            int64_t size = described.sizes[i], stride = described.strides[i];

            sizes[i] = size;
            strides[i] = stride;
            gaps |= stride ^ elements;
            elements *= size;
        }
        numel_ = static_cast<int64_t>(elements);
        storage_offset_ = described.offset;
        /* With a size of 1, a contiguous image may be channels-last too. */
        if (gaps ||
            ((described.rank == 4 || described.rank == 5) &&
             std::any_of(sizes, sizes + described.rank, [](auto size) { return size <= 1; })))
            work_out_layout();
        if (C10_UNLIKELY(described.flags || is_lazily_changed(*this)))
            take_flags(described.flags);
    }

    [[gnu::flatten, gnu::noinline]] void work_out_layout()
    {
        refresh_contiguous();
    }

    C10_NOINLINE void take_flags(uint8_t flags)
    {
        _set_conj(flags & TINFER_TENSOR_CONJUGATE);
        _set_neg(flags & TINFER_TENSOR_NEGATIVE);
    }
};

template <typename... Parts> C10_ALWAYS_INLINE at::Tensor new_tensor(Parts &&...parts)
{
    return at::Tensor(
        c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::unsafe_steal_from_new(
            new DescribedImpl(std::forward<Parts>(parts)...)));
}

/* Those that TensorImpl gives a new tensor, outside inference mode and in it, by device type. */
const auto keys_by_device = [] {
    std::array<std::array<c10::DispatchKeySet, 2>, c10::COMPILE_TIME_MAX_DEVICE_TYPES> all{};
    auto add = [&](c10::DeviceType device, c10::DispatchKey dense, c10::BackendComponent backend) {
        c10::DispatchKeySet keys =
            c10::DispatchKeySet(dense) | c10::getAutocastRelatedKeySetFromBackend(backend);

        all.at(static_cast<size_t>(device)) = {
            keys | c10::getAutogradRelatedKeySetFromBackend(backend), keys};
    };

#define ADD(backend, unused)                                                                       \
    add(c10::DeviceType::backend, c10::DispatchKey::backend, c10::BackendComponent::backend##Bit);
    C10_FORALL_BACKEND_DEVICE_TYPES(ADD, unused)
#undef ADD
    return all;
}();

[[noreturn]] C10_NOINLINE void refuse_device()
{
    C10_THROW_ERROR(NotImplementedError, "this device has no dense tensors");
}

C10_ALWAYS_INLINE c10::DispatchKeySet dense_keys(const c10::Storage &storage)
{
    bool is_inference = c10::AutogradState::get_tls_state().get_inference_mode();
    c10::DispatchKeySet keys =
        keys_by_device[static_cast<size_t>(storage.device_type())][is_inference];

    if (C10_UNLIKELY(keys.empty()))
        refuse_device();
    return keys;
}

/* An unchanged geometry is left alone, since some tensors (x.data, x.detach()) forbid changes. */
C10_NOINLINE void update_argument(const at::Tensor &argument, const tinfer_tensor &after,
                                  Backend &backend)
{
    c10::TensorImpl &impl = *argument.unsafeGetTensorImpl();

    if (static_cast<size_t>(after.storage_bytes) > impl.unsafe_storage().nbytes())
        backend.grow(impl.unsafe_storage(), after.storage_bytes);
    if (impl.sizes() != sizes_of(after) || impl.strides() != strides_of(after) ||
        impl.storage_offset() != after.offset)
        impl.set_sizes_and_strides(sizes_of(after), strides_of(after), after.offset);
}

/* Out of line, so that a new tensor's way keeps its values in registers. */
[[gnu::flatten, gnu::noinline]] c10::IValue
returned_without_storage(const tinfer_output &output, const c10::IValue *args, Backend &backend)
{
    if (output.kind == TINFER_OUTPUT_UNDEFINED)
        return at::Tensor();
    if (output.kind == TINFER_OUTPUT_VALUE)
        return plain_ivalue(*output.value, c10::kCPU);

    const at::Tensor &base = aliased_argument(args, output);

    if (output.kind == TINFER_OUTPUT_VIEW)
        return new_tensor(*base.unsafeGetTensorImpl(), output.tensor);
    update_argument(base, output.tensor, backend);
    return base;
}

C10_ALWAYS_INLINE c10::IValue returned_item(const tinfer_output &output, const c10::IValue *args,
                                            Backend &backend)
{
    if (output.kind != TINFER_OUTPUT_FRESH)
        return returned_without_storage(output, args, backend);

    c10::Storage storage = backend.allocate(output);
    c10::DispatchKeySet keys = dense_keys(storage);

    return new_tensor(std::move(storage), keys, output.tensor);
}

[[gnu::flatten, gnu::noinline]] void return_many(const Operator &known, const tinfer_result &result,
                                                 c10::Stack &stack, Backend &backend)
{
    put_returns(known, result, stack, [&](const tinfer_output &output, const c10::IValue *args) {
        return returned_item(output, args, backend);
    });
}

/* As `max` and `topk` do. */
[[gnu::flatten, gnu::noinline]] void return_pair(const tinfer_output *outputs,
                                                 size_t argument_count, c10::Stack &stack,
                                                 Backend &backend)
{
    const c10::IValue *args = stack.data() + stack.size() - argument_count;
    c10::IValue first = returned_item(outputs[0], args, backend);
    c10::IValue second = returned_item(outputs[1], args, backend);

    pop_arguments(stack, argument_count);
    stack.push_back(std::move(first));
    stack.push_back(std::move(second));
}

C10_NOINLINE tinfer_status decline(tinfer_result &result, const tinfer_op *op, const char *reason)
{
    tinfer_result_init(&result, nullptr, 0);
    tinfer_error_set(&result.error, TINFER_NO_RULE, "%s", reason);
    result.error.op = op;
    return TINFER_NO_RULE;
}

C10_NOINLINE const tinfer_op *op_in(const tinfer_context *context, const tinfer_op *custom)
{
    const tinfer_op *own = tinfer_op_find(context, tinfer_op_domain(custom), tinfer_op_name(custom),
                                          tinfer_op_overload(custom), 0);

    return own ? own : custom;
}

[[noreturn]] C10_NOINLINE void refuse_short_stack(const c10::OperatorHandle &handle, size_t size)
{
    C10_THROW_ERROR(Error,
                    c10::str(handle.operator_name(), " takes ", handle.schema().arguments().size(),
                             " arguments, but the stack holds ", size));
}

} // namespace

at::Tensor make_tensor(c10::Storage storage, const tinfer_tensor &described)
{
    c10::ScalarType dtype = scalar_type_of(described.dtype);
    c10::DispatchKeySet keys = dense_keys(storage);

    TORCH_CHECK_NOT_IMPLEMENTED(!c10::isQIntType(dtype),
                                "a quantized tensor cannot be made from a descriptor");
    TORCH_CHECK_NOT_IMPLEMENTED(described.rank >= 0 &&
                                    !(described.flags & TINFER_TENSOR_STRIDES_UNKNOWN) &&
                                    std::all_of(described.sizes, described.sizes + described.rank,
                                                [](tinfer_dim size) { return size >= 0; }),
                                "a tensor needs sizes and strides that are known");
    if (described.strides)
        return new_tensor(std::move(storage), keys, described);

    c10::DimVector strides = c10::contiguous_strides(sizes_of(described));
    tinfer_tensor completed = described;

    completed.strides = strides.data();
    return new_tensor(std::move(storage), keys, completed);
}

at::Tensor make_view(const at::Tensor &base, const tinfer_tensor &described)
{
    return new_tensor(*base.unsafeGetTensorImpl(), described);
}

[[gnu::flatten]] Call::Call(const c10::OperatorHandle &handle, c10::Stack &stack)
    : known_(known_operator(handle)), stack_(stack), op_(known_.op)
{
    size_t count = known_.arguments.size();

    if (C10_UNLIKELY(stack.size() < count))
        refuse_short_stack(handle, stack.size());

    const c10::IValue *given = stack.data() + stack.size() - count;
    tinfer_value *values = memory_.take<tinfer_value>(count);
    const Operator::Argument *wanted = known_.arguments.data();

    described_ = op_ != nullptr;
    args_ = {values, described_ ? count : 0};
    for (tinfer_value *value = values, *end = values + args_.size(); value != end; value++) {
        if (C10_UNLIKELY(!describe_argument(*given++, *wanted++, memory_, *value))) {
            described_ = false;
            args_ = {};
            break;
        }
    }
}

tinfer_status Call::infer(tinfer_context *context)
{
    if (C10_UNLIKELY(!described_))
        return decline(result_, op_, "an argument is neither a dense tensor nor a plain value");
    if (C10_UNLIKELY(known_.is_custom))
        op_ = op_in(context, known_.op);

    tinfer_status status = infer_in(memory_, context, op_, args_, result_);

    if (C10_UNLIKELY(status == TINFER_OK && makes_quantized(result_)))
        return decline(result_, op_, "its result is quantized");
    return status;
}

bool Call::has_opaque_arguments() const
{
    auto is_opaque = [](const tinfer_value &value) { return value.tag == TINFER_OPAQUE; };

    return known_.has_opaque_parameters && std::ranges::any_of(args_, [&](const auto &value) {
               return value.tag == TINFER_LIST
                          ? std::any_of(value.as.items, value.as.items + value.length, is_opaque)
                          : is_opaque(value);
           });
}

void Call::raise() const
{
    tinfer::raise(result_.error);
}

/* Flattened, since the small functions of IValue and intrusive_ptr are much of its time. */
[[gnu::flatten]] void Call::finish(Backend &backend)
{
    if (C10_UNLIKELY(result_.count != known_.plain_returns || !result_.count))
        return return_many(known_, result_, stack_, backend);
    if (result_.count == 2)
        return return_pair(result_.outputs, args_.size(), stack_, backend);

    c10::IValue returned =
        returned_item(*result_.outputs, stack_.data() + stack_.size() - args_.size(), backend);

    pop_arguments(stack_, args_.size());
    stack_.push_back(std::move(returned));
}

} // namespace tinfer
