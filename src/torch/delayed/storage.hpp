/* The device's storages. A data pointer cannot be read through. It is an address that no other
 * storage has, which `copy_` and savers expect, and by which a slice of a storage is found. */
#ifndef TINFER_TORCH_DELAYED_STORAGE_HPP
#define TINFER_TORCH_DELAYED_STORAGE_HPP

#include "torch/delayed/delayed.hpp"

namespace tinfer::delayed
{

/* A storage of the device that takes over the caller's hold on `record`. */
c10::Storage storage_for(tinfer_storage *record, size_t bytes);

/* A storage of the device whose contents are those of `contents`, which nothing else may use. */
c10::Storage storage_with(c10::Storage contents);

/* Null for a storage that only points into another: a slice, or what pickling and DLPack make. */
tinfer_storage *record_of(const c10::StorageImpl &storage);

/* Of a storage with a record: whether any call has failed since it was made. */
bool is_older_than_a_failure(const c10::StorageImpl &storage);

/* Runs what the contents need, and gives a CPU storage that holds them. */
c10::Storage materialize(const c10::StorageImpl &storage, bool for_writing);

/* After a kernel has resized what `materialize` gave. */
void note_resized(const c10::Storage &storage, size_t bytes);

void resize_storage(const c10::Storage &storage, size_t bytes);

/* False once its storage has been shrunk under it, as sharding code does. */
inline bool lies_within_storage(const c10::TensorImpl &tensor)
{
    c10::IntArrayRef sizes = tensor.sizes(), strides = tensor.strides();
    int64_t last = tensor.storage_offset();

    for (size_t i = 0; i < sizes.size(); i++)
        last += (sizes[i] - 1) * strides[i];
    return tensor.is_empty() || static_cast<size_t>(last + 1) * tensor.itemsize() <=
                                    tensor.unsafe_storage().unsafeGetStorageImpl()->nbytes();
}

void register_allocator();

/* The CPU's memory serves as it is, so pinning only remembers what was asked for. */
void register_pinned_allocator();
bool is_pinned(const void *data);

/* Guards the addresses of both kinds of memory. Nothing else is locked while it is held. */
std::mutex &address_mutex();

} // namespace tinfer::delayed

#endif
