package io.mssqlbcp.flink.options;

import java.time.ZoneId;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;

/** Reads {@code table.local-time-zone} as Flink's planner does. */
public final class SessionZone {
    private SessionZone() {}

    public static ZoneId of(ReadableConfig session) {
        TableConfig config = TableConfig.getDefault();
        // The zone is read from its own entries only, and not from a root configuration.
        config.set(
                TableConfigOptions.LOCAL_TIME_ZONE,
                session.get(TableConfigOptions.LOCAL_TIME_ZONE));
        return config.getLocalTimeZone();
    }
}
