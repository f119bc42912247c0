/* Its hot function's name and a line of its loop look like markup. */
#include "spin.h"

#line 1 "</script><img src=x onerror=alert(1)>;'.c"
static void hot(void) __asm__("\"</script><script>alert('name')</script><!--;&amp;\"");

__attribute__((noinline)) static void hot(void)
{
    SPIN("hot", 0.4);
}

int main(void)
{
    hot();
    return 0;
}
