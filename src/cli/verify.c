// ringfeed verify: checks all of a pack.
//
// Loading a pack already checks each frame's checksum, and each tar header against the index. So
// this loads it, once it is sure that the file is a pack, and not just an archive that can be read.

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/pack/index.h"
#include "base/escape.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/reading.h"

static const struct flag flags[] = {
    {"jobs", 'j', "N", "decode on N threads"},
    {0},
};

static int open_index(const char *path, uint32_t *version) {
    int fd =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        return -errno;
    }
    struct stat status;
    struct archive_input input;
    struct pack_index index = {0};
    uint32_t magic = 0;
    int error = fstat(fd, &status) != 0   ? -errno
                : S_ISREG(status.st_mode) ? archive_input_init_file(&input, fd)
                                          : -ESPIPE;
    error = error ? error : pack_index_open(&index, &input);
    // With other first bytes, it would be loaded as one plain file.
    error = error ? error : archive_input_read_all(&input, &magic, sizeof(magic), 0);
    *version = index.version;
    pack_index_free(&index);
    close(fd);
    return error || le32toh(magic) == ZSTD_MAGICNUMBER ? error : -EBADMSG;
}

static bool is_pack(const char *path) {
    uint32_t version = 0;
    int error = open_index(path, &version);
    if (error == -EPROTONOSUPPORT) {
        output_complain("%s: a pack of version %" PRIu32 ", and this ringfeed knows version %d",
                        path, version, PACK_VERSION);
    } else if (error) {
        output_complain("%s: %s", path,
                        error == -EBADMSG  ? "not a pack, or one that is cut short or damaged"
                        : error == -ESPIPE ? "not a regular file"
                                           : system_error_text(error));
    }
    return !error;
}

static int verify(const struct invocation *invocation, char *path) {
    struct invocation one = *invocation;
    one.operands = &path;
    one.operand_count = 1;
    struct reading reading;
    if (!is_pack(path) || !reading_open(&reading, &one)) {
        return EXIT_TROUBLE;
    }
    rf_feed_set(reading.feed, "max-file-size", "1024T");
    for (rf_batch *batch; (batch = reading_next(&reading));) {
        rf_batch_release(batch);
    }

    struct buffer line = {0};
    escape_for_terminal(&line, path);
    buffer_printf(&line, ": ok, %" PRIu64 " files, %" PRIu64 " bytes\n", reading.counts.files,
                  reading.counts.bytes);
    int status = reading_close(&reading);
    if (status == EXIT_OK) {
        output_flush(&line);
    }
    buffer_free(&line);
    return status;
}

static int run(const struct invocation *invocation) {
    if (invocation->operand_count == 0) {
        return invocation_refuse(invocation, "name a pack");
    }
    int status = EXIT_OK;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        status = verify(invocation, invocation->operands[i]) == EXIT_OK ? status : EXIT_TROUBLE;
    }
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .operands = "PACK...",
    .summary = "Check that a pack is whole and undamaged.",
    .details =
        "A PACK is a file that 'ringfeed pack' wrote. Every compressed frame, tar header and\n"
        "index entry in it is checked. The exit status is 2 if any is wrong.\n",
    .examples = "$ ringfeed pack -o repos.tar.zst repos\n"
                "$ ringfeed verify repos.tar.zst\n",
    .flags = flags,
    .run = run,
};
