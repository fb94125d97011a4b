package io.mssqlbcp.flink.sink.plan;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.flink.api.common.JobInfo;

/** One sink in one execution of a job, across all of its restarts. */
public record RunId(UUID id) {
    /**
     * The job's id alone would not do, as it can be fixed; it tells apart two runs of one graph.
     */
    public static RunId of(UUID graphId, JobInfo job) {
        return new RunId(
                UUID.nameUUIDFromBytes(
                        (graphId + "/" + job.getJobId()).getBytes(StandardCharsets.UTF_8)));
    }

    /** The lineage in which this run goes on after accepting a replay. */
    public UUID replayLineage() {
        return UUID.nameUUIDFromBytes((id + "/replay").getBytes(StandardCharsets.UTF_8));
    }

    /** As staging tables' names have it. */
    public String tag() {
        return HexFormat.of()
                .toHexDigits(id.getMostSignificantBits() ^ id.getLeastSignificantBits());
    }
}
