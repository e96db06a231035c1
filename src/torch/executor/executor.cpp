/* Running pending calls on the CPU kernels, and holding the results to what was promised. */
#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/executor/interpreter.hpp"
#include "torch/executor/rehearsal.hpp"
#include "torch/executor/settings.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/native/Resize.h>
#include <tinfer/torch.h>

namespace tinfer
{
namespace
{

c10::Storage storage_under(const tinfer_tensor &tensor)
{
    return buffer_storage(tensor.storage, tensor.storage_bytes);
}

std::string difference(const at::Tensor &real, tinfer_tensor promised)
{
    Memory memory;

    promised.device = {};
    return c10::str(
        "the kernel gave ",
        formatted(tinfer_value_format, nullptr, tensor_value(*real.unsafeGetTensorImpl(), memory)),
        " where ", formatted(tinfer_value_format, nullptr, tinfer_tensor_value(&promised)),
        " was promised");
}

/* Strides that take no part in reaching an element do not count. */
bool has_layout(const at::Tensor &real, const tinfer_tensor &promised)
{
    if (real.numel() == 0)
        return true;
    for (int i = 0; i < promised.rank; i++)
        if (promised.sizes[i] != 1 && real.stride(i) != promised.strides[i])
            return false;
    return real.storage_offset() == promised.offset &&
           real.is_conj() == bool(promised.flags & TINFER_TENSOR_CONJUGATE) &&
           real.is_neg() == bool(promised.flags & TINFER_TENSOR_NEGATIVE);
}

/* Copies to a layout that may repeat elements, as an expanded one does. */
void copy_into(c10::Storage storage, const tinfer_tensor &promised, at::Tensor source)
{
    at::Tensor destination = make_tensor(std::move(storage), promised);

    for (int i = 0; i < promised.rank; i++) {
        if (promised.strides[i] == 0 && promised.sizes[i] > 1) {
            destination = destination.narrow(i, 0, 1);
            source = source.narrow(i, 0, 1);
        }
    }
    destination.copy_(source);
}

/* Gives the storage of a fresh output. */
c10::Storage keep_promise(const c10::OperatorHandle &handle, const tinfer_output &output,
                          const at::Tensor &real, const c10::Stack &inputs)
{
    const tinfer_tensor &promised = output.tensor;

    TORCH_CHECK(real.defined() && real.is_cpu() && is_dense(*real.unsafeGetTensorImpl()),
                "the kernel gave no dense tensor where one was promised");
    TORCH_CHECK(real.scalar_type() == scalar_type_of(promised.dtype) &&
                    real.sizes() == sizes_of(promised),
                difference(real, promised));

    bool is_fresh = output.kind == TINFER_OUTPUT_FRESH, is_laid_out = has_layout(real, promised);

    TORCH_CHECK(is_fresh || real.is_alias_of(aliased_argument(inputs.data(), output)),
                "the kernel gave a new tensor where an alias was promised");
    TORCH_CHECK(is_laid_out || output.kind != TINFER_OUTPUT_VIEW, difference(real, promised));
    if (!is_laid_out) {
        TORCH_WARN(handle.operator_name(), ": ", difference(real, promised));
    }
    if (!is_fresh) {
        if (!is_laid_out)
            copy_into(storage_under(promised), promised, real.clone());
        return {};
    }
    if (is_laid_out && can_give_away(real))
        return buffer_storage(real.storage().unsafeGetStorageImpl(), promised.storage_bytes);
    for_each_tensor(inputs, [&](const at::Tensor &input, size_t, size_t) {
        if (input.is_alias_of(real)) {
            TORCH_WARN(handle.operator_name(),
                       ": the kernel gave an alias where a new tensor was promised");
        }
    });

    c10::Storage storage = new_storage(c10::kCPU, promised.storage_bytes);

    copy_into(storage, promised, real);
    return storage;
}

void run_step(const tinfer_step &step)
{
    std::optional<c10::OperatorHandle> handle = find_handle(step.op);

    TORCH_CHECK(handle, "libtorch has no such operator");

    c10::ScalarType then = scalar_type_of(step.default_dtype),
                    now = c10::get_default_dtype_as_scalartype();
    const BareKernels bare(then == now || follows_default_dtype(step) ? then : now);
    const SettingsOfStep settings(step);

    if (step.replay)
        return replay(step);

    c10::Stack inputs = make_stack(*handle, step.args, c10::kCPU, storage_under);

    if (std::optional<size_t> place = factory_dtype_place(step))
        inputs[*place] = scalar_type_of(step.outputs->tensor.dtype);

    c10::Stack returns = inputs;
    c10::SmallVector<const c10::IValue *> items;
    c10::SmallVector<c10::Storage> storages(step.output_count);

    handle->callBoxed(returns);
    for_each_item(returns,
                  [&](const c10::IValue &item, size_t, size_t) { items.push_back(&item); });
    TORCH_CHECK(returns.empty() || items.size() == step.output_count, "the kernel gave ",
                items.size(), " outputs where ", step.output_count, " were promised");
    for (size_t i = 0; i < step.output_count; i++) {
        const tinfer_output &output = step.outputs[i];

        if (output.kind < TINFER_OUTPUT_UNDEFINED)
            storages[i] = keep_promise(*handle, output,
                                       returns.empty() ? aliased_argument(inputs.data(), output)
                                                       : items[i]->toTensor(),
                                       inputs);
    }
    for (size_t i = 0; i < step.output_count; i++)
        step.buffers[i] = storages[i].unsafeReleaseStorageImpl();
}

bool writes_an_argument(const tinfer_step &step)
{
    for (size_t i = 0; i < step.count; i++)
        if (tinfer_call_writes(step.op, step.args, i))
            return true;
    return false;
}

tinfer_status run(void *, const tinfer_step *step, tinfer_error *error)
{
    try {
        run_step(*step);
        return TINFER_OK;
    } catch (...) {
        tinfer_status status = report_exception(error);

        /* It may have written a part, so it cannot run again. */
        if (status == TINFER_INTERRUPTED && writes_an_argument(*step))
            status = TINFER_FAILED;
        return status;
    }
}

void release(void *, void *buffer)
{
    c10::raw::intrusive_ptr::decref(static_cast<c10::StorageImpl *>(buffer));
}

void prepare(void *, const tinfer_step *step, tinfer_terms *terms)
{
    capture_settings(*step, *terms);
    terms->can_be_rehearsed = is_worth_rehearsing(*step);
}

tinfer_status rehearse_on_default(void *, const tinfer_step *step, void **replay)
{
    return rehearse(at::detail::getDefaultCPUGenerator(), *step, replay);
}

bool is_interrupted(void *)
{
    return interpreter().load()->is_interrupted();
}

void wait_for_thread(void *, void (*block)(void *), void *argument)
{
    interpreter().load()->wait([&] { block(argument); });
}

} // namespace

std::atomic<Interpreter *> &interpreter()
{
    static std::atomic<Interpreter *> current = new Interpreter;

    return current;
}

c10::Storage buffer_storage(const void *buffer, size_t bytes)
{
    auto *impl = static_cast<c10::StorageImpl *>(const_cast<void *>(buffer));

    if (impl->nbytes() < bytes)
        at::native::resize_bytes_cpu(impl, bytes);
    return c10::intrusive_ptr<c10::StorageImpl>::reclaim_copy(impl);
}

} // namespace tinfer

const tinfer_executor *tinfer_torch_executor(void)
{
    static constexpr tinfer_executor executor = {tinfer::run, tinfer::release, nullptr};

    return &executor;
}

const tinfer_hooks *tinfer_torch_hooks(void)
{
    static constexpr tinfer_hooks hooks = {tinfer::prepare, tinfer::rehearse_on_default,
                                           tinfer::is_interrupted, tinfer::wait_for_thread};

    return &hooks;
}

void *tinfer_torch_buffer_create(const void *bytes, size_t size)
{
    try {
        c10::Storage storage = tinfer::new_storage(c10::kCPU, size);

        std::copy_n(static_cast<const char *>(bytes), size,
                    static_cast<char *>(storage.mutable_data()));
        return storage.unsafeReleaseStorageImpl();
    } catch (...) {
        return nullptr;
    }
}

const void *tinfer_torch_buffer_data(const void *buffer)
{
    return static_cast<const c10::StorageImpl *>(buffer)->data();
}
