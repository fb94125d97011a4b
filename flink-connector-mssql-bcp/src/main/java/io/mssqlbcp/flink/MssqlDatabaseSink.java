package io.mssqlbcp.flink;

import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.sink.SyncTopology;
import io.mssqlbcp.flink.sink.input.ChangeInput;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.plan.SyncPlan;
import java.time.ZoneOffset;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.jspecify.annotations.NullMarked;

/**
 * Loads a {@link DataStream} of changes to any number of tables, and creates and alters those to
 * follow their sources.
 *
 * <pre>{@code
 * MssqlDatabaseSink.builder()
 *         .option(MssqlOptions.URL, "jdbc:sqlserver://host;databaseName=shop")
 *         .option(MssqlOptions.USERNAME, "loader")
 *         .option(MssqlOptions.PASSWORD_ENV, "MSSQL_PASSWORD")
 *         .option(MssqlSyncOptions.TARGET, "replica.{table}")
 *         .build()
 *         .attachTo(changes)
 *         .uid("shop");
 * }</pre>
 *
 * <p>It gives the guarantees of {@link MssqlSink}, with one transaction for the rows and the DDL of
 * all tables. Nothing is ever dropped or narrowed. The changes of one key must come from one
 * subtask, in their order.
 */
@NullMarked
@PublicEvolving
public final class MssqlDatabaseSink {
    private final Options options;
    private final SinkSettings settings;

    private MssqlDatabaseSink(Options options) {
        this.options = options;
        this.settings = SyncPlan.settingsOf(options);
    }

    /** A builder that needs at least a URL. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Checks the login, and adds the sink to the job. Give the result a {@code uid} if the job is
     * to be restored after it has changed.
     *
     * @throws ValidationException if the server cannot be reached, or the ledger cannot be kept
     */
    public DataStreamSink<ChangeRecord> attachTo(DataStream<ChangeRecord> changes) {
        return SyncTopology.attach(
                changes,
                options,
                ChangeInput.of(changes, null, null),
                ZoneOffset.UTC,
                Sessions.fresh(settings.connector()));
    }

    /** Collects the options of {@link MssqlOptions} and {@link MssqlSyncOptions}. */
    public static final class Builder {
        private final Configuration options = new Configuration();

        private Builder() {}

        /** Sets one option. */
        public <V> Builder option(ConfigOption<V> option, V value) {
            options.set(option, value);
            return this;
        }

        /** Sets an option as SQL spells it. */
        public Builder option(String key, String value) {
            return options(Map.of(key, value));
        }

        /** Sets options as SQL spells them. */
        public Builder options(Map<String, String> values) {
            values.forEach(options::setString);
            return this;
        }

        /**
         * Makes the sink, without contacting the server.
         *
         * @throws ValidationException if an option is unknown, malformed or for a sink of one table
         */
        public MssqlDatabaseSink build() {
            return new MssqlDatabaseSink(new Options(options.toMap()));
        }
    }
}
