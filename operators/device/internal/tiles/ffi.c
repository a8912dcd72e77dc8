//go:build linux && amd64

// The few parts of XLA's foreign-function interface, and of PJRT's extension for it, that one handler needs.
#include <stddef.h>
#include <string.h>

#include "program.h"

enum { FFI_EXTENSION = 5, METADATA_EXTENSION = 1 };
enum { ERROR_DESTROY = 2, SCHEDULE = 11 };  // places in the table of functions

typedef struct extension {
  size_t size;
  int type;
  struct extension *next;
} extension;

typedef struct {
  size_t size;
  void *extension;
  int major, minor;
} version;

typedef struct {
  size_t size;
  void *extension;
  version version;
  void *internal;
  void *(*functions[])(void *args);
} ffi_api;

typedef struct {
  size_t size;
  void *extension;
  int type;
  float *data;
} buffer;

typedef struct {
  size_t size;
  void *extension;
  int64_t count;
  void *types;
  buffer **buffers;
} buffer_list;

typedef struct {
  size_t size;
  extension *extension;
  const ffi_api *api;
  void *context;
  int stage;
  buffer_list arguments, results;
  struct {
    size_t size;
    void *extension;
    int64_t count;
    void *types, *names;
    struct {
      int type;
      size_t count;
      const program *data;
    } **values;
  } attributes;
} call_frame;

static const operation *operations;
static version found;

static int lend(void *owner, void (*function)(void *), void *argument) {
  const call_frame *call = owner;
  struct {
    size_t size;
    void *extension, *context;
    void (*function)(void *);
    void *argument;
  } schedule = {sizeof schedule, NULL, call->context, function, argument};
  struct {
    size_t size;
    void *extension, *error;
  } destroy = {sizeof destroy, NULL, call->api->functions[SCHEDULE](&schedule)};
  if (destroy.error != NULL) call->api->functions[ERROR_DESTROY](&destroy);
  return destroy.error == NULL;
}

static void *handle(call_frame *call) {
  if (call->extension != NULL && call->extension->type == METADATA_EXTENSION) {  // asked once, on registration
    struct {
      extension base;
      struct {
        size_t size;
        version version;
      } *metadata;
    } *asked = (void *)call->extension;
    if (call->api != NULL) found = call->api->version;
    asked->metadata->version = (version){sizeof(version), NULL, found.major, found.minor};
    return NULL;
  }
  float *buffers[MOST_BUFFERS] = {NULL}, **next = buffers + FIRST_BUFFER;
  for (int i = 0; i < call->arguments.count; i++) *next++ = call->arguments.buffers[i]->data;
  for (int i = 0; i < call->results.count; i++) *next++ = call->results.buffers[i]->data;
  oplab_run(call->attributes.values[0]->data, operations, buffers, (pool){lend, call});
  return NULL;
}

// oplab_register_tiles returns the minor version of the plugin's interface, or −1 if it has none that can be used.
int oplab_register_tiles(void *pjrt, const char *name, int wide) {
  extension *e = ((extension **)pjrt)[1];
  while (e != NULL && e->type != FFI_EXTENSION) e = e->next;
  struct {
    extension base;
    void *register_type, *add_data, *(*register_handler)(void *args);
  } *ffi = (void *)e;
  if (ffi == NULL || e->size < sizeof *ffi) return -1;
  operations = wide ? oplab_avx512 : oplab_avx2;
  struct {
    size_t size;
    const char *name;
    size_t name_size;
    void *handler;
    const char *platform;
    size_t platform_size;
    int traits;
  } args = {sizeof args, name, strlen(name), handle, "Host", 4, 0};
  return ffi->register_handler(&args) == NULL && found.size != 0 && found.major == 0 ? found.minor : -1;
}
