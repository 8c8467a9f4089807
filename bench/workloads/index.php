<?php
// Parses source files into nested blocks, indexes their words and ranks them. Usage: php index.php train|measure
final class Block
{
    public array $words = [];
    public array $blocks = [];

    public function weigh(array &$weights, int $depth): int
    {
        $total = 0;
        foreach ($this->words as $word) {
            $weights[$word] = ($weights[$word] ?? 0) + $depth;
            $total += strlen($word) * $depth;
        }
        foreach ($this->blocks as $block)
            $total += $block->weigh($weights, $depth + 1);
        return $total;
    }
}

function is_letter(string $letter): bool
{
    return ($letter >= 'a' && $letter <= 'z') || ($letter >= 'A' && $letter <= 'Z') || $letter === '_';
}

function parse(string $text, int &$at): Block
{
    $block = new Block();
    for ($word = ''; $at < strlen($text);) {
        $letter = $text[$at++];
        if (is_letter($letter)) {
            $word .= $letter;
            continue;
        }
        if ($word !== '')
            $block->words[] = strtolower($word);
        $word = '';
        if ($letter === '{' || $letter === '(')
            $block->blocks[] = parse($text, $at);
        elseif ($letter === '}' || $letter === ')')
            break;
    }
    return $block;
}

$pattern = $argv[1] === 'train' ? '/usr/include/stb/stb_[a-i]*.h' : '/usr/include/stb/stb_[j-z]*.h';
for ($round = 0; $round < 4; $round++) {
    foreach (glob($pattern) as $path) {
        $text = file_get_contents($path);
        $weights = [];
        for ($at = 0, $total = 0; $at < strlen($text);)
            $total += parse($text, $at)->weigh($weights, $round + 1);
        uksort($weights, fn($a, $b) => $weights[$b] <=> $weights[$a] ?: strcmp($a, $b));
        printf("%s %d %s\n", basename($path), $total, md5(json_encode(unserialize(serialize($weights)))));
    }
}
