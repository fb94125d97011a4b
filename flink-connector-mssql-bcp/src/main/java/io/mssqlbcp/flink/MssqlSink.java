package io.mssqlbcp.flink;

import io.mssqlbcp.flink.catalog.MssqlCatalog;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.sink.input.RowAdapter;
import io.mssqlbcp.flink.sink.plan.SinkRequest;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.table.CatalogDefaults;
import io.mssqlbcp.flink.temp.TempTableSink;
import io.mssqlbcp.flink.temp.TempTables;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.NullMarked;
import org.jspecify.annotations.Nullable;

/**
 * Loads a {@link DataStream} of {@code RowData}, {@code Row}, POJOs or records into a table. Fields
 * find their columns by name.
 *
 * <pre>{@code
 * MssqlSink.builder()
 *         .url("jdbc:sqlserver://host;databaseName=shop")
 *         .username("loader")
 *         .option(MssqlOptions.PASSWORD_ENV, "MSSQL_PASSWORD")
 *         .table("dbo.orders")
 *         .build()
 *         .attachTo(orders)
 *         .uid("orders");
 * }</pre>
 *
 * <p>By default:
 *
 * <ul>
 *   <li>Every row is in the table exactly once. The price is that rows appear only when the input
 *       ends or, if it never does, when their checkpoint completes, and that the database holds a
 *       small ledger.
 *   <li>A checkpoint's rows appear in one transaction. The price is that rows past a few megabytes
 *       a checkpoint are written twice: to a staging table and then to the target.
 *   <li>A value is stored as a T-SQL {@code INSERT} would store it, or the job fails and names it.
 * </ul>
 */
@NullMarked
@PublicEvolving
public final class MssqlSink {
    private final SinkSettings settings;
    private final @Nullable TempTables temps;

    private MssqlSink(SinkSettings settings, @Nullable TempTables temps) {
        this.temps = temps;
        this.settings = settings;
    }

    /** A builder that needs at least a table, and a URL or a catalog. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Checks the stream against the table, on the server, and adds the sink to the job. Give the
     * result a {@code uid} if the job is to be restored after it has changed.
     *
     * @throws ValidationException if the stream cannot be loaded into the table
     */
    public <T> DataStreamSink<T> attachTo(DataStream<T> stream) {
        return attach(stream, RowAdapter.of(stream.getType()));
    }

    /** Like {@link #attachTo(DataStream)}, for a stream whose type information lacks the fields. */
    public DataStreamSink<RowData> attachTo(DataStream<RowData> stream, RowType rowType) {
        return attach(stream, RowAdapter.identity(rowType));
    }

    private <T> DataStreamSink<T> attach(DataStream<T> stream, RowAdapter<T> adapter) {
        return TempTableSink.attach(
                stream,
                adapter,
                SinkRequest.of(
                        settings,
                        adapter.rowType(),
                        adapter.declaredType(),
                        List.of(),
                        ZoneOffset.UTC),
                temps,
                Sessions.fresh(settings.connector()));
    }

    /** Collects the options of {@link MssqlOptions}. */
    public static final class Builder {
        private final Configuration options = new Configuration();
        private @Nullable MssqlCatalog catalog;

        private Builder() {}

        /**
         * Takes the connection and the defaults from a catalog, which makes its temp tables
         * possible targets. The catalog must stay open until their rows have been used.
         */
        public Builder catalog(Catalog catalog) {
            if (!(catalog instanceof MssqlCatalog ours)) {
                throw new ValidationException(
                        "The catalog must be of 'type' = '" + MssqlOptions.IDENTIFIER + "'.");
            }
            this.catalog = ours;
            return this;
        }

        /** Sets {@link MssqlOptions#URL}. */
        public Builder url(String url) {
            return option(MssqlOptions.URL, url);
        }

        /** Sets {@link MssqlOptions#USERNAME}. */
        public Builder username(String username) {
            return option(MssqlOptions.USERNAME, username);
        }

        /** Sets {@link MssqlOptions#PASSWORD}. */
        public Builder password(String password) {
            return option(MssqlOptions.PASSWORD, password);
        }

        /** Sets {@link MssqlOptions#TABLE_NAME}. */
        public Builder table(String table) {
            return option(MssqlOptions.TABLE_NAME, table);
        }

        /** Sets one of {@link MssqlOptions}. */
        public <V> Builder option(ConfigOption<V> option, V value) {
            options.set(option, value);
            return this;
        }

        /** Sets an option as SQL spells it. */
        public Builder option(String key, String value) {
            options.setString(key, value);
            return this;
        }

        /** Sets options as SQL spells them. */
        public Builder options(Map<String, String> values) {
            values.forEach(this::option);
            return this;
        }

        /**
         * Makes the sink, without contacting the server.
         *
         * @throws ValidationException if an option is unknown, malformed or contradicts another
         */
        public MssqlSink build() {
            Options given = new Options(options.toMap());
            if (catalog == null) {
                return new MssqlSink(SinkSettings.of(given), null);
            }
            Options merged =
                    new CatalogDefaults(catalog.options())
                            .forTable(
                                    given.get(MssqlOptions.TABLE_NAME),
                                    given.without(List.of(MssqlOptions.TABLE_NAME)).toMap());
            return new MssqlSink(SinkSettings.of(merged), catalog.tempTables());
        }
    }
}
