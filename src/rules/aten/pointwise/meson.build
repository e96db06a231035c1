hot_sources += files('activation.c', 'iterator.c', 'selection.c')
family_sources += files('arithmetic.c', 'optimizer.c')
bindings += files('activation.bind', 'binary.bind', 'foreach.bind', 'optimizer.bind', 'unary.bind')
