/* The switch: kernels at the Meta key, which hide libtorch's own until they are withdrawn. */
#include "torch/boxed.hpp"
#include "torch/meta/meta.hpp"
#include "torch/operators.hpp"

#include <tinfer/torch.h>

namespace tinfer::meta
{
namespace
{

using Key = c10::DispatchKey;

/* Fake tensors and functionalization run meta kernels for other devices' sake, and both keep
 * Python's modes and subclasses out meanwhile. */
bool is_for_pytorch()
{
    return WithoutRules::holds() || c10::impl::tls_is_dispatch_key_excluded(Key::Python);
}

bool is_implicit_composite(const c10::OperatorHandle &handle)
{
    return handle.hasKernelForDispatchKey(Key::CompositeImplicitAutograd);
}

Otherwise otherwise_of(const c10::OperatorHandle &handle)
{
    if (handle.hasKernelForDispatchKey(Key::Meta))
        return Otherwise::own_kernel;
    return is_explicit_composite(handle) || is_implicit_composite(handle) ? Otherwise::composite
                                                                          : Otherwise::nothing;
}

/* Stands in for the kernel that an operator had at a key. A call holds a reference to it, since
 * another thread may withdraw it while a hidden kernel runs Python. */
class StandIn : public c10::OperatorKernel
{
public:
    StandIn(const c10::OperatorHandle &handle, Key key)
        : hidden_(handle.getComputedKernelForDispatchKey(key)), otherwise_(otherwise_of(handle))
    {
    }

protected:
    c10::SafeKernelFunction hidden_;
    Otherwise otherwise_;
};

class RuleKernel final : public StandIn
{
public:
    using StandIn::StandIn;

    void operator()(const c10::OperatorHandle &handle, c10::DispatchKeySet keys, c10::Stack *stack)
    {
        const auto alive = c10::intrusive_ptr<RuleKernel>::reclaim_copy(this);
        std::optional<WithoutRules> unaided;

        if (!is_for_pytorch()) {
            if (answer_meta(handle, *stack, otherwise_))
                return;
            count_fallback(handle);
            /* A composite is what eager runs too, so its steps are the rules' to answer. */
            if (otherwise_ == Otherwise::own_kernel)
                unaided.emplace();
        }
        hidden_.callBoxed(handle, keys, stack);
    }
};

class AttentionKernel final : public StandIn
{
public:
    using StandIn::StandIn;

    void operator()(const c10::OperatorHandle &handle, c10::DispatchKeySet keys, c10::Stack *stack)
    {
        const auto alive = c10::intrusive_ptr<AttentionKernel>::reclaim_copy(this);
        auto composite = [&] { hidden_.callBoxed(handle, keys, stack); };

        is_for_pytorch() ? composite() : attend(handle, *stack, composite);
    }
};

/* Keeps a composite whole on its way to the Meta key, unless autograd needs its steps. */
class WholeKernel final : public StandIn
{
public:
    using StandIn::StandIn;

    void operator()(const c10::OperatorHandle &handle, c10::DispatchKeySet keys, c10::Stack *stack)
    {
        const auto alive = c10::intrusive_ptr<WholeKernel>::reclaim_copy(this);
        bool is_differentiated = false;

        for_each_tensor(torch::jit::last(*stack, handle.schema().arguments().size()),
                        [&](const at::Tensor &tensor, size_t, size_t) {
                            is_differentiated |=
                                (tensor.requires_grad() && c10::GradMode::is_enabled()) ||
                                tensor._fw_grad(0).defined();
                        });
        if (is_differentiated)
            hidden_.callBoxed(handle, keys, stack);
        else
            handle.redispatchBoxed(keys & c10::after_autograd_keyset, stack);
    }
};

/* These composites read contents, on which their results' sizes do not depend. */
constexpr std::pair<const char *, const char *> reading_composites[] = {
    {"aten::combinations", ""},
    {"aten::corrcoef", ""},
    {"aten::cov", ""},
    {"aten::ctc_loss", "Tensor"},
    {"aten::istft", ""}};

bool makes_view(const c10::OperatorHandle &handle)
{
    return handle.hasTag(at::Tag::inplace_view) ||
           std::ranges::any_of(handle.schema().returns(), [](const c10::Argument &returned) {
               return returned.alias_info() && !is_written(returned);
           });
}

/* Implicit composites must decompose for autograd, and a view's composite is the CPU's very code.
 * An operator with a meta kernel but no rule is taken so that its calls are counted. */
bool wants_kernel(const c10::OperatorHandle &handle)
{
    if (!suits_rules(handle))
        return false;
    if (handle.hasKernelForDispatchKey(Key::Meta))
        return true;
    if (is_implicit_composite(handle) || makes_view(handle))
        return false;

    const Operator &known = known_operator(handle);

    return known.op &&
           (handle.operator_name().getNamespace() != "aten" ||
            *tinfer_op_rule(tinfer_op_in(shared_context(), known.op), TINFER_RULE_SHAPE));
}

class Switch
{
public:
    void enable()
    {
        std::lock_guard lock(mutex_);

        if (!registrations_.empty())
            return;
        if (aten_.empty())
            std::ranges::copy_if(aten_handles(), std::back_inserter(aten_), wants_kernel);
        for (const c10::OperatorHandle &handle : aten_)
            registrations_.push_back(register_at<RuleKernel>(handle, Key::Meta));
        cover_composite<AttentionKernel, AttentionKernel>("aten::scaled_dot_product_attention", "");
        for (auto [name, overload] : reading_composites)
            cover_composite<WholeKernel, RuleKernel>(name, overload);
        for (const c10::OperatorName &name : names_with_own_rules())
            cover_custom(name);
    }

    void cover_if_enabled(const c10::OperatorName &name)
    {
        std::lock_guard lock(mutex_);

        if (!registrations_.empty())
            cover_custom(name);
    }

    void disable()
    {
        std::lock_guard lock(mutex_);

        registrations_.clear();
        custom_.clear();
    }

private:
    template <class Kernel>
    static c10::RegistrationHandleRAII register_at(const c10::OperatorHandle &handle, Key key)
    {
        return c10::Dispatcher::singleton().registerImpl(
            handle.operator_name(), key,
            c10::KernelFunction::makeFromBoxedKernel(
                c10::BoxedKernel::makeFromFunctor(std::make_unique<Kernel>(handle, key))),
            std::nullopt, nullptr, "tinfer.meta");
    }

    /* Autograd's key comes first, as it has the composite only while Meta has no kernel. */
    template <class ForAutograd, class ForMeta>
    void cover_composite(const char *name, const char *overload)
    {
        c10::OperatorHandle handle = c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);

        registrations_.push_back(register_at<ForAutograd>(handle, Key::AutogradMeta));
        registrations_.push_back(register_at<ForMeta>(handle, Key::Meta));
    }

    /* The operator may have been defined anew since it last had rules. */
    void cover_custom(const c10::OperatorName &name)
    {
        custom_.erase(name);
        if (auto handle = c10::Dispatcher::singleton().findSchema(name);
            handle && wants_kernel(*handle))
            custom_.emplace(name, register_at<RuleKernel>(*handle, Key::Meta));
    }

    std::mutex mutex_;
    std::vector<c10::OperatorHandle> aten_;
    std::vector<c10::RegistrationHandleRAII> registrations_;
    std::unordered_map<c10::OperatorName, c10::RegistrationHandleRAII> custom_;
};

/* Never destroyed: other threads may still dispatch while the process exits. */
Switch &the_switch()
{
    static auto *const made = new Switch;

    return *made;
}

} // namespace

void cover_if_enabled(const c10::OperatorName &name)
{
    the_switch().cover_if_enabled(name);
}

} // namespace tinfer::meta

tinfer_status tinfer_torch_register_meta_kernels(tinfer_error *error)
{
    try {
        tinfer::meta::the_switch().enable();
        return TINFER_OK;
    } catch (...) {
        tinfer::meta::the_switch().disable();
        return tinfer::report_exception(error);
    }
}

void tinfer_torch_unregister_meta_kernels(void)
{
    tinfer::meta::the_switch().disable();
}
