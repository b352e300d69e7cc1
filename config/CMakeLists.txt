target_sources(jitalloc PRIVATE
  configuration.cpp
  log.cpp
  settings.cpp
  text.cpp
  units.cpp
)
