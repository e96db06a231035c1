/* From a stack of IValues to values, and from outputs to tensors. */
#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/operators.hpp"

namespace tinfer
{
namespace
{

tinfer_value int_value(int64_t number, tinfer_tag tag)
{
    if (tag == TINFER_DTYPE)
        return tinfer_dtype_value(dtype_of(static_cast<c10::ScalarType>(number)));
    return {tag, 0, {number}};
}

bool describe_rare(const c10::IValue &given, Memory &memory, tinfer_value &value)
{
    if (given.isString())
        value = tinfer_string(given.toStringRef().data(), given.toStringRef().size());
    else if (given.isDevice())
        value = tinfer_device_value(device_of(given.toDevice()));
    else if (given.isComplexDouble())
        value = complex_value(given.toComplexDouble(), memory);
    else if (given.isGenerator())
        value = tinfer_generator(given.toGenerator().unsafeGetGeneratorImpl());
    else
        return false;
    return true;
}

/* False for what no value describes. Some kernels take an undefined tensor that their schemas do
 * not allow, and no rule knows which. */
C10_ALWAYS_INLINE bool describe_item(const c10::IValue &given, const Operator::Argument &wanted,
                                     Memory &memory, tinfer_value &value)
{
    if (given.isTensor()) {
        const c10::TensorImpl &impl = *given.toTensor().unsafeGetTensorImpl();

        if (C10_UNLIKELY(!is_dense(impl))) {
            value = tinfer_none();
            return !given.toTensor().defined() && wanted.takes_none;
        }
        value = tensor_value(impl, memory);
    } else if (given.isInt()) {
        value = int_value(given.toInt(), wanted.int_tag);
    } else if (given.isNone()) {
        value = tinfer_none();
    } else if (given.isBool()) {
        value = tinfer_bool(given.toBool());
    } else if (given.isDouble()) {
        value = tinfer_double(given.toDouble());
    } else {
        return describe_rare(given, memory, value);
    }
    return true;
}

bool describe_list(c10::ArrayRef<c10::IValue> items, const Operator::Argument &wanted,
                   Memory &memory, tinfer_value &value)
{
    if (wanted.holds_ints) {
        int64_t *numbers = allocate<int64_t>(memory, items.size());

        value = tinfer_int_list(numbers, items.size());
        for (const c10::IValue &item : items) {
            if (!item.isInt())
                return false;
            *numbers++ = item.toInt();
        }
        return true;
    }

    tinfer_value *described = allocate<tinfer_value>(memory, items.size());

    value = tinfer_list(described, items.size());
    for (const c10::IValue &item : items)
        if (!describe_item(item, wanted, memory, *described++))
            return false;
    return true;
}

void set_flags(c10::TensorImpl &impl, const tinfer_tensor &described)
{
    if (C10_LIKELY(!described.flags && !impl.is_conj() && !impl.is_neg()))
        return;
    impl._set_conj(described.flags & TINFER_TENSOR_CONJUGATE);
    impl._set_neg(described.flags & TINFER_TENSOR_NEGATIVE);
}

C10_ALWAYS_INLINE at::Tensor new_tensor(c10::Storage &&storage, c10::DispatchKeySet keys,
                                        c10::ScalarType dtype, const tinfer_tensor &described)
{
    at::Tensor made = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys,
                                                               c10::scalarTypeToTypeMeta(dtype));
    c10::TensorImpl &impl = *made.unsafeGetTensorImpl();

    if (C10_LIKELY(described.strides)) {
        impl.set_sizes_and_strides(sizes_of(described), strides_of(described), described.offset);
    } else {
        impl.set_sizes_contiguous(sizes_of(described));
        impl.set_storage_offset(described.offset);
    }
    set_flags(impl, described);
    return made;
}

c10::IValue returned_item(const tinfer_output &output, const c10::IValue *args, Backend &backend)
{
    const tinfer_tensor &described = output.tensor;

    if (output.kind == TINFER_OUTPUT_FRESH)
        return make_tensor(backend.allocate(output), described);
    if (output.kind == TINFER_OUTPUT_UNDEFINED)
        return at::Tensor();
    if (output.kind == TINFER_OUTPUT_VALUE)
        return plain_ivalue(*output.value, c10::kCPU);

    const at::Tensor &base = aliased_argument(args, output);

    if (output.kind == TINFER_OUTPUT_VIEW)
        return new_tensor(c10::Storage(base.storage()), base.key_set(),
                          scalar_type_of(described.dtype), described);
    if (static_cast<size_t>(described.storage_bytes) > base.storage().nbytes())
        backend.grow(base.storage(), described.storage_bytes);
    set_geometry(*base.unsafeGetTensorImpl(), described);
    return base;
}

c10::Stack returns_of(const Operator &known, const tinfer_result &result, const c10::IValue *args,
                      Backend &backend)
{
    c10::Stack returns;

    for (const c10::TypePtr &item_type : known.return_item_types)
        returns.push_back(item_type ? c10::impl::GenericList(item_type) : c10::IValue());
    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count)) {
        c10::IValue item = returned_item(output, args, backend);

        if (output.return_index == TINFER_NOT_RETURNED)
            continue;
        if (known.return_item_types[output.return_index] && !item.isList())
            returns[output.return_index].toList().push_back(std::move(item));
        else
            returns[output.return_index] = std::move(item);
    }
    return returns;
}

/* Such a tensor needs a quantizer, of which a descriptor tells nothing. */
bool makes_quantized(const tinfer_result &result)
{
    constexpr tinfer_dtype_set quantized =
        TINFER_DTYPE_BIT(TINFER_QINT8) | TINFER_DTYPE_BIT(TINFER_QUINT8) |
        TINFER_DTYPE_BIT(TINFER_QINT32) | TINFER_DTYPE_BIT(TINFER_QUINT4X2) |
        TINFER_DTYPE_BIT(TINFER_QUINT2X4);

    for (size_t i = 0; i < result.count; i++)
        if (quantized & TINFER_DTYPE_BIT(result.outputs[i].tensor.dtype))
            return true;
    return false;
}

C10_NOINLINE tinfer_status decline(tinfer_result &result, const tinfer_op *op, const char *reason)
{
    tinfer_result_init(&result, nullptr, 0);
    tinfer_error_set(&result.error, TINFER_NO_RULE, "%s", reason);
    result.error.op = op;
    return TINFER_NO_RULE;
}

} // namespace

/* An unchanged geometry is left alone, since some tensors (x.data, x.detach()) forbid changes. */
void set_geometry(c10::TensorImpl &impl, const tinfer_tensor &described)
{
    if (impl.sizes() != sizes_of(described) || impl.strides() != strides_of(described) ||
        impl.storage_offset() != described.offset)
        impl.set_sizes_and_strides(sizes_of(described), strides_of(described), described.offset);
}

at::Tensor make_tensor(c10::Storage storage, const tinfer_tensor &described)
{
    c10::ScalarType dtype = scalar_type_of(described.dtype);
    c10::DispatchKeySet keys(c10::computeDispatchKey(dtype, c10::kStrided, storage.device()));

    TORCH_CHECK_NOT_IMPLEMENTED(!c10::isQIntType(dtype),
                                "a quantized tensor cannot be made from a descriptor");
    return new_tensor(std::move(storage), keys, dtype, described);
}

Call::Call(const c10::OperatorHandle &handle, c10::Stack &stack)
    : known_(known_operator(handle)), stack_(stack), op_(known_.op), described_(op_ != nullptr),
      memory_(first_memory_, sizeof first_memory_)
{
    size_t count = known_.arguments.size();

    TORCH_CHECK(stack.size() >= count, handle.operator_name(), " takes ", count,
                " arguments, but the stack holds ", stack.size());

    const c10::IValue *given = stack.data() + stack.size() - count;
    tinfer_value *values = allocate<tinfer_value>(memory_, count);

    for (size_t i = 0; i < count && described_; i++)
        described_ =
            given[i].isList()
                ? describe_list(given[i].toListRef(), known_.arguments[i], memory_, values[i])
                : describe_item(given[i], known_.arguments[i], memory_, values[i]);
    args_ = {values, described_ ? count : 0};
}

tinfer_status Call::infer(tinfer_context *context)
{
    if (C10_UNLIKELY(!described_))
        return decline(result_, op_, "an argument is neither a dense tensor nor a plain value");
    if (C10_UNLIKELY(known_.is_custom)) {
        const tinfer_op *own =
            tinfer_op_find(context, tinfer_op_domain(known_.op), tinfer_op_name(known_.op),
                           tinfer_op_overload(known_.op), 0);

        op_ = own ? own : known_.op;
    }

    tinfer_status status = infer_in(memory_, context, op_, args_, result_);

    if (C10_UNLIKELY(status == TINFER_OK && makes_quantized(result_)))
        return decline(result_, op_, "its result is quantized");
    return status;
}

void Call::raise() const
{
    tinfer::raise(result_.error);
}

void Call::finish(Backend &backend)
{
    size_t first = stack_.size() - args_.size();
    const c10::IValue *args = stack_.data() + first;

    if (C10_LIKELY(known_.returns_one_item && result_.count == 1)) {
        c10::IValue returned = returned_item(*result_.outputs, args, backend);

        torch::jit::drop(stack_, args_.size());
        stack_.push_back(std::move(returned));
        return;
    }

    c10::Stack returns = returns_of(known_, result_, args, backend);

    torch::jit::drop(stack_, args_.size());
    std::move(returns.begin(), returns.end(), std::back_inserter(stack_));
}

} // namespace tinfer
