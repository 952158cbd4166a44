// What the mount tables say. Reading one touches no mount.

#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Whether the device is that of a mount whose answers come from a server: 9p, NFS, FUSE and their
// like. A device that is not in our table is taken for a local one.
bool mounts_device_is_remote(uint64_t device);

// A client in another mount namespace, such as a container, may have other things mounted under a
// directory than the daemon has.
//
// Whether `client` has a mount under the directory `fd`, which is on its mount `mount`. Says no
// when the client's mounts cannot be seen, as from outside its PID namespace.
bool mounts_lie_under(pid_t client, int fd, uint32_t mount);
