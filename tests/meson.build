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
  'engine/devices.c',
  'engine/fallback.c',
  'engine/results.c',
  'engine/targets.c',
  'notation/calls.c',
  'notation/limits.c',
  'notation/messages.c',
  'notation/pasted.c',
  'notation/values.c',
  'onnx/nodes.c',
  'onnx/registry.c',
  'onnx/runtime.c',
  'symbols/assumptions.c',
  'symbols/contradictions.c',
  'symbols/expressions.c',
  'symbols/guards.c',
  'symbols/hints.c',
  'symbols/lasting.c',
  'symbols/listing.c',
  'symbols/twins.c',
  'tensor/failures.c',
  'tensor/hooks.c',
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

# These reach past the public interface, so they take the library's objects.
test(
  'paths',
  executable(
    'test_paths',
    files('engine/paths.c', 'engine/recorded.c', 'engine/usual_calls.c'),
    generated_typing[1],
    objects: libtinfer.extract_all_objects(recursive: true),
    c_args: tests_folder,
    include_directories: [test_includes, private_includes],
    dependencies: [criterion_dep, math_dep, dependency('threads')],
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
