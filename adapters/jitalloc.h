/* jitalloc's C interface. No call needs any set-up, and any thread may make any call.
 * Devices count from 0, and device -1 is host memory. docs/using.md has the details. */
#ifndef JITALLOC_H
#define JITALLOC_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The same type as in cuda.h, and as cudaStream_t. */
#ifndef CUDA_VERSION
typedef struct CUstream_st* CUstream;
#endif

/* For a caller that cannot name its stream. Such a free waits for every stream of the device. */
#define JITALLOC_ANY_STREAM ((CUstream)UINTPTR_MAX)

/* In place of a device, names the host memory that is pinned for it. The CPU may write such a
 * block at once. Free it on the stream whose copies use it. */
#define JITALLOC_PINNED(device) ((device)-1024)

typedef enum jitalloc_status {
  JITALLOC_OK = 0,
  JITALLOC_INVALID_ARGUMENT = 1, /* such as a double free; nothing was changed */
  JITALLOC_OUT_OF_MEMORY = 2,
  JITALLOC_BAD_SETTING = 3,
  JITALLOC_DEVICE_FAILURE = 4, /* the driver refused a call, and not for a lack of memory */
  JITALLOC_UNAVAILABLE = 5,    /* a GPU was asked for in a forked child, or during exit */
  JITALLOC_INTERNAL_ERROR = 6,
  JITALLOC_LOCK_ORDER = 7, /* taking the lock could deadlock */
  JITALLOC_TIMED_OUT = 8,
  JITALLOC_RETRY = 9 /* end this thread's accesses, so that another can go on, and try again */
} jitalloc_status;

/* Allocating and freeing */

/* Aligned to 256 bytes, and ready for work queued on `stream` from now on. NULL on failure. */
void* jitalloc_alloc(size_t bytes, int device, CUstream stream);
/* Also waits for others to free. A negative timeout waits for ever. */
void* jitalloc_alloc_wait(size_t bytes, int device, CUstream stream, int64_t timeout_ms);

/* Work already queued on `stream` may go on using the block. `bytes` is the size that was asked
 * for, or 0 for "not known". NULL is ignored. A mistaken free is logged and changes nothing. */
void jitalloc_free(void* pointer, size_t bytes, int device, CUstream stream);
/* The same, with a status in place of the log. */
jitalloc_status jitalloc_free_checked(void* pointer, size_t bytes, int device, CUstream stream);

/* Errors. A success leaves the last failure in place. */

/* This thread's last failure, or "". The text lasts until its next one. */
const char* jitalloc_last_error(void);
jitalloc_status jitalloc_last_status(void);
void jitalloc_clear_error(void);

/* Streams */

/* Call it after queueing work that uses the block on a stream other than the one that frees it. */
jitalloc_status jitalloc_declare_use(void* pointer, int device, CUstream stream);
/* Promises that the stream is never destroyed, and captures only between the two calls below.
 * Its allocations and frees then make no driver call. */
jitalloc_status jitalloc_promise_stream(int device, CUstream stream);
jitalloc_status jitalloc_announce_capture(int device);
jitalloc_status jitalloc_end_capture(int device);

/* Arenas and reservations */

typedef struct jitalloc_arena jitalloc_arena;

typedef enum jitalloc_arena_kind {
  JITALLOC_ARENA_EXCLUSIVE = 0, /* serves the allocations of threads that use it */
  JITALLOC_ARENA_GRAPH = 1      /* is shared by the graphs that those threads capture */
} jitalloc_arena_kind;

/* Both return NULL on failure. The name shows in reports, and may be NULL. */
jitalloc_arena* jitalloc_arena_create(jitalloc_arena_kind kind, int device, const char* name);
/* An exclusive arena that starts with `bytes`. With a timeout of 0 it waits for no free. */
jitalloc_arena* jitalloc_reserve(size_t bytes, int device, int64_t timeout_ms, const char* name);
/* This thread's allocations on the arena's device come from it, until this is called with NULL. */
void jitalloc_arena_use(const jitalloc_arena* arena);
/* Its free memory returns to the pool. Its live blocks stay valid. */
void jitalloc_arena_release(jitalloc_arena* arena);

/* Tags and statistics */

/* This thread's allocations carry the tag, until this is called with NULL. */
jitalloc_status jitalloc_set_tag(const char* name);
jitalloc_status jitalloc_tag_bytes(int device, const char* name, size_t* live_bytes);

typedef struct jitalloc_statistics {
  size_t limit_bytes;
  size_t physical_bytes; /* the sum of the next six */
  size_t live_bytes;     /* as requested */
  size_t cached_bytes;   /* in whole pages that anyone can have */
  size_t awaiting_bytes; /* in whole pages that queued work may still touch */
  size_t trapped_bytes;  /* in partly used pages, and in the padding of blocks */
  size_t graph_bytes;    /* held for graphs to replay */
  size_t reserved_bytes; /* held by reservations and exclusive arenas */
  size_t unused_bytes;   /* the rest of the limit */
  size_t live_blocks;
  size_t peak_live_bytes;
  size_t peak_physical_bytes;
  size_t spare[12]; /* zero; keeps the size fixed as fields are added */
} jitalloc_statistics;

jitalloc_status jitalloc_get_statistics(int device, jitalloc_statistics* statistics);
jitalloc_status jitalloc_reset_peaks(int device);
/* Saves a dump of every pool, for `jitalloc dump`, `diff` and `report`. Only its owner can read it.
 */
jitalloc_status jitalloc_save_dump(const char* path);

/* Sleep and wake. See docs/sharing.md. */

typedef enum jitalloc_contents { JITALLOC_KEEP = 0, JITALLOC_DISCARD = 1 } jitalloc_contents;

/* From now on the tag's blocks share no page with others, so that all of them can sleep. */
jitalloc_status jitalloc_make_sleepable(const char* tag);
/* Waits for the device, and gives up each page that holds only this tag's blocks. They keep their
 * addresses and may be freed, but not used, until they wake. `released` may be NULL. */
jitalloc_status jitalloc_sleep(int device, const char* tag, jitalloc_contents contents,
                               size_t* released);
/* After a failure they stay asleep, with their contents, and it can be called again. */
jitalloc_status jitalloc_wake(int device, const char* tag);

/* Devices */

jitalloc_status jitalloc_device_count(int* count);
/* Gives idle pages back to the driver until they come to `bytes`; SIZE_MAX means all. It waits
 * for queued work if it must. `released` may be NULL. */
jitalloc_status jitalloc_trim(int device, size_t bytes, size_t* released);
jitalloc_status jitalloc_set_limit(int device, size_t bytes);
/* Lets GPU `peer` reach every block of `device`, present and future. */
jitalloc_status jitalloc_enable_peer(int device, int peer);

/* Checks the pool's internal structures. It is slow, and meant for tests. */
jitalloc_status jitalloc_validate(int device);

/* Strided copies, on the host and to and from a device */

/* Numbered as in DLPack. Only an opaque element may have any size. */
enum {
  JITALLOC_INT,
  JITALLOC_UINT,
  JITALLOC_FLOAT,
  JITALLOC_OPAQUE,
  JITALLOC_BFLOAT,
  JITALLOC_COMPLEX,
  JITALLOC_BOOL
};

/* The strides and the offset count elements. */
typedef struct jitalloc_shape {
  uint8_t kind;
  uint32_t element_bytes;
  uint32_t rank;
  const int64_t* extents;
  const int64_t* strides; /* NULL for dense, with the last dimension varying fastest */
  int64_t offset;         /* of index 0 from the storage's start */
} jitalloc_shape;

typedef struct jitalloc_view {
  void* storage;
  size_t storage_bytes;
  jitalloc_shape shape;
} jitalloc_view;

/* The views may overlap each other. Every mistake is found before a byte is written. */
jitalloc_status jitalloc_copy(const jitalloc_view* to, const jitalloc_view* from);
/* On the device the elements are dense, in a block of at least `bytes`. An upload returns once the
 * view has been read, and a download once it has been written. */
jitalloc_status jitalloc_upload(void* to, size_t bytes, const jitalloc_view* from, int device,
                                CUstream stream);
jitalloc_status jitalloc_download(const jitalloc_view* to, const void* from, size_t bytes,
                                  int device, CUstream stream);

/* Tracked objects, which go to a device just in time and spill to the host. See docs/objects.md. */

typedef uint64_t jitalloc_object;
typedef struct jitalloc_access jitalloc_access;
typedef struct jitalloc_pin jitalloc_pin;

enum { JITALLOC_READ, JITALLOC_WRITE, JITALLOC_OVERWRITE };

typedef struct jitalloc_operand {
  jitalloc_object object;
  int mode;
  const jitalloc_shape* view; /* NULL for all of it */
  void* data;                 /* set to the view's element at index 0 */
} jitalloc_operand;

/* Its elements start as zero. */
jitalloc_status jitalloc_object_create(const jitalloc_shape* shape, jitalloc_object* object);
/* Over the caller's buffer, on a device or on the host, -1. `on_release` may be NULL. It runs after
 * the object is destroyed, once the buffer is up to date and idle. */
jitalloc_status jitalloc_object_adopt(void* buffer, const jitalloc_shape* shape, int device,
                                      CUstream stream, void (*on_release)(void* context),
                                      void* context, jitalloc_object* object);
jitalloc_status jitalloc_object_destroy(jitalloc_object object);

/* Prepares all the operands of one operation. NULL on failure. A negative timeout waits for ever.
 * Queue the work on `stream`, and then end the access from the same thread. */
jitalloc_access* jitalloc_access_begin(jitalloc_operand* operands, size_t count, int device,
                                       CUstream stream, int64_t timeout_ms);
void jitalloc_access_end(jitalloc_access* access);

jitalloc_status jitalloc_object_prefetch(jitalloc_object object, int device, CUstream stream);
/* Keeps the object at `*data` until any thread releases the pin. NULL on failure. */
jitalloc_pin* jitalloc_object_pin(jitalloc_object object, int device, CUstream stream, void** data);
void jitalloc_pin_release(jitalloc_pin* pin);

typedef struct jitalloc_placement {
  int on_host; /* whether that copy is up to date, as is the next */
  int on_device;
  int device; /* where it holds memory, or -1 */
  int is_external;
} jitalloc_placement;

typedef struct jitalloc_object_statistics {
  size_t objects;
  size_t host_bytes;
  size_t device_bytes;
  size_t external_bytes;
  uint64_t uploaded_bytes;
  uint64_t downloaded_bytes;
  uint64_t spills;
  uint64_t spare[9]; /* zero; keeps the size fixed as fields are added */
} jitalloc_object_statistics;

jitalloc_status jitalloc_object_placement(jitalloc_object object, jitalloc_placement* placement);
jitalloc_status jitalloc_get_object_statistics(jitalloc_object_statistics* statistics);

/* Code built with per-thread default streams means that stream by NULL. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
static inline CUstream jitalloc_own_stream(CUstream stream) {
  return stream ? stream : (CUstream)2;
}
#define jitalloc_alloc(bytes, device, stream) \
  jitalloc_alloc(bytes, device, jitalloc_own_stream(stream))
#define jitalloc_alloc_wait(bytes, device, stream, timeout_ms) \
  jitalloc_alloc_wait(bytes, device, jitalloc_own_stream(stream), timeout_ms)
#define jitalloc_free(pointer, bytes, device, stream) \
  jitalloc_free(pointer, bytes, device, jitalloc_own_stream(stream))
#define jitalloc_free_checked(pointer, bytes, device, stream) \
  jitalloc_free_checked(pointer, bytes, device, jitalloc_own_stream(stream))
#define jitalloc_declare_use(pointer, device, stream) \
  jitalloc_declare_use(pointer, device, jitalloc_own_stream(stream))
#define jitalloc_upload(to, bytes, from, device, stream) \
  jitalloc_upload(to, bytes, from, device, jitalloc_own_stream(stream))
#define jitalloc_download(to, from, bytes, device, stream) \
  jitalloc_download(to, from, bytes, device, jitalloc_own_stream(stream))
#define jitalloc_object_adopt(buffer, shape, device, stream, on_release, context, object)        \
  jitalloc_object_adopt(buffer, shape, device, jitalloc_own_stream(stream), on_release, context, \
                        object)
#define jitalloc_access_begin(operands, count, device, stream, timeout_ms) \
  jitalloc_access_begin(operands, count, device, jitalloc_own_stream(stream), timeout_ms)
#define jitalloc_object_prefetch(object, device, stream) \
  jitalloc_object_prefetch(object, device, jitalloc_own_stream(stream))
#define jitalloc_object_pin(object, device, stream, data) \
  jitalloc_object_pin(object, device, jitalloc_own_stream(stream), data)
#define jitalloc_promise_stream(device, stream) \
  jitalloc_promise_stream(device, jitalloc_own_stream(stream))
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
