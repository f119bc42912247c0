#include "binary/dwarf_file.h"

#include <elfutils/version.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "binary/debug_file.h"
#include "binary/packed_section.h"

#define EXPANDED_SIZE_LIMIT ((uint64_t)1 << 33)

static const char *const needed_sections[] = {
    "info", "abbrev", "str", "line", "line_str", "ranges", "rnglists", "str_offsets", "addr"};

static bool check_compression(const elf_file *file, const elf_section *section, const char *name,
                              allowance *room, error *err)
{
    uint64_t size = packed_section_size(file, section);
    if (size > EXPANDED_SIZE_LIMIT) {
        return error_set(err,
                         "%s has a section %s that expands to more than 8 GiB, so it has no source "
                         "lines. Build it with -g1.",
                         name, section->name);
    }
    return allowance_spend(room, size) ||
           error_set(err,
                     "%s has a section %s that expands to more than " ALLOWANCE_RULE " the file, "
                     "so it has no source lines. Build it without -gz.",
                     name, section->name);
}

/* libelf would unpack these names, and so find other sections than those that were checked. */
static bool has_plain_names(const elf_file *file)
{
    bool is_plain = file->sections.count > 0;
    for (size_t i = 0; i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        is_plain &= section->type != SHT_STRTAB || !(section->flags & SHF_COMPRESSED);
    }
    return is_plain;
}

/* libdw inflates every debug section that it knows, and follows .gnu_debugaltlink to any file with
 * no check. It passes over sections with no content or an unknown name, and this mapping is
 * private. */
static void hide_other_sections(Elf *elf, const bool *is_needed, size_t count)
{
    uint32_t harmless_name = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
            size_t index = elf_ndxscn(section);
            GElf_Shdr header;
            if (!gelf_getshdr(section, &header)) {
                continue;
            }
            if (index < count && is_needed[index]) {
                harmless_name = header.sh_name + 1; /* "debug_info", say, without its dot */
            } else if (pass == 1) {
                header.sh_type = header.sh_type == SHT_STRTAB ? SHT_STRTAB : SHT_NOBITS;
                header.sh_name = harmless_name;
                gelf_update_shdr(section, &header);
            }
        }
    }
}

/* Shows libdw the section as if it had never been packed. It reads the raw or the translated data,
 * by its version. A section that this cannot unpack is left to libdw. */
static void unpack_in_place(dwarf_file *opened, const elf_file *file, size_t index)
{
    const elf_section *section = &file->sections.items[index];
    void *content = packed_section_unpack(file, section);
    if (!content) {
        return;
    }
    ARRAY_PUSH(&opened->unpacked, content);
    Elf_Scn *handle = elf_getscn(opened->elf, index);
    Elf_Data *raw = elf_rawdata(handle, NULL);
    Elf_Data *translated = elf_getdata(handle, NULL);
    GElf_Shdr header;
    if (raw && translated && gelf_getshdr(handle, &header)) {
        raw->d_buf = translated->d_buf = content;
        raw->d_size = translated->d_size = header.sh_size = packed_section_size(file, section);
        raw->d_type = translated->d_type = ELF_T_BYTE;
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        gelf_update_shdr(handle, &header);
    }
}

/* Once it is unpacked. */
static byte_reader section_content(Elf *elf, const elf_file *file, const char *suffix)
{
    const elf_section *section = debug_section(file, suffix);
    Elf_Scn *handle = section ? elf_getscn(elf, (size_t)(section - file->sections.items)) : NULL;
    const Elf_Data *data = handle ? elf_getdata(handle, NULL) : NULL;
    return data && data->d_buf ? bytes_reader(data->d_buf, data->d_size) : (byte_reader){0};
}

bool dwarf_file_open(dwarf_file *opened, const elf_file *file, const char *name, allowance *room,
                     error *err)
{
    *opened = (dwarf_file){0};
    if (!has_plain_names(file)) {
        return error_set(err, "%s has a compressed string table, so it has no source lines.", name);
    }
    allowance_add_file(room, file->fd);
    bool *is_needed = memory_new(file->sections.count, sizeof *is_needed);
    for (size_t i = 0; i < COUNT_OF(needed_sections); i++) {
        const elf_section *section = debug_section(file, needed_sections[i]);
        if (section && !check_compression(file, section, name, room, err)) {
            free(is_needed);
            return false;
        }
        if (section) {
            is_needed[section - file->sections.items] = true;
        }
    }
    elf_version(EV_CURRENT);
    opened->elf = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (opened->elf) {
        hide_other_sections(opened->elf, is_needed, file->sections.count);
        for (size_t i = 0; i < file->sections.count; i++) {
            if (is_needed[i]) {
                unpack_in_place(opened, file, i);
            }
        }
        opened->dwarf = dwarf_begin_elf(opened->elf, DWARF_C_READ, NULL);
    }
    free(is_needed);
    if (!opened->dwarf) {
        error_set(err,
                  "The debug information of %s cannot be read (%s), so it has no source lines. "
                  "Rebuild it with -g and without -gz.",
                  name, opened->elf ? dwarf_errmsg(-1) : elf_errmsg(-1));
        dwarf_file_close(opened);
        return false;
    }
    opened->sections = (line_sections){section_content(opened->elf, file, "line"),
                                       section_content(opened->elf, file, "line_str"),
                                       section_content(opened->elf, file, "str")};
    return true;
}

void dwarf_file_close(dwarf_file *opened)
{
    dwarf_end(opened->dwarf);
    elf_end(opened->elf);
    for (size_t i = 0; i < opened->unpacked.count; i++) {
        free(opened->unpacked.items[i]);
    }
    ARRAY_FREE(&opened->unpacked);
    *opened = (dwarf_file){0};
}

bool dwarf_file_admit_split(const char *path, allowance *room)
{
    elf_file *file = elf_file_open(path, NULL);
    if (!file) {
        return access(path, F_OK) != 0;
    }
    allowance_add_file(room, file->fd);
    bool is_safe = has_plain_names(file);
    for (size_t i = 0; is_safe && i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        is_safe = !strstr(section->name, "gnu_debugaltlink") &&
                  (_ELFUTILS_PREREQ(0, 189) || !packed_section_is_zstd(section)) &&
                  check_compression(file, section, path, room, NULL);
    }
    elf_file_close(file);
    return is_safe;
}
