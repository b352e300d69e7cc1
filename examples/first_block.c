/* Allocates a block, and shows what a refusal says. It runs with or without a GPU. */
#include <jitalloc/jitalloc.h>
#include <stdio.h>

int main(void) {
  const int device = 0;
  CUstream stream = NULL;
  jitalloc_set_limit(device, 256 << 20);

  void* block = jitalloc_alloc(200 << 20, device, stream);
  if (block == NULL) {
    fprintf(stderr, "%s\n", jitalloc_last_error());
    return 1;
  }
  if (jitalloc_alloc(100 << 20, device, stream) != NULL) return 1;
  printf("%s\n", jitalloc_last_error());

  jitalloc_free(block, 200 << 20, device, stream);
  return 0;
}
