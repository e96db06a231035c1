/* The settings that PyTorch would start with on this machine. Nothing is kept between calls. */
#ifndef TINFER_RULES_TARGETS_MACHINE_H
#define TINFER_RULES_TARGETS_MACHINE_H

#include <tinfer/target.h>

/* Follows the threads and the isa. */
tinfer_setting_reader read_machine_setting;

/* By its name here or in ONEDNN_MAX_CPU_ISA, in either case; -1 when unknown. */
int isa_named(const char *name, size_t length);

/* Null past the last. */
const char *isa_name(int isa);

#endif
