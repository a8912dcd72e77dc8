#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"

typedef void *(*function)(void *args);

// PJRT_Api: its size, an extension, a version of three words, then functions.
typedef struct {
  size_t struct_size;
  void *header[4];
  function functions[];
} table;

enum {
  ERROR_DESTROY = 0,
  ADDRESSABLE_DEVICES = 16,
  CLIENT_COMPILE = 20,
  EXECUTABLE_DESTROY = 40,
  EXECUTABLE_SERIALIZE = 49,
  GET_EXECUTABLE = 51,
  DESERIALIZE_AND_LOAD = 56,
};

typedef struct {
  size_t struct_size;
  void *extension;
  void *object;
} destroy_args;

static const table *plugin;

static int succeeds(int index, void *args) {
  void *error = plugin->functions[index](args);
  if (error == NULL) return 1;
  destroy_args destroy = {sizeof destroy, NULL, error};
  plugin->functions[ERROR_DESTROY](&destroy);
  return 0;
}

static void *compile_through_cache(void *args) { return oplabCompileCached(args); }

void *oplab_load_plugin(const char *path, const char **message) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  void *symbol = library ? dlsym(library, "GetPjrtApi") : NULL;
  if (symbol == NULL) {
    *message = dlerror();
    return NULL;
  }
  plugin = ((const table *(*)(void))symbol)();
  if (plugin == NULL || plugin->struct_size <= sizeof(table) + DESERIALIZE_AND_LOAD * sizeof(function)) {
    *message = "its PJRT API is missing or too old";
    return NULL;
  }
  if (((const int *)&plugin->header[3])[0] != 0) {
    *message = "its PJRT API has another major version than the 0 that oplab was written for";
    return NULL;
  }
  table *copy = malloc(plugin->struct_size);
  memcpy(copy, plugin, plugin->struct_size);
  copy->functions[CLIENT_COMPILE] = compile_through_cache;
  return copy;
}

void *oplab_compile(oplab_compile_args *args) { return plugin->functions[CLIENT_COMPILE](args); }

int oplab_deserialize(oplab_compile_args *args, const char *bytes, size_t size) {
  struct {
    size_t struct_size;
    void *extension, *client;
    const char *bytes;
    size_t size;
    void *executable;
    const char *options;
    size_t options_size;
  } load = {sizeof load, NULL, args->client, bytes, size, NULL, NULL, 0};
  if (!succeeds(DESERIALIZE_AND_LOAD, &load)) return 0;
  args->executable = load.executable;
  return 1;
}

int oplab_serialize(oplab_compile_args *args, oplab_serialized *out) {
  struct {
    size_t struct_size;
    void *extension, *loaded, *executable;
  } get = {sizeof get, NULL, args->executable, NULL};
  if (!succeeds(GET_EXECUTABLE, &get)) return 0;
  out->struct_size = sizeof *out;
  out->executable = get.executable;
  int ok = succeeds(EXECUTABLE_SERIALIZE, out);
  destroy_args destroy = {sizeof destroy, NULL, get.executable};
  succeeds(EXECUTABLE_DESTROY, &destroy);
  return ok;
}

void oplab_release(oplab_serialized *serialized) { serialized->release(serialized->owner); }

size_t oplab_count_devices(oplab_compile_args *args) {
  struct {
    size_t struct_size;
    void *extension, *client, *devices;
    size_t count;
  } list = {sizeof list, NULL, args->client, NULL, 0};
  return succeeds(ADDRESSABLE_DEVICES, &list) ? list.count : 0;
}
