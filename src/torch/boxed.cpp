/* From values to IValues, and through the boxed dispatcher. */
#include "torch/boxed.hpp"

#include "torch/describe.hpp"
#include "torch/executor/interpreter.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/ScalarOps.h>

namespace tinfer
{
namespace
{

using StorageOf = c10::function_ref<c10::Storage(const tinfer_tensor &)>;

at::Tensor wrapped_number(tinfer_value number)
{
    return at::native::wrapped_scalar_tensor(plain_ivalue(number, c10::kCPU).toScalar());
}

c10::IValue tensor_ivalue(const tinfer_tensor &tensor, StorageOf storage_of)
{
    if (tensor.flags & TINFER_TENSOR_WRAPPED_NUMBER && tensor.contents)
        return wrapped_number(*tensor.contents);

    at::Tensor made = make_tensor(storage_of(tensor), tensor);

    if (tensor.flags & TINFER_TENSOR_WRAPPED_NUMBER && tensor.rank == 0)
        made.unsafeGetTensorImpl()->set_wrapped_number(true);
    return made;
}

c10::IValue ivalue(tinfer_value value, c10::TypePtr type, c10::Device device, StorageOf storage_of)
{
    if (type->kind() == c10::TypeKind::OptionalType)
        type = type->containedType(0);
    if (type->kind() == c10::TypeKind::DeviceObjType)
        return device;
    if (value.tag == TINFER_TENSOR)
        return tensor_ivalue(*value.as.tensor, storage_of);
    if (value.tag != TINFER_NONE && type->kind() == c10::TypeKind::TensorType)
        return wrapped_number(value);
    if (value.tag != TINFER_LIST || type->kind() != c10::TypeKind::ListType)
        return plain_ivalue(value, device);

    c10::impl::GenericList list(type->containedType(0));

    list.reserve(value.length);
    for (uint32_t i = 0; i < value.length; i++)
        list.push_back(ivalue(value.as.items[i], type->containedType(0), device, storage_of));
    return list;
}

size_t bytes_of(const tinfer_tensor &tensor)
{
    size_t item = c10::elementSize(scalar_type_of(tensor.dtype));

    return std::max<size_t>(
        tensor.storage_bytes,
        tensor.strides
            ? at::detail::computeStorageNbytes(sizes_of(tensor), strides_of(tensor), item,
                                               tensor.offset)
            : at::detail::computeStorageNbytesContiguous(sizes_of(tensor), item, tensor.offset));
}

void report(tinfer_error *error, tinfer_status status, const char *message)
{
    message += strspn(message, " \n");
    tinfer_error_set(error, status, "%.*s", static_cast<int>(strcspn(message, "\n")), message);
}

#define EACH_EXCEPTION(X)                                                                          \
    X(TINFER_INDEX_ERROR, IndexError)                                                              \
    X(TINFER_VALUE_ERROR, ValueError)                                                              \
    X(TINFER_TYPE_ERROR, TypeError)                                                                \
    X(TINFER_NOT_IMPLEMENTED_ERROR, NotImplementedError)                                           \
    X(TINFER_LINALG_ERROR, LinAlgError)                                                            \
    X(TINFER_OUT_OF_MEMORY_ERROR, OutOfMemoryError)

tinfer_exception class_of(const c10::Error &failure)
{
#define MATCH(exception, type)                                                                     \
    if (dynamic_cast<const c10::type *>(&failure))                                                 \
        return exception;
    EACH_EXCEPTION(MATCH)
#undef MATCH
    return TINFER_RUNTIME_ERROR;
}

} // namespace

c10::IValue plain_ivalue(tinfer_value value, c10::Device device)
{
    switch (value.tag) {
    case TINFER_NONE:
        return {};
    case TINFER_INT:
    case TINFER_LAYOUT:
    case TINFER_MEMORY_FORMAT:
        return value.as.integer;
    case TINFER_DOUBLE:
        return value.as.real;
    case TINFER_COMPLEX:
        return c10::complex<double>(value.as.complex_number->real, value.as.complex_number->imag);
    case TINFER_BOOL:
        return value.as.integer != 0;
    case TINFER_STRING:
        return std::string(value.as.string, value.length);
    case TINFER_DTYPE:
        return scalar_type_of(static_cast<tinfer_dtype>(value.as.integer));
    case TINFER_DEVICE:
        return device;
    case TINFER_INT_LIST:
        return c10::IntArrayRef(value.as.integers, value.length);
    case TINFER_GENERATOR:
        /* The meta device draws nothing, and its callers' generators may be mere tokens. */
        if (device.is_meta() || !value.as.generator)
            return {};
        return at::Generator(c10::intrusive_ptr<c10::GeneratorImpl>::reclaim_copy(
            static_cast<c10::GeneratorImpl *>(const_cast<void *>(value.as.generator))));
    default:
        TORCH_CHECK_NOT_IMPLEMENTED(false, "no IValue stands for ",
                                    formatted(tinfer_value_format, nullptr, value));
    }
}

c10::Stack make_stack(const c10::OperatorHandle &handle, const tinfer_value *args,
                      c10::Device device, StorageOf storage_of)
{
    c10::Stack stack;

    stack.reserve(handle.schema().arguments().size());
    for (const c10::Argument &argument : handle.schema().arguments())
        stack.push_back(ivalue(*args++, argument.type(), device, storage_of));
    return stack;
}

c10::Stack make_stack(const c10::OperatorHandle &handle, const tinfer_value *args,
                      c10::Device device)
{
    std::unordered_map<const void *, c10::Storage> shared;

    return make_stack(handle, args, device, [&](const tinfer_tensor &tensor) {
        c10::Storage made = new_storage(device.type(), bytes_of(tensor));

        if (!tensor.storage)
            return made;

        const c10::Storage &first = shared.try_emplace(tensor.storage, made).first->second;

        if (first.nbytes() < made.nbytes()) {
            first.set_data_ptr_noswap(std::move(made.mutable_data_ptr()));
            first.set_nbytes(made.nbytes());
        }
        return first;
    });
}

BareKernels::BareKernels(c10::ScalarType default_dtype)
    : keys_(c10::DispatchKeySet(c10::DispatchKey::BackendSelect),
            c10::default_excluded_set | c10::autograd_dispatch_keyset_with_ADInplaceOrView),
      functions_before_(at::impl::PythonTorchFunctionTLS::get_disabled_state())
{
    at::impl::PythonTorchFunctionTLS::set_disabled_state(at::impl::ALL_DISABLED);
    if (default_dtype != c10::get_default_dtype_as_scalartype()) {
        dtype_before_ = c10::get_default_dtype();
        c10::set_default_dtype(c10::scalarTypeToTypeMeta(default_dtype));
    }
}

BareKernels::~BareKernels()
{
    at::impl::PythonTorchFunctionTLS::set_disabled_state(functions_before_);
    if (dtype_before_)
        c10::set_default_dtype(*dtype_before_);
}

std::vector<c10::OperatorHandle> aten_handles()
{
    c10::Dispatcher &dispatcher = c10::Dispatcher::singleton();
    std::vector<c10::OperatorHandle> handles;

    for (const c10::OperatorName &name : dispatcher.getAllOpNames())
        if (auto handle = dispatcher.findSchema(name); handle && name.getNamespace() == "aten")
            handles.push_back(*handle);
    return handles;
}

void register_kernel(const c10::OperatorHandle &handle, c10::DispatchKey key,
                     c10::BoxedKernel kernel)
{
    /* Never destroyed: other threads may still dispatch while the process exits. */
    new c10::RegistrationHandleRAII(c10::Dispatcher::singleton().registerImpl(
        handle.operator_name(), key, c10::KernelFunction::makeFromBoxedKernel(std::move(kernel)),
        std::nullopt, nullptr, "registered by tinfer"));
}

bool is_explicit_composite(const c10::OperatorHandle &handle)
{
    return handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutograd) ||
           handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutogradNonFunctional);
}

tinfer_status report_exception(tinfer_error *error) noexcept
{
    tinfer_error unwanted;

    error = error ? error : &unwanted;
    try {
        throw;
    } catch (const std::bad_alloc &) {
        report(error, TINFER_NO_MEMORY, "out of memory");
    } catch (const c10::NotImplementedError &missing) {
        report(error, TINFER_NO_KERNEL, missing.what_without_backtrace());
    } catch (const c10::Error &failure) {
        report(error, TINFER_FAILED, failure.what_without_backtrace());
        error->exception = class_of(failure);
    } catch (const std::exception &failure) {
        report(error, TINFER_FAILED, failure.what());
        interpreter().load()->classify(*error);
    } catch (...) {
        report(error, TINFER_FAILED, "an exception of an unknown type");
    }
    return error->status;
}

void raise(const tinfer_error &error)
{
    bool is_unknown = error.status == TINFER_NO_RULE || error.status == TINFER_DATA_DEPENDENT;

    switch (is_unknown ? TINFER_NOT_IMPLEMENTED_ERROR : error.exception) {
#define THROW(exception, type)                                                                     \
    case exception:                                                                                \
        C10_THROW_ERROR(type, message_of(error));
        EACH_EXCEPTION(THROW)
#undef THROW
    default:
        C10_THROW_ERROR(Error, message_of(error));
    }
}

} // namespace tinfer
