package io.mssqlbcp.flink.sink.plan;

import static io.mssqlbcp.flink.MssqlOptions.BUFFER_MAX_ROWS;
import static io.mssqlbcp.flink.MssqlOptions.BUFFER_MAX_SIZE;
import static io.mssqlbcp.flink.MssqlOptions.CARRIED_MAX_SIZE;
import static io.mssqlbcp.flink.MssqlOptions.COMMIT_MAX_ROWS;
import static io.mssqlbcp.flink.MssqlOptions.CREATE_TABLE;
import static io.mssqlbcp.flink.MssqlOptions.DELIVERY_GUARANTEE;
import static io.mssqlbcp.flink.MssqlOptions.MAX_ERRORS;
import static io.mssqlbcp.flink.MssqlOptions.ON_ERROR;
import static io.mssqlbcp.flink.MssqlOptions.PARALLELISM;
import static io.mssqlbcp.flink.MssqlOptions.POST_SQL;
import static io.mssqlbcp.flink.MssqlOptions.PRE_SQL;
import static io.mssqlbcp.flink.MssqlOptions.REPLACE_WHERE;
import static io.mssqlbcp.flink.MssqlOptions.RETRY_TIMEOUT;
import static io.mssqlbcp.flink.MssqlOptions.SOFT_DELETE_COLUMN;
import static io.mssqlbcp.flink.MssqlOptions.TIME_ZONE;
import static io.mssqlbcp.flink.MssqlOptions.TRUNCATE;
import static io.mssqlbcp.flink.MssqlOptions.UPSERT_KEY;
import static io.mssqlbcp.flink.MssqlOptions.VALID_FROM;
import static io.mssqlbcp.flink.MssqlOptions.VALID_TO;
import static io.mssqlbcp.flink.MssqlOptions.VERSION_COLUMN;
import static io.mssqlbcp.flink.MssqlOptions.WRITE_MODE;
import static io.mssqlbcp.flink.MssqlPublishOptions.COMMIT_PARALLELISM;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.CreateTable;
import io.mssqlbcp.flink.MssqlOptions.OnError;
import io.mssqlbcp.flink.MssqlOptions.WriteMode;
import io.mssqlbcp.flink.MssqlPublishOptions;
import io.mssqlbcp.flink.options.OptionGroups;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;

/** Refuses sink options that are out of range, or contradict each other. */
record SinkOptionChecks(Options options) {
    private static final long MAX_BYTES = 512L << 20;
    private static final int MAX_CONNECTIONS = 64;

    void check() {
        options.require(
                DELIVERY_GUARANTEE,
                value -> value != DeliveryGuarantee.NONE,
                "exactly-once or at-least-once");
        options.require(BUFFER_MAX_ROWS, rows -> rows > 0, "1 or more");
        options.require(COMMIT_MAX_ROWS, rows -> rows > 0, "1 or more");
        options.require(PARALLELISM, writers -> writers > 0, "1 or more");
        options.require(
                COMMIT_PARALLELISM,
                connections -> connections > 0 && connections <= MAX_CONNECTIONS,
                "from 1 to 64");
        options.require(
                MssqlPublishOptions.STAGING_DIR,
                SinkOptionChecks::isAbsolute,
                "an absolute path, or a URI such as s3://bucket/spool");
        options.require(MAX_ERRORS, errors -> errors >= 0, "0 or more");
        options.require(
                BUFFER_MAX_SIZE,
                size -> size.getKibiBytes() > 0 && size.getBytes() <= MAX_BYTES,
                "from 1 KiB to 512 MiB");
        options.require(CARRIED_MAX_SIZE, size -> size.getBytes() <= MAX_BYTES, "at most 512 MiB");
        options.require(RETRY_TIMEOUT, timeout -> timeout.toDays() <= 365, "at most 365 days");
        options.require(
                MssqlOptions.FOREIGN_KEY_WAIT, wait -> wait.toDays() <= 365, "at most 365 days");
        options.require(
                TIME_ZONE, SinkOptionChecks::isZone, "a zone such as Europe/Berlin or +01:00");
        checkContradictions();
        checkMergeRule();
    }

    private static boolean isAbsolute(String path) {
        try {
            return new Path(path).isAbsolute();
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static boolean isZone(String id) {
        try {
            return !ZoneId.of(id).getId().isEmpty();
        } catch (DateTimeException e) {
            return false;
        }
    }

    private void checkContradictions() {
        boolean skips = options.get(ON_ERROR) == OnError.SKIP;
        boolean replaces = options.get(CREATE_TABLE) == CreateTable.REPLACE;
        boolean truncates = options.get(TRUNCATE);
        WriteMode mode = options.get(WRITE_MODE);
        refuseIf(truncates && replaces, TRUNCATE, CREATE_TABLE);
        refuseIf(mode == WriteMode.APPEND && options.has(UPSERT_KEY), WRITE_MODE, UPSERT_KEY);
        refuseIf(!skips && options.has(MAX_ERRORS), ON_ERROR, MAX_ERRORS);
        refuseIf(truncates && options.has(COMMIT_MAX_ROWS), TRUNCATE, COMMIT_MAX_ROWS);
        refuseIf(replaces && options.has(COMMIT_MAX_ROWS), CREATE_TABLE, COMMIT_MAX_ROWS);
        boolean parallel = options.get(COMMIT_PARALLELISM) > 1;
        // A part cannot count the bad rows of those that run beside it.
        refuseIf(parallel && options.has(MAX_ERRORS), COMMIT_PARALLELISM, MAX_ERRORS);
        if (options.get(DELIVERY_GUARANTEE) != DeliveryGuarantee.EXACTLY_ONCE) {
            // Each of these needs a load's transaction.
            refuseIf(truncates, DELIVERY_GUARANTEE, TRUNCATE);
            refuseIf(replaces, DELIVERY_GUARANTEE, CREATE_TABLE);
            refuseIf(
                    mode != WriteMode.AUTO && mode != WriteMode.APPEND,
                    DELIVERY_GUARANTEE,
                    WRITE_MODE);
            refuseIf(skips, DELIVERY_GUARANTEE, ON_ERROR);
            refuseIf(parallel, DELIVERY_GUARANTEE, COMMIT_PARALLELISM);
            for (ConfigOption<?> option :
                    List.of(
                            UPSERT_KEY,
                            PRE_SQL,
                            POST_SQL,
                            COMMIT_MAX_ROWS,
                            VERSION_COLUMN,
                            SOFT_DELETE_COLUMN,
                            REPLACE_WHERE)) {
                refuseIf(options.has(option), DELIVERY_GUARANTEE, option);
            }
        }
    }

    private void checkMergeRule() {
        WriteMode mode = options.get(WRITE_MODE);
        for (ConfigOption<?> option : List.of(VERSION_COLUMN, SOFT_DELETE_COLUMN)) {
            refuseIf(
                    options.has(option) && mode != WriteMode.AUTO && mode != WriteMode.UPSERT,
                    WRITE_MODE,
                    option);
            refuseIf(options.has(option) && options.has(REPLACE_WHERE), REPLACE_WHERE, option);
        }
        for (ConfigOption<?> option : OptionGroups.HISTORY) {
            refuseIf(options.has(option) && mode != WriteMode.HISTORY, WRITE_MODE, option);
        }
        for (ConfigOption<?> option : List.of(UPSERT_KEY, VALID_FROM, VALID_TO)) {
            if (mode == WriteMode.HISTORY && !options.has(option)) {
                throw new ValidationException(
                        "%s needs '%s'.".formatted(spell(WRITE_MODE), option.key()));
            }
        }
        refuseIf(
                options.has(REPLACE_WHERE) && mode == WriteMode.HISTORY, WRITE_MODE, REPLACE_WHERE);
        refuseIf(
                options.has(REPLACE_WHERE) && options.get(CREATE_TABLE) == CreateTable.REPLACE,
                CREATE_TABLE,
                REPLACE_WHERE);
    }

    /** Refuses options that do not go with the kind of statement. */
    void checkFor(Purpose purpose) {
        if (options.has(REPLACE_WHERE) && purpose != Purpose.OVERWRITE) {
            throw new ValidationException(
                    "'sink.replace-where' needs INSERT OVERWRITE, or 'sink.truncate' = 'true'.");
        }
        WriteMode mode = options.get(WRITE_MODE);
        Optional<ConfigOption<?>> keepsRows =
                (mode == WriteMode.HISTORY && purpose == Purpose.REPLACE)
                                || mode == WriteMode.INSERT_MISSING
                        ? Optional.of(WRITE_MODE)
                        : Stream.<ConfigOption<?>>of(VERSION_COLUMN, SOFT_DELETE_COLUMN)
                                .filter(options::has)
                                .findFirst();
        if (keepsRows.isPresent() && (purpose == Purpose.OVERWRITE || purpose == Purpose.REPLACE)) {
            throw new ValidationException(
                    "%s builds on the rows that the table has, which an overwrite or a replacement removes. Use INSERT INTO, without 'sink.truncate'."
                            .formatted(spell(keepsRows.get())));
        }
    }

    private void refuseIf(boolean contradictory, ConfigOption<?> one, ConfigOption<?> other) {
        if (contradictory) {
            throw new ValidationException(
                    "%s and %s contradict each other. Change or remove one of them."
                            .formatted(spell(one), spell(other)));
        }
    }

    private String spell(ConfigOption<?> option) {
        Object value = options.get(option);
        return "'"
                + option.key()
                + "'"
                + (value instanceof String
                        ? ""
                        : " = '" + value.toString().toLowerCase(Locale.ROOT) + "'");
    }
}
