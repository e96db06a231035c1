family_sources = []
# Files with a HOT_RULE are compiled as part of the generated entries, which inline it.
hot_sources = []
bindings = []
subdir('pointwise')
subdir('factory')
subdir('view')
subdir('index')
subdir('reduce')
subdir('linalg')
subdir('window')
subdir('nn')
subdir('quantized')
core_sources += family_sources
