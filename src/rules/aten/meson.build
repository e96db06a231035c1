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

# The generating steps each leave an unchanged output alone, so that editing a family compiles little.
generated_families = custom_target(
  'families',
  input: family_sources + hot_sources,
  output: ['families.c', 'families.json'],
  command: [generate, 'families', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
core_sources += generated_families[0]
