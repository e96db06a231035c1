family_sources += files('expand.c', 'join.c', 'permute.c', 'reshape.c', 'slice.c')
bindings += files('view.bind')
