package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.SqlColumn;
import java.io.Serializable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the connector notes on a table beside its definition.
 *
 * @param instantColumns the {@code datetimeoffset} columns that were made for Flink's instants
 */
public record ExtendedProperties(Comments comments, Set<String> instantColumns)
        implements Serializable {
    public static final ExtendedProperties NONE = new ExtendedProperties(Comments.NONE, Set.of());

    /** The name under which Microsoft's tools show a comment. */
    private static final String COMMENT = "MS_Description";

    private static final String INSTANTS = "flink_bcp_instants";
    private static final String INSTANTS_NOTE = "Flink reads this column as TIMESTAMP_LTZ.";

    private static final String ADD = "EXEC sp_addextendedproperty ?, ?";
    private static final String DROP = "EXEC sp_dropextendedproperty ?";

    /** A property holds at most 7,500 bytes. */
    private static final int MAX_LENGTH = 3750;

    record Property(String name, @Nullable String column, String value) {
        boolean replaces(Property old) {
            return name.equalsIgnoreCase(old.name) && Objects.equals(column, old.column);
        }

        static Property read(ResultSet row) throws SQLException {
            return new Property(
                    row.getString(1), row.getString(2), Objects.toString(row.getString(3), ""));
        }
    }

    private static List<Property> of(Session session, TableName table) throws SQLException {
        return new CatalogViews(session)
                .query(
                        """
                        SELECT name, COL_NAME(major_id, minor_id), CAST(value AS nvarchar(4000))
                        FROM sys.extended_properties WHERE class = 1 AND major_id = OBJECT_ID(?)\
                        """,
                        Property::read,
                        table.toString());
    }

    public static ExtendedProperties read(Session session, TableName table) throws SQLException {
        String comment = "";
        Map<String, String> columns = new HashMap<>();
        Set<String> instants = new HashSet<>();
        for (Property property : of(session, table)) {
            boolean isComment = property.name().equalsIgnoreCase(COMMENT);
            if (property.column() == null) {
                comment = isComment ? property.value() : comment;
            } else if (isComment) {
                columns.put(property.column(), property.value());
            } else if (property.name().equalsIgnoreCase(INSTANTS)) {
                instants.add(property.column());
            }
        }
        return new ExtendedProperties(new Comments(comment, columns), instants);
    }

    /** Notes those of a table that was just created. */
    public void addTo(Session session, TableName table, List<SqlColumn> columns)
            throws SQLException {
        if (!comments.table().isEmpty()) {
            add(session, table, new Property(COMMENT, null, comments.table()));
        }
        addToColumns(session, table, columns);
    }

    /** Notes those of columns that were just created. */
    void addToColumns(Session session, TableName table, List<SqlColumn> columns)
            throws SQLException {
        for (SqlColumn column : columns) {
            String comment = comments.columns().get(column.name());
            if (comment != null) {
                add(session, table, new Property(COMMENT, column.name(), comment));
            }
            if (instantColumns.contains(column.name())) {
                add(session, table, new Property(INSTANTS, column.name(), INSTANTS_NOTE));
            }
        }
    }

    public static void setComment(Session session, TableName table, String column, String comment)
            throws SQLException {
        replace(session, table, new Property(COMMENT, column, comment));
    }

    public static void setInstants(Session session, TableName table, String column, boolean on)
            throws SQLException {
        replace(session, table, new Property(INSTANTS, column, on ? INSTANTS_NOTE : ""));
    }

    /** The properties of the table itself whose names begin so. */
    public static Map<String, String> notes(Session session, TableName table, String prefix)
            throws SQLException {
        return of(session, table).stream()
                .filter(property -> property.column() == null && property.name().startsWith(prefix))
                .collect(Collectors.toMap(Property::name, Property::value));
    }

    public static void addNote(Session session, TableName table, String name, String value)
            throws SQLException {
        add(session, table, new Property(name, null, value));
    }

    public static void removeNote(Session session, TableName table, String name)
            throws SQLException {
        call(session, DROP, table, null, name);
    }

    /** An empty value only removes the column's property. */
    private static void replace(Session session, TableName table, Property property)
            throws SQLException {
        if (of(session, table).stream().anyMatch(property::replaces)) {
            call(session, DROP, table, property.column(), property.name());
        }
        if (!property.value().isEmpty()) {
            add(session, table, property);
        }
    }

    public static Optional<String> schemaComment(Session session, String schema)
            throws SQLException {
        String sql =
                "SELECT CAST(value AS nvarchar(4000)) FROM sys.extended_properties WHERE class = 3"
                        + " AND major_id = SCHEMA_ID(?) AND name = ?";
        List<String> comments = new CatalogViews(session).texts(sql, schema, COMMENT);
        return comments.stream().map(comment -> Objects.toString(comment, "")).findFirst();
    }

    public static void addSchemaComment(Session session, String schema, String comment)
            throws SQLException {
        checkLength(comment, Sql.quote(schema));
        session.update(ADD + ", N'SCHEMA', ?", COMMENT, comment, schema);
    }

    private static void checkLength(String comment, String subject) throws SQLException {
        if (comment.length() > MAX_LENGTH) {
            throw new PermanentException(
                    "A comment on %s is longer than the %s characters that the server keeps."
                            .formatted(subject, MAX_LENGTH));
        }
    }

    private static void add(Session session, TableName table, Property property)
            throws SQLException {
        checkLength(property.value(), table.toString());
        call(session, ADD, table, property.column(), property.name(), property.value());
    }

    /**
     * Runs {@code exec} with its own arguments, and then those that name the table or its column.
     */
    private static void call(
            Session session, String exec, TableName table, @Nullable String column, String... own)
            throws SQLException {
        String sql = exec + ", N'SCHEMA', ?, N'TABLE', ?";
        Object[] parameters = ArrayUtils.addAll(own, table.schema(), table.table());
        if (column == null) {
            session.update(sql, parameters);
        } else {
            session.update(sql + ", N'COLUMN', ?", ArrayUtils.add(parameters, column));
        }
    }
}
