core_sources += files(
  'call.c',
  'dims.c',
  'dtype_rule.c',
  'dtype_vocabulary.c',
  'layout.c',
  'outputs.c',
  'shape.c',
)

family_sources = []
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

# These have a HOT_RULE, and so are compiled as part of the generated entries, which inline it.
inlined_sources = files(
  'factory/conversion.c',
  'factory/creation.c',
  'index/gather.c',
  'linalg/matmul.c',
  'pointwise/activation.c',
  'pointwise/iterator.c',
  'pointwise/selection.c',
  'reduce/order.c',
  'reduce/reduce.c',
  'reduce/scan.c',
  'view/alias.c',
  'view/expand.c',
  'view/join.c',
  'view/permute.c',
  'view/reshape.c',
  'view/slice.c',
)
foreach source : family_sources
  if source not in inlined_sources
    core_sources += source
  endif
endforeach

table = get_option('table')
table_file = files(table.endswith('.table') ? table : 'tables/torch-@0@.table'.format(table))

# Three steps, each leaving an unchanged output alone, so that editing a family compiles little.
generated_families = custom_target(
  'families',
  input: family_sources,
  output: ['families.c', 'families.json'],
  command: [generate, 'families', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
generated_typing = custom_target(
  'typing',
  input: table_file,
  output: ['aten_typing.c', 'aten_typing.h'],
  command: [generate, 'typing', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
generated_rows = custom_target(
  'rows',
  input: [table_file, generated_families[1], bindings, inlined_sources],
  output: ['aten_rows.c', 'aten_entries.c'],
  command: [generate, 'rows', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
core_sources += [generated_families[0], generated_typing, generated_rows]
