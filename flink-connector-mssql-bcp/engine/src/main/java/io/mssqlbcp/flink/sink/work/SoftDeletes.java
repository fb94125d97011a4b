package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.types.SqlType;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The T-SQL for a delete {@code w} that keeps the target's row {@code t}, and sets its column
 * {@code flag}.
 */
record SoftDeletes(Target target, String flag) {
    private boolean isBit() {
        return target.table().readable(flag).type().kind() == SqlType.Kind.BIT;
    }

    /** The flag of a row that is not deleted. */
    String cleared() {
        return isBit() ? "0" : "NULL";
    }

    /**
     * What the delete sets. The row keeps the time of its first delete, and its highest version.
     */
    Map<String, String> assignments() {
        Map<String, String> values = new LinkedHashMap<>();
        values.put(
                flag,
                isBit()
                        ? "1"
                        : "COALESCE(t.%s, %s)".formatted(Sql.quote(flag), target.nowAs(flag)));
        String version = target.rule().sequence();
        if (version != null) {
            values.put(
                    version,
                    Sql.of(
                            "CASE WHEN {raises} THEN w.{version} ELSE t.{version} END",
                            raises(version),
                            Sql.quote(version)));
        }
        return values;
    }

    private static String raises(String version) {
        return Sql.of(
                """
                (w.{version} > t.{version} OR t.{version} IS NULL AND w.{version} IS NOT NULL)\
                """,
                Sql.quote(version));
    }

    /** The condition that the row is as the delete would leave it. */
    String changesNothing() {
        String version = target.rule().sequence();
        return "t."
                + Sql.quote(flag)
                + (isBit() ? " = 1" : " IS NOT NULL")
                + (version == null ? "" : " AND " + Sql.isNotTrue(raises(version)));
    }
}
