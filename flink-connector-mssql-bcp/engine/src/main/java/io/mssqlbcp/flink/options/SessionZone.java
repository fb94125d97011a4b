package io.mssqlbcp.flink.options;

import java.time.ZoneId;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;

/** Reads {@code table.local-time-zone} as Flink's planner does. */
public final class SessionZone {
    private SessionZone() {}

    public static ZoneId of(ReadableConfig session) {
        TableConfig config = TableConfig.getDefault();
        config.setRootConfiguration(session);
        return config.getLocalTimeZone();
    }
}
