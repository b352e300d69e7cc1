target_sources(jitalloc PRIVATE
  background_thread.cpp
  configuration.cpp
  log.cpp
  settings.cpp
  text.cpp
  units.cpp
)
