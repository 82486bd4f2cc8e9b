#include "transport.h"

#include <err.h>
#include <fcntl.h>
#include <unistd.h>

static FILE *replies;
static json_int_t current_id;

[[noreturn]] void out_of_memory() {
    fprintf(replies,
            "{\"id\":%" JSON_INTEGER_FORMAT
            ",\"ok\":false,\"fault\":\"worker\",\"message\":\"The worker ran out of memory.\"}\n",
            current_id);
    fflush(replies);
    _exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) out_of_memory();
    return memory;
}

static void *allocate_json(size_t size) { return allocate(1, size); }

void open_transport() {
    replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    if (!replies || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) err(EXIT_FAILURE, "Cannot set aside standard output");
    json_set_alloc_funcs(allocate_json, free);
}

bool receive_request(json_t **request, json_error_t *error) {
    char *line = nullptr;
    size_t room = 0;
    ssize_t length = getline(&line, &room, stdin);
    if (length < 0 && !feof(stdin)) err(EXIT_FAILURE, "Cannot read a request");
    *request = length < 0 ? nullptr : json_loadb(line, length, 0, error);
    current_id = json_integer_value(json_object_get(*request, "id"));
    free(line);
    return length >= 0;
}

void send_reply(const json_t *reply) {
    char *line = json_dumps(reply, JSON_COMPACT);
    if (!line || fprintf(replies, "%s\n", line) < 0 || fflush(replies)) err(EXIT_FAILURE, "Cannot write a reply");
    free(line);
}
