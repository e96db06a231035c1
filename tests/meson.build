criterion_dep = dependency(
  'criterion',
  required: get_option('tests').disable_auto_if(meson.is_subproject()),
)
if not criterion_dep.found()
  subdir_done()
endif

test_includes = include_directories('.')
tests_folder = '-DTESTS_FOLDER="@0@"'.format(meson.current_source_dir())
test_support = files('support/expect.c', 'support/values.c')

core_tests = files(
  'custom/files.c',
  'custom/own_rules.c',
  'custom/rules.c',
  'custom/schemas.c',
  'engine/fallback.c',
  'engine/results.c',
  'notation/calls.c',
  'notation/limits.c',
  'notation/pasted.c',
  'notation/values.c',
  'onnx/nodes.c',
  'onnx/registry.c',
  'onnx/runtime.c',
  'symbols/assumptions.c',
  'symbols/expressions.c',
  'symbols/twins.c',
  'tensor/machine.c',
  'tensor/order.c',
  'tensor/tensors.c',
  'types/dtypes.c',
  'types/values.c',
)
subdir('rules')

test(
  'core',
  executable(
    'test_core',
    core_tests + test_support,
    c_args: tests_folder,
    include_directories: test_includes,
    dependencies: [tinfer_dep, criterion_dep, math_dep],
    build_by_default: false,
  ),
  timeout: 300,
)

if has_torch
  subdir('torch')
endif
subdir('memory')
subdir('threads')
subdir('fuzz')
