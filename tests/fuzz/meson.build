fuzz_targets = {}
foreach name : ['definitions', 'engine', 'notation', 'schema', 'target']
  fuzz_targets += {name: [tinfer_dep]}
endforeach
if 'tinfer-onnx' in libraries
  fuzz_targets += {'onnx': [tinfer_dep, declare_dependency(link_with: libtinfer_onnx)]}
endif

# These link only in the build that scripts/sanitize makes.
fuzz_support = static_library(
  'fuzz_support',
  ['arbitrary.c', 'checks.c'],
  include_directories: [test_includes, public_includes],
  build_by_default: false,
)
foreach name, dependencies : fuzz_targets
  executable(
    name,
    name + '.c',
    include_directories: test_includes,
    dependencies: dependencies,
    link_with: fuzz_support,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
