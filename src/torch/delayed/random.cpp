/* One stream of random numbers for the CPU and the device, so that a seeded program draws the same
 * numbers wherever its tensors lie.
 *
 * Recording a random call lends the default generator's state to the trace. Whatever next uses the
 * default generator (a CPU kernel, a new seed, a request for its state) first runs the pending
 * random calls and takes the state back. The default generator's mutex guards all this, and its
 * users hold that while the calls run, which is why those draw from a generator of their own. */
#include "torch/delayed/delayed.hpp"

#include <ATen/CPUGeneratorImpl.h>

namespace tinfer::delayed
{
namespace
{

void copy_state(at::CPUGeneratorImpl &from, at::CPUGeneratorImpl &to)
{
    to.set_engine(from.engine());
    to.set_next_float_normal_sample(from.next_float_normal_sample());
    to.set_next_double_normal_sample(from.next_double_normal_sample());
}

class SharedGenerator final : public at::CPUGeneratorImpl
{
public:
    void lend()
    {
        if (!is_lent)
            copy_state(*this, *borrower.get<CPUGeneratorImpl>());
        is_lent = true;
    }

    void take_back()
    {
        tinfer_error error;

        if (!is_lent || is_executing())
            return;
        if (tinfer_trace_flush_random(tinfer_delayed_trace(), &error) != TINFER_OK)
            raise(error);
        copy_state(*borrower.get<CPUGeneratorImpl>(), *this);
        is_lent = false;
    }

    const at::Generator borrower = at::detail::createCPUGenerator();
    std::atomic<bool> is_lent = false;

private:
    SharedGenerator &up_to_date() const
    {
        auto &self = const_cast<SharedGenerator &>(*this);

        self.take_back();
        return self;
    }

    void set_current_seed(uint64_t seed) override
    {
        up_to_date().CPUGeneratorImpl::set_current_seed(seed);
    }

    void set_state(const c10::TensorImpl &state) override
    {
        up_to_date().CPUGeneratorImpl::set_state(state);
    }

    c10::intrusive_ptr<c10::TensorImpl> get_state() const override
    {
        return up_to_date().CPUGeneratorImpl::get_state();
    }

    CPUGeneratorImpl *clone_impl() const override
    {
        auto copy = std::make_unique<CPUGeneratorImpl>();

        copy_state(up_to_date(), *copy);
        return copy.release();
    }
};

SharedGenerator *shared;

/* Stands before the kernels that draw. It is at BackendSelect since every call passes there. */
class BeforeDrawing final : public c10::OperatorKernel
{
public:
    explicit BeforeDrawing(size_t arguments_after) : arguments_after_(arguments_after)
    {
    }

    void operator()(const c10::OperatorHandle &handle, c10::DispatchKeySet keys, c10::Stack *stack)
    {
        c10::IValue &generator = (*stack)[stack->size() - 1 - arguments_after_];

        if (shared->is_lent && keys.highestBackendKey() == c10::BackendComponent::CPUBit &&
            (generator.isNone() || generator.toGenerator().unsafeGetGeneratorImpl() == shared)) {
            if (is_executing()) {
                generator = shared->borrower;
            } else {
                const std::lock_guard lock(shared->mutex_);

                shared->take_back();
            }
        }
        handle.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER,
                                                          c10::DispatchKey::BackendSelect),
                               stack);
    }

private:
    size_t arguments_after_;
};

} // namespace

void share_default_generator()
{
    auto &usual = const_cast<at::Generator &>(at::detail::getDefaultCPUGenerator());
    at::Generator replacement = at::make_generator<SharedGenerator>();

    shared = static_cast<SharedGenerator *>(replacement.getIntrusivePtr().get());
    copy_state(*usual.get<at::CPUGeneratorImpl>(), *shared);
    usual = replacement;
    for (const c10::OperatorHandle &handle : aten_handles()) {
        const c10::FunctionSchema &schema = handle.schema();
        std::optional<int> place = schema.argumentIndexWithName("generator");

        if (place && handle.hasKernelForDispatchKey(c10::DispatchKey::CPU) &&
            !handle.hasKernelForDispatchKey(c10::DispatchKey::BackendSelect))
            register_kernel(handle, c10::DispatchKey::BackendSelect,
                            c10::BoxedKernel::makeFromFunctor(std::make_unique<BeforeDrawing>(
                                schema.arguments().size() - 1 - *place)));
    }
}

std::unique_lock<std::mutex> borrow_default_generator()
{
    std::unique_lock lock(shared->mutex_);

    shared->lend();
    return lock;
}

} // namespace tinfer::delayed
