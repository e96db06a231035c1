/* The arguments and outputs of a pending call, as bytes. A descriptor with its sizes and strides
 * takes over 100 bytes as it is, and about 25 packed. */
#ifndef TINFER_TENSOR_PACKING_H
#define TINFER_TENSOR_PACKING_H

#include "tensor/trace.h"

typedef struct packer {
    unsigned char *bytes;
    size_t capacity; /* what does not fit is only counted */
    size_t length, unpacked_bytes;
} packer;

/* Takes the call's `args`, `outputs` and `settings`. */
void pack_call(packer *out, const tinfer_step *call);

/* Fills `step`, in the call's `unpacked_bytes` at `memory`. With `buffers`, each tensor's `storage`
 * becomes its buffer; the storages of the fresh outputs are the call's first accesses. */
void unpack_call(const pending_call *call, void *memory, bool buffers, tinfer_step *step);

#endif
