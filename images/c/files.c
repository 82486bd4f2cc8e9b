#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "layout.h"
#include "transport.h"

// Sets errno when it fails.
static void *read_all(FILE *file, size_t *size) {
    struct stat facts;
    if (fstat(fileno(file), &facts)) return nullptr;
    if (S_ISDIR(facts.st_mode)) {
        errno = EISDIR;
        return nullptr;
    }
    *size = facts.st_size;
    void *data = aligned_memory(*size);
    if (data && fread(data, 1, *size, file) == *size) return data;
    int reason = !data ? ENOMEM : ferror(file) ? errno : EIO;
    free(data);
    errno = reason;
    return nullptr;
}

void *read_file(Job *job, const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    void *data = file ? read_all(file, size) : nullptr;
    if (!data) fail(job, WORKER_FAULT, "Cannot read %s: %s.", path, strerror(errno));
    if (file) fclose(file);
    return data;
}

bool check_folder(Job *job, const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return fail(job, WORKER_FAULT, "Cannot open the folder %s: %s.", path, strerror(errno));
    closedir(folder);
    return true;
}

char *formatted(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) out_of_memory();
    va_end(arguments);
    return text;
}
