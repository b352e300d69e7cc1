#include "jitalloc/allocator/thread_scope.hpp"

namespace jitalloc {

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadScope thread_scope;

}  // namespace jitalloc
