#include "unit/check.h"

#include <locale.h>

#include "base/shell.h"
#include "base/unicode.h"

static void assert_text(char *made, const char *expected)
{
    assert_string_equal(made, expected);
    free(made);
}

static void escapes_what_is_not_text(void **state)
{
    (void)state;
    assert_text(unicode_valid("é\033\xff"), "é\033\\xff");
    assert_text(unicode_valid("\xc0\xaf \xed\xa0\x80 \xe2\x82"),
                "\\xc0\\xaf \\xed\\xa0\\x80 \\xe2\\x82");
    assert_text(unicode_printable("é\033[m\xc2\x9b\n"), "é\\x1b[m\\xc2\\x9b\\x0a");
}

static void shortens_in_the_middle_by_columns(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_text(unicode_shorten("abcdefghij", 10), "abcdefghij");
    assert_text(unicode_shorten("abcdefghij", 7), "ab..hij");
    assert_int_equal(unicode_width("行列é"), 5);
    assert_text(unicode_shorten("行列の積を計算", 8), "行..計算");
}

static void splits_as_a_shell_would(void **state)
{
    (void)state;
    text_list words = {0};
    assert_true(shell_split(" mpirun\t-x 'A=b c' \"d\\\"\\e\" f\\ g '' $h\r\n", &words));
    assert_text(shell_join(words.items, words.count), "mpirun -x 'A=b c' 'd\"\\e' 'f g' '' '$h'");
    assert_false(shell_split("a 'b", &words));
    assert_text(shell_quote("it's"), "'it'\\''s'");
    assert_text(shell_quote("a\n'\\"), "$'a\\x0a\\'\\\\'");
    text_list_free(&words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_what_is_not_text),
        cmocka_unit_test(shortens_in_the_middle_by_columns),
        cmocka_unit_test(splits_as_a_shell_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
