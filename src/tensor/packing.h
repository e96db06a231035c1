/* The arguments and outputs of a pending call, as bytes. A descriptor with its sizes and strides
 * takes over 100 bytes as it is, and about 25 packed. */
#ifndef TINFER_TENSOR_PACKING_H
#define TINFER_TENSOR_PACKING_H

#include "tensor/trace.h"

#include <stdlib.h>

typedef struct packer {
    unsigned char *bytes, *end; /* `nearby`, until a call outgrows that */
    size_t length, unpacked_bytes;
    unsigned char nearby[1024];
} packer;

/* Takes the call's `args`, `outputs` and `settings`. False when memory runs out. Either way,
 * free_packer must follow. */
bool pack_call(packer *out, const tinfer_step *call);

static inline void free_packer(packer *out)
{
    if (out->bytes != out->nearby)
        free(out->bytes);
}

/* Fills `step`, in the call's `unpacked_bytes` at `memory`. With `buffers`, each tensor's `storage`
 * becomes its buffer; the storages of the fresh outputs are the call's first accesses. */
void unpack_call(const pending_call *call, void *memory, bool buffers, tinfer_step *step);

#endif
