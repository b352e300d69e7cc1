include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/jitalloc)

install(TARGETS jitalloc EXPORT jitalloc)
install(DIRECTORY ${JITALLOC_LAYERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jitalloc
        FILES_MATCHING PATTERN *.hpp PATTERN jitalloc.hpp EXCLUDE)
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
