#include "profile/loop_id.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/text.h"

/* Having no vowels, the letters spell no word, and no month that a spreadsheet would turn into a
 * date. */
char *loop_id_make(const char *identity, elf_address header, int letters)
{
    static const char alphabet[] = "bcdfghjklmnpqrstvwxz";
    uint64_t hash = XXH64(identity, strlen(identity), 0);
    char *id = NULL;
    for (int i = 0; i < letters; i++, hash /= sizeof alphabet - 1) {
        text_append(&id, "%c", alphabet[hash % (sizeof alphabet - 1)]);
    }
    text_append(&id, "-%" PRIx64, header);
    return id;
}
