package io.mssqlbcp.flink;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/** The options of {@link MssqlDatabaseSink} beside those of {@link MssqlOptions}. */
@PublicEvolving
public final class MssqlSyncOptions {
    /** {@code sync.tables}: the source tables to load. */
    public static final ConfigOption<String> TABLES =
            ConfigOptions.key("sync.tables")
                    .stringType()
                    .defaultValue("*")
                    .withDescription(
                            "The source tables to replicate, separated by commas, as in `orders,"
                                + " sales.*`. Each is the end of a name, in which `*` stands for"
                                + " any text.");

    /** {@code sync.exclude-tables}: the source tables to leave out. */
    public static final ConfigOption<String> EXCLUDE_TABLES =
            ConfigOptions.key("sync.exclude-tables")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The source tables to leave out, written as in `sync.tables`.");

    /** {@code sync.target}: the pattern of the targets' names. */
    public static final ConfigOption<String> TARGET =
            ConfigOptions.key("sync.target")
                    .stringType()
                    .defaultValue("dbo.{table}")
                    .withDescription(
                            "The name of a source table's target. `{database}`, `{schema}` and"
                                    + " `{table}` stand for the last three parts of the source's"
                                    + " name.");

    /** {@code sync.schema-changes}: whether the sink runs DDL. */
    public static final ConfigOption<SchemaChanges> SCHEMA_CHANGES =
            ConfigOptions.key("sync.schema-changes")
                    .enumType(SchemaChanges.class)
                    .defaultValue(SchemaChanges.APPLY)
                    .withDescription(
                            "`apply` creates tables, and adds and widens columns. `fail` stops the"
                                    + " job with the statement to run instead.");

    /** {@code sync.buffer.max-size}: the memory that all tables' rows share. */
    public static final ConfigOption<MemorySize> BUFFER_MAX_SIZE =
            ConfigOptions.key("sync.buffer.max-size")
                    .memoryType()
                    .defaultValue(MemorySize.ofMebiBytes(128))
                    .withDescription(
                            "The memory in which all writers together buffer the rows of all"
                                    + " tables.");

    /** The values of {@link #SCHEMA_CHANGES}. */
    public enum SchemaChanges {
        APPLY,
        FAIL
    }

    private MssqlSyncOptions() {}
}
