package io.mssqlbcp.flink.sink.work;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.staging.Marks;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * For each key of some changes of history, its <em>horizon</em>: the time of the newest change that
 * it has had. That is when its last version began or ended, unless a {@linkplain Marks mark} knows
 * better. A change from before the horizon is never applied: either the history has it already, or
 * it is a bad row.
 */
final class Horizons {
    static final String HORIZON = "flink_bcp_horizon";

    /** When the key's last closed version ended. */
    static final String ENDED = "flink_bcp_ended";

    /** 1 if the key has a current version. */
    static final String LIVE = "flink_bcp_live";

    private static final String BEGAN = "flink_bcp_began";

    private final HistorySql rule;
    private @Nullable TableName table;

    Horizons(HistorySql rule) {
        this.rule = rule;
    }

    TableName table() {
        return requireNonNull(table);
    }

    /** The condition that the key of row {@code alias} has a past. */
    String has(String alias) {
        return rule.sql(
                "EXISTS (SELECT 1 FROM {table} AS h WHERE {sameKeys})",
                table(),
                rule.changes.sameKey("h", alias));
    }

    /**
     * Reads those of the rows {@code w} that meet a condition. The keys are the input's, as stored
     * ones may be masked.
     */
    void read(WorkTable work, String where) throws SQLException {
        ChangeStatements changes = rule.changes;

        table =
                rule.target
                        .scratch()
                        .emptied(
                                table,
                                Stream.concat(
                                                changes.key().stream(),
                                                Stream.of(
                                                        rule.timeColumn(BEGAN),
                                                        rule.endColumn(ENDED),
                                                        SqlColumn.of(LIVE, SqlType.Kind.INT, true),
                                                        rule.timeColumn(HORIZON)))
                                        .toList());
        String keys =
                work.sql(
                        "(SELECT {distinct}{key} FROM {work} AS w WHERE {where}) AS w",
                        rule.timed ? "DISTINCT " : "",
                        where);
        rule.execute(
                """
                INSERT INTO {table} SELECT {key}, flink_bcp_began, flink_bcp_ended, flink_bcp_live, CASE WHEN flink_bcp_live = 0 AND flink_bcp_ended > flink_bcp_began THEN flink_bcp_ended ELSE flink_bcp_began END
                FROM (SELECT {key w}, MAX(t.{validFrom}) AS flink_bcp_began, MAX(CASE WHEN {isOpen} THEN NULL ELSE t.{validTo} END) AS flink_bcp_ended, MAX(CASE WHEN {isOpen} THEN 1 ELSE 0 END) AS flink_bcp_live
                FROM {keys} JOIN {target} AS t ON {sameKey t w} GROUP BY {key w}) AS h\
                """,
                table,
                keys);
        new Masks(rule.target)
                .requireTrueCopy(
                        List.of(rule.timeColumn(rule.history.validFrom())),
                        rule.sql(
                                """
                                 FROM {target} AS t JOIN {table} AS h ON {sameKey t h} \
                                WHERE t.{validFrom} > h.flink_bcp_began\
                                """,
                                table));
        if (!rule.timed || !rule.marks().any()) {
            return;
        }
        rule.execute(
                """
                UPDATE h SET flink_bcp_horizon = CASE \
                WHEN {markedTime} < h.flink_bcp_began THEN h.flink_bcp_began ELSE {markedTime} END \
                FROM {table} AS h JOIN {mark}\
                """,
                rule.marks().value(),
                table,
                rule.marks().joinedTo("h"));
        // Only the marks of deletes that found no version expire. Any other counts for nothing once
        // someone has deleted its key's versions.
        rule.execute(
                """
                INSERT INTO {table} ({key}, flink_bcp_live, flink_bcp_horizon) \
                SELECT {key w}, 0, {markedTime} FROM {keys} JOIN {mark} WHERE m.expires = 1 \
                AND NOT {hasPast}\
                """,
                table,
                rule.marks().value(),
                keys,
                rule.marks().joinedTo("w"),
                has("w"));
    }

    /**
     * Marks the rows {@code w} from before their horizon as against the rule, and returns whether
     * there were any.
     */
    boolean refuseLate(WorkTable work, String where) throws SQLException {
        return work.setState(
                RowState.AGAINST_RULE,
                rule.sql(
                        """
                         JOIN {table} AS h ON {sameKey h w} WHERE {where} \
                        AND w.{validFrom} < h.flink_bcp_horizon\
                        """,
                        table(),
                        where));
    }

    /**
     * Takes that back for each change that the history agrees with, as when an input is loaded
     * again.
     */
    void forgiveRepeats(WorkTable work) throws SQLException {

        String version =
                rule.sql(
                        "EXISTS (SELECT 1 FROM {target} AS t WHERE {sameKey t w} AND"
                                + " t.{validFrom}");
        String lasted = rule.sql("({isOpen} OR t.{validTo} > w.flink_bcp_time)");
        String sameTime = "x.flink_bcp_time = w.flink_bcp_time AND ";
        SqlVocabulary words =
                rule.words()
                        .with("version", version)
                        .with("lasted", lasted)
                        .with("isDelete", rule.isDelete())
                        .with("typeOne", keepsOverwritten(work));
        // A statement for each, so that the common ones get a plan with a hash join on the time.
        for (String agrees :
                List.of(
                        words.fill(
                                "NOT ({isDelete}) AND {version} = w.flink_bcp_time AND {lasted} AND"
                                        + " {sameValues}{typeOne})"),
                        // Another change of the same time has followed, so its version need not
                        // have lasted.
                        words.fill(
                                "NOT ({isDelete}) AND {version} <= w.flink_bcp_time AND t.{validTo}"
                                        + " = w.flink_bcp_time AND {sameValues}) AND {isFollowed}",
                                work.has("w", sameTime + rule.sql("x.{row} > w.{row}"))),
                        words.fill(
                                "NOT ({isDelete}) AND {version} < w.flink_bcp_time AND {lasted} AND"
                                        + " {sameValues}{typeOne})"),
                        // It has only the time of the row that it removes, so the next change has
                        // set the end.
                        rule.isDelete()
                                + " AND "
                                + work.has("w", sameTime + rule.sql("x.{deleted} = 0")),
                        words.fill(
                                "{isDelete} AND NOT {version} < w.flink_bcp_time AND {lasted})"))) {
            if (work.breaksRule()) {
                work.setState(
                        RowState.UNCHANGED,
                        rule.sql(" WHERE w.{state} IN ({AGAINST_RULE}) AND ") + agrees);
            }
        }
    }

    /**
     * One more condition: that the write would have left the type 1 columns as they are, because it
     * has their values or a later write has set them.
     */
    private String keepsOverwritten(WorkTable work) {
        return rule.overwritten().isEmpty()
                ? ""
                : rule.sql(
                        """
                         AND ({hasThoseValues} OR {isOpen} OR {isWrittenLater} OR EXISTS (SELECT 1 \
                        FROM {target} AS v WHERE {sameKey v w} AND v.{validFrom} > w.{time}))\
                        """,
                        ExactMatch.of("t", "w", rule.overwritten()),
                        work.has("w", rule.sql("x.{deleted} = 0 AND x.{row} > w.{row}")),
                        HistorySql.TIME);
    }

    /** For the message about a late change, whose cause the table may not show. */
    String adviceOnMarks() throws SQLException {
        return rule.marks().any()
                ? " The newest may be one that changed nothing. To forget those, run: "
                        + rule.marks().statementToForget()
                : "";
    }
}
