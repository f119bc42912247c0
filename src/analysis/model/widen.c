#include "analysis/model/widen.h"

#include <string.h>

void widen_split(const char *text, text_list *words)
{
    size_t length = strcspn(text, " ");
    text_list_take(words, text_copy_span(text, length));
    for (text += length; *text; text += length) {
        text += strspn(text, ", ");
        int depth = 0;
        for (length = 0; text[length] && (depth > 0 || text[length] != ','); length++) {
            depth += (strchr("([{", text[length]) != NULL) - (strchr(")]}", text[length]) != NULL);
        }
        text_list_take(words, text_copy_span(text, length));
    }
}

char *widen_join(const char *mnemonic, char *const *operands, size_t count)
{
    char *text = text_copy(mnemonic);
    for (size_t i = 0; i < count; i++) {
        text_append(&text, "%s%s", i ? ", " : " ", operands[i]);
    }
    return text;
}
