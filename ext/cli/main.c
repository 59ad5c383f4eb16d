/* The profvtab command. */
#include <stdio.h>
#include <string.h>

#include "profvtab.h"

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused;
    (void)names;
    for (int i = 0; i < count; i++) {
        printf("%s%c", values[i] ? values[i] : "", i + 1 < count ? '\t' : '\n');
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts("profvtab " PROFVTAB_VERSION);
        return 0;
    }
    if (argc != 3 || strcmp(argv[1], "sql") != 0) {
        fputs("usage: profvtab sql QUERY\n", stderr);
        return 2;
    }
    sqlite3 *db = NULL;
    int status = 0;
    if (sqlite3_open(":memory:", &db) != SQLITE_OK ||
        sqlite3_profvtab_init(db, NULL, NULL) != SQLITE_OK ||
        sqlite3_exec(db, argv[2], print_row, NULL, NULL) != SQLITE_OK) {
        fprintf(stderr, "%s\n", sqlite3_errmsg(db));
        status = 2;
    }
    sqlite3_close(db);
    return status;
}
