#include "job.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "transport.h"

bool fail(Job *job, Fault fault, const char *format, ...) {
    if (job->message) return false;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&job->message, format, arguments) < 0) out_of_memory();
    va_end(arguments);
    job->fault = fault;
    return false;
}

bool succeeded(Job *job) {
    return TF_GetCode(job->status) == TF_OK || fail(job, RUNTIME_FAULT, "%s", TF_Message(job->status));
}

double cpu_seconds() {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

const char *text_field(Job *job, const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    if (!text) fail(job, WORKER_FAULT, "The request needs '%s' as a string.", name);
    return text;
}

json_t *texts_field(Job *job, const json_t *object, const char *name) {
    json_t *list = json_object_get(object, name);
    bool valid = json_is_array(list);
    for (size_t i = 0; valid && i < json_array_size(list); i++) valid = json_is_string(json_array_get(list, i));
    if (!valid) fail(job, WORKER_FAULT, "The request needs '%s' as a list of strings.", name);
    return valid ? list : nullptr;
}

// The length of the UTF-8 character that starts `text`, or 0 if none does.
static size_t character_length(const unsigned char *text) {
    if (*text < 0x80) return 1;
    if (*text < 0xC2 || *text > 0xF4) return 0;
    size_t length = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    uint32_t code = *text & (0x7F >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

json_t *json_lossy(const char *text) {
    static const char replacement[] = "\xEF\xBF\xBD";
    char *valid = allocate(strlen(text) + 1, strlen(replacement)), *end = valid;
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    json_t *string = json_stringn(valid, end - valid);
    free(valid);
    return string;
}
