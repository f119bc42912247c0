#include "binary/demangle_cxx.h"

#include <demangle.h>
#include <setjmp.h>
#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

/* libiberty works on the stack, in proportion to the symbol's length. Its own limit of 1,024
 * characters refuses everyday expression templates. */
enum { SYMBOL_LIMIT = 4096, NAME_LIMIT = 1 << 16 };

typedef struct {
    byte_buffer text;
    jmp_buf too_long;
} name_writer;

/* Back-references let a short symbol stand for a name of exponential length. The callback form of
 * the demangler holds nothing on the heap, so it is safe to jump out of. */
static void write_part(const char *part, size_t length, void *context)
{
    name_writer *writer = context;
    if (writer->text.count + length > NAME_LIMIT) {
        longjmp(writer->too_long, 1);
    }
    bytes_write_span(&writer->text, part, length);
}

static bool write_name(name_writer *writer, const char *symbol)
{
    if (setjmp(writer->too_long)) {
        return false;
    }
    return cplus_demangle_v3_callback(
               symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT, write_part,
               writer) != 0;
}

static void remove_abi_tags(char *name)
{
    for (char *tag = name, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));) {
        memmove(tag, end + 1, strlen(end + 1) + 1);
    }
}

char *demangle_cxx(const char *symbol)
{
    if (!text_starts_with(symbol, "_Z") || strlen(symbol) > SYMBOL_LIMIT) {
        return NULL;
    }
    name_writer writer = {0};
    char *name = NULL;
    if (write_name(&writer, symbol) && writer.text.count > 0) {
        name = text_copy_span((const char *)writer.text.items, writer.text.count);
        remove_abi_tags(name);
    }
    ARRAY_FREE(&writer.text);
    return name;
}
