// XLA allocates a program's scratch memory at every run. The C library maps so
// large a block afresh, and the kernel then clears each page: a fifth of a big
// training step. Here the plugin's calls to allocate and free are routed
// through a few spare blocks. The rest of the process is not affected.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 4 << 20, HUGE = 32 << 20, SPARES = 4 };

static void *spares[SPARES];
static long reused;
static void *_Atomic lent;  // the last huge block, while it is in use
static _Atomic size_t lent_size;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// take returns a spare that fits. If none does it frees them all, so spares never add to a new block.
static void *take(size_t alignment, size_t size) {
  void *block = NULL;
  pthread_mutex_lock(&lock);
  for (int i = 0; i < SPARES && block == NULL; i++) {
    size_t room = malloc_usable_size(spares[i]);
    if (room >= size && room / 2 <= size && ((uintptr_t)spares[i] & (alignment - 1)) == 0) {
      block = spares[i];
      spares[i] = NULL;
      reused++;
    }
  }
  for (int i = 0; i < SPARES && block == NULL; i++) {
    free(spares[i]);
    spares[i] = NULL;
  }
  pthread_mutex_unlock(&lock);
  return block;
}

static int reusing_memalign(void **block, size_t alignment, size_t size) {
  // XLA may start a step just before it frees the last one's block. A short wait saves holding two.
  for (int tries = 0; size == lent_size && lent != NULL && tries < 20; tries++) usleep(100);
  int fault = size >= LARGE && (*block = take(alignment, size)) != NULL ? 0 : posix_memalign(block, alignment, size);
  if (size >= HUGE && fault == 0) lent_size = size, lent = *block;
  return fault;
}

static void keeping_free(void *block) {
  if (malloc_usable_size(block) >= LARGE) {
    pthread_mutex_lock(&lock);
    if (block == lent) lent = NULL;
    for (int i = 0; i < SPARES && block != NULL; i++) {
      if (spares[i] == NULL) {
        spares[i] = block;
        block = NULL;
      }
    }
    pthread_mutex_unlock(&lock);
  }
  free(block);
}

// entry is a value of the library's dynamic section.
static uintptr_t entry(const struct link_map *library, int tag) {
  for (const ElfW(Dyn) *d = library->l_ld; d->d_tag != DT_NULL; d++) {
    if (d->d_tag == tag) return d->d_un.d_val;
  }
  return 0;
}

// redirect replaces a function in the library's table of imports, and says whether it could.
static int redirect(const struct link_map *library, const char *name, void *function) {
  const ElfW(Rela) *imports = (void *)entry(library, DT_JMPREL);
  const ElfW(Sym) *symbols = (void *)entry(library, DT_SYMTAB);
  const char *names = (void *)entry(library, DT_STRTAB);
  // glibc makes these addresses absolute; other loaders are left alone.
  if (entry(library, DT_PLTREL) != DT_RELA || (uintptr_t)imports < library->l_addr) return 0;
  for (size_t i = 0; i < entry(library, DT_PLTRELSZ) / sizeof *imports; i++) {
    if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, name) != 0) continue;
    uintptr_t slot = library->l_addr + imports[i].r_offset, page = sysconf(_SC_PAGESIZE);
    if (mprotect((void *)(slot & ~(page - 1)), page, PROT_READ | PROT_WRITE) != 0) return 0;
    *(void **)slot = function;
    return 1;
  }
  return 0;
}

long oplab_scratch_reused(void) {
  pthread_mutex_lock(&lock);
  long count = reused;
  pthread_mutex_unlock(&lock);
  return count;
}

int oplab_reuse_scratch(const char *path) {
  void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  struct link_map *library;
  if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) return 0;
  return redirect(library, "posix_memalign", reusing_memalign) && redirect(library, "free", keeping_free);
}
