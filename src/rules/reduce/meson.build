family_sources += files('reduce.c')
bindings += files('reduce.bind')
