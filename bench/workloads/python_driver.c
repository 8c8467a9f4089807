int Py_BytesMain(int count, char **words);

int main(int count, char **words)
{
    return Py_BytesMain(count, words);
}
