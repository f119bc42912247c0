/* A compensated sum, whose compensation fast maths removes. */
#include <stdio.h>

enum { TERMS = 5000000 };

int main(void)
{
    static volatile float given = 0.1F;
    float term = given;
    float sum = 0;
    float lost = 0;
    for (int i = 0; i < TERMS; i++) {
        float corrected = term - lost;
        float next = sum + corrected;
        lost = (next - sum) - corrected;
        sum = next;
    }
    printf("sum = %.9g\n", sum);
    return 0;
}
