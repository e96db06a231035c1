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

/* These have no kernels of their own, and so are taken to have the CPU's. */
static inline bool follows_cpu(tinfer_device device)
{
    return device.type == DEVICE_PRIVATE_USE || device.type == DEVICE_CPU ||
           device.type == DEVICE_META || device.type == DEVICE_LAZY || device.type == DEVICE_XLA;
}

#endif
