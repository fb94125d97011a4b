package io.mssqlbcp.flink.procedure;

import static java.util.Map.entry;

import io.mssqlbcp.flink.table.OpenCatalog;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.table.procedures.Procedure;

/** The procedures that every catalog has. */
public final class Procedures {
    public static final String SCHEMA = "sys";

    private static final Map<String, Function<OpenCatalog, Procedure>> ALL =
            Map.ofEntries(
                    entry("check_server", CheckServer::new),
                    entry("clean_staging", CleanStaging::new),
                    entry("copy_into", CopyInto::new),
                    entry("exec_sql", ExecSql::new),
                    entry("export_files", ExportFiles::new),
                    entry("load_history", LoadHistory::new),
                    entry("retry_rejected", RetryRejected::new),
                    entry("sync_status", SyncStatus::new),
                    entry("undrop", Undrop::new));

    private Procedures() {}

    public static List<String> names() {
        return ALL.keySet().stream().sorted().toList();
    }

    public static Optional<Procedure> find(String name, OpenCatalog catalog) {
        return Optional.ofNullable(ALL.get(name.toLowerCase(Locale.ROOT)))
                .map(procedure -> procedure.apply(catalog));
    }
}
