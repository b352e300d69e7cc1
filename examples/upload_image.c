/* Uploads an image with its channels split into planes, and reads one plane back. */
#include <jitalloc/jitalloc.h>
#include <stdio.h>

enum { kHeight = 480, kWidth = 640, kChannels = 3 };

static int fail(void) {
  fprintf(stderr, "%s\n", jitalloc_last_error());
  return 1;
}

int main(void) {
  const int device = 0;
  CUstream stream = NULL;
  static uint8_t pixels[kHeight][kWidth][kChannels];
  pixels[7][9][1] = 200;

  const int64_t extents[] = {kChannels, kHeight, kWidth};
  const int64_t strides[] = {1, (int64_t)kWidth * kChannels, kChannels};
  const jitalloc_view planes = {pixels, sizeof pixels, {JITALLOC_UINT, 1, 3, extents, strides, 0}};
  uint8_t* on_device = jitalloc_alloc(sizeof pixels, device, stream);
  if (!on_device || jitalloc_upload(on_device, sizeof pixels, &planes, device, stream))
    return fail();

  const size_t bytes = sizeof pixels / kChannels;
  uint8_t* green = jitalloc_alloc(bytes, JITALLOC_PINNED(device), stream);
  const jitalloc_view plane = {green, bytes, {JITALLOC_UINT, 1, 2, extents + 1, NULL, 0}};
  if (!green || jitalloc_download(&plane, on_device + bytes, bytes, device, stream)) return fail();

  const int value = green[7 * kWidth + 9];
  printf("the green of pixel (7, 9) is %d\n", value);
  jitalloc_free(green, bytes, JITALLOC_PINNED(device), stream);
  jitalloc_free(on_device, sizeof pixels, device, stream);
  return value == 200 ? 0 : 1;
}
