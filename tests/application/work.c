/* Work that a new layout makes faster: the usual path of its loop is full of taken branches. It is built as a library,
 * with WORK set to the function's name. */
static volatile long sum;

long WORK(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        if (sum < 0)
            sum = i;
        if (sum < -1)
            sum = -i;
    }
    return sum;
}
