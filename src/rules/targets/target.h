/* The target of a call: its device, its release of PyTorch, and the settings that pick kernels. */
#ifndef TINFER_RULES_TARGETS_TARGET_H
#define TINFER_RULES_TARGETS_TARGET_H

#include "rules/kit/call.h"
#include "types/device.h"

#include <tinfer/target.h>

#define RELEASE(major, minor) ((major)*1000 + (minor))

enum { SETTING_COUNT = TINFER_SETTING_GRAD + 1 };

/* The rows that serve one device under the releases from `first` to `last`. */
typedef struct typing_table {
    uint8_t device;
    uint16_t first, last;
    uint16_t probed; /* the release that was probed; 0 for the rows that two neighbours share */
    const char *device_name;
    const char *name; /* "cpu-2.13", of one that was probed */
} typing_table;

/* Generated, in the order of devices and then releases. The default is a table of the CPU. */
extern const typing_table typing_tables[];
extern const size_t typing_table_count;
extern const char default_torch_version[];

typedef struct target {
    table_set table;
    uint16_t release;
    uint8_t device;          /* a device_type; the CPU where the tensors choose */
    bool tensors_choose;     /* the device was spelled "auto" */
    bool assumes_kernels;    /* it has a kernel for every dtype */
    uint8_t given_settings;  /* a bit for each that was spelled out, and so follows no reader */
    uint32_t served_devices; /* where the tensors choose: a bit for each type that gets `table` */
    int settings[SETTING_COUNT];
    tinfer_setting_reader *reader;
    void *reader_user;
} target;

/* PyTorch's defaults. Those of the threads and the isa are the machine's. */
#define DEFAULT_SETTINGS                                                                           \
    {                                                                                              \
        [TINFER_SETTING_ONEDNN] = true, [TINFER_SETTING_NNPACK] = true,                            \
        [TINFER_SETTING_ATTENTION] = 2 * TINFER_ATTENTION_OVERRIDEABLE - 1,                        \
        [TINFER_SETTING_GRAD] = true                                                               \
    }

static inline int target_setting(const target *asked, tinfer_setting which)
{
    if (asked->reader && !(asked->given_settings >> which & 1))
        return asked->reader(asked->reader_user, which, asked->settings[which]);
    return asked->settings[which];
}

/* This may ask libtorch or the machine, so a kernel choice asks last, and only if it must. */
static inline int setting_of(const rule_call *call, tinfer_setting which)
{
    return target_setting(call->target, which);
}

/* For a kernel whose shapes or checks changed: is_since(call, RELEASE(2, 14)). */
static inline bool is_since(const rule_call *call, int release)
{
    return call->target->release >= release;
}

/* Null where the device has no table for a release of that major number. */
const typing_table *find_typing_table(int device, int release);

/* Makes it a target of this device, with the same release and settings. False if there is none. */
bool aim_at_device(target *aimed, int device);

static inline const typing_table *table_of(const target *asked)
{
    return &typing_tables[__builtin_ctz(asked->table)];
}

/* Whether the target's table is the one for tensors on this device. */
static inline bool answers_for(const target *asked, tinfer_device device)
{
    return !asked->tensors_choose || device_in(device, asked->served_devices);
}

#endif
