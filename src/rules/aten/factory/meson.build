hot_sources += files('conversion.c', 'creation.c')
family_sources += files('assertion.c', 'names.c', 'philox.c', 'query.c', 'random.c', 'sequence.c')
bindings += files('conversion.bind', 'factory.bind', 'query.bind', 'random.bind')
