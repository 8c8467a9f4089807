/* Many short SQL statements, each parsed and run once. Usage: sqlite train|measure */
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEYS = 4000
};

struct workload {
    const char *schema;
    const char *statements[8]; /* ?1, ?2 and ?3 stand for random numbers */
    uint32_t rounds;
};

static const struct workload training = {
    "CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, price INT, shelf INT); CREATE INDEX by_shelf ON item(shelf);"
    "CREATE TABLE sale(item INT, amount INT, note TEXT); CREATE INDEX by_item ON sale(item);",
    {"INSERT OR REPLACE INTO item VALUES(?1, 'item ' || ?2, ?2, ?3)", "INSERT INTO sale VALUES(?1, ?2, 'note')",
     "SELECT name, price FROM item WHERE id = ?2", "UPDATE item SET price = price + ?1 WHERE shelf = ?2",
     "SELECT count(*), sum(amount) FROM sale WHERE item BETWEEN ?1 AND ?1 + 3",
     "SELECT i.name, s.amount FROM item i JOIN sale s ON s.item = i.id WHERE i.shelf = ?3 ORDER BY 2 LIMIT 3",
     "DELETE FROM sale WHERE item = ?3 AND amount > ?1",
     "SELECT shelf, max(price) FROM item WHERE id IN (?1, ?2, ?3) AND name LIKE 'it%' GROUP BY shelf"},
    2000};

static const struct workload measured = {
    "CREATE TABLE person(id INTEGER PRIMARY KEY, town INT, mail TEXT, score INT); CREATE INDEX t ON person(town);"
    "CREATE TABLE post(author INT, title TEXT, votes INT); CREATE INDEX a ON post(author, votes);",
    {"INSERT INTO post(author, title, votes) VALUES(?2, 'title ' || ?1, ?3)",
     "INSERT OR IGNORE INTO person VALUES(?3, ?1, 'p' || ?2 || '@example.org', 0)",
     "UPDATE person SET score = score + 1, town = ?1 WHERE id = ?2",
     "SELECT mail, score FROM person WHERE town = ?3 AND mail LIKE 'p%' ORDER BY score DESC",
     "SELECT p.mail, count(*) FROM person p, post WHERE author = p.id AND p.id IN (?1, ?3) GROUP BY p.id",
     "SELECT min(votes), sum(votes) FROM post WHERE author >= ?2 AND author < ?2 + 4",
     "DELETE FROM post WHERE author = ?1 AND votes < ?2", "SELECT title FROM post WHERE author = ?3 LIMIT 2"},
    5000};

static int add_row(void *context, int count, char **values, char **names)
{
    (void)names;
    uint64_t *digest = context;
    for (int i = 0; i < count; i++)
        for (const char *letter = values[i]; letter && *letter; letter++)
            *digest = *digest * 31 + (uint8_t)*letter;
    return 0;
}

static void run(sqlite3 *database, const char *statement, uint64_t *digest)
{
    if (sqlite3_exec(database, statement, add_row, digest, NULL) != SQLITE_OK) {
        fprintf(stderr, "%s: %s\n", statement, sqlite3_errmsg(database));
        exit(EXIT_FAILURE);
    }
}

static void fill_in(const char *pattern, uint64_t bits, char *statement)
{
    for (; *pattern; pattern++) {
        if (*pattern != '?') {
            *statement++ = *pattern;
            continue;
        }
        uint64_t number = (bits >> 16 * (*++pattern - '0') & UINT16_MAX) % KEYS;
        for (uint64_t unit = 1000; unit; unit /= 10)
            *statement++ = (char)('0' + number / unit % 10);
    }
    *statement = '\0';
}

int main(int count, char **words)
{
    const struct workload *workload = count > 1 && strcmp(words[1], "train") == 0 ? &training : &measured;
    sqlite3 *database;
    uint64_t digest = 0;
    uint64_t bits = workload->rounds;
    sqlite3_open(":memory:", &database);
    run(database, workload->schema, &digest);
    for (uint32_t i = 0; i < 8 * workload->rounds; i++) {
        char statement[256];
        bits = bits * 6364136223846793005 + 1442695040888963407;
        fill_in(workload->statements[i % 8], bits, statement);
        run(database, statement, &digest);
    }
    printf("%" PRIx64 "\n", digest);
    return sqlite3_close(database);
}
