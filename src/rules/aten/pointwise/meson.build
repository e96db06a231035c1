hot_sources += files('activation.c', 'iterator.c')
family_sources += files('arithmetic.c', 'optimizer.c', 'selection.c')
bindings += files('activation.bind', 'binary.bind', 'foreach.bind', 'optimizer.bind', 'unary.bind')
