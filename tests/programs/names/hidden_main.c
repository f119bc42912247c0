void small(void);

int main(void)
{
    small();
    return 0;
}
