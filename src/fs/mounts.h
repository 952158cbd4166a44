// A client in another mount namespace, such as a container, may have other things mounted under a
// directory than the daemon has.

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Whether `client` has a mount under the directory `fd`, which is on its mount `mount`. Says no
// when the client's mounts cannot be seen, as from outside its PID namespace.
bool mounts_lie_under(pid_t client, int fd, uint32_t mount);
