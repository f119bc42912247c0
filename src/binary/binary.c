#include "binary/binary.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "binary/code_walk.h"
#include "binary/labels.h"
#include "binary/source_checksum.h"

struct binary {
    elf_file *file;
    char *path;
    char *name;
    debug_search search;
    text_list warnings;
    bool is_bare;

    /* The rest is read on demand. */
    bool has_searched;
    debug_file debug;
    symbol_table symbols;
    plt_table plt;
    function_index *functions;
    dwarf_index *dwarf;
    labeller *labels;
    bool has_relocations;
    relocation_list relocations;
};

binary *binary_open(const binary_options *options, error *err)
{
    elf_file *file = elf_file_open(options->path, err);
    if (!file) {
        return NULL;
    }
    if (!elf_file_segment(file, PT_LOAD)) {
        error_set(err,
                  "%s has no loadable segment: it is damaged, or not yet linked. Link an object "
                  "file first: cc -shared -o kernel.so FILE.o (compiled with -fPIC)",
                  options->path);
        elf_file_close(file);
        return NULL;
    }
    binary *module = memory_new(1, sizeof *module);
    module->file = file;
    module->path = text_copy(options->path);
    module->name = text_copy(options->name ? options->name : text_base_name(options->path));
    module->search.binary_path =
        file_absolute_path(options->original_path ? options->original_path : options->path);
    module->search.kept_path = text_copy(options->kept_debug_path);
    module->search.kept_shared_path = text_copy(options->kept_shared_path);
    for (size_t i = 0; options->debug_roots && i < options->debug_roots->count; i++) {
        text_list_add(&module->search.roots, options->debug_roots->items[i]);
    }
    return module;
}

binary *binary_open_bare(int fd)
{
    elf_file *file = elf_file_from_fd(fd, "the module", NULL);
    if (!file) {
        return NULL;
    }
    binary *module = memory_new(1, sizeof *module);
    *module = (binary){.file = file, .has_searched = true, .is_bare = true};
    return module;
}

size_t binary_index_bytes(const binary *module)
{
    static const char *const NAMES[] = {".symtab", ".dynsym", ".eh_frame", ".rela.plt"};
    size_t bytes = module->file->sections.count ? 0 : module->file->size / 8;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const elf_section *section = elf_file_section(module->file, NAMES[i]);
        bytes += section ? section->content.left : 0;
    }
    return bytes;
}

void binary_close(binary *module)
{
    if (!module) {
        return;
    }
    ARRAY_FREE(&module->relocations);
    labeller_free(module->labels);
    dwarf_index_free(module->dwarf);
    function_index_free(module->functions);
    plt_table_free(&module->plt);
    symbol_table_free(&module->symbols);
    debug_file_close(&module->debug);
    text_list_free(&module->warnings);
    text_list_free(&module->search.roots);
    free(module->search.kept_shared_path);
    free(module->search.kept_path);
    free(module->search.binary_path);
    free(module->name);
    free(module->path);
    elf_file_close(module->file);
    free(module);
}

isa_kind binary_isa(const binary *module)
{
    return code_isa(module->file);
}

bool binary_address_of(const binary *module, file_offset offset, elf_address *address)
{
    return elf_file_address_of(module->file, offset, address);
}

const uint8_t *binary_bytes_at(const binary *module, elf_address address, size_t *size)
{
    byte_reader bytes = elf_file_bytes_at(module->file, address);
    *size = bytes.left;
    return bytes.next;
}

const char *binary_debug_path(binary *module)
{
    if (!module->has_searched && !debug_section(module->file, "info")) {
        module->debug = debug_file_find(&module->search, module->file, &module->warnings);
    }
    module->has_searched = true;
    return module->debug.path;
}

const char *binary_shared_debug_path(const binary *module)
{
    return module->dwarf ? dwarf_index_units(module->dwarf)->shared_file.path : NULL;
}

const text_list *binary_warnings(const binary *module)
{
    return &module->warnings;
}

static dwarf_index *dwarf_of(binary *module)
{
    if (!module->dwarf) {
        const char *debug_path = binary_debug_path(module);
        module->dwarf = dwarf_index_new(
            module->file, debug_path ? module->debug.file : module->file,
            debug_path ? debug_path : module->path, &module->search, &module->warnings);
    }
    return module->dwarf;
}

static function_index *functions_of(binary *module)
{
    if (module->functions) {
        return module->functions;
    }
    binary_debug_path(module);
    symbol_table_read(&module->symbols, module->file, module->debug.file);
    plt_table_read(&module->plt, module->file, &module->symbols);
    described_ranges described = {0};
    /* Local symbols give the same bounds at a fraction of the cost. */
    if (!module->symbols.has_local_functions && !module->is_bare) {
        dwarf_index_describe_all(dwarf_of(module), &described);
    }
    module->functions =
        function_index_new(module->file, &module->symbols, &module->plt, &described);
    ARRAY_FREE(&described);
    return module->functions;
}

const binary_function *binary_function_at(binary *module, elf_address address)
{
    return function_index_at(functions_of(module), address);
}

const binary_function *binary_function_from(binary *module, elf_address address)
{
    return function_index_from(functions_of(module), address);
}

const binary_function *binary_function_named(binary *module, const char *symbol)
{
    function_index *functions = functions_of(module);
    const code_symbol *found = symbol_table_find(&module->symbols, symbol, strlen(symbol), NULL);
    /* An indirect function's symbol marks its resolver. */
    return found && found->type != STT_GNU_IFUNC ? function_index_at(functions, found->address)
                                                 : NULL;
}

const char *binary_import_at(binary *module, elf_address address)
{
    functions_of(module);
    const plt_stub *stub = plt_table_stub_at(&module->plt, address);
    return stub ? stub->target : plt_table_slot_symbol(&module->plt, address);
}

bool binary_pointer_at(binary *module, elf_address address, elf_address *value)
{
    if (!module->has_relocations) {
        relocations_read_slots(module->file, &module->relocations);
        relocations_read_data(module->file, &module->relocations);
        module->has_relocations = true;
    }
    uint32_t index = ADDRESSES_FIND(&module->relocations, address);
    if (index != NO_INDEX) {
        *value = module->relocations.items[index].value;
        return module->relocations.items[index].kind == RELOCATION_RELATIVE;
    }
    /* In a file that can be loaded anywhere, a word with no relocation is no pointer. */
    byte_reader bytes = elf_file_bytes_at(module->file, address);
    *value = bytes_read_fixed(&bytes, module->file->word_size);
    return !bytes.failed && module->file->type == ET_EXEC;
}

static labeller *labels_of(binary *module)
{
    if (!module->labels) {
        module->labels = labeller_new(&(label_sources){.module_name = module->name,
                                                       .file = module->file,
                                                       .symbols = &module->symbols,
                                                       .plt = &module->plt,
                                                       .functions = functions_of(module),
                                                       .dwarf = dwarf_of(module)});
    }
    return module->labels;
}

function_label binary_function_label(binary *module, const binary_function *function)
{
    return labeller_label(labels_of(module), function);
}

void binary_frames_at(binary *module, elf_address address, source_frames *frames)
{
    labeller_frames(labels_of(module), address, frames);
}

checksum_verdict binary_check_source(binary *module, const char *file, const char *content,
                                     size_t size)
{
    return source_checksum_compare(dwarf_index_units(dwarf_of(module)), file, content, size);
}

static const char *find_comment(const elf_file *file)
{
    const elf_section *section = file ? elf_file_section(file, ".comment") : NULL;
    const char *found = NULL;
    for (size_t at = 0; section && at < section->content.left;) {
        const char *entry = elf_string_at(section->content, at);
        if (*entry && !text_starts_with(entry, "Linker:") &&
            (!found || text_starts_with(found, "GCC:"))) {
            found = entry;
        }
        at += strnlen((const char *)section->content.next + at, section->content.left - at) + 1;
    }
    return found;
}

build_notes binary_build_notes(binary *module, elf_address address)
{
    build_notes notes = dwarf_index_build_notes(dwarf_of(module), address);
    notes.comment = find_comment(module->file);
    notes.comment = notes.comment ? notes.comment : find_comment(module->debug.file);
    return notes;
}
