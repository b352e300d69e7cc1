# The extension module, and the package around it. A wheel holds the whole installation inside the
# package. Other builds leave a package of links beside the library, for `jitalloc run` and the tests.
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(_core NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS allocators.cpp module.cpp numpy_handler.cpp objects.cpp pools.cpp)
target_link_libraries(_core PRIVATE jitalloc Python::NumPy)
target_compile_definitions(_core PRIVATE JITALLOC_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_compile_options(nanobind-static PRIVATE -w)

if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
  install(TARGETS _core DESTINATION .)
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/lib/jitalloc/python/jitalloc)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS jitalloc/*)
list(FILTER sources EXCLUDE REGEX __pycache__)
foreach(entry IN LISTS sources ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib ${include_root})
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()
