#include "torch/delayed/random.hpp"

#include "torch/executor/interpreter.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <c10/util/ScopeExit.h>
#include <unistd.h>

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

std::recursive_mutex loan_mutex;

/* libtorch asks a generator's users to lock it, and not all do. */
bool is_held_by_this_thread([[maybe_unused]] std::mutex &mutex)
{
#ifdef __GLIBC__
    return __atomic_load_n(&mutex.native_handle()->__data.__owner, __ATOMIC_RELAXED) == gettid();
#else
    return true;
#endif
}

class SharedGenerator final : public at::CPUGeneratorImpl
{
public:
    /* These two need the loan's lock, and not the generator's. */
    void lend()
    {
        if (is_lent)
            return;

        const std::lock_guard lock(mutex_);

        copy_state(*this, *borrower.get<CPUGeneratorImpl>());
        is_lent = true;
    }

    void take_back()
    {
        if (!is_lent)
            return;
        run_pending([](tinfer_error *error) {
            return tinfer_trace_flush_random(tinfer_delayed_trace(), error);
        });

        const std::lock_guard lock(mutex_);

        /* A signal's handler may have taken it back meanwhile. */
        if (is_lent.exchange(false))
            copy_state(*borrower.get<CPUGeneratorImpl>(), *this);
    }

    const at::Generator borrower = at::detail::createCPUGenerator();
    std::atomic<bool> is_lent = false;

private:
    SharedGenerator &up_to_date() const
    {
        auto &self = const_cast<SharedGenerator &>(*this);

        if (!is_lent || is_executing())
            return self;

        /* Python's threads wait for this mutex with the interpreter's lock in hand. */
        bool was_locked = is_held_by_this_thread(self.mutex_);

        if (was_locked)
            self.mutex_.unlock();

        const Loan loan = lock_loan();
        auto lock_again = c10::make_scope_exit([&] {
            if (was_locked)
                self.mutex_.lock();
        });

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

        Loan loan;

        if (keys.highestBackendKey() == c10::BackendComponent::CPUBit) {
            if (generator.isGenerator())
                generator = cpu_generator(generator.toGenerator());
            if (generator.isNone() || generator.toGenerator().unsafeGetGeneratorImpl() == shared)
                loan = redirect(generator);
        }
        handle.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER,
                                                          c10::DispatchKey::BackendSelect),
                               stack);
    }

private:
    static Loan redirect(c10::IValue &generator)
    {
        if (is_executing()) {
            if (shared->is_lent)
                generator = shared->borrower;
            return {};
        }

        Loan loan = lock_loan();

        shared->take_back();
        return loan;
    }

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

Loan lock_loan()
{
    Loan loan(loan_mutex, std::try_to_lock);

    if (!loan)
        interpreter().load()->wait([&] { loan.lock(); });
    return loan;
}

void reset_loan_lock()
{
    new (&loan_mutex) std::recursive_mutex;
}

Loan borrow_default_generator()
{
    Loan loan = lock_loan();

    shared->lend();
    return loan;
}

const at::Generator &borrower()
{
    return shared->borrower;
}

} // namespace tinfer::delayed
