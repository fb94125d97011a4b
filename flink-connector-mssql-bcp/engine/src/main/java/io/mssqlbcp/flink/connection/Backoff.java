package io.mssqlbcp.flink.connection;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Growing pauses between the tries at one piece of work, for a limited time. */
public final class Backoff {
    private static final long FIRST_PAUSE_MILLIS = 50;

    private final Duration timeout;
    private final long longestMillis;
    private long pauseMillis = FIRST_PAUSE_MILLIS;
    private @Nullable Long deadline;

    public Backoff(Duration timeout, Duration longestPause) {
        this.timeout = timeout;
        this.longestMillis = longestPause.toMillis();
    }

    /** The time runs from the first call, so that work longer than the time-out is retried too. */
    public boolean hasTimeLeft() {
        if (deadline == null) {
            deadline = System.nanoTime() + timeout.toNanos();
        }
        return System.nanoTime() - deadline < 0;
    }

    public void pause() throws InterruptedException {
        Thread.sleep(ThreadLocalRandom.current().nextLong(pauseMillis / 2, pauseMillis));
        pauseMillis = Math.min(2 * pauseMillis, longestMillis);
    }
}
