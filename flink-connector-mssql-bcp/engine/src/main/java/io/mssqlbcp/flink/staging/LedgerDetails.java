package io.mssqlbcp.flink.staging;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** The columns that versions 2 and 3 of the ledger add. Exactly-once does not rest on them. */
final class LedgerDetails {
    private static final int MAX_JOB_NAME = 400;
    private static final List<String> SUMS =
            List.of(
                    "inserted_count",
                    "updated_count",
                    "deleted_count",
                    "unchanged_count",
                    "duration_ms");

    /** Those of version 2. */
    static final List<String> COLUMNS =
            Stream.concat(SUMS.stream(), Stream.of("job_name")).toList();

    static final String ASSIGNMENTS =
            SUMS.stream()
                            .map(column -> ", " + column + " = COALESCE(" + column + ", 0) + ?")
                            .collect(joining())
                    + ", job_name = ?";

    private LedgerDetails() {}

    static int version(Session session, TableName ledger) throws SQLException {
        return version(OwnTable.LEDGER.missingColumns(session, ledger));
    }

    static int version(int missingColumns) {
        return Math.max(1, 3 - missingColumns);
    }

    static List<Object> values(Ledger.Report report) {
        Ledger.Effects effects = report.effects();
        return List.of(
                effects.inserted(),
                effects.updated(),
                effects.deleted(),
                effects.unchanged(),
                report.millis(),
                jobName(report.job()));
    }

    static String jobName(String name) {
        return StringUtils.left(name, MAX_JOB_NAME);
    }
}
