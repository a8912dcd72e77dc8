// The few parts of the PJRT C API that the compilation cache needs. The API
// only ever appends fields and functions, so these prefixes stay valid.
#include <stddef.h>

typedef struct {
  size_t struct_size;
  void *extension;
  char *code;
  size_t code_size;
} oplab_program;

typedef struct {
  size_t struct_size;
  void *extension;
  void *client;
  oplab_program *program;
  char *options;
  size_t options_size;
  void *executable;
} oplab_compile_args;

typedef struct {
  size_t struct_size;
  void *extension;
  void *executable;
  char *bytes;
  size_t size;
  void *owner;
  void (*release)(void *owner);
} oplab_serialized;

// Returns a copy of the plugin's function table whose Compile goes through the
// cache, or NULL with a message.
void *oplab_load_plugin(const char *path, const char **message);
// The plugin's own Compile. Returns its error, or NULL.
void *oplab_compile(oplab_compile_args *args);
// These return 1 on success.
int oplab_deserialize(oplab_compile_args *args, const char *bytes, size_t size);
int oplab_serialize(oplab_compile_args *args, oplab_serialized *out);
void oplab_release(oplab_serialized *serialized);
// The number of devices of the client that compiles, or 0 if it will not say.
size_t oplab_count_devices(oplab_compile_args *args);
