criterion_dep = dependency(
  'criterion',
  required: get_option('tests').disable_auto_if(meson.is_subproject()),
)
if not criterion_dep.found()
  subdir_done()
endif

test_includes = include_directories('.')
test_support = files('support/expect.c', 'support/values.c')

core_tests = files(
  'custom/rules.c',
  'custom/schemas.c',
  'custom/threads.c',
  'notation/calls.c',
  'notation/limits.c',
  'notation/values.c',
  'symbols/expressions.c',
  'types/dtypes.c',
  'types/values.c',
)
subdir('rules')

test(
  'core',
  executable(
    'test_core',
    core_tests + test_support,
    include_directories: test_includes,
    dependencies: [tinfer_dep, criterion_dep, math_dep, dependency('threads')],
    build_by_default: false,
  ),
  timeout: 300,
)

subdir('memory')
subdir('fuzz')
