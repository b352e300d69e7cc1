// How this process is told from others, in dumps and in the names of files.
#pragma once

#include <optional>
#include <string>

namespace jitalloc {

// As torchrun, Open MPI or Slurm gave it.
std::optional<int> process_rank();
std::string host_name();
// Cut short, with spaces between its words.
std::string command_line();

}  // namespace jitalloc
