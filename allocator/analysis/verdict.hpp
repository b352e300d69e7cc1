// Decides why a request did not fit.
#pragma once

#include "jitalloc/allocator/diagnosis.hpp"
#include "jitalloc/allocator/paths/survey.hpp"

namespace jitalloc {

// `pool` is what the request saw, and the survey follows it closely.
Verdict judge(std::size_t requested_bytes, const Statistics& pool, const Survey& survey);

}  // namespace jitalloc
