/* The main function of a Python interpreter that bolt.bench links from the static libpython. */
int Py_BytesMain(int count, char **words);

int main(int count, char **words)
{
    return Py_BytesMain(count, words);
}
