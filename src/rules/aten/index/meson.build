hot_sources += files('gather.c')
family_sources += files('advanced.c', 'embedding.c', 'masked.c', 'search.c', 'slices.c')
bindings += files('index.bind')
