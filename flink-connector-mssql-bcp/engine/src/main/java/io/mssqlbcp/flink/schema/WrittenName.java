package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;

/**
 * A table's name as a user writes it.
 *
 * @param catalog empty if it was left out
 */
public record WrittenName(String catalog, TableName table) implements Serializable {
    private static final String URI_SCHEME = "mssql://";

    public static WrittenName parse(String text) {
        String name = text.strip();
        boolean uri = name.startsWith(URI_SCHEME);
        List<String> parts =
                uri ? split(name.substring(URI_SCHEME.length()), '/') : split(name, '.');
        String table = parts.get(parts.size() - 1);
        if (table.isEmpty() || parts.size() > 3 || (uri && parts.size() < 2)) {
            throw new ValidationException(
                    "'"
                            + text
                            + "' is not a table name. Write table, schema.table,"
                            + " catalog.schema.table or mssql://catalog/schema/table, with"
                            + " [brackets] around a part that has a separator in it.");
        }
        String first = parts.size() > 1 ? parts.get(0) : "";
        // A temp table has no schema, so what stands before it is the catalog.
        boolean firstIsCatalog =
                parts.size() == 3
                        || uri
                        || (table.startsWith("#")
                                && !first.equalsIgnoreCase(TableName.DEFAULT_SCHEMA));
        String schema = parts.size() == 3 ? parts.get(1) : firstIsCatalog ? "" : first;
        return new WrittenName(
                firstIsCatalog ? first : "",
                new TableName(schema.isEmpty() ? TableName.DEFAULT_SCHEMA : schema, table));
    }

    /** Splits a list of column names at its commas. */
    public static List<String> columns(String text) {
        return split(text, ',');
    }

    /** The table, once the catalog part is known to mean the session's database. */
    public TableName in(Session session, Options options) throws SQLException {
        return in(session, options.get(MssqlOptions.CATALOG_NAME));
    }

    TableName in(Session session, String catalogName) throws SQLException {
        if (!catalog.isEmpty() && !catalog.equalsIgnoreCase(catalogName)) {
            String database = session.database();
            if (!catalog.equalsIgnoreCase(database)) {
                throw new ValidationException(
                        "The table %s is named in '%s', but the connection is to the database '%s' (catalog '%s'). Leave that part out, or connect to that database."
                                .formatted(table, catalog, database, catalogName));
            }
        }
        return table;
    }

    private static List<String> split(String text, char separator) {
        // Bracketed, double-quoted, backticked or bare, then the separator or the end.
        Matcher part =
                Pattern.compile(
                                "\\G\\s*+(?:\\[((?:[^\\]]++|]])*+)]|\"((?:[^\"]++|\"\")*+)\"|`((?:[^`]++|``)*+)`|([^\\[\"`\\S1][^\\S1]*+|))\\s*+(\\S1|\\z)"
                                        .replace("\\S1", "\\" + separator))
                        .matcher(text);
        List<String> parts = new ArrayList<>();
        while (part.find()) {
            parts.add(
                    part.group(1) != null
                            ? part.group(1).replace("]]", "]")
                            : part.group(2) != null
                                    ? part.group(2).replace("\"\"", "\"")
                                    : part.group(3) != null
                                            ? part.group(3).replace("``", "`")
                                            : part.group(4).strip());
            if (part.group(5).isEmpty()) {
                return parts;
            }
        }
        throw new ValidationException(
                "The quotes or brackets in '" + text + "' do not enclose a whole name.");
    }
}
