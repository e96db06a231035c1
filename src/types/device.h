#ifndef TINFER_TYPES_DEVICE_H
#define TINFER_TYPES_DEVICE_H

#include <tinfer/value.h>

/* The members of c10::DeviceType that the library treats in a way of their own. */
typedef enum device_type {
    DEVICE_CPU = 0,
    DEVICE_XLA = 9,
    DEVICE_META = 14,
    DEVICE_LAZY = 17,
    DEVICE_PRIVATE_USE = 20
} device_type;

/* A bit for each that has no kernels of its own, and so is taken to have the CPU's. */
enum {
    FOLLOWERS_OF_CPU =
        1 << DEVICE_XLA | 1 << DEVICE_META | 1 << DEVICE_LAZY | 1 << DEVICE_PRIVATE_USE
};

static inline bool device_in(tinfer_device device, uint32_t types)
{
    return device.type < 32 && types >> device.type & 1;
}

#endif
