package io.mssqlbcp.flink;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

/**
 * The options that say where a sink's rows wait, and on how many connections they are published.
 */
@PublicEvolving
public final class MssqlPublishOptions {
    /** {@code sink.staging}: where rows wait that outgrow the checkpoint. */
    public static final ConfigOption<Staging> STAGING =
            ConfigOptions.key("sink.staging")
                    .enumType(Staging.class)
                    .defaultValue(Staging.AUTO)
                    .withDescription(
                            "Where rows wait that outgrow the checkpoint: in `files`, so that the"
                                + " server writes them once, or in staging tables on the `server`."
                                + " `auto` chooses.");

    /** {@code staging.dir}: the directory of spool files. */
    public static final ConfigOption<String> STAGING_DIR =
            ConfigOptions.key("staging.dir")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The directory of spool files, on any file system that Flink has. If"
                                    + " unset, that of the checkpoints or, in a job without any, a"
                                    + " temporary one.");

    /**
     * {@code sink.commit.parallelism}: publishes an append on several connections, so that it is
     * not atomic.
     */
    public static final ConfigOption<Integer> COMMIT_PARALLELISM =
            ConfigOptions.key("sink.commit.parallelism")
                    .intType()
                    .defaultValue(1)
                    .withDescription(
                            "The connections that publish a large append, up to 64. Each commits"
                                + " its own parts, so with more than one a load is not atomic.");

    private MssqlPublishOptions() {}

    /** The values of {@link #STAGING}. */
    public enum Staging {
        /** In files where that spares the server and keeps up, and else on the server. */
        AUTO,
        /** In spool files. */
        FILES,
        /** In staging tables. */
        SERVER
    }
}
