#include "select/archive_name.h"

#include <string.h>
#include <strings.h>

#define TAR(extension) {extension, ARCHIVE_NAME_TAR}
#define ZIP(extension) {extension, ARCHIVE_NAME_ZIP}
#define OTHER(extension) {extension, ARCHIVE_NAME_OTHER}

// A file with one of these names that is no archive is an error. So none is here that other files
// often have too, such as "iso" or "cab". docs/archives.md has the same list.
// clang-format off
static const struct {
    const char *extension;
    enum archive_name promise;
} names[] = {
    TAR("tar"), TAR("tar.gz"), TAR("tgz"), TAR("tar.bgz"), TAR("tar.zst"), TAR("tar.zstd"), TAR("tzst"),
    TAR("tar.lz4"), TAR("tar.xz"), TAR("txz"), TAR("tar.bz2"), TAR("tbz2"), TAR("tbz"), TAR("tb2"),
    TAR("tar.z"), TAR("taz"), TAR("tar.lz"), TAR("tar.lzma"), TAR("tlz"), TAR("tar.lzo"), TAR("tar.br"),
    TAR("crate"), TAR("gem"), TAR("unitypackage"),
    ZIP("zip"), ZIP("zipx"), ZIP("jar"), ZIP("war"), ZIP("ear"), ZIP("aar"), ZIP("aab"), ZIP("jmod"),
    ZIP("srcjar"), ZIP("hpi"), ZIP("jpi"), ZIP("klib"), ZIP("whl"), ZIP("egg"), ZIP("pyz"), ZIP("pex"),
    ZIP("conda"), ZIP("nupkg"), ZIP("snupkg"), ZIP("vsix"), ZIP("xpi"), ZIP("crx"), ZIP("ipa"),
    OTHER("apk"), OTHER("deb"), OTHER("udeb"), OTHER("ddeb"), OTHER("ipk"), OTHER("rpm"),
    OTHER("7z"), OTHER("rar"), OTHER("cpio"), OTHER("cpio.gz"),
    {"sqlar", ARCHIVE_NAME_SQLITE},
};
// clang-format on

static inline bool has_extension(const char *name, size_t length, const char *extension) {
    size_t size = strlen(extension);
    return size > 0 && length > size + 1 &&
           (name[length - 1] | 0x20) == (extension[size - 1] | 0x20) &&
           name[length - size - 1] == '.' && strcasecmp(name + length - size, extension) == 0;
}

enum archive_name archive_name_of(const char *name) {
    name = basename(name);
    // macOS keeps the attributes of "a.jar" in a file named "._a.jar".
    size_t length = name[0] == '.' && name[1] == '_' ? 0 : strlen(name);
    // Unrolled, this compares constants, which matters since a walk asks it of every file.
#pragma GCC unroll 64
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
        if (has_extension(name, length, names[i].extension)) {
            return names[i].promise;
        }
    }
    return ARCHIVE_NAME_NONE;
}

// The last choice that fits the name decides. A list that starts by taking one away starts from the
// default.
enum archive_name archive_name_chosen(const struct options *options, const char *name) {
    const struct string_list *choices = &options->archive_extensions;
    enum archive_name usual = archive_name_of(name);
    name = basename(name);
    for (size_t i = choices->count; i-- > 0;) {
        const char *choice = choices->items[i];
        bool is_default = strcasecmp(choice, "default") == 0;
        if (is_default ? usual != ARCHIVE_NAME_NONE
                       : has_extension(name, strlen(name), choice + strspn(choice, "-."))) {
            return *choice == '-' ? ARCHIVE_NAME_NONE : usual ? usual : ARCHIVE_NAME_OTHER;
        }
    }
    return choices->count == 0 || *choices->items[0] == '-' ? usual : ARCHIVE_NAME_NONE;
}
