#include "binary/debug_file.h"

#include <string.h>

#include "base/file.h"

#define SYSTEM_ROOT "/usr/lib/debug"

enum { ROOT_FILE_LIMIT = 10000 };

typedef struct {
    char *build_id;   /* or NULL */
    const char *link; /* the name in .gnu_debuglink, or NULL */
    uint32_t link_checksum;
    bool is_shared; /* a file from dwz, which may hold only strings */
    bool wants_symbols;
    bool is_done;
    debug_file best;
    char *other_build; /* the first file that had the right name and failed the check */
} quest;

const elf_section *debug_section(const elf_file *file, const char *suffix)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        const char *name = section->name + (text_starts_with(section->name, ".z") ? 2 : 1);
        if (section->name[0] == '.' && text_starts_with(name, "debug_") &&
            text_equal(name + strlen("debug_"), suffix) && section->content.left > 0) {
            return section;
        }
    }
    return NULL;
}

/* The CRC-32 of IEEE 802.3, which .gnu_debuglink uses. */
static uint32_t checksum(const elf_file *file)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++) {
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
        }
    }
    const uint8_t *bytes = file->mapping;
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < file->size; i++) {
        sum = table[(sum ^ bytes[i]) & 0xff] ^ sum >> 8;
    }
    return ~sum;
}

static bool is_same_build(const quest *wanted, const elf_file *candidate)
{
    char *id = elf_file_build_id(candidate);
    bool same = id && wanted->build_id
                    ? text_equal(id, wanted->build_id)
                    : wanted->link && checksum(candidate) == wanted->link_checksum;
    free(id);
    return same;
}

static bool has_symbols(const elf_file *file)
{
    const elf_section *section = elf_file_section_of_type(file, SHT_SYMTAB);
    return section && section->content.left > 0;
}

/* Takes ownership of `path`. */
static void try_path(quest *wanted, char *path, bool is_expected)
{
    debug_file candidate = {wanted->is_done ? NULL : elf_file_open(path, NULL), path};
    bool has_dwarf =
        candidate.file && (debug_section(candidate.file, "info") ||
                           (wanted->is_shared && debug_section(candidate.file, "str")));
    if (has_dwarf || (candidate.file && wanted->wants_symbols && has_symbols(candidate.file))) {
        if (is_same_build(wanted, candidate.file)) {
            debug_file_close(&wanted->best);
            wanted->best = candidate;
            wanted->wants_symbols = false;
            wanted->is_done = has_dwarf;
            return;
        }
        if (is_expected && !wanted->other_build) {
            wanted->other_build = text_copy(path);
        }
    }
    debug_file_close(&candidate);
}

static void try_build_id(quest *wanted, const char *root)
{
    const char *id = wanted->build_id;
    if (id) {
        try_path(wanted, text_format("%s/.build-id/%.2s/%s.debug", root, id, id + 2), true);
    }
}

static void try_all_files(quest *wanted, const char *root)
{
    text_list names = {0};
    if (!wanted->is_done) {
        file_list_directory(root, &names);
    }
    for (size_t i = 0; i < names.count && i < ROOT_FILE_LIMIT && !wanted->is_done; i++) {
        try_path(wanted, text_format("%s/%s", root, names.items[i]), false);
    }
    text_list_free(&names);
}

static char *directory_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? text_copy_span(path, (size_t)(slash - path)) : text_copy(".");
}

static void read_link(quest *wanted, const elf_file *file)
{
    const elf_section *section = elf_file_section(file, ".gnu_debuglink");
    if (!section) {
        return;
    }
    byte_reader reader = section->content;
    const char *name = bytes_read_text(&reader);
    bytes_read_span(&reader, 3 - strlen(name) % 4);
    wanted->link_checksum = (uint32_t)bytes_read_fixed(&reader, 4);
    wanted->link = reader.failed || !name[0] ? NULL : text_base_name(name);
}

static void try_all_places(quest *wanted, const debug_search *search)
{
    char *directory = directory_of(search->binary_path);
    char *name = wanted->link ? text_copy(wanted->link)
                              : text_format("%s.debug", text_base_name(search->binary_path));
    if (search->kept_path) {
        try_path(wanted, text_copy(search->kept_path), true);
    }
    for (size_t i = 0; i < search->roots.count; i++) {
        const char *root = search->roots.items[i];
        try_build_id(wanted, root);
        try_path(wanted, text_format("%s/%s", root, name), true);
        try_path(wanted, text_format("%s%s/%s", root, directory, name), true);
    }
    try_build_id(wanted, SYSTEM_ROOT);
    try_path(wanted, text_format("%s/%s", directory, name), true);
    try_path(wanted, text_format("%s/.debug/%s", directory, name), true);
    try_path(wanted, text_format(SYSTEM_ROOT "%s/%s", directory, name), true);
    for (size_t i = 0; i < search->roots.count; i++) {
        try_all_files(wanted, search->roots.items[i]);
    }
    free(name);
    free(directory);
}

debug_file debug_file_find(const debug_search *search, const elf_file *file, text_list *warnings)
{
    quest wanted = {.build_id = elf_file_build_id(file), .wants_symbols = !has_symbols(file)};
    read_link(&wanted, file);
    if (wanted.build_id || wanted.link) {
        try_all_places(&wanted, search);
    }
    if (!wanted.is_done && wanted.other_build) {
        text_list_take(warnings, text_format("%s belongs to another build of %s and was not used. "
                                             "Give the matching file's folder with --debug-dir.",
                                             wanted.other_build, search->binary_path));
    }
    free(wanted.other_build);
    free(wanted.build_id);
    return wanted.best;
}

static void try_beside(quest *wanted, const char *neighbour, const char *name)
{
    /* The neighbour is often a link in a .build-id tree, and the name starts from its target. */
    char *resolved = realpath(neighbour, NULL);
    char *directory = directory_of(resolved ? resolved : neighbour);
    try_path(wanted, text_format("%s/%s", directory, name), false);
    free(directory);
    free(resolved);
}

debug_file debug_file_find_shared(const debug_search *search, const elf_file *holder,
                                  const char *holder_path, text_list *warnings)
{
    const elf_section *section = elf_file_section(holder, ".gnu_debugaltlink");
    byte_reader reader = section ? section->content : (byte_reader){0};
    const char *name = bytes_read_text(&reader);
    if (reader.failed || reader.left == 0) {
        return (debug_file){0};
    }
    quest wanted = {.build_id = bytes_to_hex(reader.next, reader.left), .is_shared = true};
    if (search->kept_shared_path) {
        try_path(&wanted, text_copy(search->kept_shared_path), false);
    }
    if (name[0] == '/') {
        try_path(&wanted, text_copy(name), false);
    } else {
        try_beside(&wanted, holder_path, name);
        try_beside(&wanted, search->binary_path, name);
    }
    try_build_id(&wanted, SYSTEM_ROOT);
    const char *below_root = strstr(name, "/.dwz/");
    for (size_t i = 0; i < search->roots.count; i++) {
        const char *root = search->roots.items[i];
        try_build_id(&wanted, root);
        if (below_root) {
            try_path(&wanted, text_format("%s%s", root, below_root), false);
        }
        try_all_files(&wanted, root);
    }
    if (!wanted.is_done) {
        text_list_take(warnings, text_format("%s keeps part of its debug information in %s, which "
                                             "was not found, so some names and lines are missing. "
                                             "Give that file's folder with --debug-dir.",
                                             search->binary_path, name));
    }
    free(wanted.build_id);
    return wanted.best;
}

void debug_file_close(debug_file *found)
{
    elf_file_close(found->file);
    free(found->path);
    *found = (debug_file){0};
}
