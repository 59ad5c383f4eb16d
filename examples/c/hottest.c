/* Prints the hottest functions of some profiles, with profvtab linked into the program.
 *
 *     cc hottest.c $(pkg-config --cflags --libs profvtab sqlite3) -o hottest
 *     ./hottest '../profiles/nightly/2026-12-0?.txt'
 */
#include <stdio.h>
#include <stdlib.h>

#include <profvtab.h>
#include <sqlite3.h>

static const char QUERY[] = "SELECT name, sum(self) AS cost, unit FROM nodes(?)"
                            " GROUP BY key, metric, unit ORDER BY cost DESC LIMIT 5";

static int print_hottest(sqlite3 *db, const char *source) {
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(db, QUERY, -1, &statement, NULL);
    if (result != SQLITE_OK) {
        return result;
    }
    sqlite3_bind_text(statement, 1, source, -1, SQLITE_STATIC);
    while (sqlite3_step(statement) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(statement, 0);
        const char *unit = (const char *)sqlite3_column_text(statement, 2);
        printf("%10.0f %s  %s\n", sqlite3_column_double(statement, 1), unit ? unit : "",
               name ? name : "(no name)");
    }
    return sqlite3_finalize(statement);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)fputs("usage: hottest FILE-OR-GLOB\n", stderr);
        return EXIT_FAILURE;
    }
    sqlite3 *db = NULL;
    int result = sqlite3_open(":memory:", &db);
    if (result == SQLITE_OK) {
        result = sqlite3_profvtab_init(db, NULL, NULL);
    }
    if (result == SQLITE_OK) {
        result = print_hottest(db, argv[1]);
    }
    if (result != SQLITE_OK) {
        (void)fprintf(stderr, "%s: %s\n", sqlite3_errstr(result), sqlite3_errmsg(db));
    }
    sqlite3_close(db);
    return result == SQLITE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
