install_subdir(
  '../include/tinfer',
  install_dir: get_option('includedir'),
  exclude_files: (has_torch ? [] : ['adapter.hpp', 'torch.h']) + ('tinfer-onnx' in libraries ? [] : ['onnx.h']),
)

pkgconfig = import('pkgconfig')
objcopy = find_program('objcopy')

descriptions = {
  'tinfer': 'Tells what a tensor operator would return, without running it',
  'tinfer-onnx': 'Shape inference for ONNX models',
  'tinfer-torch': 'The meta fallback, the libtorch adapter and the delayed device',
}

archives = {}
foreach name, shared : libraries
  is_core = name == 'tinfer'
  pkgconfig.generate(
    name: name,
    filebase: name,
    description: descriptions[name],
    libraries: ['-L${libdir}', '-l' + name],
    libraries_private: is_core ? ['-lm'] : [],
    requires: is_core ? [] : ['tinfer'],
    requires_private: name == 'tinfer-onnx' ? ['libprotobuf-c'] : [],
  )
  meson.override_dependency(
    name,
    declare_dependency(link_with: [shared, libtinfer], include_directories: public_includes),
  )

  # libtorch itself is shared, and a linker would drop the registrations of an archive.
  if name == 'tinfer-torch'
    continue
  endif

  # Visibility means nothing in an archive, where internal names would clash with a program's own.
  # So the objects become one, in which the hidden symbols can be made local.
  merged = custom_target(
    name + '-merged',
    input: shared.extract_all_objects(recursive: true),
    output: name + '-merged.o',
    command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '@INPUT@'],
  )
  localized = custom_target(
    name + '-localized',
    input: merged,
    output: name + '.o',
    command: [objcopy, '--localize-hidden', '@INPUT@', '@OUTPUT@'],
  )
  archives += {name: static_library(name, localized, link_language: 'c', install: true)}
endforeach

# The CMake package finds its prefix from its own place, so an installed tree may move.
cmake_dir = get_option('libdir') / 'cmake' / 'tinfer'
way_up = []
foreach _ : cmake_dir.split('/')
  way_up += '..'
endforeach
foreach name : ['tinferConfig.cmake', 'tinferConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'WAY_UP': '/'.join(way_up),
      'INCLUDEDIR': get_option('includedir'),
      'LIBRARIES': ';'.join(libraries.keys()),
    },
    install_dir: cmake_dir,
  )
endforeach
