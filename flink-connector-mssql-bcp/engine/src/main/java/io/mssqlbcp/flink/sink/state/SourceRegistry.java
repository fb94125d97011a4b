package io.mssqlbcp.flink.sink.state;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.SyncRules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;

/** Which source table fills which target. It keeps two from meeting in one. */
public final class SourceRegistry {
    public static final int MAX_TABLES = 2000;

    private final Map<TableName, List<Message.Source>> byFoldedTarget = new LinkedHashMap<>();
    private final Set<List<String>> sources = new HashSet<>();

    /** Refuses a source whose target another has, or that is one too many. */
    public void admit(Message.Source source, Session session) throws SQLException {
        for (Message.Source known :
                byFoldedTarget.getOrDefault(SyncRules.folded(source.table()), List.of())) {
            if (!known.name().equals(source.name())
                    && isOneTable(known.table(), source.table(), session)) {
                throw new ValidationException(
                        "its target %s is that of %s. Put {schema} or {database} in 'sync.target'; or, if it takes that table's place, name that one in 'sync.exclude-tables'."
                                .formatted(known.table(), String.join(".", known.name())));
            }
        }
        if (sources.size() >= MAX_TABLES && !sources.contains(source.name())) {
            throw new ValidationException(
                    "a sink loads at most %s tables. Divide them among several with 'sync.tables'."
                            .formatted(MAX_TABLES));
        }
        add(source);
    }

    /** For one that was admitted before. */
    public void add(Message.Source source) {
        List<Message.Source> alike =
                byFoldedTarget.computeIfAbsent(
                        SyncRules.folded(source.table()), any -> new ArrayList<>());
        if (!alike.contains(source)) {
            alike.add(source);
        }
        sources.add(source.name());
    }

    /**
     * Only the catalog's collation can tell. In Azure SQL and in a contained database it may ignore
     * case where the database's does not.
     */
    private static boolean isOneTable(TableName one, TableName other, Session session)
            throws SQLException {
        String same = "CAST(? AS nvarchar(128)) COLLATE CATALOG_DEFAULT = ?";
        return one.equals(other)
                || session.number(
                                "SELECT CASE WHEN " + same + " AND " + same + " THEN 1 ELSE 0 END",
                                one.schema(),
                                other.schema(),
                                one.table(),
                                other.table())
                        == 1;
    }

    public List<Message.Source> all() {
        return byFoldedTarget.values().stream().flatMap(List::stream).toList();
    }

    /** A refusal's message. */
    public static String cannotLoad(List<String> source, ValidationException refusal) {
        return "Cannot load the source table %s: %s"
                .formatted(String.join(".", source), refusal.getMessage());
    }
}
