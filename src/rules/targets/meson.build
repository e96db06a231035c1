core_sources += files('machine.c', 'target.c', 'target_text.c')
