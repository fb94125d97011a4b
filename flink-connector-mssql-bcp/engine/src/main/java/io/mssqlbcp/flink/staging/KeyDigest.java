package io.mssqlbcp.flink.staging;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.types.SqlColumn;
import java.util.stream.Stream;

/**
 * T-SQL for a digest of a key, so that one of the connector's tables can hold the keys of any
 * target.
 */
final class KeyDigest {
    private KeyDigest() {}

    /** The digest of these texts, one for each of the key's columns. */
    static String of(Stream<String> texts) {
        return texts.map(text -> text + " COLLATE DATABASE_DEFAULT")
                .collect(
                        joining(
                                " + NCHAR(31) + ",
                                "HASHBYTES('SHA2_256', CAST(",
                                " AS varbinary(8000)))"));
    }

    /** The value as a text that tells it from any other. */
    static String text(String value, SqlColumn column) {
        String lossless =
                switch (column.type().kind()) {
                    case BINARY, VARBINARY, REAL, FLOAT ->
                            "CAST(HASHBYTES('SHA2_256', CAST("
                                    + value
                                    + " AS varbinary(8000))) AS bigint)";
                    case DATETIME, SMALLDATETIME -> "CAST(" + value + " AS datetime2)";
                    case MONEY, SMALLMONEY -> "CAST(" + value + " AS decimal(19, 4))";
                    default -> value;
                };
        return "CAST(" + lossless + " AS nvarchar(4000))";
    }
}
