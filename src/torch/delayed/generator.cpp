#include "torch/delayed/random.hpp"

namespace tinfer::delayed
{
namespace
{

class DeviceGenerator final : public c10::GeneratorImpl
{
public:
    /* Without a dispatch key of its own, it leaves the choice of kernel to the call. */
    explicit DeviceGenerator(at::Generator on_cpu)
        : GeneratorImpl(delayed::device, c10::DispatchKeySet()), on_cpu(std::move(on_cpu))
    {
    }

    mutable at::Generator on_cpu;

private:
    template <class Use> auto locked(Use use) const
    {
        const std::lock_guard lock(on_cpu.mutex());

        return use(*on_cpu.unsafeGetGeneratorImpl());
    }

    void set_current_seed(uint64_t seed) override
    {
        locked([&](GeneratorImpl &real) { real.set_current_seed(seed); });
    }

    uint64_t current_seed() const override
    {
        return locked([](GeneratorImpl &real) { return real.current_seed(); });
    }

    uint64_t seed() override
    {
        return locked([](GeneratorImpl &real) { return real.seed(); });
    }

    /* Pickling asks any device's generator for an offset, which the CPU's has no use for. */
    void set_offset(uint64_t offset) override
    {
        TORCH_CHECK(offset == 0, "a generator of the delayed device has no offset");
    }

    uint64_t get_offset() const override
    {
        return 0;
    }

    void set_state(const c10::TensorImpl &state) override
    {
        locked([&](GeneratorImpl &real) { real.set_state(state); });
    }

    c10::intrusive_ptr<c10::TensorImpl> get_state() const override
    {
        return locked([](GeneratorImpl &real) { return real.get_state(); });
    }

    GeneratorImpl *clone_impl() const override
    {
        return new DeviceGenerator(
            locked([](GeneratorImpl &real) { return at::Generator(real.clone()); }));
    }
};

} // namespace

at::Generator generator_around(at::Generator on_cpu)
{
    return at::make_generator<DeviceGenerator>(std::move(on_cpu));
}

at::Generator cpu_generator(const at::Generator &generator)
{
    const auto *own = dynamic_cast<const DeviceGenerator *>(generator.unsafeGetGeneratorImpl());

    return own ? own->on_cpu : generator;
}

} // namespace tinfer::delayed
