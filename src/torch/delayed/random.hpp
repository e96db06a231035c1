/* One stream of random numbers for the CPU and the device, so that a seeded program draws the same
 * numbers wherever its tensors lie.
 *
 * Recording a random call lends the default generator's state to the trace. Whatever next uses the
 * default generator (a CPU kernel, a new seed, a request for its state) first has the pending
 * random calls draw, and takes the state back. */
#ifndef TINFER_TORCH_DELAYED_RANDOM_HPP
#define TINFER_TORCH_DELAYED_RANDOM_HPP

#include "torch/delayed/delayed.hpp"

namespace tinfer::delayed
{

void share_default_generator();

using Loan = std::unique_lock<std::recursive_mutex>;

/* Keeps other threads from lending the state and from taking it back. It is taken before the
 * trace's lock, and a generator's own mutex is never held while waiting for either. */
[[nodiscard]] Loan lock_loan();

/* In the child of a fork, whose thread has another identity than the lock's owner. */
void reset_loan_lock();

/* To be held while a random call is recorded. */
[[nodiscard]] Loan borrow_default_generator();

/* What pending calls draw from. */
const at::Generator &borrower();

/* A generator of the device, which draws what `on_cpu` would. */
at::Generator generator_around(at::Generator on_cpu);

/* The way back. One of the CPU stays as it is. */
at::Generator cpu_generator(const at::Generator &generator);

} // namespace tinfer::delayed

#endif
