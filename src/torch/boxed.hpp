/* Calling libtorch's kernels from behind the C interface. */
#ifndef TINFER_TORCH_BOXED_HPP
#define TINFER_TORCH_BOXED_HPP

#include <ATen/PythonTorchFunctionTLS.h>
#include <c10/core/GradMode.h>
#include <tinfer/adapter.hpp>

namespace tinfer
{

/* While it lives, the thread's autograd, autocast and Python modes do not see its calls. */
class BareKernels
{
public:
    explicit BareKernels(c10::ScalarType default_dtype = c10::get_default_dtype_as_scalartype());
    ~BareKernels();

private:
    c10::impl::ForceDispatchKeyGuard keys_;
    c10::AutoGradMode no_gradients_{false};
    at::impl::TorchFunctionDisabledState functions_before_;
    std::optional<caffe2::TypeMeta> dtype_before_;
};

std::vector<c10::OperatorHandle> aten_handles();

/* For the rest of the process. */
void register_kernel(const c10::OperatorHandle &handle, c10::DispatchKey key,
                     c10::BoxedKernel kernel);

/* Whether it has a kernel for all backends that is written in terms of other operators, and that
 * autograd does not look into. */
bool is_explicit_composite(const c10::OperatorHandle &handle);

/* To be called in a catch block: the exception as an error of one line. */
tinfer_status report_exception(tinfer_error *error) noexcept;

/* Throws the error as libtorch would have. */
[[noreturn]] void raise(const tinfer_error &error);

/* A number, string or other value that is neither tensor nor list. */
c10::IValue plain_ivalue(tinfer_value value, c10::Device device);

inline c10::Storage new_storage(c10::DeviceType device, size_t bytes)
{
    return {c10::Storage::use_byte_size_t(), static_cast<int64_t>(bytes), c10::GetAllocator(device),
            true};
}

/* A tensor on the storage of `base`. The descriptor must have strides. */
at::Tensor make_view(const at::Tensor &base, const tinfer_tensor &described);

/* The CPU storage that a buffer of tinfer_torch_executor is, grown to at least `bytes`. */
c10::Storage buffer_storage(const void *buffer, size_t bytes);

/* Whether the storage of a kernel's result can become a buffer. A kernel may return what it keeps,
 * two views of one new storage, or zeros without memory. */
inline bool can_give_away(const at::Tensor &real)
{
    return real.use_count() == 1 && real.storage().use_count() == 1 && real.storage().resizable() &&
           !real._is_zerotensor();
}

/* Calls visit(value, place, item) for each value, or for its items when it is a list. */
template <class Visit> void for_each_item(c10::ArrayRef<c10::IValue> values, Visit visit)
{
    for (size_t place = 0; place < values.size(); place++) {
        c10::ArrayRef<c10::IValue> items = values[place].isList()
                                               ? values[place].toListRef()
                                               : c10::ArrayRef<c10::IValue>(values[place]);

        for (size_t item = 0; item < items.size(); item++)
            visit(items[item], place, item);
    }
}

/* The same for the defined tensors among them. */
template <class Visit> void for_each_tensor(c10::ArrayRef<c10::IValue> values, Visit visit)
{
    for_each_item(values, [&](const c10::IValue &value, size_t place, size_t item) {
        if (value.isTensor() && value.toTensor().defined())
            visit(value.toTensor(), place, item);
    });
}

/* The argument that an output is, or is a view of. */
inline const at::Tensor &aliased_argument(const c10::IValue *args, const tinfer_output &output)
{
    const c10::IValue &argument = args[output.argument];

    return (argument.isList() ? argument.toListRef().at(output.item) : argument).toTensor();
}

inline const tinfer_value &item_of(const tinfer_value &argument, size_t item)
{
    return argument.tag == TINFER_LIST ? argument.as.items[item] : argument;
}

inline bool is_written(const c10::Argument &argument)
{
    return argument.alias_info() && argument.alias_info()->isWrite();
}

} // namespace tinfer

#endif
