/* Moving a generator past a random call without keeping the numbers, and drawing them again later.
 * This is how one weight of a model gets its seeded values without the memory of those before it.
 */
#ifndef TINFER_TORCH_EXECUTOR_REHEARSAL_HPP
#define TINFER_TORCH_EXECUTOR_REHEARSAL_HPP

#include <ATen/core/Tensor.h>
#include <tinfer/lazy.h>

namespace tinfer
{

bool is_worth_rehearsing(const tinfer_step &step);

/* As the hook, for a call that draws from `generator`. */
tinfer_status rehearse(const at::Generator &generator, const tinfer_step &step, void **replay);

/* Runs a step that has been rehearsed. */
void replay(const tinfer_step &step);

} // namespace tinfer

#endif
