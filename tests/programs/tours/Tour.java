// Exceptions, some of which the JVM raises from a signal handler, compiled code, a moving collector and threads.
// See tour.c for the argument.
import java.lang.ref.WeakReference;

class Tour extends Thread {
    record Tree(Tree left, Tree right, int value) {
        static Tree build(int depth, int value) {
            return depth == 0 ? new Tree(null, null, value % 100)
                              : new Tree(build(depth - 1, value + 1), build(depth - 1, value / 2), 0);
        }

        int total() {
            return left == null ? value : left.total() + right.total();
        }
    }

    final int kinds;
    int value, sum, caught, cleaned;

    Tour(int number, int kinds) {
        this.kinds = kinds;
        value = number + kinds;
    }

    int step() {
        return switch (value % kinds) {
            case 0 -> value * 3;
            case 1 -> Tree.build(8, value).total();
            case 2 -> Integer.parseInt(value % 5 == 0 ? "x" : "42");
            case 3 -> Double.toString(value / 7.0).length();
            case 4 -> (new int[value % 9])[4];
            case 5 -> value / (value % 3);
            case 6 -> Tree.build(value % 3, value).left().value();
            default -> (int) (100 * StrictMath.sin(value));
        };
    }

    int descend(int depth) {
        try {
            return depth == 0 ? step() : descend(depth - 1) + 1;
        } finally {
            cleaned++;
        }
    }

    @Override
    public void run() {
        for (int round = 1; round <= 2000; round++) {
            value = (value * 75 + 74) % 65537;
            try {
                sum += descend(value % 7);
            } catch (RuntimeException error) {
                caught++;
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        var garbage = new WeakReference<>(new Object());
        var workers = new Tour[4];
        for (int number = 0; number < 4; number++) {
            workers[number] = new Tour(number, Integer.parseInt(arguments[0]));
            workers[number].start();
        }
        System.gc();
        for (int number = 0; number < 4; number++) {
            Tour own = workers[number];
            own.join();
            System.out.println("thread " + number + " sum " + own.sum + " caught " + own.caught + " cleaned " + own.cleaned);
        }
        System.out.println("collected " + (garbage.get() == null) + "\ndone");
    }
}
