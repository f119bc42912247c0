/* The shortest loop that a counting run can meet. */
int main(void)
{
    for (long i = 0; i < 1500000000; i++) {
        __asm__ volatile("" : "+r"(i));
    }
    return 0;
}
