#include "torch/symints.hpp"

#include "torch/describe.hpp"

namespace tinfer
{
namespace
{

std::atomic<SymbolicSizes::Opener *> sizes_opener;

/* A model's tensors have a handful of distinct sizes, and a list of thousands has hardly more. */
constexpr size_t most_known = 64;

} // namespace

void SymbolicSizes::set_opener(Opener *opener)
{
    sizes_opener = opener;
}

bool SymbolicCall::read(const c10::SymInt &given, tinfer_dim &dim, bool is_size)
{
    if (!given.is_heap_allocated()) {
        dim = given.as_int_unchecked();
        return true;
    }

    c10::SymNodeImpl *node = given.toSymNodeImplUnowned();

    for (Known &known : known_) {
        if (known.symint.toSymNodeImplUnowned() == node) {
            known.is_size |= is_size;
            dim = known.dim;
            return true;
        }
    }
    if (SymbolicSizes::Opener *open = sizes_opener; !sizes_ && open)
        sizes_ = open(*node);

    std::optional<tinfer_dim> found = sizes_ ? sizes_->dim_of(*node) : std::nullopt;

    if (!found)
        return false;
    dim = *found;
    if (known_.size() < most_known)
        known_.push_back({dim, given, is_size});
    return true;
}

bool SymbolicCall::read(const c10::SymInt &given, tinfer_dim &dim)
{
    return read(given, dim, true);
}

bool SymbolicCall::read_layout(const c10::SymInt &given, tinfer_dim &dim)
{
    return read(given, dim, false);
}

bool SymbolicCall::describe(const c10::TensorImpl &impl, Memory &memory, tinfer_tensor &described)
{
    const c10::StorageImpl *storage = impl.unsafe_storage().unsafeGetStorageImpl();
    c10::SymIntArrayRef sizes = impl.sym_sizes(), strides = impl.sym_strides();
    size_t rank = sizes.size();
    tinfer_dim *dims = memory.take<tinfer_dim>(2 * rank);

    described = {};
    described.dtype = dtype_of(impl.dtype().toScalarType());
    described.flags = (impl.is_conj() ? TINFER_TENSOR_CONJUGATE : 0) |
                      (impl.is_neg() ? TINFER_TENSOR_NEGATIVE : 0) |
                      (impl.requires_grad() ? TINFER_TENSOR_REQUIRES_GRAD : 0);
    described.device = device_of(impl);
    described.rank = static_cast<int32_t>(rank);
    described.sizes = dims;
    described.strides = dims + rank;
    described.storage = storage;
    for (size_t i = 0; i < rank; i++)
        if (!read(sizes[i], dims[i]) || !read_layout(strides[i], dims[rank + i]))
            return false;
    return read_layout(impl.sym_storage_offset(), described.offset) &&
           read_layout(storage->sym_nbytes(), described.storage_bytes);
}

tinfer_status SymbolicCall::infer(Memory &memory, const tinfer_context *options,
                                  const tinfer_op *op, c10::ArrayRef<tinfer_value> args,
                                  tinfer_result &result, bool names_unknown_sizes,
                                  Objection *objection)
{
    tinfer_context *symbols = context();
    size_t assumed = tinfer_assumption_count(symbols);

    tinfer_context_copy_options(symbols, options);
    tinfer_context_name_unknown_sizes(symbols, names_unknown_sizes);

    tinfer_status status = infer_in(memory, symbols, op, args, result);
    const char *objected =
        status == TINFER_OK && objection ? objection(symbols, assumed, args, result) : nullptr;

    if (status == TINFER_OK && !objected &&
        (tinfer_assumption_count(symbols) == assumed || sizes_->commit(assumed)))
        return status;
    if (status == TINFER_OK) {
        status = tinfer_error_set(&result.error, TINFER_NO_RULE, "%s",
                                  objected ? objected
                                           : "the answer depends on the value of an unbacked size");
        result.error.op = op;
        result.count = 0;
    }
    tinfer_assumptions_keep(symbols, assumed);
    detach_error(symbols, result.error);
    return status;
}

c10::SymInt SymbolicCall::symint(tinfer_dim dim, bool is_size)
{
    if (dim >= TINFER_DIM_MIN)
        return dim;
    for (const Known &known : known_)
        if (known.dim == dim && (known.is_size || !is_size))
            return known.symint;

    c10::SymInt made = sizes_->new_symint(dim);

    if (known_.size() < most_known)
        known_.push_back({dim, made, false});
    return made;
}

c10::SymInt SymbolicCall::symint(tinfer_dim dim)
{
    return symint(dim, true);
}

c10::SymInt SymbolicCall::layout_symint(tinfer_dim dim)
{
    return symint(dim, false);
}

void detach_error(const tinfer_context *context, tinfer_error &error)
{
    tinfer_exception exception = error.exception;

    tinfer_error_set(&error, error.status, "%s",
                     formatted(tinfer_error_format, context, &error).c_str());
    error.exception = exception;
    error.op = nullptr;
}

} // namespace tinfer
