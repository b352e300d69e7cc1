/* Adopts an array, uses it on the device, and gets it back. */
#include <jitalloc/jitalloc.h>
#include <stdio.h>

static int fail(void) {
  fprintf(stderr, "%s\n", jitalloc_last_error());
  return 1;
}

static void count_release(void* count) { ++*(int*)count; }

int main(void) {
  const int device = 0;
  CUstream stream = NULL;
  float values[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  const int64_t extents[] = {2, 4};
  const jitalloc_shape whole = {JITALLOC_FLOAT, sizeof(float), 2, extents, NULL, 0};
  const jitalloc_shape second_row = {JITALLOC_FLOAT, sizeof(float), 1, extents + 1, NULL, 4};
  jitalloc_object object = 0;
  int releases = 0;
  if (jitalloc_object_adopt(values, &whole, -1, NULL, count_release, &releases, &object))
    return fail();

  /* In place of a kernel, an upload writes the first row over the second. */
  jitalloc_operand row = {object, JITALLOC_WRITE, &second_row, NULL};
  const jitalloc_view first_row = {
      values, sizeof values, {JITALLOC_FLOAT, sizeof(float), 1, extents + 1, NULL, 0}};
  jitalloc_access* access = jitalloc_access_begin(&row, 1, device, stream, -1);
  if (!access || jitalloc_upload(row.data, sizeof values[1], &first_row, device, stream))
    return fail();
  jitalloc_access_end(access);

  jitalloc_placement placement;
  jitalloc_object_statistics statistics;
  jitalloc_pin* pin = jitalloc_object_pin(object, device, stream, NULL);
  if (!pin || jitalloc_object_placement(object, &placement) || placement.on_host) return fail();
  jitalloc_pin_release(pin);
  if (jitalloc_object_destroy(object) || jitalloc_get_object_statistics(&statistics)) return fail();

  printf("the second row ends in %g, and %d bytes came back\n", values[1][3],
         (int)statistics.downloaded_bytes);
  return values[1][3] == 4 && releases == 1 &&
                 jitalloc_object_prefetch(object, device, stream) == JITALLOC_INVALID_ARGUMENT
             ? 0
             : 1;
}
