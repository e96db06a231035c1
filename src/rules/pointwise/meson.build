family_sources += files('iterator.c')
bindings += files('pointwise.bind')
