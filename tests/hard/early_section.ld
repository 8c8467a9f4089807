SECTIONS { .early : { *(.early) } } INSERT BEFORE .text;
