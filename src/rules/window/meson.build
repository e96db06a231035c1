family_sources += files()
bindings += files()
