/* A comment of the form "ran N" gives its line's count when the program is run once. */
static volatile int sum;

__attribute__((noinline)) static void add_odd(int value)
{
    if (value % 2)    /* ran 10 */
        sum += value; /* ran 5 */
    if (value > 100)
        sum = 0; /* ran 0 */
}

__attribute__((noinline)) void unused(void)
{
    sum = 1; /* ran 0 */
}

int main(void)
{
    for (volatile int value = 0; value < 10; value++)
        add_odd(value); /* ran 10 */
    return sum != 25;   /* ran 1 */
}
