/* libtinfer-torch for C++ backends: from an operator and a stack of IValues to tensors whose
 * TensorImpls are set up as the real kernel's would be.
 *
 * Unlike the C interface, this throws c10::Error, as libtorch does. Any thread may call any of it;
 * a Call belongs to one thread. */
#ifndef TINFER_ADAPTER_HPP
#define TINFER_ADAPTER_HPP

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/util/FunctionRef.h>
#include <tinfer/tinfer.h>

#pragma GCC visibility push(default)
namespace tinfer
{

/* The operator for a dispatcher's handle, which lasts as long as the process. Where the table of
 * libtorch's release has no such schema, it is a custom operator, with the rules that were last
 * registered for it. Null when the schema cannot be read. */
const tinfer_op *find_op(const c10::OperatorHandle &handle);

/* The same by name, which also finds an operator that has rules and that libtorch lacks. */
const tinfer_op *find_named_op(const c10::OperatorName &name);

/* The way back; nothing when libtorch has no such operator. */
std::optional<c10::OperatorHandle> find_handle(const tinfer_op *op);

/* Gives rules to an operator that is not ATen's, in every context and in place of any that it had.
 * `op` is the name of one that libtorch knows, "mylib::scale.out", or else a whole schema. What
 * `user` points to must last as long as the process. */
const tinfer_op *register_rules(const std::string &op, const tinfer_op_rules &rules);
const tinfer_op *register_rules(const std::string &op, const char *dtype, tinfer_shape_rule *shape,
                                void *user = nullptr);

/* The kernels that a backend behaves like, spelled as <tinfer/target.h> tells: "cpu,onednn=off".
 * A release or a setting that is left out is libtorch's own, at the time of each call. */
class Target
{
public:
    /* `configure` may change each context, of which there is one for each default dtype. */
    explicit Target(const std::string &spelling,
                    const std::function<void(tinfer_context *)> &configure = nullptr);

    /* A context that threads share and nobody may change, and that lasts as long as the Target. It
     * has libtorch's current default dtype, and the meta fallback. */
    tinfer_context *context() const;

private:
    std::array<std::shared_ptr<tinfer_context>, 4> contexts_;
};

/* The context of the target "auto", in which the tensors' device chooses. */
tinfer_context *shared_context();

/* Where a backend keeps its data. */
class Backend
{
public:
    virtual ~Backend() = default;

    /* A storage of `output.tensor.storage_bytes` for a new tensor. Its device gives the tensor's
     * dispatch key. It is asked for in the order of the outputs. */
    virtual c10::Storage allocate(const tinfer_output &output) = 0;

    /* An in-place or out= call needs `storage` to be larger. */
    virtual void grow(const c10::Storage &storage, size_t bytes) = 0;
};

/* These three are the library's own. */
struct Operator;
class SymbolicCall;

class Memory
{
public:
    Memory() = default;
    Memory(const Memory &) = delete;
    Memory &operator=(const Memory &) = delete;

    /* Uninitialised, and valid as long as the Memory. */
    template <class Item> Item *take(size_t count = 1)
    {
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): an item may be a pointer */
        constexpr size_t size = sizeof(Item);
        size_t bytes = count * size;

        static_assert(size % 8 == 0 && alignof(Item) <= 8);
        if (C10_UNLIKELY(bytes > sizeof nearby_ - used_))
            return static_cast<Item *>(take_from_heap(bytes));
        return reinterpret_cast<Item *>(nearby_ + std::exchange(used_, used_ + bytes));
    }

private:
    C10_NOINLINE void *take_from_heap(size_t bytes)
    {
        return heap_.emplace_back(std::make_unique<char[]>(bytes)).get();
    }

    std::vector<std::unique_ptr<char[]>> heap_;
    size_t used_ = 0;
    alignas(8) char nearby_[2 * TINFER_RESULT_BYTES];
};

/* One call. It borrows the arguments on top of a stack, with their sizes and strides. */
class Call
{
public:
    Call(const c10::OperatorHandle &handle, c10::Stack &stack);
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    /* As tinfer_infer. An argument that values cannot describe (a sparse tensor, a symbolic size)
     * and a quantized result give TINFER_NO_RULE. The rules that `context` holds under a custom
     * operator's name come before those of register_rules. */
    tinfer_status infer(tinfer_context *context = shared_context());

    /* After any other status than TINFER_OK: throws, with the library's message. */
    [[noreturn]] void raise() const;

    /* After TINFER_OK: replaces the arguments on the stack with the returns. A view shares the
     * storage of its base; an in-place or out= call returns its argument, with the new geometry.
     * It bumps the versions that a real kernel would, as that of a `_foreach_` operator does. */
    void finish(Backend &backend);

    const tinfer_op *op() const
    {
        return op_;
    }

    /* Each tensor's `storage` is its c10::StorageImpl, and an opaque value (a stream, a storage, a
     * dict, a script object) points to its c10::IValue. They are valid until `finish`. */
    c10::ArrayRef<tinfer_value> args() const
    {
        return args_;
    }

    /* Such a call cannot be run later from its values alone. */
    bool has_opaque_arguments() const;

    tinfer_result &result()
    {
        return result_;
    }

protected:
    const Operator &known_;
    c10::Stack &stack_;
    const tinfer_op *op_;
    c10::ArrayRef<tinfer_value> args_;
    bool described_;
    tinfer_result result_;
    Memory memory_;
};

/* A Call that also takes the SymInts of a ShapeEnv, in sizes and as arguments, once Python has
 * loaded the tinfer package's extension. Its args() and result() may then hold symbolic dims. */
class SymIntCall : public Call
{
public:
    SymIntCall(const c10::OperatorHandle &handle, c10::Stack &stack);
    ~SymIntCall();

    /* After TINFER_OK the ShapeEnv has the guards that the answer rests on. A choice that hangs on
     * an unbacked size gives TINFER_NO_RULE, and so does a call that would bring a minimum, a
     * maximum or a division by a symbol into a guard or into a view's sizes. */
    tinfer_status infer(tinfer_context *context = shared_context());

    /* Where an argument was symbolic, new tensors get meta storages and `backend` is not asked. */
    void finish(Backend &backend);

private:
    std::unique_ptr<SymbolicCall> symbols_;
};

/* A tensor of this dtype, geometry and flags on `storage`, and on that storage's device. */
at::Tensor make_tensor(c10::Storage storage, const tinfer_tensor &described);

/* The IValues for all the arguments of a call, as a callback, an executor or tinfer_call_parse
 * gives them. Tensors are made on the storages that `storage_of` gives, wrapped numbers on the CPU,
 * and each device argument becomes `device`. */
c10::Stack make_stack(const c10::OperatorHandle &handle, const tinfer_value *args,
                      c10::Device device,
                      c10::function_ref<c10::Storage(const tinfer_tensor &)> storage_of);

/* The same on new, uninitialised storages of `device`. Tensors with one `storage` share one. */
c10::Stack make_stack(const c10::OperatorHandle &handle, const tinfer_value *args,
                      c10::Device device);

} // namespace tinfer
#pragma GCC visibility pop

#endif
