// Exceptions, some of which .NET raises from a signal handler, write barriers, a moving collector and threads.
// See tour.c for the argument.
using System;
using System.Threading;

class Tree
{
    public Tree Left, Right;
    readonly int value;

    public Tree(int depth, int value)
    {
        this.value = value % 100;
        if (depth == 0)
            return;
        Left = new Tree(depth - 1, value + 1);
        Right = new Tree(depth - 1, value / 2);
    }

    public int Total() => Left == null ? value : Left.Total() + Right.Total();
}

class Tour
{
    int kinds, value, sum, caught, cleaned;
    Tree kept;

    int Step()
    {
        switch (value % kinds) {
        case 0: return value * 3;
        case 1: return (kept = new Tree(8, value)).Total();
        case 2: return int.Parse(value % 5 == 0 ? "x" : "42");
        case 3: return (value / 7.0).ToString("F3").Length;
        case 4: return (new int[value % 9])[4];
        case 5: return value / (value % 3);
        case 6: return new Tree(value % 3, value).Left.Total();
        default: return ((IComparable)value).CompareTo(30000);
        }
    }

    int Descend(int depth)
    {
        try {
            return depth == 0 ? Step() : Descend(depth - 1) + 1;
        } finally {
            cleaned++;
        }
    }

    void Work()
    {
        for (int round = 1; round <= 300; round++) {
            value = (value * 75 + 74) % 65537;
            try {
                sum += Descend(value % 7);
            } catch (FormatException) {
                caught++;
            } catch (Exception error) when (value % 2 == 0 || error is SystemException) {
                sum += error.GetType().Name.Length;
            }
            if (round % 100 == 0)
                GC.Collect();
        }
        sum += kept.Total();
    }

    static void Main(string[] arguments)
    {
        int kinds = int.Parse(arguments[0]);
        var workers = new Tour[4];
        var threads = new Thread[4];
        for (int number = 0; number < 4; number++) {
            workers[number] = new Tour { kinds = kinds, value = number + kinds };
            threads[number] = new Thread(workers[number].Work);
            threads[number].Start();
        }
        for (int number = 0; number < 4; number++) {
            threads[number].Join();
            Tour own = workers[number];
            Console.WriteLine("thread " + number + " sum " + own.sum + " caught " + own.caught + " cleaned " + own.cleaned);
        }
        Console.WriteLine(GC.CollectionCount(GC.MaxGeneration) > 0 ? "collected true\ndone" : "collected false\ndone");
    }
}
