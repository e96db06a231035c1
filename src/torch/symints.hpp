/* PyTorch's SymInts as dims, and back. What a call assumes of them goes to their ShapeEnv. */
#ifndef TINFER_TORCH_SYMINTS_HPP
#define TINFER_TORCH_SYMINTS_HPP

#include <tinfer/adapter.hpp>

#pragma GCC visibility push(default)
namespace tinfer
{

/* The sizes of one ShapeEnv, for the length of one call. libtorch tells neither a SymInt's bounds
 * nor its hint, so the Python extension supplies this. */
class SymbolicSizes
{
public:
    /* Null for a node of a kind that it does not know. */
    using Opener = std::unique_ptr<SymbolicSizes>(c10::SymNodeImpl &node);

    static void set_opener(Opener *opener);

    virtual ~SymbolicSizes() = default;

    /* It holds the symbols, and is this call's alone. */
    virtual tinfer_context *context() = 0;

    /* Nothing for a node of another ShapeEnv, or past a limit. */
    virtual std::optional<tinfer_dim> dim_of(c10::SymNodeImpl &node) = 0;

    /* Hands over the context's assumptions from `first` on. False if one was a guess, or if the
     * ShapeEnv knows better. */
    virtual bool commit(size_t first) = 0;

    virtual c10::SymInt new_symint(tinfer_dim dim) = 0;
};

/* The SymInts of one call. It costs nothing until it meets one. */
class SymbolicCall
{
public:
    /* Whether it has read a SymInt that is symbolic. */
    bool is_active() const
    {
        return sizes_ != nullptr;
    }

    /* The context of its dims, once it is active. */
    tinfer_context *context() const
    {
        return sizes_->context();
    }

    /* These are false for what no dim stands for. The tensor must have a storage. */
    bool read(const c10::SymInt &given, tinfer_dim &dim);
    bool read_layout(const c10::SymInt &given, tinfer_dim &dim);
    bool describe(const c10::TensorImpl &impl, Memory &memory, tinfer_tensor &described);

    /* Why the caller would rather have no answer than this one, or null. */
    using Objection = const char *(const tinfer_context *, size_t first_assumption,
                                   c10::ArrayRef<tinfer_value> args, const tinfer_result &);

    /* As infer_in, under the target and options of `options`, for a call that is active. After
     * TINFER_OK the ShapeEnv has the guards, and after any other status none. A choice that hangs
     * on an unbacked size is TINFER_NO_RULE. With `names_unknown_sizes`, a size that depends on
     * contents becomes an unbacked one. The error needs no context. */
    tinfer_status infer(Memory &memory, const tinfer_context *options, const tinfer_op *op,
                        c10::ArrayRef<tinfer_value> args, tinfer_result &result,
                        bool names_unknown_sizes = false, Objection *objection = nullptr);

    /* A tracer follows SymInts by identity, so a size that came in goes out as the same node. One
     * that did not is a new node: a traced program must not read a size off another's stride. */
    c10::SymInt symint(tinfer_dim dim);

    /* For a stride, an offset or a storage's size, which any node that is at hand may stand for. */
    c10::SymInt layout_symint(tinfer_dim dim);

private:
    struct Known {
        tinfer_dim dim;
        c10::SymInt symint;
        bool is_size;
    };

    bool read(const c10::SymInt &given, tinfer_dim &dim, bool is_size);
    c10::SymInt symint(tinfer_dim dim, bool is_size);

    std::unique_ptr<SymbolicSizes> sizes_;
    std::vector<Known> known_;
};

/* Writes the message into the error, which then no longer needs the context of its dims. */
void detach_error(const tinfer_context *context, tinfer_error &error);

} // namespace tinfer
#pragma GCC visibility pop

#endif
