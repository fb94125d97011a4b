package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.connection.TableName;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.api.common.JobInfo;

/**
 * What the job's other sinks and its scans mean for a sink.
 *
 * @param group the graph ids of the sinks that publish together
 * @param awaitsScans whether the group publishes nothing until some scans have ended
 * @param changingChildren the tables that point to the target, and that the job upserts
 * @param jobEnds whether all of the job's sources are bounded
 */
public record RestOfJob(
        List<UUID> group, boolean awaitsScans, Set<TableName> changingChildren, boolean jobEnds)
        implements Serializable {
    public List<RunId> runs(JobInfo info) {
        return group.stream().map(graphId -> RunId.of(graphId, info)).toList();
    }
}
