/* A libFuzzer target for options: the first line is given to the tables and writers as their
 * options, and the rest as a profile and as a stack. */
#include <sqlite3.h>

#include "base/utf8.h"
#include "invariants.h"
#include "profvtab.h"

static const char *const QUERIES[] = {
    "SELECT * FROM nodes(?2, ?1)",
    "SELECT * FROM edges(?2, ?1)",
    "SELECT * FROM tree(?2, ?1)",
    "SELECT * FROM lines(?2, ?1)",
    "SELECT prof_folded(stack, value) FROM samples(?2, ?1)",
    "SELECT * FROM problems(?2, ?1)",
    "SELECT * FROM prof_diff(?2, CAST('main;a (x.c:1) 2' AS BLOB), ?1)",
    "SELECT * FROM prof_diff_stacks(?2, CAST('main;_Z1fIiEvT_ 2' AS BLOB), ?1)",
    "SELECT * FROM prof_gate(CAST('main;a (x.c:1) 2' AS BLOB), ?2, ?1)",
    "SELECT * FROM prof_series(?2, ?1)",
    "SELECT * FROM prof_trend(?2, ?1)",
    "SELECT prof_pprof(?2, 3, ?1)",
    "SELECT prof_speedscope(?2, 3, ?1)",
    "SELECT prof_flamegraph(?2, 3, ?1)",
    "SELECT prof_flamegraph_diff(?2, 3, 4, ?1)",
    "SELECT prof_dot(?2, ?1, 3, ?1)",
};

static void check_row(sqlite3_stmt *statement) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        if (sqlite3_column_type(statement, i) == SQLITE_TEXT) {
            const char *text = (const char *)sqlite3_column_text(statement, i);
            REQUIRE(utf8_is_valid((Text){text, (size_t)sqlite3_column_bytes(statement, i)}));
        }
    }
}

static void run(sqlite3 *db, const char *query, Text options, Text profile) {
    sqlite3_stmt *statement = NULL;
    REQUIRE(sqlite3_prepare_v2(db, query, -1, &statement, NULL) == SQLITE_OK);
    sqlite3_bind_text(statement, 1, options.ptr, (int)options.len, SQLITE_STATIC);
    sqlite3_bind_blob(statement, 2, profile.ptr, (int)profile.len, SQLITE_STATIC);
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        check_row(statement);
    }
    REQUIRE(result == SQLITE_DONE || (result == SQLITE_ERROR &&
                                      text_starts_with(text_of(sqlite3_errmsg(db)), "profvtab: ")));
    sqlite3_finalize(statement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text profile = {(const char *)data, size};
    Text options = NO_TEXT;
    text_take_field(&profile, '\n', &options);
    sqlite3 *db = NULL;
    sqlite3_auto_extension((void (*)(void))sqlite3_profvtab_init);
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        run(db, QUERIES[i], options, profile);
    }
    REQUIRE(sqlite3_close(db) == SQLITE_OK);
    return 0;
}
