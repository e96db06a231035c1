/* Running a call at once, on CPU tensors that share the buffers of the delayed ones. The thread's
 * state stays as it is, so that the kernel sees what it would see on the CPU. */
#include "torch/delayed/random.hpp"
#include "torch/delayed/storage.hpp"
#include "torch/describe.hpp"

#include <ATen/NestedTensorImpl.h>
#include <ATen/autocast_mode.h>
#include <c10/core/InferenceMode.h>
#include <c10/util/ScopeExit.h>

namespace tinfer::delayed
{
namespace
{

thread_local bool in_foreign_kernel;

tinfer_tensor geometry_of(const at::Tensor &tensor)
{
    Memory memory;
    tinfer_tensor described = describe(*tensor.unsafeGetTensorImpl(), memory);

    described.contents = nullptr;
    return described;
}

/* A nested tensor is a flat one, and sizes that lie on the CPU. */
at::Tensor moved_nested(const at::Tensor &nested, TensorMap move)
{
    const at::native::NestedTensorImpl &impl = *at::native::get_nested_tensor_impl(nested);

    return at::detail::make_tensor<at::native::NestedTensorImpl>(
        move(impl.get_unsafe_storage_as_tensor()), impl.get_nested_sizes(),
        impl.get_nested_strides(), impl.get_storage_offsets());
}

/* Views, resizing and factories, which all work on a tensor whose storage has been freed. */
bool needs_only_geometry(const c10::OperatorHandle &handle)
{
    const c10::FunctionSchema &schema = handle.schema();
    std::string_view name = schema.name();
    auto is_view = [](const c10::Argument &given) {
        return given.alias_info() && !is_written(given);
    };

    return name.ends_with("_like") || name.starts_with("aten::new_") ||
           handle.hasTag(at::Tag::inplace_view) || std::ranges::any_of(schema.arguments(), is_view);
}

/* While it lives, the CPU's autocast is as the device's. */
class MirroredAutocast
{
public:
    MirroredAutocast()
    {
        set(at::autocast::is_autocast_enabled(device.type()),
            at::autocast::get_autocast_dtype(device.type()));
    }

    MirroredAutocast(const MirroredAutocast &) = delete;
    MirroredAutocast &operator=(const MirroredAutocast &) = delete;

    ~MirroredAutocast()
    {
        set(was_enabled_, dtype_before_);
    }

private:
    static void set(bool is_enabled, c10::ScalarType dtype)
    {
        at::autocast::set_autocast_enabled(c10::kCPU, is_enabled);
        at::autocast::set_autocast_dtype(c10::kCPU, dtype);
    }

    bool was_enabled_ = at::autocast::is_autocast_enabled(c10::kCPU);
    c10::ScalarType dtype_before_ = at::autocast::get_autocast_dtype(c10::kCPU);
};

class CallAtOnce
{
public:
    CallAtOnce(const c10::OperatorHandle &handle, c10::Stack &stack, c10::DeviceType home)
        : handle_(handle), stack_(stack), home_(home),
          is_foreign_(!handle.operator_name().name.starts_with("aten::"))
    {
    }

    void run()
    {
        c10::Stack on_cpu = arguments_on_cpu();

        try {
            call(on_cpu);
        } catch (...) {
            update_arguments();
            throw;
        }
        update_arguments();
        torch::jit::drop(stack_, handle_.schema().arguments().size());
        for (c10::IValue &returned : on_cpu) {
            replace_tensors(returned, [&](const at::Tensor &real) { return brought_home(real); });
            stack_.push_back(std::move(returned));
        }
    }

private:
    template <class Item> struct Pair {
        Item delayed, on_cpu;
    };

    c10::Stack arguments_on_cpu()
    {
        const auto &schema = handle_.schema().arguments();
        const Call described(handle_, stack_);
        c10::Stack on_cpu(stack_.end() - static_cast<ptrdiff_t>(schema.size()), stack_.end());

        for (size_t i = 0; i < schema.size(); i++) {
            bool written = is_foreign_ || is_written(schema[i]) ||
                           (!described.args().empty() &&
                            tinfer_call_writes(described.op(), described.args().data(), i));

            replace_tensors(on_cpu[i],
                            [&](const at::Tensor &given) { return stand_in(given, written); });
            if (on_cpu[i].isDevice() && on_cpu[i].toDevice().type() == device.type())
                on_cpu[i] = c10::Device(c10::kCPU);
            if (on_cpu[i].isGenerator())
                on_cpu[i] = cpu_generator(on_cpu[i].toGenerator());
        }
        return on_cpu;
    }

    at::Tensor stand_in(const at::Tensor &given, bool written)
    {
        if (!is_delayed(given))
            return tensors_.emplace_back(Pair<at::Tensor>{given, given}).on_cpu;
        if (given.is_nested()) {
            at::Tensor standing_in = moved_nested(
                given, [&](const at::Tensor &flat) { return stand_in(flat, written); });

            return tensors_.emplace_back(Pair<at::Tensor>{given, standing_in}).on_cpu;
        }
        TORCH_CHECK(lies_within_storage(*given.unsafeGetTensorImpl()) ||
                        needs_only_geometry(handle_),
                    handle_.operator_name(), ": a tensor of sizes ", given.sizes(),
                    " reaches past its storage of ", given.storage().nbytes(), " bytes");

        c10::Storage contents = materialize(*given.storage().unsafeGetStorageImpl(), written);

        for (const auto &[earlier, standing_in] : tensors_)
            if (earlier.is_same(given))
                return standing_in;

        const c10::InferenceMode as_given(given.is_inference());
        at::Tensor standing_in = make_tensor(contents, geometry_of(given));

        if (!given.is_inference())
            standing_in.unsafeGetTensorImpl()->set_version_counter(
                given.unsafeGetTensorImpl()->version_counter());
        storages_.push_back({given.storage(), std::move(contents)});
        return tensors_.emplace_back(Pair<at::Tensor>{given, standing_in}).on_cpu;
    }

    void call(c10::Stack &on_cpu) const
    {
        const MirroredAutocast autocast;
        auto leave = c10::make_scope_exit(
            [before = std::exchange(in_foreign_kernel, in_foreign_kernel || is_foreign_)] {
                in_foreign_kernel = before;
            });

        /* Another library's kernel may count a version each time that the call passes it. */
        if (is_foreign_ && !(at::autocast::is_autocast_enabled(c10::kCPU) &&
                             handle_.hasKernelForDispatchKey(c10::DispatchKey::AutocastCPU)))
            handle_.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &on_cpu);
        else
            handle_.callBoxed(on_cpu);
    }

    /* A kernel may resize an argument or its storage, or give it another storage. */
    void update_arguments()
    {
        for (const auto &[storage, contents] : storages_)
            if (storage.nbytes() != contents.nbytes())
                note_resized(storage, contents.nbytes());
        for (const auto &[given, standing_in] : tensors_) {
            if (given.is_same(standing_in) || given.is_nested())
                continue;

            c10::TensorImpl &impl = *given.unsafeGetTensorImpl();
            c10::Storage storage = storage_at_home(standing_in);

            if (!storage.is_alias_of(given.storage()) || given.dtype() != standing_in.dtype())
                impl.set_storage_and_dtype(std::move(storage), standing_in.dtype());
            if (given.sizes() != standing_in.sizes() || given.strides() != standing_in.strides() ||
                given.storage_offset() != standing_in.storage_offset())
                impl.set_sizes_and_strides(standing_in.sizes(), standing_in.strides(),
                                           standing_in.storage_offset());
        }
    }

    /* What the kernel may still use is copied. */
    c10::Storage storage_at_home(const at::Tensor &real)
    {
        const c10::Storage &contents = real.storage();

        if (is_delayed(real))
            return contents;
        for (const auto &[storage, known] : storages_)
            if (known.is_alias_of(contents))
                return storage;

        bool is_free = can_give_away(real);
        c10::Storage owned = is_free ? contents : new_storage(c10::kCPU, contents.nbytes());

        if (!is_free && contents.nbytes())
            memcpy(owned.mutable_data(), contents.data(), contents.nbytes());
        return storages_.emplace_back(Pair<c10::Storage>{storage_with(std::move(owned)), contents})
            .delayed;
    }

    at::Tensor brought_home(const at::Tensor &real)
    {
        for (const auto &[given, standing_in] : tensors_)
            if (real.is_same(standing_in))
                return given;
        if (home_ != device.type() || !real.is_cpu())
            return real;
        if (real.is_nested())
            return moved_nested(real, [&](const at::Tensor &flat) { return brought_home(flat); });
        TORCH_CHECK_NOT_IMPLEMENTED(is_dense(*real.unsafeGetTensorImpl()) && !real.is_quantized(),
                                    handle_.operator_name(),
                                    ": the delayed device has no sparse or quantized tensors");
        for (const auto &[given, standing_in] : tensors_)
            if (is_delayed(given) && !given.is_nested() && real.is_alias_of(standing_in))
                return make_view(given, geometry_of(real));
        if (real._is_zerotensor() || !lies_within_storage(*real.unsafeGetTensorImpl()))
            return brought_home(real.clone());
        return make_tensor(storage_at_home(real), geometry_of(real));
    }

    const c10::OperatorHandle &handle_;
    c10::Stack &stack_;
    c10::DeviceType home_;
    bool is_foreign_;
    std::vector<Pair<at::Tensor>> tensors_;
    std::vector<Pair<c10::Storage>> storages_;
};

} // namespace

bool is_in_foreign_kernel()
{
    return in_foreign_kernel;
}

void run_at_once(const c10::OperatorHandle &handle, c10::Stack &stack, c10::DeviceType home)
{
    CallAtOnce(handle, stack, home).run();
}

} // namespace tinfer::delayed
