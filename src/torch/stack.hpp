/* Reading a call's arguments off a stack of IValues, and putting its returns in their place. */
#ifndef TINFER_TORCH_STACK_HPP
#define TINFER_TORCH_STACK_HPP

#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/operators.hpp"

namespace tinfer
{

inline tinfer_value int_value(int64_t number, tinfer_tag tag)
{
    if (tag == TINFER_DTYPE)
        return tinfer_dtype_value(dtype_of(static_cast<c10::ScalarType>(number)));
    return {tag, 0, {number}};
}

/* False for what no value describes. Some kernels take an undefined tensor that their schemas do
 * not allow, and no rule knows which. */
C10_NOINLINE inline bool describe_rare(const c10::IValue &given, const Operator::Argument &wanted,
                                       Memory &memory, tinfer_value &value)
{
    if (given.isTensor() && is_dense(*given.toTensor().unsafeGetTensorImpl()))
        value = tensor_value(*given.toTensor().unsafeGetTensorImpl(), memory);
    else if (given.isTensor() && !given.toTensor().defined() && wanted.takes_none)
        value = tinfer_none();
    else if (given.isString())
        value = tinfer_string(given.toStringRef().data(), given.toStringRef().size());
    else if (given.isDevice())
        value = tinfer_device_value(device_of(given.toDevice()));
    else if (given.isComplexDouble())
        value = complex_value(given.toComplexDouble(), memory);
    else if (given.isGenerator())
        value = tinfer_generator(given.toGenerator().unsafeGetGeneratorImpl());
    else if (wanted.is_opaque && !given.isTensor())
        value = tinfer_opaque(&given);
    else
        return false;
    return true;
}

C10_ALWAYS_INLINE bool describe_common(const c10::IValue &given, const Operator::Argument &wanted,
                                       Memory &memory, tinfer_value &value)
{
    if (C10_LIKELY(given.isTensor())) {
        tinfer_tensor *described = memory.take<tinfer_tensor>();
        const c10::TensorImpl &impl = *given.toTensor().unsafeGetTensorImpl();

        if (C10_UNLIKELY(!is_ordinary(impl)))
            return false;
        describe_ordinary(impl, *described);
        value = tinfer_tensor_value(described);
    } else if (given.isInt()) {
        value = int_value(given.toInt(), wanted.int_tag);
    } else if (given.isNone()) {
        value = tinfer_none();
    } else if (given.isBool()) {
        value = tinfer_bool(given.toBool());
    } else if (given.isDouble()) {
        value = tinfer_double(given.toDouble());
    } else {
        return false;
    }
    return true;
}

C10_ALWAYS_INLINE bool describe_item(const c10::IValue &given, const Operator::Argument &wanted,
                                     Memory &memory, tinfer_value &value)
{
    return describe_common(given, wanted, memory, value) ||
           describe_rare(given, wanted, memory, value);
}

[[gnu::flatten, gnu::noinline]] inline bool describe_ints(c10::ArrayRef<c10::IValue> items,
                                                          Memory &memory, tinfer_value &value)
{
    int64_t *numbers = memory.take<int64_t>(items.size());

    value = tinfer_int_list(numbers, items.size());
    for (const c10::IValue &item : items) {
        if (!item.isInt())
            return false;
        *numbers++ = item.toInt();
    }
    return true;
}

[[gnu::flatten, gnu::noinline]] inline bool describe_items(c10::ArrayRef<c10::IValue> items,
                                                           const Operator::Argument &wanted,
                                                           Memory &memory, tinfer_value &value)
{
    tinfer_value *described = memory.take<tinfer_value>(items.size());

    value = tinfer_list(described, items.size());
    for (const c10::IValue &item : items)
        if (!describe_item(item, wanted, memory, *described++))
            return false;
    return true;
}

C10_ALWAYS_INLINE bool describe_argument(const c10::IValue &given, const Operator::Argument &wanted,
                                         Memory &memory, tinfer_value &value)
{
    if (C10_LIKELY(describe_common(given, wanted, memory, value)))
        return true;
    if (!given.isList())
        return describe_rare(given, wanted, memory, value);
    return wanted.holds_ints ? describe_ints(given.toListRef(), memory, value)
                             : describe_items(given.toListRef(), wanted, memory, value);
}

/* Such a tensor needs a quantizer, of which a descriptor tells nothing. */
inline bool makes_quantized(const tinfer_result &result)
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

inline void pop_arguments(c10::Stack &stack, size_t count)
{
    stack.erase(stack.end() - static_cast<ptrdiff_t>(count), stack.end());
}

C10_NOINLINE inline void bump_versions(const Operator &known, const c10::IValue *args)
{
    if (c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::ADInplaceOrView))
        return;
    for_each_tensor(c10::ArrayRef(args, known.arguments.size()),
                    [&](const at::Tensor &tensor, size_t place, size_t) {
                        if (known.unversioned_writes >> place & 1)
                            tensor.unsafeGetTensorImpl()->bump_version();
                    });
}

/* `make_item(output, args)` gives the IValue of one output. */
template <class MakeItem>
void put_returns(const Operator &known, const tinfer_result &result, c10::Stack &stack,
                 MakeItem make_item)
{
    const c10::IValue *args = stack.data() + stack.size() - known.arguments.size();
    c10::SmallVector<c10::IValue, 4> returns;

    for (const c10::TypePtr &item_type : known.return_item_types) {
        if (item_type)
            returns.emplace_back(c10::impl::GenericList(item_type));
        else
            returns.emplace_back();
    }
    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count)) {
        c10::IValue item = make_item(output, args);

        if (output.return_index == TINFER_NOT_RETURNED)
            continue;
        if (known.return_item_types[output.return_index] && !item.isList())
            returns[output.return_index].toList().push_back(std::move(item));
        else
            returns[output.return_index].swap(item);
    }
    if (C10_UNLIKELY(known.unversioned_writes))
        bump_versions(known, args);
    pop_arguments(stack, known.arguments.size());
    std::move(returns.begin(), returns.end(), std::back_inserter(stack));
}

} // namespace tinfer

#endif
