package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.spool.SpoolDirectory;
import java.io.IOException;
import org.apache.flink.api.common.TaskInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file by which a committer shows that it reads a directory on a disk. A writer that does not see
 * it has another disk under that path.
 */
public record CommitterMark(SpoolDirectory directory, String name) {
    private static final Logger LOG = LoggerFactory.getLogger(CommitterMark.class);

    /**
     * Without checkpoints all tasks restart together, and the mark of a dead committer must not
     * count.
     */
    public static CommitterMark of(SpoolDirectory directory, JobShape job, TaskInfo task) {
        return new CommitterMark(
                directory,
                job.checkpointed() ? "committer" : "committer-" + task.getAttemptNumber());
    }

    public void set() {
        try {
            if (!isSeen() && directory.isReachable()) {
                directory.mark(name);
            }
        } catch (IOException e) {
            LOG.warn(
                    "The committer cannot write in {}, so no rows are spooled there.",
                    directory.path(),
                    e);
        }
    }

    public void remove() {
        if (directory.isOnDisk()) {
            directory.unmark(name);
        }
    }

    /** Any other file system is the same on all machines. */
    public boolean isSeen() {
        return !directory.isOnDisk() || directory.isMarked(name);
    }

    public static IOException unseen() {
        return new IOException(
                "the job's other machines do not share that directory, or cannot write in it");
    }
}
