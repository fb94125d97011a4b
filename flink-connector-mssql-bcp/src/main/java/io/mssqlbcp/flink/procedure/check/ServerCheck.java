package io.mssqlbcp.flink.procedure.check;

import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.options.Options;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Runs all checks, each on its own, so that one that fails does not hide another. */
public final class ServerCheck {
    /** No check starts after this, which leaves the rest of a minute to end and clean up. */
    private static final Duration TIME = Duration.ofSeconds(45);

    private final Sandbox sandbox;
    private final List<Row> findings = new ArrayList<>();
    private final long start = System.nanoTime();

    private ServerCheck(Sandbox sandbox) {
        this.sandbox = sandbox;
    }

    /** Returns a row for each check, in their order. */
    public static List<Row> run(Options catalog) throws InterruptedException {
        try (Sandbox sandbox = new Sandbox(catalog)) {
            return new ServerCheck(sandbox).runAll();
        }
    }

    private List<Row> runAll() throws InterruptedException {
        String blocked =
                passes(SettingChecks.VERSION, null)
                        ? null
                        : "It needs a server that passes '" + SettingChecks.VERSION.name() + "'.";
        for (Check check : SettingChecks.OF_DATABASE) {
            passes(check, blocked);
        }
        boolean connected = blocked == null;
        try {
            passes(LoadChecks.OWN_TABLE_GRANTS, blocked);
            if (!passes(LoadChecks.STAGING_GRANTS, blocked) && connected) {
                blocked =
                        "It needs tables of its own: see '"
                                + LoadChecks.STAGING_GRANTS.name()
                                + "'.";
            }
            for (Check check :
                    Stream.of(
                                    LoadChecks.ALL,
                                    TableChecks.ALL,
                                    SwapChecks.ALL,
                                    LockChecks.ALL,
                                    TypeChecks.ALL)
                            .flatMap(List::stream)
                            .toList()) {
                passes(check, blocked);
            }
        } finally {
            if (connected) {
                findings.add(cleanUp().asRow("clean-up"));
            }
        }
        return findings;
    }

    /** {@code blocked} says why it cannot run, if it cannot. */
    private boolean passes(Check check, @Nullable String blocked) throws InterruptedException {
        Finding finding;
        try {
            finding =
                    blocked != null
                            ? Finding.skipped(blocked)
                            : System.nanoTime() - start > TIME.toNanos()
                                    ? Finding.skipped(
                                            "The checks before it have used up the time. Call again"
                                                    + " while the server is less busy.")
                                    : check.trial().run(sandbox);
        } catch (SQLException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            finding = Finding.fail(ServerErrors.text(e), check.action());
        } catch (ValidationException e) {
            finding = Finding.fail(String.valueOf(e.getMessage()), check.action());
        }
        sandbox.rollBack();
        findings.add(finding.asRow(check.name()));
        return finding.result() == Finding.Result.PASS || finding.result() == Finding.Result.WARN;
    }

    private Finding cleanUp() {
        try {
            return Finding.pass("The " + sandbox.dropAll() + " tables of these checks are gone.");
        } catch (SQLException e) {
            return Finding.fail(ServerErrors.text(e), "Run " + sandbox.dropAdvice() + ".");
        }
    }
}
