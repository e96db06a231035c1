/* libtorch's tensors, dtypes and devices as tinfer's, and the engine's C calls as C++ wants them.
 * The Python extension shares these, and they lie on the hot path, so all are inline. */
#ifndef TINFER_TORCH_DESCRIBE_HPP
#define TINFER_TORCH_DESCRIBE_HPP

#include <tinfer/adapter.hpp>

namespace tinfer
{

/* The whole text of one of the `_format` functions. */
template <class Format, class... Args> std::string formatted(Format format, Args... args)
{
    std::string text(256, '\0');

    for (;;) {
        size_t length = format(args..., text.data(), text.size() + 1);
        bool fits = length <= text.size();

        if (length == SIZE_MAX)
            throw std::bad_alloc();
        text.resize(length);
        if (fits)
            return text;
    }
}

inline std::string message_of(const tinfer_error &error)
{
    return formatted(tinfer_error_format, nullptr, &error);
}

inline const auto dtypes_by_scalar_type = [] {
    std::array<tinfer_dtype, 256> dtypes{};

    for (size_t i = 0; i < dtypes.size(); i++)
        dtypes[i] = tinfer_dtype_from_torch(static_cast<int>(i));
    return dtypes;
}();

inline tinfer_dtype dtype_of(c10::ScalarType type)
{
    return dtypes_by_scalar_type[static_cast<uint8_t>(type)];
}

inline const auto scalar_types_by_dtype = [] {
    std::array<int8_t, 256> types{};

    for (size_t i = 0; i < types.size(); i++)
        types[i] = static_cast<int8_t>(tinfer_dtype_to_torch(static_cast<tinfer_dtype>(i)));
    return types;
}();

[[noreturn]] C10_NOINLINE inline void refuse_dtype()
{
    C10_THROW_ERROR(NotImplementedError, "PyTorch has no such dtype");
}

C10_ALWAYS_INLINE c10::ScalarType scalar_type_of(tinfer_dtype dtype)
{
    int8_t type = scalar_types_by_dtype[dtype];

    if (C10_UNLIKELY(type < 0))
        refuse_dtype();
    return static_cast<c10::ScalarType>(type);
}

inline tinfer_device device_of(c10::Device device)
{
    return {static_cast<uint8_t>(device.type()), static_cast<uint8_t>(device.index() + 1)};
}

inline c10::Device device_of(tinfer_device device)
{
    return {static_cast<c10::DeviceType>(device.type),
            static_cast<c10::DeviceIndex>(device.index_plus_one - 1)};
}

inline c10::IntArrayRef sizes_of(const tinfer_tensor &tensor)
{
    return {tensor.sizes, static_cast<size_t>(tensor.rank)};
}

inline c10::IntArrayRef strides_of(const tinfer_tensor &tensor)
{
    return {tensor.strides, static_cast<size_t>(tensor.rank)};
}

inline tinfer_value complex_value(c10::complex<double> number, Memory &memory)
{
    return tinfer_complex_value(new (memory.take<tinfer_complex>())
                                    tinfer_complex{number.real(), number.imag()});
}

/* Null where the number is not at hand, or fits no value. */
C10_NOINLINE inline const tinfer_value *wrapped_contents(const c10::TensorImpl &impl,
                                                         Memory &memory)
{
    const void *data = impl.is_cpu() ? impl.data() : nullptr;
    tinfer_value *number = memory.take<tinfer_value>();

    if (data && impl.dtype() == c10::kDouble)
        *number = tinfer_double(*static_cast<const double *>(data));
    else if (data && impl.dtype() == c10::kLong)
        *number = tinfer_int(*static_cast<const int64_t *>(data));
    else if (data && impl.dtype() == c10::kBool)
        *number = tinfer_bool(*static_cast<const bool *>(data));
    else if (data && impl.dtype() == c10::kComplexDouble)
        *number = complex_value(*static_cast<const c10::complex<double> *>(data), memory);
    else
        return nullptr;
    return number;
}

C10_ALWAYS_INLINE bool is_strided(const c10::TensorImpl &impl)
{
    return impl.unsafe_storage() && !impl.is_nested();
}

/* Of a tensor that is_strided. A view whose own sizes are numbers may lie on a storage whose size
 * is not. */
C10_ALWAYS_INLINE bool has_symints(const c10::TensorImpl &impl)
{
    return impl.has_symbolic_sizes_strides() ||
           impl.unsafe_storage().unsafeGetStorageImpl()->sym_nbytes().is_heap_allocated();
}

C10_ALWAYS_INLINE bool is_dense(const c10::TensorImpl &impl)
{
    return is_strided(impl) && !has_symints(impl);
}

/* A fake tensor would ask Python, though its dispatch keys tell when it stands for the CPU. */
C10_ALWAYS_INLINE tinfer_device device_of(const c10::TensorImpl &impl)
{
    if (C10_UNLIKELY(impl.is_python_dispatch()) &&
        impl.key_set().highestBackendKey() == c10::BackendComponent::CPUBit &&
        impl.unsafe_storage().device_type() == c10::kMeta)
        return {};
    return device_of(impl.device());
}

C10_ALWAYS_INLINE bool is_lazily_changed(const c10::TensorImpl &impl)
{
    constexpr c10::DispatchKeySet keys({c10::DispatchKey::Conjugate, c10::DispatchKey::Negative});

    return impl.key_set().raw_repr() & keys.raw_repr();
}

/* Nearly all tensors are: dense, with their geometry in their own fields, and no rare flag. */
C10_ALWAYS_INLINE bool is_ordinary(const c10::TensorImpl &impl)
{
    struct Opened : c10::TensorImpl {
        using TensorImpl::matches_policy;
    };
    constexpr c10::DispatchKeySet rare({c10::DispatchKey::NestedTensor, c10::DispatchKey::Python,
                                        c10::DispatchKey::Conjugate, c10::DispatchKey::Negative});

    return !(impl.key_set().raw_repr() & rare.raw_repr()) && !impl.is_wrapped_number() &&
           !(impl.*&Opened::matches_policy)(c10::TensorImpl::SizesStridesPolicy::CustomStrides) &&
           impl.unsafe_storage() && !has_symints(impl);
}

/* After is_ordinary, the compiler drops the tests that each accessor makes. */
C10_ALWAYS_INLINE void read_fields(const c10::TensorImpl &impl, tinfer_tensor &described)
{
    const c10::StorageImpl *storage = impl.unsafe_storage().unsafeGetStorageImpl();
    c10::IntArrayRef sizes = impl.sizes(), strides = impl.strides();

    described.offset = impl.storage_offset();
    described.storage_bytes = storage->sym_nbytes().as_int_unchecked();
    described.storage = storage;
    described.rank = static_cast<int32_t>(sizes.size());
    described.sizes = sizes.data();
    described.strides = strides.data();
    described.contents = nullptr;
    described.dtype = dtype_of(impl.dtype().toScalarType());
}

C10_ALWAYS_INLINE void describe_ordinary(const c10::TensorImpl &impl, tinfer_tensor &described)
{
    read_fields(impl, described);
    described.device = device_of(impl.device());
    described.flags = impl.requires_grad() ? TINFER_TENSOR_REQUIRES_GRAD : 0;
}

/* Borrows the sizes and strides of a tensor that is_dense. */
inline tinfer_tensor describe(const c10::TensorImpl &impl, Memory &memory)
{
    tinfer_tensor described;

    read_fields(impl, described);
    described.device = device_of(impl);
    described.flags = (impl.requires_grad() ? TINFER_TENSOR_REQUIRES_GRAD : 0) |
                      (impl.is_conj() ? TINFER_TENSOR_CONJUGATE : 0) |
                      (impl.is_neg() ? TINFER_TENSOR_NEGATIVE : 0);
    if (impl.is_wrapped_number()) {
        described.flags |= TINFER_TENSOR_WRAPPED_NUMBER;
        described.contents = wrapped_contents(impl, memory);
    }
    return described;
}

inline tinfer_value tensor_value(const c10::TensorImpl &impl, Memory &memory)
{
    return tinfer_tensor_value(new (memory.take<tinfer_tensor>())
                                   tinfer_tensor(describe(impl, memory)));
}

/* It takes references so that a Call's members are read after the first call, and not kept. */
C10_ALWAYS_INLINE tinfer_status infer_within(size_t bytes, Memory &memory, tinfer_context *context,
                                             const tinfer_op *const &op,
                                             const c10::ArrayRef<tinfer_value> &args,
                                             tinfer_result &result)
{
    tinfer_result_init(&result, memory.take<int64_t>(bytes / sizeof(int64_t) + 1), bytes);
    return tinfer_infer(context, op, args.data(), args.size(), &result);
}

C10_NOINLINE inline tinfer_status infer_again(Memory &memory, tinfer_context *context,
                                              const tinfer_op *op, c10::ArrayRef<tinfer_value> args,
                                              tinfer_result &result)
{
    tinfer_status status = TINFER_BUFFER_TOO_SMALL;

    while (status == TINFER_BUFFER_TOO_SMALL)
        status = infer_within(result.needed, memory, context, op, args, result);
    return status;
}

/* As tinfer_infer, with as much memory for the result as it needs. */
C10_ALWAYS_INLINE tinfer_status infer_in(Memory &memory, tinfer_context *context,
                                         const tinfer_op *const &op,
                                         const c10::ArrayRef<tinfer_value> &args,
                                         tinfer_result &result)
{
    tinfer_status status = infer_within(TINFER_RESULT_BYTES, memory, context, op, args, result);

    return C10_LIKELY(status != TINFER_BUFFER_TOO_SMALL)
               ? status
               : infer_again(memory, context, op, args, result);
}

} // namespace tinfer

#endif
