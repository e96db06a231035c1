/* What running pending calls needs of Python, which this library does not link. */
#ifndef TINFER_TORCH_EXECUTOR_INTERPRETER_HPP
#define TINFER_TORCH_EXECUTOR_INTERPRETER_HPP

#include <atomic>
#include <c10/util/FunctionRef.h>
#include <tinfer/status.h>

#pragma GCC visibility push(default)
namespace tinfer
{

/* As it stands, this is a process without one. */
class Interpreter
{
public:
    virtual ~Interpreter() = default;

    /* Calls `block` without the interpreter's lock. */
    virtual void wait(c10::function_ref<void()> block)
    {
        block();
    }

    /* Whether Ctrl-C awaits this thread. It runs no handler, since those may use the trace. */
    virtual bool is_interrupted()
    {
        return false;
    }

    /* Throws what a handler raises. */
    virtual void handle_signals()
    {
    }

    /* In a catch block: corrects the error if the exception is the interpreter's. */
    virtual void classify(tinfer_error &)
    {
    }
};

/* Never null, and never destroyed. */
std::atomic<Interpreter *> &interpreter();

} // namespace tinfer
#pragma GCC visibility pop

#endif
