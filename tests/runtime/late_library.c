/* A library whose function is first called long after the program has started. */
unsigned late_work(unsigned rounds, void (*call_back)(void));

unsigned late_work(unsigned rounds, void (*call_back)(void))
{
    for (unsigned round = 0; round < rounds; round++)
        call_back();
    return rounds;
}
