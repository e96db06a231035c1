subdir('kit')
subdir('targets')
subdir('aten')
subdir('onnx')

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
