<?php
// Runs the interpreter's threaded code, whose labels are stored on the heap, and the stack switches of fibers.
function collatz(int $n): Generator
{
    for (; $n != 1; $n = $n % 2 ? 3 * $n + 1 : $n >> 1) {
        yield $n;
    }
}

$lengths = [];
foreach (range(1, 3000) as $n) {
    $lengths["n$n"] = iterator_count(collatz($n));
}
uksort($lengths, fn($a, $b) => [$lengths[$b], $a] <=> [$lengths[$a], $b]);
$text = json_encode(unserialize(serialize($lengths)));
$text = preg_replace_callback('/"n(\d+)"/', fn($match) => sprintf('%05x', $match[1]), $text);
foreach (['md5', 'sha256', 'crc32b', 'xxh64'] as $algorithm) {
    echo hash($algorithm, $text), "\n";
}

$caught = 0;
for ($n = 0; $n < 9000; $n++) {
    try {
        intdiv($n, $n % 3);
    } catch (DivisionByZeroError) {
        $caught++;
    }
}
echo "caught $caught\n";

$fiber = new Fiber(fn() => array_sum(array_map(fn($n) => Fiber::suspend($n), range(1, 10))));
for ($n = $fiber->start(); !$fiber->isTerminated(); $n = $fiber->resume($n));
echo "fiber gave {$fiber->getReturn()}\n";

for ($n = 0; $n < 1000; $n++) {
    $cycle = new stdClass();
    $cycle->self = $cycle;
}
echo gc_collect_cycles(), ' ', (new DateTime('@1000000000'))->modify('last day of next month')->format('c'), "\n";
exit(0);
