include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/jitalloc)

# A wheel holds no links, and a second copy of the library would be a second pool.
if(SKBUILD)
  set(no_link LIBRARY NAMELINK_SKIP)
endif()
install(TARGETS jitalloc EXPORT jitalloc ${no_link})
install(DIRECTORY ${JITALLOC_LAYERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jitalloc
        FILES_MATCHING PATTERN *.hpp PATTERN jitalloc.hpp EXCLUDE PATTERN python EXCLUDE)
# The Python package builds these against whichever PyTorch it meets.
install(DIRECTORY adapters/pytorch DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jitalloc/adapters)
install(FILES adapters/jitalloc.h adapters/jitalloc.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jitalloc)
install(FILES config/jitalloc.example.toml DESTINATION ${CMAKE_INSTALL_DATADIR}/jitalloc)

# Every dependency is private, so the exported target is the whole package.
install(EXPORT jitalloc NAMESPACE jitalloc:: FILE jitallocConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(jitallocConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/jitallocConfigVersion.cmake DESTINATION ${package_dir})

# Relative to the file itself, so that `cmake --install --prefix` works.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/jitalloc.pc.in jitalloc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/jitalloc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
