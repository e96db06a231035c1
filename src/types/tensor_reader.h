/* Reading tensors and devices in the notation. */
#ifndef TINFER_TYPES_TENSOR_READER_H
#define TINFER_TYPES_TENSOR_READER_H

#include "types/scanner.h"

/* Reads from after the first opening bracket. */
bool read_tensor(scanner *in, word dtype_name, tinfer_value *value);

/* Whether it can be a size, a stride or an offset. */
bool is_extent(const scanner *in, tinfer_dim dim);

/* Gives a tensor the contiguous strides. Where a size is no number, null strides say the same. */
bool imply_strides(scanner *in, tinfer_tensor *tensor);

/* -1 for a word that names no device. */
int device_type_named(word name);

/* Reads the `:1` of `cuda:1`, if it is there. */
bool read_device_index(scanner *in, int type, tinfer_device *device);
bool set_device_index(scanner *in, int64_t index, tinfer_device *device);

#endif
