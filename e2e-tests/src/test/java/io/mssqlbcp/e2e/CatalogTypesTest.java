package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.Optional;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A catalog's table is read with its columns' own sizes, and written with the widest. */
class CatalogTypesTest extends JobTestBase {
    private List<String> definition(String table) {
        return db.lines(
                "SELECT name, TYPE_NAME(user_type_id), max_length, precision, scale, is_nullable,"
                        + " collation_name FROM sys.columns WHERE object_id = OBJECT_ID('$."
                        + table
                        + "') ORDER BY column_id");
    }

    @Test
    void arithmeticAndComparisonsKeepEveryDigit() {
        db.run(
                "CREATE TABLE $.px (id int PRIMARY KEY, price decimal(10,2), rate decimal(12,8))",
                "INSERT INTO $.px VALUES (1, 1.24, 0.00001234)");
        SqlSession sql = batchSession();

        assertThat(sql.lines("SELECT rate * 2, CASE WHEN id = 1 THEN rate ELSE price END FROM px"))
                .containsExactly("0.00002468|0.00001234");
        assertThat(sql.lines("SELECT price FROM px UNION ALL SELECT rate FROM px"))
                .containsExactlyInAnyOrder("1.24000000", "0.00001234");
        assertThat(sql.lines("SELECT COUNT(*) FROM px WHERE price = 1.235")).containsExactly("0");
    }

    /** Each is another way for the planner to ask for the table. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t SELECT id + 1, rate, code || 'long', rate * rate FROM t",
                "INSERT INTO t (id, code, square) SELECT id + 1, code || 'long', rate * rate FROM"
                        + " t",
                "INSERT INTO t (id, code, square) SELECT * FROM (SELECT id + 1, code || 'long',"
                        + " rate * rate FROM t)",
                "INSERT INTO t (id, code, square) WITH w AS (SELECT * FROM t) SELECT id + 1, code"
                        + " || 'long', rate * rate FROM w",
                "INSERT INTO t /*+ OPTIONS('sink.parallelism' = '1') */ (id, code, square) SELECT"
                    + " id + 1, code || 'long', rate * rate FROM t /*+ OPTIONS('scan.parallelism' ="
                    + " '1') */",
                "EXECUTE STATEMENT SET BEGIN INSERT INTO t (id, code, square) SELECT id + 1, code"
                        + " || 'long', rate * rate FROM t; END",
                "SELECT id + 1, rate, code || 'long', rate * rate FROM t"
            })
    void oneStatementReadsExactlyAndWritesUncut(String statement) throws Exception {
        db.run(
                "CREATE TABLE $.t (id int, rate decimal(12,8) NOT NULL DEFAULT 7, code varchar(5),"
                        + " square decimal(20,16))",
                "INSERT INTO $.t VALUES (1, 0.00012345, 'a', NULL), (3, 1, 'ab', NULL), (5, 100,"
                        + " 'a', NULL)");
        SqlSession sql = session("sink.on-error=skip");

        if (statement.startsWith("SELECT")) {
            sql.env().sqlQuery(statement).executeInsert("t").await();
        } else {
            sql.run(statement);
        }

        assertThat(
                        db.lines(
                                "SELECT id, code, CAST(square AS varchar(30)) FROM $.t WHERE id % 2"
                                        + " = 0"))
                .containsExactly("2|along|0.0000000152399025");
        assertThat(db.count("$_bcp.rejected_rows")).isEqualTo(2);
    }

    @Test
    void anyIntegerGoesIntoAnyIntegerColumn() {
        db.run("CREATE TABLE $.t (a tinyint, b smallint, c int, d bigint)");
        SqlSession sql = session();
        for (String type : List.of("TINYINT", "SMALLINT", "INT", "BIGINT")) {
            sql.run("INSERT INTO t SELECT n, n, n, n FROM (SELECT CAST(100 AS " + type + ") AS n)");
        }

        assertThat(db.lines("SELECT * FROM $.t")).hasSize(4).containsOnly("100|100|100|100");
        assertFails(() -> sql.run("INSERT INTO t (c) VALUES (4294967297)"))
                .contains("[c] is int", "4294967297 is out of its range");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "smallint | 7 | false",
                "varchar(5) | 'a' | false",
                "date | '2024-01-01' | false",
                "decimal(10,2) | 1.25 | true",
                "datetime2(3) | '2024-01-01 10:00:00' | true"
            })
    void updatingQueryUpsertsOnKeyThatIsWrittenAsWiderType(
            String type, String key, boolean castHidesKey) {
        db.run(
                "CREATE TABLE $.events (k " + type + " NOT NULL)",
                "CREATE TABLE $.totals (k " + type + " PRIMARY KEY, n int)",
                "INSERT INTO $.events VALUES (" + key + "), (" + key + "), (" + key + ")");

        session()
                .run(
                        "INSERT INTO totals SELECT k, COUNT(*) FROM events GROUP BY k"
                                + (castHidesKey ? " ON CONFLICT DO DEDUPLICATE" : ""));

        assertThat(db.lines("SELECT n FROM $.totals WHERE k = " + key)).containsExactly("3");
    }

    @Test
    void viewsColumnIsNeverTakenToBeNotNull() {
        db.run("CREATE TABLE $.t (n int NOT NULL)", "CREATE VIEW $.v AS SELECT n FROM $.t");
        SqlSession sql = session();

        assertThat(sql.lines("DESCRIBE t").get(0)).startsWith("n|INT|false");
        assertThat(sql.lines("DESCRIBE v").get(0)).startsWith("n|INT|true");
    }

    @Test
    void likeKeepsTypesNotNullKeyAndComments() {
        db.run(
                "CREATE TABLE $.t (id int IDENTITY PRIMARY KEY, amount decimal(12,4) NOT NULL, code"
                    + " varchar(5) NOT NULL DEFAULT 'a', padded nchar(3), tiny tinyint, cash money,"
                    + " u uniqueidentifier, seen datetime, at_time time(5), sent datetimeoffset(0),"
                    + " raw_bytes binary(4), body nvarchar(max))");
        SqlSession sql =
                session()
                        .run(
                                "ALTER TABLE t MODIFY amount DECIMAL(12, 4) COMMENT 'net'",
                                "CREATE TABLE u LIKE t");

        assertThat(definition("u")).isEqualTo(definition("t"));
        assertThat(sql.lines("DESCRIBE u"))
                .startsWith(
                        "id|INT|false|PRI(id)|null|null|int NOT NULL",
                        "amount|DECIMAL(12, 4)|false|null|null|null|decimal(12,4) NOT NULL: net");
        assertThat(session("catalog.time-types=lossless").lines("DESCRIBE u"))
                .anyMatch(column -> column.startsWith("sent|STRING"));
    }

    @Test
    void temporaryTableLikeACatalogsIsReadButNotWritten() {
        db.run("CREATE TABLE $.t (code varchar(3))", "INSERT INTO $.t VALUES ('abc')");
        SqlSession sql =
                session()
                        .run(
                                "CREATE TEMPORARY TABLE w WITH ('connector' = 'mssql-bcp',"
                                        + " 'table-name' = '$.t', 'url' = '"
                                        + Database.url().replace("'", "''")
                                        + "') LIKE t (OVERWRITING OPTIONS)");

        Throwable failure = catchThrowable(() -> sql.run("INSERT INTO w VALUES ('too long')"));

        assertThat(sql.lines("SELECT * FROM w")).containsExactly("abc");
        assertThat(failure).hasStackTraceContaining("Write to the catalog's table");
        assertThat(ExceptionUtils.stringifyException(failure)).doesNotContain("jdbc:");
    }

    @Test
    void likeTakesOtherColumnsAndKeysAndMakesTemporaryTables() {
        db.run("CREATE TABLE $.t (name varchar(max) NOT NULL, code varchar(5) NOT NULL)");

        SqlSession sql =
                session()
                        .run(
                                "CREATE TABLE u (n INT, PRIMARY KEY (name, code) NOT ENFORCED) LIKE"
                                        + " t",
                                "CREATE TEMPORARY TABLE fake WITH ('connector' = 'datagen',"
                                        + " 'number-of-rows' = '3') LIKE t (OVERWRITING OPTIONS)");

        assertThat(sql.rows("DESCRIBE u"))
                .extracting(row -> row.getField(6))
                .containsExactly("nvarchar(450) NOT NULL", "varchar(5) NOT NULL", "int");
        assertThat(sql.lines("SELECT CHAR_LENGTH(code) FROM fake")).containsExactly("5", "5", "5");
    }

    @ParameterizedTest
    @CsvSource({
        "true, CREATE TABLE u AS SELECT * FROM t",
        "false, CREATE TABLE u AS SELECT * FROM t",
        "true, INSERT INTO t /*+ OPTIONS('sink.create-table' = 'replace') */ SELECT * FROM t"
    })
    void tableMadeFromQueryKeepsPrecisionAndLength(String atomic, String statement) {
        db.run(
                "CREATE TABLE $.t (n smallint, amount decimal(12,4), code nvarchar(5), raw_bytes"
                        + " varbinary(4), seen datetime2(2), sent datetimeoffset(1))",
                "INSERT INTO $.t (n, amount) VALUES (1, 1.2345)");
        List<String> original = definition("t");
        String made = statement.startsWith("CREATE") ? "u" : "t";

        session().set("table.rtas-ctas.atomicity-enabled", atomic).run(statement);

        assertThat(definition(made)).isEqualTo(original);
        assertThat(db.lines("SELECT n, amount FROM $." + made)).containsExactly("1|1.2345");
    }

    /** As if Flink came to ask for a target in the way that it asks for a source. */
    @Test
    void sinkRefusesTheSchemaForReads() throws Exception {
        db.run("CREATE TABLE $.t (code varchar(2))");
        SqlSession sql = session();
        Catalog real = sql.env().getCatalog("mssql").orElseThrow();
        CatalogBaseTable read = real.getTable(new ObjectPath(db.schema(), "t"));
        sql.env()
                .registerCatalog(
                        "caching",
                        new GenericInMemoryCatalog("caching", db.schema()) {
                            @Override
                            public CatalogBaseTable getTable(ObjectPath path) {
                                return read;
                            }

                            @Override
                            public Optional<Factory> getFactory() {
                                return real.getFactory();
                            }
                        });

        assertFails(() -> sql.run("INSERT INTO caching.$.t VALUES ('long')"))
                .contains("wants to write", "could change values");
        assertThat(db.count("$.t")).isZero();
    }
}
