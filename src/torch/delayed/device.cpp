/* The device's trace, its registration with libtorch, and its C interface. */
#include "torch/delayed/random.hpp"
#include "torch/delayed/storage.hpp"
#include "torch/executor/interpreter.hpp"
#include "torch/executor/rehearsal.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <pthread.h>
#include <torch/csrc/autograd/engine.h>

namespace tinfer::delayed
{
namespace
{

/* Far above one training step of a large model, and about 35 MB of records. */
constexpr size_t first_limit = 100000;

std::atomic<tinfer_trace *> trace;
std::array<std::atomic<uint64_t>, TINFER_DELAYED_EXECUTED + 1> counters;
thread_local bool executing;

tinfer_status run_counted(void *user, const tinfer_step *step, tinfer_error *error)
{
    count(TINFER_DELAYED_EXECUTED);
    executing = true;

    tinfer_status status = tinfer_torch_executor()->run(user, step, error);

    executing = false;
    return status;
}

tinfer_status rehearse_on_borrower(void *, const tinfer_step *step, void **replay)
{
    return rehearse(borrower(), *step, replay);
}

class Hooks final : public at::PrivateUse1HooksInterface
{
    bool isBuilt() const override
    {
        return true;
    }

    bool isAvailable() const override
    {
        return true;
    }

    bool hasPrimaryContext(c10::DeviceIndex) const override
    {
        return true;
    }

    c10::DeviceIndex deviceCount() const override
    {
        return 1;
    }

    c10::Device getDeviceFromPtr(void *) const override
    {
        return device;
    }

    const at::Generator &getDefaultGenerator(c10::DeviceIndex) const override
    {
        static const auto *const usual =
            new at::Generator(generator_around(at::detail::getDefaultCPUGenerator()));

        return *usual;
    }

    at::Generator getNewGenerator(c10::DeviceIndex index) const override
    {
        require_only_index({device.type(), index});
        return generator_around(at::detail::createCPUGenerator());
    }

    c10::Allocator *getPinnedMemoryAllocator() const override
    {
        return at::getHostAllocator(device.type());
    }

    bool isPinnedPtr(const void *data) const override
    {
        return is_pinned(data);
    }

    void resizePrivateUse1Bytes(const c10::Storage &storage, size_t bytes) const override
    {
        resize_storage(storage, bytes);
    }
};

thread_local Loan held_over_fork;

void before_fork()
{
    hold_for_fork();
    address_mutex().lock();
}

void after_fork_in_parent()
{
    address_mutex().unlock();
    release_after_fork();
}

void after_fork_in_child()
{
    address_mutex().unlock();
    if (held_over_fork.release())
        tinfer_trace_after_fork(trace, true);
    reset_loan_lock();
}

/* Autograd starts a thread for each device that it finds at its first pass. Such a thread can abort
 * the process at exit, and once there is one, no forked child may run a backward pass. */
void start_autograd_without_the_device()
{
    for (const auto &entry : c10::impl::device_guard_impl_registry) {
        const c10::impl::DeviceGuardImplInterface *guard = entry.load();

        if (guard && at::isAccelerator(guard->type()) && guard->deviceCount() > 0)
            return;
    }
    torch::autograd::Engine::get_default_engine().initialize_device_threads_pool();
}

void create_trace()
{
    const tinfer_executor executor = {run_counted, tinfer_torch_executor()->release, nullptr};
    tinfer_hooks hooks = *tinfer_torch_hooks();
    tinfer_trace *made = nullptr;

    if (tinfer_trace_create(nullptr, &executor, &made) != TINFER_OK)
        throw std::bad_alloc();
    hooks.prepare = prepare_on_condition;
    hooks.rehearse = rehearse_on_borrower;
    tinfer_trace_set_hooks(made, &hooks);
    tinfer_trace_set_limit(made, first_limit);
    trace = made;
}

/* Nothing here is ever destroyed, since tensors and threads outlive static objects. */
void register_device()
{
    TORCH_CHECK(!c10::impl::hasDeviceGuardImpl(device.type()),
                "another backend already has libtorch's PrivateUse1 device");
    start_autograd_without_the_device();
    c10::register_privateuse1_backend("delayed");
    create_trace();
    register_guard();
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    register_allocator();
    register_pinned_allocator();
    share_default_generator();
    register_recurrent_kernels();
    register_autocast();
    register_accumulation();
    register_kernels();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

} // namespace

void count(tinfer_delayed_counter counter)
{
    counters[counter].fetch_add(1, std::memory_order_relaxed);
}

bool is_executing()
{
    return executing;
}

void run_pending(c10::function_ref<tinfer_status(tinfer_error *)> step)
{
    tinfer_error error;
    tinfer_status status;

    while ((status = step(&error)) == TINFER_INTERRUPTED)
        interpreter().load()->handle_signals();
    if (status != TINFER_OK) {
        make_writes_depend_on({});
        raise(error);
    }
}

/* The random calls draw first, or each child that seeds its generator would run them. */
void hold_for_fork()
{
    if (executing || held_over_fork)
        return;
    held_over_fork = lock_loan();
    tinfer_trace_flush_random(trace, nullptr);
    if (!tinfer_trace_before_fork(trace))
        held_over_fork = {};
}

void release_after_fork()
{
    if (held_over_fork)
        tinfer_trace_after_fork(trace, false);
    held_over_fork = {};
}

void flush()
{
    run_pending([](tinfer_error *error) { return tinfer_trace_flush(trace, error); });
}

void settle()
{
    if (!executing)
        run_pending([](tinfer_error *error) { return tinfer_trace_settle(trace, error); });
}

} // namespace tinfer::delayed

tinfer_status tinfer_delayed_register(tinfer_error *error)
{
    static std::once_flag once;

    try {
        std::call_once(once, tinfer::delayed::register_device);
        return TINFER_OK;
    } catch (...) {
        return tinfer::report_exception(error);
    }
}

tinfer_trace *tinfer_delayed_trace(void)
{
    return tinfer::delayed::trace;
}

uint64_t tinfer_delayed_count(tinfer_delayed_counter counter)
{
    using tinfer::delayed::counters;

    return static_cast<size_t>(counter) < counters.size() ? counters[counter].load() : 0;
}
