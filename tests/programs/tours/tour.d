// Chained exceptions, scope guards, fibers, a collector that stops threads with signals. See tour.c for the argument.
import core.memory : GC;
import core.thread : Fiber, Thread;
import std.conv : to;
import std.format : format;
import std.stdio : writeln;

class Large : Exception
{
    uint amount;

    this(uint amount)
    {
        super("large");
        this.amount = amount;
    }
}

class Tree
{
    Tree left, right;
    uint value;

    this(uint depth, uint value)
    {
        this.value = value % 100;
        if (depth == 0)
            return;
        left = new Tree(depth - 1, value + 1);
        right = new Tree(depth - 1, value / 2);
    }

    uint total()
    {
        return left ? left.total + right.total : value;
    }
}

class Worker : Thread
{
    uint kinds, value, sum, caught, cleaned;
    Exception[2] inFlight; // The collector does not see those that gdc's library holds while it chains them.

    this(uint number, uint kinds)
    {
        super(&work);
        this.kinds = kinds;
        value = number + kinds;
    }

    uint throwTwice()
    {
        scope (exit)
            cleaned++;
        inFlight = [new Exception("first"), new Large(value)];
        try
            throw inFlight[0];
        finally
            throw inFlight[1];
    }

    uint countYields()
    {
        uint count;
        auto fiber = new Fiber({ foreach (_; 0 .. value % 4) Fiber.yield(); }, 1 << 16);
        for (; fiber.state != Fiber.State.TERM; count++)
            fiber.call();
        return count;
    }

    uint step()
    {
        switch (value % kinds)
        {
        case 0: return value * 3;
        case 1: return new Tree(5, value).total;
        case 2:
            if (value % 5 == 0)
                throw new Exception("small");
            return value + 2;
        case 3: return cast(uint) format("%.3f %x", value / 7.0, value).length;
        case 4: return throwTwice();
        case 5: return [value % 3: 1, 7: 2].get(1, 9);
        case 6: throw new Large(value);
        default: return countYields();
        }
    }

    uint descend(uint depth)
    {
        scope (exit)
            cleaned++;
        scope (failure)
            sum++;
        return depth ? descend(depth - 1) + 1 : step();
    }

    void work()
    {
        foreach (round; 1 .. 601)
        {
            value = (value * 75 + 74) % 65_537;
            try
            {
                const result = descend(value % 7);
                sum += result;
            }
            catch (Large large)
                sum += large.amount;
            catch (Exception chain)
                foreach (link; chain)
                    caught += link.msg.length;
            if (round % 200 == 0)
                GC.collect();
        }
    }
}

void main(string[] arguments)
{
    Worker[] workers;
    foreach (number; 0 .. 4)
        workers ~= cast(Worker) new Worker(number, arguments[1].to!uint).start();
    foreach (number, worker; workers)
    {
        worker.join();
        writeln("thread ", number, " sum ", worker.sum, " caught ", worker.caught, " cleaned ", worker.cleaned);
    }
    writeln("collected ", GC.profileStats.numCollections > 0, "\ndone");
}
