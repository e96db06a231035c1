#include "torch/executor/rehearsal.hpp"

#include "torch/boxed.hpp"
#include "torch/describe.hpp"
#include "torch/executor/kinds.hpp"
#include "torch/executor/settings.hpp"

#include <ATen/CPUGeneratorImpl.h>

namespace tinfer
{
namespace
{

/* A generator's state takes 5 KB. */
constexpr tinfer_dim least_bytes = 16384;

/* normal_ draws in groups of 16, and once more for a last group that is not full. */
constexpr int64_t piece = 1 << 16;

bool is_in_place(const tinfer_step &step)
{
    return step.outputs->kind == TINFER_OUTPUT_ARGUMENT;
}

void draw_into(const at::Tensor &tensor, const tinfer_step &step, const at::Generator &generator)
{
    if (!is_in_place(step)) {
        if (std::string_view(tinfer_op_name(step.op)).starts_with("randn"))
            tensor.normal_(0, 1, generator);
        else
            tensor.uniform_(0, 1, generator);
        return;
    }

    c10::Stack stack = {tensor};

    for (size_t i = 1; i + 1 < step.count; i++)
        stack.push_back(plain_ivalue(step.args[i], c10::kCPU));
    stack.emplace_back(generator);
    find_handle(step.op).value().callBoxed(stack);
}

/* The others may take one seed for a whole call. */
bool draws_piece_by_piece(const tinfer_step &step)
{
    std::string_view name = tinfer_op_name(step.op);

    return !is_in_place(step) || name == "uniform_" || name == "normal_";
}

void draw_and_discard(const tinfer_step &step, const at::Generator &generator)
{
    tinfer_tensor described = step.outputs->tensor;

    /* Memory that is never touched costs nothing. */
    at::Tensor scratch = make_tensor(new_storage(c10::kCPU, described.storage_bytes), described);

    if (!draws_piece_by_piece(step) || !scratch.is_contiguous())
        return draw_into(scratch, step, generator);
    for (int64_t left = scratch.numel(); left > 0;) {
        int64_t count = left < 2 * piece ? left : piece;

        draw_into(scratch.as_strided({count}, {1}), step, generator);
        left -= count;
    }
}

} // namespace

bool is_worth_rehearsing(const tinfer_step &step)
{
    if (kind_of(step.op) != KernelKind::draws || step.output_count != 1 ||
        step.outputs->tensor.storage_bytes < least_bytes ||
        is_in_place(step) != std::string_view(tinfer_op_name(step.op)).ends_with('_'))
        return false;
    return std::none_of(step.args, step.args + step.count,
                        [](tinfer_value value) { return value.tag == TINFER_GENERATOR; });
}

tinfer_status rehearse(const at::Generator &generator, const tinfer_step &step, void **replay)
{
    try {
        const BareKernels bare;
        const SettingsOfStep settings(step);
        c10::Storage state = [&] {
            const std::lock_guard lock(generator.getIntrusivePtr()->mutex_);

            return generator.get_state().storage();
        }();

        try {
            draw_and_discard(step, generator);
        } catch (const c10::Error &) { /* NOLINT(bugprone-empty-catch): the replay fails alike */
        }
        *replay = state.unsafeReleaseStorageImpl();
        return TINFER_OK;
    } catch (...) {
        return TINFER_NO_MEMORY;
    }
}

void replay(const tinfer_step &step)
{
    const tinfer_tensor &promised = step.outputs->tensor;
    c10::Storage state = buffer_storage(step.replay, 0);
    const auto state_bytes = static_cast<tinfer_dim>(state.nbytes());
    tinfer_tensor described = {};
    at::Generator generator = at::detail::createCPUGenerator();
    c10::Storage storage = is_in_place(step)
                               ? buffer_storage(promised.storage, promised.storage_bytes)
                               : new_storage(c10::kCPU, promised.storage_bytes);

    described.dtype = TINFER_U8;
    described.rank = 1;
    described.sizes = &state_bytes;
    generator.set_state(make_tensor(std::move(state), described));
    draw_into(make_tensor(storage, promised), step, generator);
    if (!is_in_place(step))
        step.buffers[0] = storage.unsafeReleaseStorageImpl();
}

} // namespace tinfer
