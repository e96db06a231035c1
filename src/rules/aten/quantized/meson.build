family_sources += files('quantize.c')
bindings += files('quantize.bind')
