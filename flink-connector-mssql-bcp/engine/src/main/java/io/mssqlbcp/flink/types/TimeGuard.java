package io.mssqlbcp.flink.types;

import io.mssqlbcp.flink.MssqlOptions;
import java.io.Serializable;
import java.sql.SQLDataException;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;

/** Stops a read at a time of which Flink's type would lose a part. */
public final class TimeGuard implements Serializable {
    private static final long serialVersionUID = 1L;

    /** For types that the user chose. */
    public static final TimeGuard OFF = new TimeGuard(false);

    private final boolean on;
    private boolean copied;

    private TimeGuard(boolean on) {
        this.on = on;
    }

    public static TimeGuard on() {
        return new TimeGuard(true);
    }

    /**
     * Notes, before the job starts, that the rows may reach a column that keeps offsets. Anywhere
     * else an instant is the whole value.
     */
    public void guardOffsets() {
        copied = on;
    }

    void check(LocalTime time, SqlColumn column) throws SQLDataException {
        if (on && !time.truncatedTo(ChronoUnit.MILLIS).equals(time)) {
            throw refusal(time, column, "Flink's TIME holds only milliseconds", "the other digits");
        }
    }

    void check(OffsetDateTime time, SqlColumn column) throws SQLDataException {
        if (copied && time.getOffset().getTotalSeconds() != 0) {
            throw refusal(time, column, "a copy would store that instant at +00:00", "the offset");
        }
    }

    private static SQLDataException refusal(
            Object time, SqlColumn column, String reason, String part) {
        return new SQLDataException(
                "Column '"
                        + column.name()
                        + "' has the value "
                        + ValueText.of(time)
                        + ", and "
                        + reason
                        + ". Set '"
                        + MssqlOptions.TIME_TYPES.key()
                        + "' = 'lossless' on the catalog to read and write it whole, as text, or"
                        + " 'native' to drop "
                        + part
                        + ".");
    }
}
