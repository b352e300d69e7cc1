# libjitalloc.so. Each layer adds its own sources, and includes only from the layers before it.
set(JITALLOC_LAYERS config buffers locking gpu allocator adapters)

# Headers sit beside their sources. These links give them the paths that they are installed under.
set(include_root ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_root}/jitalloc)
foreach(entry IN LISTS JITALLOC_LAYERS ITEMS tools tests adapters/jitalloc.h adapters/jitalloc.hpp)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${include_root}/jitalloc/${name} SYMBOLIC)
endforeach()

add_library(jitalloc SHARED)
add_library(jitalloc::jitalloc ALIAS jitalloc)
target_compile_features(jitalloc PUBLIC cxx_std_20)
target_include_directories(jitalloc PUBLIC $<BUILD_INTERFACE:${include_root}>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(jitalloc PRIVATE Boost::thread Boost::chrono fmt::fmt hwy::hwy spdlog::spdlog
                                       nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
                                       Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(jitalloc PRIVATE JITALLOC_VERSION="${PROJECT_VERSION}")
target_compile_options(jitalloc PRIVATE -fno-semantic-interposition -fno-plt)
# It is never unloaded, because its thread and its fork and exit handlers stay behind.
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(jitalloc PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions
                                     LINKER:-z,nodelete)
set_target_properties(jitalloc PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

# Lets a hit run as one function, from the C call down to its lane.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_link_time_optimise LANGUAGES CXX)
set_target_properties(jitalloc PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${can_link_time_optimise})
