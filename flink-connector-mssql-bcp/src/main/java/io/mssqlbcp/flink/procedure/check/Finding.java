package io.mssqlbcp.flink.procedure.check;

import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** What one check has found. {@code action} says what to do, unless there is nothing to. */
record Finding(Result result, String detail, @Nullable String action) {
    /** {@code SKIPPED} is no pass: nothing is known. */
    enum Result {
        PASS,
        WARN,
        FAIL,
        SKIPPED
    }

    static Finding pass(String detail) {
        return new Finding(Result.PASS, detail, null);
    }

    static Finding warn(String detail, String action) {
        return new Finding(Result.WARN, detail, action);
    }

    static Finding fail(String detail, String action) {
        return new Finding(Result.FAIL, detail, action);
    }

    static Finding skipped(String why) {
        return new Finding(Result.SKIPPED, why, null);
    }

    Row asRow(String checkName) {
        return Row.of(checkName, result.name(), detail, action);
    }
}
