target_sources(jitalloc PRIVATE
  background_thread.cpp
  configuration.cpp
  file_descriptor.cpp
  identity.cpp
  log.cpp
  settings.cpp
  text.cpp
  units.cpp
)
