add_library(jitalloc_inspector STATIC
  charts.cpp
  difference.cpp
  html.cpp
  metrics.cpp
  processes.cpp
  sources.cpp
  summary.cpp
  table.cpp
  tables.cpp
)
target_link_libraries(jitalloc_inspector PUBLIC jitalloc_trace)
