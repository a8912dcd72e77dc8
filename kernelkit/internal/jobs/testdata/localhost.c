// Slurm's daemons listen on the address of the host's name. Preloaded, this keeps them on loopback.
#include <string.h>

int gethostname(char *name, size_t size) {
	strncpy(name, "localhost", size);
	return 0;
}
